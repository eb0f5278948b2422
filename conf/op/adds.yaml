name: adds
description: x + alpha * other, where other is a scalar
dtypes: [fp32, fp16, bf16, int32]
params: {rows: 64, cols: 1000, other: 3, alpha: 2}
let:
  reach: "10**8 if dtype in [int32, int64] else 10"   # integers must not fit int16 or fp32
  scalar_dtype: "fp32 if dtype in [fp16, bf16] else dtype"
inputs:
  x: {shape: [rows, cols], range: [-reach, reach]}
outputs:
  out: {shape: [rows, cols]}
golden: runner.goldens.elementwise:add
flops: rows * cols
impls:
  aclnn:
    call: aclnnAdds
    args: [x, {value: other, dtype: scalar_dtype}, {value: alpha, dtype: scalar_dtype}, out]
