name: cat
description: Matrices joined along one axis
dtypes: [fp32, fp16, bf16, int32]
params: {lengths: [100, 7, 300], width: 64, dim: 1}   # each part's size along dim, and along the other axis
inputs:
  parts:
    count: len(lengths)
    shape: "[width, lengths[i]] if dim % 2 else [lengths[i], width]"
    range: "[-10**9, 10**9] if dtype in [int32, int64] else [0, 100]"
outputs:
  out: {shape: "[width, sum(lengths)] if dim % 2 else [sum(lengths), width]"}
golden: runner.goldens.movement:cat
check: {rule: exact}
impls:
  aclnn:
    call: aclnnCat
    args: [parts, dim, out]
