name: matmul
description: Matrix product, optionally batched or with b stored transposed
dtypes: [fp32, fp16, bf16]
params: {m: 128, n: 192, k: 256, batch: 1, transpose_b: false}
let:
  batch_axes: "[] if batch == 1 else [batch]"
inputs:
  a: {shape: "batch_axes + [m, k]"}
  b: {shape: "batch_axes + ([n, k] if transpose_b else [k, n])"}
outputs:
  out: {shape: "batch_axes + [m, n]"}
golden: runner.goldens.linalg:matmul
flops: 2 * batch * m * n * k
impls:
  aclnn:
    params: {cube_math_type: 0}   # 0 keeps the dtype; 1 to 3 let fp32 run in less precision
    tensors:
      mat2:                       # aclnn has no transpose flag: strides say it
        of: b
        shape: "batch_axes + [k, n]"
        strides: "[k * n for axis in batch_axes] + ([1, k] if transpose_b else [n, 1])"
    call: aclnnMatmul
    args: [a, mat2, out, cube_math_type]
