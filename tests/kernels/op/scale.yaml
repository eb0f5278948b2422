name: scale
params: {n: 10000, k: 0}
inputs:
  x: {shape: [n]}
  w: {shape: [n]}
outputs:
  y: {shape: [n]}
golden: goldens.py:scale
impls:
  right: &right
    library: libtest_kernels.so
    call: void scale_right(const float* x, const float* w, float* y, int64_t n, int64_t k)
  remembers_result: {<<: *right, symbol: remembers_result}
  remembers_half: {<<: *right, symbol: remembers_half}
  remembers_weights: {<<: *right, symbol: remembers_weights}
  remembers_tail: {<<: *right, symbol: remembers_tail}
  remembers_weights_and_scatters: {<<: *right, symbol: remembers_weights_and_scatters}
  remembers_a_factor: {<<: *right, symbol: remembers_a_factor}
  sleeps: {<<: *right, symbol: sleeps}
  seldom_wrong: {<<: *right, symbol: seldom_wrong}
  wrong_on_some_data: {<<: *right, symbol: wrong_on_some_data}
  peeks: {<<: *right, symbol: peeks_past_the_end}
  prepared:
    <<: *right
    symbol: scale_by_negated
    prepare: {call: "void negate(float* w, int64_t n)"}
  set_up: {<<: *right, setup: "goldens.py:logging_setup"}
  strided: &strided
    <<: *right
    symbol: scale_strided
    tensors:
      parent: {shape: [n, 4]}
      y: {of: parent, strides: [4]}
  padded: {<<: *strided, args: [x, w, parent, n, k]}
  both_strided:
    <<: *right
    symbol: scale_both_strided
    tensors:
      source: {shape: [n, 4]}
      x: {of: source, strides: [4]}
      parent: {shape: [n, 4]}
      y: {of: parent, strides: [4]}
  input_gap:
    <<: *right
    symbol: max_with_input_gap
    tensors:
      parent: {shape: [n, 2]}
      x: {of: parent, strides: [2]}
