arrays: torch
dtypes: [fp32, fp16, bf16]
params: {m: 5, n: 8, k: 16}
inputs:
  x: {shape: [m, k], init: "references.py:randn"}
  w: {shape: [k, n]}
outputs:
  out: {shape: [m, n]}
golden: references.py:linear
impls:
  aclnn: {call: aclnnMatmul, args: [x, w, out, 0]}
