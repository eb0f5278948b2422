name: scale
dtypes: [fp32]
params: {rows: 8, columns: 64, streams: 4}
inputs:
  x: {shape: [rows, columns]}
outputs:
  y: {shape: [rows, columns]}
golden: golden.py:scale
flops: rows * columns
impls:
  custom:
    params: {block_dim: 2}
    library: libscale.so
    call: void scale(const float* x, float* y, int64_t rows, int64_t columns, int64_t block_dim)
  aclnn:
    call: aclnnAdd
    args: [x, x, 1, y]
