// What relu_reduce_sum is on any device: its axes in one form, its sums and its workspace.
#pragma once

#include <type_traits>

#include "exports.h"
#include "sizes.h"

namespace kernels {

// Elements are float, or uint32_t for int32, since unsigned sums may wrap round.
template <class T>
using SumOf = std::conditional_t<std::is_floating_point_v<T>, double, uint32_t>;

// The workspace is sized before the dtype is known.
constexpr int64_t kPartialSumBytes = sizeof(double);

KERNELS_ANYWHERE inline float relu(double sum) {
  const float rounded = static_cast<float>(sum);
  return rounded <= 0 ? 0 : rounded;
}

KERNELS_ANYWHERE inline uint32_t relu(uint32_t sum) { return static_cast<int32_t>(sum) < 0 ? 0 : sum; }

// Fills `tiling`, with one split. Returns null, or what is wrong with the arguments.
const char* merge_axes(const int64_t* shape, int32_t rank, const int64_t* dims, int32_t dim_count,
                       ReduceTiling& tiling);

// Returns null, or what is wrong with the other arguments of relu_reduce_sum_tiling.
inline const char* reduce_plan_problem(uint32_t cores, const void* tiling, const void* block_dim,
                                       const void* workspace_bytes) {
  if (cores == 0) return "relu_reduce_sum: cores must be 1 or more";
  return tiling && block_dim && workspace_bytes ? nullptr : "relu_reduce_sum: a result's pointer is null";
}

// Returns null, or why a launch with these arguments cannot work.
const char* reduce_launch_problem(const void* x, const void* y, const void* workspace,
                                  const ReduceTiling& tiling);

inline int64_t output_count(const ReduceTiling& tiling) {
  return tiling.outer_kept * tiling.kept * tiling.inner;
}

inline int64_t term_count(const ReduceTiling& tiling) { return tiling.outer_reduced * tiling.reduced; }

inline uint64_t workspace_size(const ReduceTiling& tiling) {
  return tiling.splits > 1 ? tiling.splits * output_count(tiling) * kPartialSumBytes : 0;
}

}  // namespace kernels
