// The two 8-bit float formats. E5M2 has infinities. E4M3FN has none, and overflows to its one NaN.
#pragma once

#include <algorithm>
#include <cmath>

#include "acl/acl_base.h"
#include "simd/scalar.h"

namespace aclnn {

class Float8 {
 public:
  explicit Float8(aclDataType dtype)
      : fraction_bits_(dtype == ACL_FLOAT8_E5M2 ? 2 : 3),
        least_exponent_(dtype == ACL_FLOAT8_E5M2 ? -14 : -6),
        overflow_(dtype == ACL_FLOAT8_E5M2 ? kE5M2Infinity : kNan) {}

  float decode(uint8_t code) const {
    const int magnitude = code & ~kSign;
    const int binade = std::max(magnitude >> fraction_bits_, 1) - 1;  // subnormals share the first one
    const int units = magnitude - (binade << fraction_bits_);
    float value = float(units) * power_of_two(least_exponent_ + binade - fraction_bits_);
    if (magnitude >= overflow_) value = magnitude == kE5M2Infinity ? INFINITY : NAN;
    return code & kSign ? -value : value;
  }

  // Rounds to nearest, ties to even.
  uint8_t encode(float value) const {
    const int sign = std::signbit(value) ? kSign : 0;
    if (std::isnan(value)) return uint8_t(sign | kNan);
    const float magnitude = std::min(std::fabs(value), kBeyondBoth);
    const int float_exponent = int(simd::bit_cast<uint32_t>(magnitude) >> kFloatFractionBits) - kFloatBias;
    const int exponent = std::max(float_exponent, least_exponent_);
    const int units = int(std::lrintf(magnitude * power_of_two(fraction_bits_ - exponent)));
    return uint8_t(sign | std::min(((exponent - least_exponent_) << fraction_bits_) + units, overflow_));
  }

 private:
  static constexpr int kSign = 0x80;
  static constexpr int kNan = 0x7f;
  static constexpr int kE5M2Infinity = 0x7c;
  static constexpr float kBeyondBoth = 0x1p17f;  // overflows in either format
  static constexpr int kFloatFractionBits = 23;
  static constexpr int kFloatBias = 127;

  static float power_of_two(int exponent) {
    return simd::bit_cast<float>(uint32_t(exponent + kFloatBias) << kFloatFractionBits);
  }

  int fraction_bits_;
  int least_exponent_;  // of a normal number
  int overflow_;        // the first code past the largest finite value
};

}  // namespace aclnn
