name: mul
description: x * other, where other may be one row for all
dtypes: [fp32, fp16, bf16, int32]
params: {rows: 64, cols: 1000, broadcast: false}
inputs:
  x: {shape: [rows, cols], range: [-10, 10]}
  other: {shape: "[cols] if broadcast else [rows, cols]", range: [-10, 10]}
outputs:
  out: {shape: [rows, cols]}
golden: runner.goldens.elementwise:mul
flops: rows * cols
impls:
  aclnn:
    call: aclnnMul
    args: [x, other, out]
