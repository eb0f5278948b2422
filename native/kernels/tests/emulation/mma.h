// Warp matrix functions, for row-major 16 x 16 x 16 products. Lane 0 does the whole warp's work.
#pragma once

#include <algorithm>
#include <cstdint>

#include "cuda_fp16.h"
#include "scheduler.h"

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
enum layout_t { mem_row_major };

constexpr int kSide = 16;

template <class Use, int kM, int kN, int kK, class T, class Layout = void>
struct fragment {
  static_assert(kM == kSide && kN == kSide && kK == kSide);
  float values[kSide * kSide];
};

template <class Use>
using Operand = fragment<Use, kSide, kSide, kSide, __half, row_major>;
using Sums = fragment<accumulator, kSide, kSide, kSide, float>;

inline bool leads_warp() { return threadIdx.x % emulation::kWarpSize == 0; }

template <class T>
void require_aligned(const T* matrix, unsigned stride) {
  emulation::require(reinterpret_cast<uintptr_t>(matrix) % 32 == 0 && stride * sizeof(T) % 16 == 0,
                     "a fragment starts at a multiple of 32 bytes, and its rows at multiples of 16");
}

inline void fill_fragment(Sums& sums, float value) {
  if (leads_warp()) std::fill_n(sums.values, kSide * kSide, value);
}

template <class Use>
void load_matrix_sync(Operand<Use>& operand, const __half* from, unsigned stride) {
  if (!leads_warp()) return;
  require_aligned(from, stride);
  for (int i = 0; i < kSide * kSide; ++i)
    operand.values[i] = __half2float(from[i / kSide * stride + i % kSide]);
}

inline void store_matrix_sync(float* to, const Sums& sums, unsigned stride, layout_t) {
  if (!leads_warp()) return;
  require_aligned(to, stride);
  for (int i = 0; i < kSide * kSide; ++i) to[i / kSide * stride + i % kSide] = sums.values[i];
}

inline void mma_sync(Sums& out, const Operand<matrix_a>& a, const Operand<matrix_b>& b, const Sums& in) {
  if (!leads_warp()) return;
  typedef float Row __attribute__((vector_size(kSide * sizeof(float)), aligned(sizeof(float))));
  const Row* const right = reinterpret_cast<const Row*>(b.values);
  for (int row = 0; row < kSide; ++row) {
    Row sum{};
    for (int depth = 0; depth < kSide; ++depth) sum += a.values[row * kSide + depth] * right[depth];
    for (int i = 0; i < kSide; ++i) out.values[row * kSide + i] = in.values[row * kSide + i] + sum[i];
  }
}

}  // namespace nvcuda::wmma
