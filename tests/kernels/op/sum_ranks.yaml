name: sum_ranks
params: {n: 1000, world: 2}
ranks: world
inputs:
  x: {shape: [n]}
outputs:
  y: {shape: [n]}
golden: goldens.py:sum_ranks
impls:
  right: &right
    library: libtest_kernels.so
    call: int sum_ranks(float* x, float* y, int64_t n, int rank, void* comm, void* stream)
  wrong_on_rank_1: {<<: *right, symbol: wrong_on_rank_1}
  rank_1_never_arrives: {<<: *right, symbol: rank_1_never_arrives}
  rank_1_errors: {<<: *right, symbol: rank_1_errors}
