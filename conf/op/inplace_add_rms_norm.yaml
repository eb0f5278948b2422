name: inplace_add_rms_norm
description: Add and RMS normalisation in place, with y written to x1 and the sum to x2
dtypes: [fp32, fp16, bf16]
params: {rows: 64, dim: 1024, epsilon: 1.0e-6}
inputs:
  x1: {shape: [rows, dim]}
  x2: {shape: [rows, dim]}
  gamma: {shape: [dim], range: [0.5, 1.5]}
outputs:
  y: {of: x1}
  # It keeps the rank of x. A kernel may take it from the rounded sum, so it is only as exact as that.
  rstd:
    shape: [rows, 1]
    dtype: fp32
    check: {rule: allclose, atol: 0, rtol: {fp32: 3.0e-5, fp16: 5.0e-4, bf16: 4.0e-3}}
  x: {of: x2}
golden: runner.goldens.norm:add_rms_norm
flops: 5 * rows * dim
impls:
  aclnn:
    call: aclnnInplaceAddRmsNorm
    args: [x1, x2, gamma, epsilon, rstd]
