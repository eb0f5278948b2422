// The host's bfloat16.
#pragma once

#include "../ascendc/float16.h"

namespace op {

struct bfloat16 {
    constexpr bfloat16() : value(0) {}
    template <class T, ascendc::if_number<T> = 0>
    constexpr bfloat16(T number) : value(ascendc::round_to_16_bits<7>(number)) {}

    constexpr operator float() const { return __builtin_bit_cast(float, uint32_t{value} << 16); }

    uint16_t value;
};

}  // namespace op

template <>
inline constexpr bool ascendc::is_16_bit_float<op::bfloat16> = true;
