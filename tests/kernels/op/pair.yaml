name: pair
inputs:
  x: {shape: [100]}
outputs:
  y: {shape: [100]}
  z: {shape: [100], check: {rule: allclose, atol: 0.1, rtol: 0}}
golden: goldens.py:twice_and_thrice
impls:
  rough_z: &rough_z
    library: libtest_kernels.so
    call: void twice_and_thrice(const float* x, float* y, float* z, int64_t n, float y_error, float z_error)
    args: [x, y, z, 100, 0, 0.05]
  rough_y: {<<: *rough_z, args: [x, y, z, 100, 0.05, 0]}
  wrong_z: {<<: *rough_z, args: [x, y, z, 100, 0, 0.2]}
