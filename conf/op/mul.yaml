name: mul
description: x * other, where other may be one row for all
dtypes: [fp32, fp16, bf16, int32]
params: {rows: 64, cols: 1000, broadcast: false}
let:
  reach: "46000 if dtype in [int32, int64] else 10"   # products fill int32
inputs:
  x: {shape: [rows, cols], range: [-reach, reach]}
  other: {shape: "[cols] if broadcast else [rows, cols]", range: [-reach, reach]}
outputs:
  out: {shape: [rows, cols]}
golden: runner.goldens.elementwise:mul
flops: rows * cols
impls:
  aclnn:
    call: aclnnMul
    args: [x, other, out]
