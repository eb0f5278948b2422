// Loops that scale a row by something summed over it: RMS norm and softmax.
#pragma once

#include "loops/sums.h"

namespace aclnn::SIMD_ISA {

// Writes row `row` - 1, whose rstd is known and whose inputs are cached, while it reads row `row`, so
// that memory is kept busy in both directions. Returns the sum of the squares of row `row`.
template <class T, bool adds>
static double normalise_and_measure(const NormRows& job, int64_t row, float rstd, bool streams) {
  const int64_t columns = job.columns;
  const bool measures = row < job.rows;
  const bool normalises = row > 0;
  const int64_t next = row * columns;
  const int64_t last = next - columns;
  const T* x1 = static_cast<const T*>(job.x1);
  const T* x2 = static_cast<const T*>(job.x2);
  const T* gamma = static_cast<const T*>(job.gamma);
  const float* float_gamma = job.gamma_is_float ? static_cast<const float*>(job.gamma) : nullptr;
  T* y = static_cast<T*>(job.y);
  T* sum = static_cast<T*>(job.sum);
  const auto input = [=](int64_t at, auto n) {
    return adds ? read(x1 + at, n) + read(x2 + at, n) : read(x1 + at, n);
  };
  constexpr int64_t kSpan = kTermsPerLane * lanes;
  simd::f64 total{};
  for (int64_t start = 0; start < columns; start += kSpan) {
    f32 squares{};
    for_each_vector(start, start + kSpan < columns ? start + kSpan : columns, [&](int64_t i, auto n) {
      if (measures) {
        const f32 value = input(next + i, n);
        squares = simd::fma(value, value, squares);
      }
      if (normalises) {
        const f32 value = input(last + i, n);
        const f32 weight = !adds && float_gamma ? read(float_gamma + i, n) : read(gamma + i, n);
        if (adds) write(sum + last + i, value, n, streams);
        write(y + last + i, value * rstd * weight, n, streams);
      }
    });
    total += widened_pairs(squares);
  }
  return simd::reduce_sum(total);
}

template <class T, bool adds>
static void normalise_typed(const NormRows& job) {
  const bool streams = job.streams && job.columns % lanes == 0 &&
                       distance_to_alignment(static_cast<T*>(job.y)) == 0 &&
                       distance_to_alignment(static_cast<T*>(job.sum)) == 0;
  float rstd = 0;
  for (int64_t row = 0; row <= job.rows; ++row) {
    const double squares = normalise_and_measure<T, adds>(job, row, rstd, streams);
    rstd = float(1 / __builtin_sqrt(squares / double(job.columns) + job.epsilon));
    if (row < job.rows) job.rstd[row] = rstd;
  }
}

void normalise_rows(const NormRows& rows) {
  with_element_type(rows.dtype, [&](auto element) {
    using T = decltype(element);
    rows.x2 ? normalise_typed<T, true>(rows) : normalise_typed<T, false>(rows);
  });
}

// exp(x) for x <= 0, within about one unit in the last place. NaN stays NaN.
inline f32 exp_of_negative(f32 x) {
  constexpr float kUnderflow = -104.0f;   // below this the result rounds to 0
  constexpr float kRounder = 0x1.8p23f;   // adding it leaves the nearest integer in the last bits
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
  const auto horner = [&](float coefficient) { series = simd::fma(series, r, simd::broadcast(coefficient)); };
  horner(1.0f / 720), horner(1.0f / 120), horner(1.0f / 24), horner(1.0f / 6);
  horner(1.0f / 2), horner(1.0f), horner(1.0f);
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
      peaks = simd::max(peaks, n == lanes ? read(row + i, n) : simd::keep_first(read(row + i, n), n, kLowest));
    });
    const float peak = simd::reduce_max(peaks);
    fill(scratch, count, false, [=](int64_t i, auto n) { return exp_of_negative(read(row + i, n) - peak); });
    const float share = float(1 / sum_typed(scratch, count));
    fill(static_cast<T*>(to), count, false, [=](int64_t i, auto n) { return read(scratch + i, n) * share; });
  });
}

}  // namespace aclnn::SIMD_ISA
