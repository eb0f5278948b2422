name: reduce_sum
description: Sum over any axes
dtypes: [fp32, fp16, bf16, int32]
params: {shape: [8, 50, 300], dims: [1], keep_dims: false}   # no dims: all axes
let:
  reach: "10**6 if dtype in [int32, int64] else 5"   # sums must not fit int16 or fp32
  summed: "[not dims or a in dims or a - len(shape) in dims for a in range(len(shape))]"
inputs:
  x: {shape: shape, range: [-reach, reach]}
outputs:
  out: {shape: "[1 if summed[a] else shape[a] for a in range(len(shape)) if keep_dims or not summed[a]]"}
golden: runner.goldens.reduce:reduce_sum
flops: prod(shape)
impls:
  aclnn:
    call: aclnnReduceSum
    args: [x, dims, keep_dims, dtype, out]
