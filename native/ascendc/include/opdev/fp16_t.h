// The host's half. As in CANN, a uint16_t is taken for its bits, and any other number for its value.
#pragma once

#include <algorithm>
#include <cmath>

#include "../ascendc/float16.h"

namespace op {

struct fp16_t {
    constexpr fp16_t(uint16_t bits = 0) : val(bits) {}
    template <class T, ascendc::if_number<T> = 0>
    constexpr fp16_t(T value) : val(ascendc::round_to_16_bits<10>(value)) {}

    constexpr operator float() const { return ascendc::half_to_float(val); }
    constexpr float toFloat() const { return *this; }

    uint16_t val;
};

}  // namespace op

template <>
inline constexpr bool ascendc::is_16_bit_float<op::fp16_t> = true;
