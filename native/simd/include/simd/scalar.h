// The 16-bit float types and their scalar conversions. Safe to include from any source.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace simd {

struct fp16 {
  uint16_t bits;
};
struct bf16 {
  uint16_t bits;
};

template <class To, class From>
static inline To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// Each conversion is written once, for one lane (float, uint32_t) or for a vector of them.
namespace bitwise {

constexpr uint32_t sign = 0x80000000u;
constexpr uint32_t infinity = 0x7f800000u;
constexpr uint32_t half_rebias = (127u - 15u) << 23;        // between the two exponent biases
constexpr uint32_t half_least_normal = (127u - 14u) << 23;  // 2^-14 as a float
constexpr uint32_t half_overflow = (127u + 16u) << 23;      // 2^16 as a float
constexpr uint32_t one_half = (127u - 1u) << 23;            // 0.5, whose last place is fp16's least subnormal

template <class Float, class Bits>
static inline Float from_fp16(Bits half) {
  const Bits normal = ((half & 0x7fffu) << 13) + half_rebias;
  const Bits subnormal = bit_cast<Bits>(bit_cast<Float>(normal + (1u << 23)) - 0x1p-14f);
  const Bits finite = normal < half_least_normal ? subnormal : normal;
  const Bits magnitude = normal >= half_overflow ? normal + half_rebias : finite;
  return bit_cast<Float>(magnitude | ((half & 0x8000u) << 16));
}

template <class Bits, class Float>
static inline Bits to_fp16(Float value) {
  const Bits bits = bit_cast<Bits>(value);
  const Bits magnitude = bits & ~sign;
  const Bits normal = (magnitude - half_rebias + 0xfffu + ((magnitude >> 13) & 1u)) >> 13;
  const Bits subnormal = bit_cast<Bits>(bit_cast<Float>(magnitude) + 0.5f) - one_half;
  const Bits finite = magnitude < half_least_normal ? subnormal : normal;
  const Bits special = magnitude > infinity ? Bits{} + 0x7e00u : Bits{} + 0x7c00u;
  return (magnitude >= half_overflow ? special : finite) | ((bits & sign) >> 16);
}

template <class Bits, class Float>
static inline Bits to_bf16(Float value) {
  const Bits bits = bit_cast<Bits>(value);
  const Bits rounded = bits + 0x7fffu + ((bits >> 16) & 1u);
  const Bits quiet_nan = bits | 0x00400000u;  // rounding a NaN could carry it into infinity or zero
  return (value == value ? rounded : quiet_nan) >> 16;
}

}  // namespace bitwise

static inline float to_float(float value) { return value; }
static inline float to_float(fp16 value) { return bitwise::from_fp16<float>(uint32_t{value.bits}); }
static inline float to_float(bf16 value) { return bit_cast<float>(uint32_t{value.bits} << 16); }

// Rounds to nearest, ties to even. A NaN stays a NaN.
template <class T>
static inline T from_float(float value) {
  if constexpr (std::is_same_v<T, fp16>) {
    return {static_cast<uint16_t>(bitwise::to_fp16<uint32_t>(value))};
  } else if constexpr (std::is_same_v<T, bf16>) {
    return {static_cast<uint16_t>(bitwise::to_bf16<uint32_t>(value))};
  } else {
    return value;
  }
}

}  // namespace simd
