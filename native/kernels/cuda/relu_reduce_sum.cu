// One pass over x and, if the sums were split, a second over their parts.
#include "launch.cuh"
#include "reduce_kernel.cuh"

namespace kernels {
namespace {

constexpr int kLanes = kFullPack<float>;

// With fewer loads than this, a thread spends most of its time finding its place.
constexpr int64_t kLeastLoads = 32;

// Neighbouring threads that read neighbouring packs, at the least: a 128-byte line of full packs.
constexpr int64_t kLeastNeighbours = 8;

// Tasks for each multiprocessor: several waves of resident blocks, so that the last wave matters little.
constexpr int64_t kTasksPerCore = 24;

// The least power of two that reaches `count`, or else `most`.
int64_t power_of_two(int64_t count, int64_t most) {
  int64_t power = 1;
  while (power < count && power < most) power *= 2;
  return power;
}

bool is_trailing(const ReduceTiling& tiling) { return tiling.inner == 1; }

bool has_whole_packs(const ReduceTiling& tiling) {
  return (is_trailing(tiling) ? tiling.reduced : tiling.inner) % kLanes == 0;
}

ReducePass plan_pass(const ReduceTiling& tiling, int lanes, int64_t thread_loads = kLeastLoads) {
  ReduceTiling packs = tiling;
  (is_trailing(tiling) ? packs.reduced : packs.inner) /= lanes;
  const int64_t outputs = output_count(packs);
  const int64_t split_terms = ceil_div(term_count(packs), packs.splits);
  const int64_t wanted = power_of_two(split_terms / thread_loads, kReduceThreads);
  const int64_t team = is_trailing(tiling)
                           ? std::max(wanted, power_of_two(split_terms, kLeastNeighbours))
                           : std::min(wanted, kReduceThreads / power_of_two(outputs, 2 * kLeastNeighbours));
  // Threads for which there is no output join the teams instead.
  const int64_t teams = power_of_two(outputs, kReduceThreads / team);
  return {packs, outputs, split_terms, ceil_div(outputs, teams), static_cast<int>(kReduceThreads / teams)};
}

// Splits the sums if the outputs alone give too few tasks. Returns the block_dim.
uint32_t plan_splits(ReduceTiling& tiling, int64_t cores) {
  const int lanes = has_whole_packs(tiling) ? kLanes : 1;
  const ReducePass whole = plan_pass(tiling, lanes);
  const int64_t for_cores = kTasksPerCore * cores / std::max<int64_t>(whole.tiles, 1);
  const int64_t for_threads = whole.split_terms / (whole.team * kLeastLoads);
  tiling.splits = std::max<int64_t>(std::min(for_cores, for_threads), 1);
  return std::clamp<int64_t>(plan_pass(tiling, lanes).tiles * tiling.splits, 1, INT32_MAX);
}

template <int kPack, bool kTrailing, class T, class Out>
cudaError_t launch_pass(uint32_t block_dim, void* stream, const T* x, T addend, Out* y, SumOf<T>* parts,
                        const ReducePass& pass) {
  const Grid grid{block_dim, pass.tiles * pass.packs.splits, kReduceThreads};
  return launch(reduce<T, Out, kPack, kTrailing>, grid, stream, reinterpret_cast<const Pack<T, kPack>*>(x),
                addend, y, parts, pass);
}

template <int kPack, class T>
cudaError_t sum_terms(uint32_t block_dim, void* stream, const T* x, T* y, SumOf<T>* parts,
                      const ReduceTiling& tiling) {
  const auto start = is_trailing(tiling) ? launch_pass<kPack, true, T, T> : launch_pass<kPack, false, T, T>;
  return start(block_dim, stream, x, 1, y, parts, plan_pass(tiling, kPack));
}

// The parts are few, so latency counts here: each thread makes one round of loads where it can.
template <class T>
cudaError_t sum_parts(void* stream, const SumOf<T>* parts, T* y, const ReduceTiling& tiling) {
  const ReduceTiling of_parts{1, 1, 1, tiling.splits, output_count(tiling), 1};
  return launch_pass<1, false>(0, stream, parts, SumOf<T>{0}, y, nullptr,
                               plan_pass(of_parts, 1, kReduceLoads));
}

template <class T>
cudaError_t launch_reduction(uint32_t block_dim, void* stream, const T* x, T* y, void* workspace,
                             const ReduceTiling& tiling) {
  if (const char* problem = reduce_launch_problem(x, y, workspace, tiling)) return refuse(problem);
  auto* const parts = static_cast<SumOf<T>*>(workspace);
  const auto first_pass = has_whole_packs(tiling) && pack_aligned(x) ? sum_terms<kLanes, T> : sum_terms<1, T>;
  cudaError_t status = first_pass(block_dim, stream, x, y, parts, tiling);
  if (status == cudaSuccess && tiling.splits > 1) status = sum_parts(stream, parts, y, tiling);
  return report("relu_reduce_sum", status);
}

}  // namespace
}  // namespace kernels

int32_t relu_reduce_sum_tiling(const int64_t* shape, int32_t rank, const int64_t* dims, int32_t dim_count,
                               uint32_t cores, ReduceTiling* tiling, uint32_t* block_dim,
                               uint64_t* workspace_bytes) {
  using namespace kernels;
  if (const char* problem = reduce_plan_problem(cores, tiling, block_dim, workspace_bytes))
    return refuse(problem);
  if (const char* problem = merge_axes(shape, rank, dims, dim_count, *tiling)) return refuse(problem);
  *block_dim = plan_splits(*tiling, cores);
  *workspace_bytes = workspace_size(*tiling);
  return cudaSuccess;
}

void relu_reduce_sum_do_fp32(uint32_t block_dim, void* stream, const void* x, void* y, void* workspace,
                             ReduceTiling tiling) {
  kernels::launch_reduction(block_dim, stream, static_cast<const float*>(x), static_cast<float*>(y),
                            workspace, tiling);
}

void relu_reduce_sum_do_int32(uint32_t block_dim, void* stream, const void* x, void* y, void* workspace,
                              ReduceTiling tiling) {
  kernels::launch_reduction(block_dim, stream, static_cast<const uint32_t*>(x), static_cast<uint32_t*>(y),
                            workspace, tiling);
}
