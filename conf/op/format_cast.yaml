name: format_cast
description: Copy of a matrix from ND to FRACTAL_NZ
dtypes: [fp16, bf16, fp32, int8]
params: {rows: 40, cols: 76}   # both span several fractals and need padding, in every dtype
requires: [rows * cols > 0]
inputs:
  x: {shape: [rows, cols], range: [-128 if dtype == int8 else 0, 127]}
outputs:
  out: {shape: [rows, cols], format: nz}
golden: runner.goldens.movement:identity
check: {rule: exact}
impls:
  aclnn:
    call: aclnnNpuFormatCast
    args: [x, out]
