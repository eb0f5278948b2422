dtypes: [fp16, bf16]
op:
  name: add_in_place
  params: {dims: [4, 6]}
  inputs:
    whole: {shape: dims, range: {fp16: [0, 4], bf16: [-2, 2]}}
    other: {shape: dims, init: normal, mean: 1, std: 0.5}
  outputs:
    out: {of: whole}
  golden: functions.py:add
  check: {rule: cann}
  impls:
    aclnn: {call: aclnnAdd, args: [whole, other, 1, out]}
