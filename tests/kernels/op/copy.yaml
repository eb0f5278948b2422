name: copy
params: {dims: [1024]}
inputs:
  x: {shape: dims, init: "goldens.py:every_byte"}
outputs:
  y: {shape: dims}
golden: goldens.py:same
check: {golden: native, rule: exact}
impls:
  right: &right
    library: libtest_kernels.so
    call: void copy_bytes(const char* x, char* y, int64_t bytes)
    args: [x, y, nbytes(x)]
  skips_last:                       # whose golden is the first poison, for 1024 elements
    <<: *right
    args: [x, y, "nbytes(x) - nbytes(x) // prod(dims)"]
