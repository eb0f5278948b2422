name: add_ten
params: {start: 0, count: 100}
inputs:
  x: {shape: [100]}
outputs:
  y: {of: x, shape: [count], offset: start}
golden: goldens.py:add_ten
impls:
  right: &right
    library: libtest_kernels.so
    call: int add_ten(float* x, int64_t n)
    args: [y, count]
  one_short: {<<: *right, args: [y, count - 1]}
  whole_input: {<<: *right, args: [x, 100]}
