// Floats are added in fp32 only a few at a time, and from there in fp64, so long sums do not drift.
#include "relu_reduce_sum_loop.h"

#include <algorithm>

#include "simd/simd.h"

namespace kernels::SIMD_ISA {
namespace {

using simd::lanes;

// Vectors added in registers before they join the running sums. They come from places far apart where
// possible: a core reads a few streams faster than it reads one.
constexpr int64_t kGroup = 8;

// A shorter run is one stream, since parts of it would end before the prefetcher had found them.
constexpr int64_t kLongRun = 4096;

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
  const int64_t groups = count / kCount;
  const int64_t apart = groups * stride;
  for (int64_t group = 0; group < groups; ++group) {
    const T* const row = x + group * stride;
    int64_t column = 0;
    for (; column + lanes <= width; column += lanes) {
      accumulate(sums + column, sum_vectors<kCount>(row + column, apart));
    }
    for (; column < width; ++column) {
      T sum = 0;
      for (int64_t i = 0; i < kCount; ++i) sum += row[i * apart + column] + T{1};
      sums[column] += sum;
    }
  }
  if constexpr (kCount > 1) add_rows<kCount / 2>(x + kCount * apart, count % kCount, stride, width, sums);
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

// Adds kCount runs that lie `apart` to as many sums that lie `sums_apart`, reading them side by side.
template <int64_t kCount, class T>
inline void add_runs(const T* x, int64_t length, int64_t apart, SumOf<T>* sums, int64_t sums_apart) {
  const int64_t whole = length / lanes * lanes;
  for (int64_t start = 0; start < whole; start += kGroup * lanes) {
    decltype(simd::load(x)) groups[kCount] = {};
    for (int64_t i = start; i < std::min(start + kGroup * lanes, whole); i += lanes) {
      for (int64_t run = 0; run < kCount; ++run) groups[run] += simd::load(x + run * apart + i) + T{1};
    }
    for (int64_t run = 0; run < kCount; ++run) sums[run * sums_apart] += simd::reduce_sum(groups[run]);
  }
  for (int64_t i = whole; i < length; ++i) {
    for (int64_t run = 0; run < kCount; ++run) sums[run * sums_apart] += x[run * apart + i] + T{1};
  }
}

template <class T>
void add_whole_runs(const T* x, int64_t count, int64_t stride, int64_t length, SumOf<T>* sums) {
  const int64_t groups = count / kGroup;
  for (int64_t i = 0; i < groups; ++i)
    add_runs<kGroup>(x + i * stride, length, groups * stride, sums + i, groups);
  for (int64_t i = groups * kGroup; i < count; ++i) add_runs<1>(x + i * stride, length, 0, sums + i, 0);
}

template <class T>
void add_long_run(const T* x, int64_t length, SumOf<T>* sum) {
  const int64_t apart = length / (kGroup * lanes) * lanes;
  SumOf<T> lane_sums[lanes] = {};
  for (int64_t i = 0; i < apart; i += lanes) accumulate(lane_sums, sum_vectors<kGroup>(x + i, apart));
  for (SumOf<T> lane_sum : lane_sums) *sum += lane_sum;
  add_runs<1>(x + kGroup * apart, length - kGroup * apart, 0, sum, 0);
}

// Adds `count` successive terms to each of the sums[rows][width].
template <class T>
void add_terms(const T* x, int64_t count, const ReduceTiling& tiling, int64_t rows, int64_t width,
               SumOf<T>* sums) {
  const int64_t stride = tiling.reduced * tiling.inner;
  const bool side_by_side = count < kLongRun || rows % kGroup == 0;
  if (tiling.inner == 1 && side_by_side) return add_whole_runs(x, rows, stride, count, sums);
  for (int64_t row = 0; row < rows; ++row, x += stride, sums += width) {
    if (tiling.inner == 1) {
      add_long_run(x, count, sums);
    } else if (tiling.inner < kNarrow && count >= kGroup * lanes) {
      add_narrow_rows(x, count, width, sums);
    } else {
      add_rows(x, count, tiling.inner, width, sums);
    }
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
    add_terms(corner, count, tiling, tile.rows.size(), width, sums);
    term += count;
  }
}

template void sum_tile(const float*, const ReduceTiling&, const ReduceTile&, double*);
template void sum_tile(const uint32_t*, const ReduceTiling&, const ReduceTile&, uint32_t*);

}  // namespace kernels::SIMD_ISA
