#include "reduce_axes.h"

#include <algorithm>

namespace kernels {
namespace {

constexpr int32_t kMaxRank = 4;

// More than any memory holds, and small enough that no count of bytes overflows.
constexpr int64_t kMaxElements = int64_t{1} << 56;

const char* shape_problem(const int64_t* shape, int32_t rank) {
  if (rank < 1 || rank > kMaxRank || !shape) return "relu_reduce_sum: shape must have 1 to 4 axes";
  int64_t room = kMaxElements;
  for (int32_t axis = 0; axis < rank; ++axis) {
    if (shape[axis] < 0) return "relu_reduce_sum: shape has a negative size";
    room /= std::max<int64_t>(shape[axis], 1);
  }
  return room == 0 ? "relu_reduce_sum: shape has too many elements" : nullptr;
}

const char* mark_reduced(const int64_t* dims, int32_t dim_count, int32_t rank, bool* is_reduced) {
  if (dim_count < 0 || (dim_count > 0 && !dims)) return "relu_reduce_sum: dims is missing";
  for (int32_t i = 0; i < dim_count; ++i) {
    if (dims[i] < -rank || dims[i] >= rank) return "relu_reduce_sum: dims must lie in [-rank, rank)";
    bool& reduced = is_reduced[(dims[i] + rank) % rank];
    if (reduced) return "relu_reduce_sum: dims names an axis twice";
    reduced = true;
  }
  return nullptr;
}

}  // namespace

const char* merge_axes(const int64_t* shape, int32_t rank, const int64_t* dims, int32_t dim_count,
                       ReduceTiling& tiling) {
  bool is_reduced[kMaxRank] = {};
  if (const char* problem = shape_problem(shape, rank)) return problem;
  if (const char* problem = mark_reduced(dims, dim_count, rank, is_reduced)) return problem;

  // Innermost first; the odd slots are the reduced ones. Neighbours of one kind share a slot.
  tiling = {1, 1, 1, 1, 1, 1};
  int64_t* const slots[] = {&tiling.inner, &tiling.reduced, &tiling.kept, &tiling.outer_reduced,
                            &tiling.outer_kept};
  int slot = 0;
  for (int32_t axis = rank - 1; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    if (is_reduced[axis] != (slot % 2 == 1)) ++slot;
    *slots[slot] *= shape[axis];
  }
  return nullptr;
}

const char* reduce_launch_problem(const void* x, const void* y, const void* workspace,
                                  const ReduceTiling& tiling) {
  const int64_t least =
      std::min({tiling.outer_kept, tiling.outer_reduced, tiling.kept, tiling.reduced, tiling.inner});
  if (least < 0 || tiling.splits < 1) return "relu_reduce_sum: fill tiling with relu_reduce_sum_tiling";
  if (output_count(tiling) == 0) return nullptr;
  if (!y || (!x && term_count(tiling) > 0)) return "relu_reduce_sum: x or y is null";
  const bool usable = workspace && reinterpret_cast<uintptr_t>(workspace) % kPartialSumBytes == 0;
  if (tiling.splits > 1 && !usable) return "relu_reduce_sum: workspace is null or not aligned to 8 bytes";
  return nullptr;
}

}  // namespace kernels
