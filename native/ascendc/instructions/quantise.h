// What Fixpipe makes of a sum.
#pragma once

#include "ascendc/fixpipe.h"

namespace ascendc {

constexpr bool is_per_column(QuantMode_t mode) { return mode == VDEQF16 || mode == VQF322B8_PRE || mode == VREQ8; }
constexpr bool is_scaled(QuantMode_t mode) { return mode >= DEQF16; }

// The mode with one scale, or none, that turns one type into the other.
constexpr QuantMode_t mode_between(Type from, Type to) {
    if (from == to) return NoQuant;
    if (from == Type::int32) return to == Type::float16 ? DEQF16 : REQ8;
    return to == Type::float16 ? F322F16 : to == Type::bfloat16 ? F322BF16 : QF322B8_PRE;
}

// The mode tells both types. With NoQuant, the sum may be a float or an int32_t.
void quantise(QuantMode_t mode, bool relu, uint64_t scale, const void* sum, void* to);

}  // namespace ascendc
