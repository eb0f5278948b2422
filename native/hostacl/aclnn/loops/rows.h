// Loops that scale a row by something summed over it: RMS norm and softmax.
#pragma once

#include "loops/pairs.h"
#include "loops/sums.h"

namespace aclnn::SIMD_ISA {

constexpr int64_t kLineBytes = 64;
constexpr int64_t kPrefetchBytes = 2048;  // about what memory delivers to a core while one request travels

inline f32 add_squares(f32 squares, f32 value) { return simd::fma(value, value, squares); }
inline f32 add_squares(f32 squares, Pairs value) {
  return squares + simd::fma(value.even, value.even, value.odd * value.odd);
}

// Writes row `row` - 1, whose rstd is known and whose inputs are cached, while it reads row `row`, so
// that memory is kept busy in both directions. Returns the sum of the squares of row `row`.
template <class T, class Gamma, bool adds>
static double normalise_and_measure(const NormRows& job, int64_t length, int64_t row, float rstd,
                                    bool streams) {
  const bool measures = row < job.rows;
  const bool normalises = row > 0;
  const int64_t next = row * length;
  const int64_t last = next - length;
  const T* x1 = static_cast<const T*>(job.x1);
  const T* x2 = static_cast<const T*>(job.x2);
  const Gamma* gamma = static_cast<const Gamma*>(job.gamma);
  T* y = static_cast<T*>(job.y);
  T* sum = static_cast<T*>(job.sum);
  const auto input = [=](int64_t at, auto n) {
    return adds ? read(x1 + at, n) + read(x2 + at, n) : read(x1 + at, n);
  };
  // Stores past the cache are slow unless each line is finished before one of the other output begins.
  const auto stream_lines = [=](int64_t i, int64_t end, f32& squares) __attribute__((always_inline)) {
    constexpr int kVectors = (kLineBytes / sizeof(T) + lanes - 1) / lanes;
    for (; i + kVectors * lanes <= end; i += kVectors * lanes) {
      __builtin_prefetch(x1 + next + i + kPrefetchBytes / sizeof(T));
      if (adds) __builtin_prefetch(x2 + next + i + kPrefetchBytes / sizeof(T));
      decltype(input(0, Whole{})) values[kVectors], normalised[kVectors];
      for (int v = 0; v < kVectors; ++v) {
        squares = add_squares(squares, input(next + i + v * lanes, Whole{}));
        values[v] = input(last + i + v * lanes, Whole{});
        normalised[v] = values[v] * rstd * read(gamma + i + v * lanes, Whole{});
      }
      for (int v = 0; adds && v < kVectors; ++v) write(sum + last + i + v * lanes, values[v], Whole{}, true);
      for (int v = 0; v < kVectors; ++v) write(y + last + i + v * lanes, normalised[v], Whole{}, true);
    }
    return i;
  };
  constexpr int64_t kSpan = kTermsPerLane * lanes;
  simd::f64 total{};
  for (int64_t start = 0; start < length; start += kSpan) {
    const int64_t end = start + kSpan < length ? start + kSpan : length;
    f32 squares{};
    const int64_t rest = streams && measures && normalises ? stream_lines(start, end, squares) : start;
    for_each_vector(rest, end, [&](int64_t i, auto n) {
      if (measures) squares = add_squares(squares, input(next + i, n));
      if (!normalises) return;
      const auto value = input(last + i, n);
      const auto normalised = value * rstd * read(gamma + i, n);
      if (adds) write(sum + last + i, value, n, streams);
      write(y + last + i, normalised, n, streams);
    });
    total += to_doubles(squares);
  }
  return simd::reduce_sum(total);
}

// A row has `length` elements of type T.
template <class T, class Gamma, bool adds>
static void normalise_typed(const NormRows& job, int64_t length) {
  const uintptr_t addresses = reinterpret_cast<uintptr_t>(job.y) | reinterpret_cast<uintptr_t>(job.sum);
  const bool streams = job.streams && length % lanes == 0 && addresses % (lanes * sizeof(T)) == 0;
  float rstd = 0;
  for (int64_t row = 0; row <= job.rows; ++row) {
    const double squares = normalise_and_measure<T, Gamma, adds>(job, length, row, rstd, streams);
    rstd = float(1 / __builtin_sqrt(squares / double(job.columns) + job.epsilon));
    if (row < job.rows) job.rstd[row] = rstd;
  }
}

void normalise_rows(const NormRows& job) {
  const auto with_same_gamma = [&](auto element, int64_t length) {
    using T = decltype(element);
    job.x2 ? normalise_typed<T, T, true>(job, length) : normalise_typed<T, T, false>(job, length);
  };
  if (job.dtype == ACL_BF16 && !job.gamma_is_float && job.columns % 2 == 0) {
    return with_same_gamma(Bf16Pair{}, job.columns / 2);
  }
  with_element_type(job.dtype, [&](auto element) {
    if (job.gamma_is_float && !job.x2)
      return normalise_typed<decltype(element), float, false>(job, job.columns);
    with_same_gamma(element, job.columns);
  });
}

// exp(x) for x <= 0, within about one unit in the last place. NaN stays NaN.
inline f32 exp_of_negative(f32 x) {
  constexpr float kUnderflow = -104.0f;  // below this the result rounds to 0
  constexpr float kRounder = 0x1.8p23f;  // adding it leaves the nearest integer in the last bits
  constexpr float kLog2E = 1.44269504f;
  constexpr float kLn2High = 0.693359375f;  // few bits, so that its product with n is exact
  constexpr float kLn2Low = -2.12194440e-4f;
  constexpr uint32_t kRaisedBias = 127 + 64;  // 2^(n + 64) is normal even where 2^n is not
  const auto underflows = x < kUnderflow;
  x = underflows ? f32{} : x;
  const f32 shifted = x * kLog2E + kRounder;
  const f32 n = shifted - kRounder;
  const f32 r = (x - n * kLn2High) - n * kLn2Low;
  f32 series = simd::broadcast(1.0f / 5040);  // Taylor's, for |r| <= ln(2) / 2
  constexpr float kLowerTerms[] = {1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 1.0f / 2, 1, 1};
  for (const float term : kLowerTerms) series = simd::fma(series, r, simd::broadcast(term));
  const f32 raised_power = f32((simd::u32(shifted) + kRaisedBias) << 23);
  return underflows ? f32{} : series * raised_power * 0x1p-64f;
}

void softmax_row(void* to, const void* from, aclDataType dtype, int64_t count, float* scratch) {
  constexpr float kLowest = -__builtin_inff();
  with_element_type(dtype, [=](auto element) {
    using T = decltype(element);
    const T* row = static_cast<const T*>(from);
    f32 peaks = simd::broadcast(kLowest);
    for_each_vector(0, count, [&](int64_t i, auto n) {
      peaks =
          simd::max(peaks, n == lanes ? read(row + i, n) : simd::keep_first(read(row + i, n), n, kLowest));
    });
    const float peak = simd::reduce_max(peaks);
    fill(scratch, count, false, [=](int64_t i, auto n) { return exp_of_negative(read(row + i, n) - peak); });
    const float share = float(1 / sum_typed(scratch, count));
    fill(static_cast<T*>(to), count, false, [=](int64_t i, auto n) { return read(scratch + i, n) * share; });
  });
}

}  // namespace aclnn::SIMD_ISA
