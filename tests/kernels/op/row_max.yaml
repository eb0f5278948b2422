name: row_max
params: {rows: 8, columns: 100}
inputs:
  x: {shape: [rows, columns]}
outputs:
  y: {shape: [rows]}
golden: goldens.py:row_max
impls:
  max_right: &right
    library: libtest_kernels.so
    call: void max_right(const float* x, float* y, void* work, int64_t rows, int64_t columns)
    tensors:
      work: {shape: [4 * rows], dtype: uint8}
  max_into_output: {<<: *right, symbol: max_into_output}
  max_into_bytes: {<<: *right, symbol: max_into_bytes}
  min_into_bytes: {<<: *right, symbol: min_into_bytes}
  max_one_too_far: {<<: *right, symbol: max_one_too_far}
