name: matmul_weight_nz
description: Matrix product with a weight that was cast to FRACTAL_NZ beforehand
dtypes: [fp16, bf16, fp32]
params: {m: 48, n: 76, k: 100}   # n and k span several fractals, and both need padding
requires: [k > 1, n > 1]
inputs:
  a: {shape: [m, k]}
  b: {shape: [k, n]}
outputs:
  out: {shape: [m, n]}
golden: runner.goldens.linalg:matmul
flops: 2 * m * n * k
impls:
  aclnn:
    params: {cube_math_type: 0}   # 0 keeps the dtype
    tensors:
      b_nz: {shape: [k, n], format: nz}
    prepare:
      - {call: aclnnNpuFormatCast, args: [b, b_nz]}
    call: aclnnMatmulWeightNz
    args: [a, b_nz, out, cube_math_type]
