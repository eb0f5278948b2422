name: relu
description: max(x, 0)
dtypes: [fp32, fp16, bf16, int32]
params: {rows: 64, cols: 1000}
inputs:
  x: {shape: [rows, cols], range: [-10, 10]}
outputs:
  out: {shape: [rows, cols]}
golden: runner.goldens.elementwise:relu
check: {rule: exact}
flops: rows * cols
impls:
  aclnn:
    call: aclnnRelu
    args: [x, out]
