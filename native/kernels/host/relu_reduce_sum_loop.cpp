// Floats are added in fp32 only a few at a time, and from there in fp64, so long sums do not drift.
#include "relu_reduce_sum_loop.h"

#include <algorithm>

#include "simd/simd.h"

namespace kernels::SIMD_ISA {
namespace {

using simd::lanes;

// Vectors added in registers before they join the running sums.
constexpr int64_t kGroup = 8;

// The hardware's prefetcher stops at each page; this many elements cover the latency of memory.
constexpr int64_t kPrefetch = 512;

// Rows narrower than this are laid side by side, `lanes` at a time, to fill whole vectors.
constexpr int64_t kNarrow = 64;

inline void accumulate(double* sums, simd::f32 terms) {
  for (int half = 0; half < 2; ++half) {
    double* const at = sums + half * simd::lanes64;
    simd::store(at, simd::load(at) + simd::to_f64(terms, half));
  }
}

inline void accumulate(uint32_t* sums, simd::u32 terms) { simd::store(sums, simd::load(sums) + terms); }

// The pairwise sum of x + 1 over kCount vectors that lie `stride` apart.
template <int64_t kCount, class T>
inline auto sum_vectors(const T* x, int64_t stride) {
  if constexpr (kCount == 1) {
    return simd::load(x) + T{1};
  } else {
    return sum_vectors<kCount / 2>(x, stride) + sum_vectors<kCount / 2>(x + kCount / 2 * stride, stride);
  }
}

// Adds `count` rows to sums[0, width), kCount at a time; then what is left, in ever smaller groups.
template <int64_t kCount = kGroup, class T>
void add_rows(const T* x, int64_t count, int64_t stride, int64_t width, SumOf<T>* sums) {
  for (; count >= kCount; count -= kCount, x += kCount * stride) {
    int64_t column = 0;
    for (; column + lanes <= width; column += lanes) {
      accumulate(sums + column, sum_vectors<kCount>(x + column, stride));
    }
    for (; column < width; ++column) {
      T sum = 0;
      for (int64_t row = 0; row < kCount; ++row) sum += x[row * stride + column] + T{1};
      sums[column] += sum;
    }
  }
  if constexpr (kCount > 1) add_rows<kCount / 2>(x, count, stride, width, sums);
}

template <class T>
void add_narrow_rows(const T* x, int64_t count, int64_t width, SumOf<T>* sums) {
  const int64_t wide = lanes * width;
  SumOf<T> wide_sums[lanes * kNarrow];
  std::fill_n(wide_sums, wide, 0);
  add_rows(x, count / lanes, wide, wide, wide_sums);
  for (int64_t start = 0; start < wide; start += width) {
    for (int64_t column = 0; column < width; ++column) sums[column] += wide_sums[start + column];
  }
  add_rows(x + count / lanes * wide, count % lanes, width, width, sums);
}

template <class T>
SumOf<T> sum_run(const T* x, int64_t count) {
  SumOf<T> sum = 0;
  int64_t i = 0;
  if (count >= kGroup * lanes) {
    SumOf<T> lane_sums[lanes] = {};
    for (; i + kGroup * lanes <= count; i += kGroup * lanes) {
      for (int64_t line = 0; line < kGroup * lanes; line += 16) __builtin_prefetch(x + i + line + kPrefetch);
      accumulate(lane_sums, sum_vectors<kGroup>(x + i, lanes));
    }
    for (SumOf<T> lane_sum : lane_sums) sum += lane_sum;
  }
  if (i + lanes <= count) {
    decltype(simd::load(x)) rest{};
    for (; i + lanes <= count; i += lanes) rest += sum_vectors<1>(x + i, 0);
    sum += simd::reduce_sum(rest);
  }
  for (; i < count; ++i) sum += x[i] + T{1};
  return sum;
}

// Adds `count` successive terms to each of one row's `width` sums.
template <class T>
inline void add_terms(const T* x, int64_t count, int64_t inner, int64_t width, SumOf<T>* sums) {
  if (inner == 1) {
    *sums += sum_run(x, count);
  } else if (inner < kNarrow && count >= kGroup * lanes) {
    add_narrow_rows(x, count, width, sums);
  } else {
    add_rows(x, count, inner, width, sums);
  }
}

}  // namespace

template <class T>
void sum_tile(const T* x, const ReduceTiling& tiling, const ReduceTile& tile, SumOf<T>* sums) {
  const int64_t width = tile.columns.size();
  const int64_t row_stride = tiling.reduced * tiling.inner;
  std::fill_n(sums, tile.rows.size() * width, 0);
  for (int64_t term = tile.terms.begin; term < tile.terms.end;) {
    const int64_t slab = tile.outer * tiling.outer_reduced + term / tiling.reduced;
    const int64_t first = term % tiling.reduced;
    const int64_t count = std::min(tiling.reduced - first, tile.terms.end - term);
    const T* const corner =
        x + (slab * tiling.kept + tile.rows.begin) * row_stride + first * tiling.inner + tile.columns.begin;
    for (int64_t row = 0; row < tile.rows.size(); ++row) {
      add_terms(corner + row * row_stride, count, tiling.inner, width, sums + row * width);
    }
    term += count;
  }
}

template void sum_tile(const float*, const ReduceTiling&, const ReduceTile&, double*);
template void sum_tile(const uint32_t*, const ReduceTiling&, const ReduceTile&, uint32_t*);

}  // namespace kernels::SIMD_ISA
