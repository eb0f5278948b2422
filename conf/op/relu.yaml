name: relu
description: max(x, 0)
dtypes: [fp32, fp16, bf16, int32]
params: {rows: 64, cols: 1000}
let:
  reach: "10**8 if dtype in [int32, int64] else 10"   # integers must not fit int16 or fp32
inputs:
  x: {shape: [rows, cols], range: [-reach, reach]}
outputs:
  out: {shape: [rows, cols]}
golden: runner.goldens.elementwise:relu
check: {rule: exact}
flops: rows * cols
impls:
  aclnn:
    call: aclnnRelu
    args: [x, out]
