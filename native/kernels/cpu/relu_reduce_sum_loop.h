#pragma once

#include "reduce_axes.h"
#include "simd/dispatch.h"
#include "sizes.h"

namespace kernels {

// Wide tiles read long runs of x, and their running sums still stay in the core's own cache.
constexpr int64_t kTileOutputs = 8192;

// Some neighbouring outputs, and some of the terms of each. Several rows always hold every column.
struct ReduceTile {
  int64_t outer;  // along outer_kept
  Range rows;     // along kept
  Range columns;  // along inner
  Range terms;    // along outer_reduced and reduced, flattened
};

// sums[row][column] = the sum of x + 1 over the tile's terms.
SIMD_DECLARE(template <class T>
             void sum_tile(const T* x, const ReduceTiling& tiling, const ReduceTile& tile, SumOf<T>* sums))

}  // namespace kernels
