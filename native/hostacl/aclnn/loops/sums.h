// Loops that add elements up. Sums stay in FLOAT for a few terms only, and then move to DOUBLE.
#pragma once

#include "loops/stepping.h"

namespace aclnn::SIMD_ISA {

// Terms per FLOAT lane in a run. More would save little time, and the error grows with them.
constexpr int64_t kTermsPerLane = 32;

// Lines added at once: as many streams as the hardware prefetcher follows well.
constexpr int64_t kLinesAtOnce = 8;

// Half as many lanes, with the same sum.
inline simd::f64 to_doubles(f32 value) { return simd::to_f64(value, 0) + simd::to_f64(value, 1); }

template <class T>
static double sum_typed(const T* from, int64_t count) {
  constexpr int64_t kStep = 4 * lanes;  // four chains hide the latency of an addition
  simd::f64 total{};
  int64_t i = 0;
  while (i + kStep <= count) {
    f32 first{}, second{}, third{}, fourth{};
    for (int64_t term = 0; term < kTermsPerLane && i + kStep <= count; ++term, i += kStep) {
      first += simd::load(from + i);
      second += simd::load(from + i + lanes);
      third += simd::load(from + i + 2 * lanes);
      fourth += simd::load(from + i + 3 * lanes);
    }
    total += to_doubles((first + second) + (third + fourth));
  }
  f32 rest{};
  for_each_vector(i, count, [&](int64_t at, auto n) { rest += read(from + at, n); });
  return simd::reduce_sum(total + to_doubles(rest));
}

double sum_run(const void* from, aclDataType dtype, int64_t count) {
  return with_element_type(
      dtype, [=](auto element) { return sum_typed(static_cast<const decltype(element)*>(from), count); });
}

inline void add_to(double* totals, f32 value, Whole) {
  simd::store(totals, simd::load(totals) + simd::to_f64(value, 0));
  simd::store(totals + simd::lanes64, simd::load(totals + simd::lanes64) + simd::to_f64(value, 1));
}

inline void add_to(double* totals, f32 value, int64_t count) {
  for (int64_t lane = 0; lane < count; ++lane) totals[lane] += value[lane];
}

template <class T>
static void add_few_lines(double* totals, const T* from, int64_t pitch, int64_t lines, int64_t length) {
  for_each_vector(0, length, [=](int64_t i, auto n) {
    f32 sum = read(from + i, n);
    for (int64_t line = 1; line < lines; ++line) sum += read(from + line * pitch + i, n);
    add_to(totals + i, sum, n);
  });
}

void add_lines(double* totals, const void* from, aclDataType dtype, int64_t pitch, int64_t lines,
               int64_t length) {
  with_element_type(dtype, [=](auto element) {
    const auto* first = static_cast<const decltype(element)*>(from);
    for (int64_t line = 0; line < lines; line += kLinesAtOnce) {
      const int64_t few = lines - line < kLinesAtOnce ? lines - line : kLinesAtOnce;
      add_few_lines(totals, first + line * pitch, pitch, few, length);
    }
  });
}

}  // namespace aclnn::SIMD_ISA
