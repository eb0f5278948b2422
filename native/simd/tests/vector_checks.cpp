#include "vector_checks.h"

#include <cmath>

#include "kernels/tests/numbers.h"
#include "simd/simd.h"

// testing/check.h has a global with a constructor, which a source with wide instructions must not.
#define REQUIRE(...) ((__VA_ARGS__) ? void() : failed(__FILE__, __LINE__, #__VA_ARGS__))

namespace checks::SIMD_ISA {
namespace {

using numbers::identical;
using simd::f32;
using simd::lanes;

f32 counting(float first) {
  f32 v{};
  for (int lane = 0; lane < lanes; ++lane) v[lane] = first + lane;
  return v;
}

template <class T>
void check_rounding(const numbers::Format& format, float value, int lane) {
  f32 v = counting(1);
  v[lane] = value;
  T stored[lanes];
  simd::store(stored, v);
  const double expected = format.round(value);
  REQUIRE(identical(format.from_bits(stored[lane].bits), expected));
  REQUIRE(identical(format.from_bits(simd::from_float<T>(value).bits), expected));
  REQUIRE(identical(simd::round_to<T>(v)[lane], expected));
}

// Every value of T, the tie after it, and the floats on both sides of that tie.
template <class T>
void check_format(const numbers::Format& format) {
  for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
    const int lane = bits % lanes;
    T stored[lanes] = {};
    stored[lane].bits = bits;
    const double value = format.from_bits(bits);
    REQUIRE(identical(simd::load(stored)[lane], value));
    REQUIRE(identical(simd::to_float(stored[lane]), value));

    const double next = format.from_bits(bits + 1);
    const float tie =
        std::isinf(next) ? value + (value - format.from_bits(bits - 1)) / 2 : (value + next) / 2;
    for (float near : {float(value), tie, std::nextafter(tie, 0.0f), std::nextafter(tie, 2 * tie)}) {
      check_rounding<T>(format, near, lane);
    }
  }
  for (uint32_t bits : {0x7f800001u, 0x7fffffffu, 0xffffffffu, 0x7f7fffffu, 0x00000001u}) {
    check_rounding<T>(format, simd::bit_cast<float>(bits), 0);
  }
}

template <class T>
void check_tails() {
  for (int count = 0; count <= lanes; ++count) {
    std::vector<T> exact(count);  // AddressSanitizer watches its end
    simd::store(exact.data(), counting(1), count);
    const f32 loaded = simd::load(exact.data(), count);
    T wide[lanes];
    simd::store(wide, simd::broadcast(-1.0f));
    simd::store(wide, counting(1), count);
    for (int lane = 0; lane < lanes; ++lane) {
      REQUIRE(loaded[lane] == (lane < count ? lane + 1 : 0));
      REQUIRE(simd::to_float(wide[lane]) == (lane < count ? lane + 1 : -1));
      REQUIRE(simd::keep_first(counting(1), count, -1)[lane] == simd::to_float(wide[lane]));
    }
  }
}

template <class T>
void check_streaming() {
  alignas(64) T streamed[2 * lanes] = {};
  T stored[2 * lanes] = {};
  simd::stream(streamed, counting(0.1f));
  simd::stream_fence();
  simd::store(stored, counting(0.1f));
  REQUIRE(std::memcmp(streamed, stored, sizeof stored) == 0);
}

}  // namespace

int vector_bytes() { return sizeof(f32); }

void conversions() {
  check_format<simd::fp16>(numbers::kFp16);
  check_format<simd::bf16>(numbers::kBf16);
}

void tails() {
  check_tails<float>();
  check_tails<simd::fp16>();
  check_tails<simd::bf16>();
}

void streaming() {
  check_streaming<float>();
  check_streaming<simd::fp16>();
  check_streaming<simd::bf16>();
}

void arithmetic() {
  const f32 v = counting(-2);
  REQUIRE(simd::reduce_sum(v) == lanes * (lanes - 5) / 2);
  REQUIRE(simd::reduce_sum(simd::to_f64(v, 0) + simd::to_f64(v, 1)) == simd::reduce_sum(v));
  REQUIRE(simd::reduce_max(-v) == 2);
  REQUIRE(std::signbit(simd::broadcast(-0.0f)[lanes - 1]));
  for (int lane = 0; lane < lanes; ++lane) {
    REQUIRE(simd::fma(v, v + 1, v)[lane] == v[lane] * (v[lane] + 2));
    REQUIRE(simd::sqrt(v * v)[lane] == simd::abs(v)[lane] && simd::abs(v)[lane] == std::abs(lane - 2));
    REQUIRE(simd::max(v, f32{})[lane] == std::max(lane - 2, 0));
    REQUIRE(simd::min(v, f32{})[lane] == std::min(lane - 2, 0));
    REQUIRE(simd::to_f32(simd::truncate(v * 0.75f))[lane] == std::trunc(v[lane] * 0.75f));
    const simd::f64 half = simd::to_f64(v, lane / simd::lanes64);
    REQUIRE(simd::fma(half, half + 1, simd::abs(half))[lane % simd::lanes64] ==
            v[lane] * (v[lane] + 1) + std::abs(v[lane]));
    f32 with_nan = v;
    with_nan[lane] = NAN;
    REQUIRE(std::isnan(simd::reduce_max(with_nan)));
  }
}

}  // namespace checks::SIMD_ISA
