name: rms_norm
description: RMS normalisation of each row, scaled by gamma
dtypes: [fp32, fp16, bf16]
params: {rows: 64, dim: 1024, epsilon: 1.0e-6}
inputs:
  x: {shape: [rows, dim]}
  gamma: {shape: [dim], range: [0.5, 1.5]}
outputs:
  y: {shape: [rows, dim]}
  rstd: {shape: [rows, 1], dtype: fp32}   # keeps the rank of x
golden: runner.goldens.norm:rms_norm
flops: 4 * rows * dim
impls:
  aclnn:
    call: aclnnRmsNorm
    args: [x, gamma, epsilon, y, rstd]
