// The tiling alone fixes the order of every addition, so block_dim cannot change a bit of the result.
#include "../planning/reduce_axes.h"
#include "acl/acl.h"
#include "kernel_operator.h"
#include "launch.h"
#include "reduce_kernel.h"

namespace kernels {

// A split costs a second launch, so each must have this much to read.
constexpr int64_t kLeastSplitElements = 16 << 10;

// With several tasks each, the cores finish at about the same time.
constexpr int64_t kTasksPerCore = 4;

template <class T>
__global__ __aicore__ void reduce(GM_ADDR x, GM_ADDR y, ReducePlan plan) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  AscendC::TPipe pipe;
  Reduce<T>(pipe, x, y, plan).Process();
}

inline ReducePlan plan_tiles(const ReduceTiling& shape, int32_t bias) {
  int64_t width, depth;
  if (shape.inner == 1) {
    depth = std::clamp<int64_t>(shape.reduced, 1, kReduceTile);
    width = depth > kLongestShared ? 1 : std::min<int64_t>(kReduceTile / round_up(depth, kLanes), kMostRows);
  } else {
    width = std::clamp<int64_t>(shape.inner, 1, kMostOutputs);
    depth = kReduceTile / round_up(width, kLanes);
  }
  return {shape, static_cast<int32_t>(width), static_cast<int32_t>(depth), bias, shape.splits == 1};
}

inline int64_t task_count(const ReducePlan& plan) {
  const ReduceTiling& shape = plan.shape;
  const int64_t per_outer = shape.inner == 1 ? ceil_div(shape.kept, plan.width)
                                             : shape.kept * ceil_div(shape.inner, plan.width);
  return shape.splits * shape.outer_kept * per_outer;
}

template <class T>
void launch_pass(uint32_t block_dim, void* stream, const void* x, void* y, const ReducePlan& plan) {
  const uint32_t blocks = std::min(wanted_blocks(block_dim), task_count(plan));
  reduce<T><<<blocks, nullptr, stream>>>(address(x), address(y), plan);
}

// The parts of split sums lie in the workspace as [splits, outputs], which the same kernel then sums.
template <class T>
void launch_reduction(uint32_t block_dim, void* stream, const void* x, void* y, void* workspace,
                      const ReduceTiling& tiling) {
  if (const char* problem = reduce_launch_problem(x, y, workspace, tiling)) {
    return launch_fault(stream, problem);
  }
  if (output_count(tiling) == 0) return;
  launch_pass<T>(block_dim, stream, x, tiling.splits > 1 ? workspace : y, plan_tiles(tiling, 1));
  if (tiling.splits == 1) return;
  const ReduceTiling parts{1, 1, 1, tiling.splits, output_count(tiling), 1};
  launch_pass<T>(block_dim, stream, workspace, y, plan_tiles(parts, 0));
}

// Splits the sums if the outputs alone give too few tasks. Returns the block_dim.
inline uint32_t plan_splits(ReduceTiling& tiling, int64_t cores) {
  const int64_t elements = output_count(tiling) * term_count(tiling);
  const int64_t wanted = std::min(elements / kLeastSplitElements, kTasksPerCore * cores);
  const int64_t tasks = std::max<int64_t>(task_count(plan_tiles(tiling, 1)), 1);
  tiling.splits = std::max<int64_t>(wanted / tasks, 1);
  return std::min(cores, tasks * tiling.splits);
}

}  // namespace kernels

int32_t relu_reduce_sum_tiling(const int64_t* shape, int32_t rank, const int64_t* dims, int32_t dim_count,
                               uint32_t cores, ReduceTiling* tiling, uint32_t* block_dim,
                               uint64_t* workspace_bytes) {
  using namespace kernels;
  const char* problem = reduce_plan_problem(cores, tiling, block_dim, workspace_bytes);
  if (!problem) problem = merge_axes(shape, rank, dims, dim_count, *tiling);
  if (problem) {
    complain(problem);
    return ACL_ERROR_INVALID_PARAM;
  }
  *block_dim = plan_splits(*tiling, cores);
  *workspace_bytes = workspace_size(*tiling);
  return ACL_SUCCESS;
}

void relu_reduce_sum_do_fp32(uint32_t block_dim, void* stream, const void* x, void* y, void* workspace,
                             ReduceTiling tiling) {
  kernels::launch_reduction<float>(block_dim, stream, x, y, workspace, tiling);
}

void relu_reduce_sum_do_int32(uint32_t block_dim, void* stream, const void* x, void* y, void* workspace,
                              ReduceTiling tiling) {
  kernels::launch_reduction<int32_t>(block_dim, stream, x, y, workspace, tiling);
}
