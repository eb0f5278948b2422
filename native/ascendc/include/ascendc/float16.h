// half and bfloat16_t, which are built into Huawei's compiler. Not every host compiler has them.
#pragma once

#include <cstdint>
#include <type_traits>

namespace ascendc {

// The nearest 16-bit float with this many stored bits of mantissa; ties go to even.
template <int kMantissa>
constexpr uint16_t round_to_16_bits(double value) {
    constexpr int kBias = (1 << (14 - kMantissa)) - 1;
    constexpr uint64_t kInfinity = uint64_t{2 * kBias + 1} << kMantissa;
    const uint64_t bits = __builtin_bit_cast(uint64_t, value);
    const uint16_t sign = bits >> 48 & 0x8000;
    if (value != value) return sign | kInfinity | 1 << (kMantissa - 1);

    const int exponent = int(bits >> 52 & 0x7ff) - 1023 + kBias;
    const int dropped = 52 - kMantissa + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 53) return sign;
    const uint64_t significand = (bits & ((1ull << 52) - 1)) | 1ull << 52;
    const uint64_t is_odd = significand >> dropped & 1;
    const uint64_t rounded = (significand + (1ull << (dropped - 1)) - 1 + is_odd) >> dropped;
    const uint64_t magnitude = (exponent < 1 ? 0 : uint64_t(exponent - 1) << kMantissa) + rounded;
    return sign | (magnitude < kInfinity ? magnitude : kInfinity);
}

constexpr float half_to_float(uint16_t bits) {
    const uint32_t shifted = uint32_t(bits & 0x7fff) << 13;
    const float magnitude = (bits & 0x7c00) == 0x7c00 ? __builtin_bit_cast(float, shifted | 0x7f800000)
                                                      : __builtin_bit_cast(float, shifted) * 0x1p112f;
    return bits & 0x8000 ? -magnitude : magnitude;
}

template <class T>
using if_number = std::enable_if_t<std::is_convertible_v<T, double>, int>;

}  // namespace ascendc

struct half {
    half() = default;
    template <class T, ascendc::if_number<T> = 0>
    constexpr half(T value) : bits(ascendc::round_to_16_bits<10>(value)) {}
    constexpr operator float() const { return ascendc::half_to_float(bits); }

    uint16_t bits;
};

struct bfloat16_t {
    bfloat16_t() = default;
    template <class T, ascendc::if_number<T> = 0>
    constexpr bfloat16_t(T value) : bits(ascendc::round_to_16_bits<7>(value)) {}
    constexpr operator float() const { return __builtin_bit_cast(float, uint32_t{bits} << 16); }

    uint16_t bits;
};

using float16_t = half;
using float32_t = float;

namespace ascendc {

template <class T>
inline constexpr bool is_16_bit_float = std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;

template <class T>
using if_16_bit_float = std::enable_if_t<is_16_bit_float<T>, T>;

}  // namespace ascendc

// Two of a kind give that kind. Any other pair is computed as float.
#define ASCENDC_16_BIT_OPERATOR(op)                                          \
    template <class T>                                                       \
    constexpr ascendc::if_16_bit_float<T> operator op(T left, T right) {     \
        return float(left) op float(right);                                  \
    }                                                                        \
    template <class T, class U>                                              \
    constexpr ascendc::if_16_bit_float<T>& operator op##=(T& left, U right) { \
        return left = float(left) op right;                                  \
    }

ASCENDC_16_BIT_OPERATOR(+)
ASCENDC_16_BIT_OPERATOR(-)
ASCENDC_16_BIT_OPERATOR(*)
ASCENDC_16_BIT_OPERATOR(/)
#undef ASCENDC_16_BIT_OPERATOR

template <class T>
constexpr ascendc::if_16_bit_float<T> operator-(T value) {
    return -float(value);
}
