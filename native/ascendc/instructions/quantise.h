// What Fixpipe makes of a sum.
#pragma once

#include "ascendc/fixpipe.h"

namespace ascendc {

constexpr bool is_per_column(QuantMode_t mode) { return mode == VDEQF16 || mode == VQF322B8_PRE || mode == VREQ8; }
constexpr bool is_scaled(QuantMode_t mode) { return mode >= DEQF16; }

// The mode tells both types. With NoQuant, the sum may be a float or an int32_t.
void quantise(QuantMode_t mode, bool relu, uint64_t scale, const void* sum, void* to);

}  // namespace ascendc
