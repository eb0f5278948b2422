name: add
description: x + alpha * other, where other may be one row for all
dtypes: [fp32, fp16, bf16, int32]
params: {rows: 64, cols: 1000, alpha: 1, broadcast: false}
let:
  reach: "10**8 if dtype in [int32, int64] else 10"   # integers must not fit int16 or fp32
  scalar_dtype: "fp32 if dtype in [fp16, bf16] else dtype"
inputs:
  x: {shape: [rows, cols], range: [-reach, reach]}
  other: {shape: "[cols] if broadcast else [rows, cols]", range: [-reach, reach]}
outputs:
  out: {shape: [rows, cols]}
golden: runner.goldens.elementwise:add
flops: rows * cols
impls:
  aclnn:
    call: aclnnAdd
    args: [x, other, {value: alpha, dtype: scalar_dtype}, out]
