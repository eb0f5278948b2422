#include "w8a16_matmul_loop.h"

#include "simd/simd.h"

namespace kernels::SIMD_ISA {
namespace {

using simd::f32;
using simd::fp16;
using simd::lanes;

// A window's rows are too short for the hardware's prefetcher to get ahead.
constexpr int64_t kPrefetchRows = 4;

template <class T>
f32 load_floats(const T* from) {
  return simd::load(from);
}

f32 load_floats(const int8_t* from) {
  int32_t wide[lanes];
  for (int lane = 0; lane < lanes; ++lane) wide[lane] = from[lane];
  return simd::to_f32(simd::load(wide));
}

template <class From, class To, class Operation>
void convert(Window<const From> from, To* to, int64_t to_stride, Operation operation) {
  const int64_t whole = from.columns / lanes * lanes;
  const int64_t rest = from.columns - whole;
  for (int64_t row = 0; row < from.rows; ++row, to += to_stride) {
    const From* const source = from.corner + row * from.stride;
    for (int64_t i = 0; i < whole; i += lanes) {
      __builtin_prefetch(source + kPrefetchRows * from.stride + i);
      simd::store(to + i, operation(load_floats(source + i)));
    }
    if (rest == 0) continue;
    From padded[lanes] = {};
    std::memcpy(padded, source + whole, rest * sizeof(From));
    simd::store(to + whole, operation(load_floats(padded)), rest);
  }
}

}  // namespace

void widen(Window<const fp16> from, float* panel) {
  convert(from, panel, from.columns, [](f32 value) { return value; });
}

void narrow(const float* panel, Window<fp16> to) {
  const Window<const float> from{panel, to.rows, to.columns, to.columns};
  convert(from, to.corner, to.stride, [](f32 value) { return value; });
}

void dequantise(Window<const int8_t> from, float scale, float zero_point, float* panel) {
  convert(from, panel, from.columns,
          [=](f32 q) { return simd::round_to<fp16>(simd::round_to<fp16>(q + zero_point) * scale); });
}

}  // namespace kernels::SIMD_ISA
