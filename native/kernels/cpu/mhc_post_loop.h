#pragma once

#include "simd/dispatch.h"
#include "simd/scalar.h"
#include "sizes.h"

namespace kernels {

template <class T, class Weight>
struct MhcPost {
  const T* x;
  const Weight* h;
  T* out;
  int64_t plane;  // seq * dim
  int64_t streams;
  int64_t cached_streams;  // the others are stored past the cache
};

// Writes every stream's copy of these elements of the flattened x.
SIMD_DECLARE(template <class T, class Weight> void mhc_post(const MhcPost<T, Weight>& job, Range elements))

}  // namespace kernels
