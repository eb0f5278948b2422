// Arithmetic on element counts, for host and device code.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define KERNELS_ANYWHERE __host__ __device__
#else
#define KERNELS_ANYWHERE
#endif

namespace kernels {

KERNELS_ANYWHERE constexpr int64_t ceil_div(int64_t count, int64_t by) { return (count + by - 1) / by; }

KERNELS_ANYWHERE constexpr int64_t round_up(int64_t count, int64_t to) { return ceil_div(count, to) * to; }

struct Range {
  int64_t begin;
  int64_t end;

  KERNELS_ANYWHERE constexpr int64_t size() const { return end - begin; }
};

// Piece number `index` of [0, count), cut every `step`. Pieces past the end are empty.
KERNELS_ANYWHERE constexpr Range piece(int64_t index, int64_t step, int64_t count) {
  const int64_t begin = index * step < count ? index * step : count;
  return {begin, begin + step < count ? begin + step : count};
}

// The first address from `pointer` on that is a multiple of `alignment`.
template <class T>
T* align_up(void* pointer, int64_t alignment) {
  const int64_t gap = -reinterpret_cast<uintptr_t>(pointer) % alignment;
  return reinterpret_cast<T*>(static_cast<char*>(pointer) + gap);
}

}  // namespace kernels
