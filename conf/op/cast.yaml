name: cast
description: Conversion from the case's dtype to the dtype `to`
dtypes: [fp32, bf16, int32]
params: {rows: 64, cols: 1000, to: fp16}
let:
  reach: "60000 if dtype in [int32, int64] and to in [fp16, bf16, fp32, int32, int64] else 100"   # so that it rounds
  lowest: "0 if dtype in [bool, uint8, uint16, uint32, uint64] else -reach"
inputs:
  x: {shape: [rows, cols], range: [lowest, 1 if dtype == bool else reach]}
outputs:
  out: {shape: [rows, cols], dtype: to}
golden: runner.goldens.movement:cast
check: {rule: exact}
impls:
  aclnn:
    call: aclnnCast
    args: [x, to, out]
