#include "quantise.h"

#include <algorithm>
#include <cmath>

#include "numbers.h"

namespace ascendc {

// A scale holds a float, of whose mantissa 10 bits count; above it a shift, whether to shift, an offset, and whether the result has a sign.
void quantise(QuantMode_t mode, bool relu, uint64_t scale, const void* sum, void* to) {
    const int32_t bits = relu ? std::max(load_as<int32_t>(sum), 0) : load_as<int32_t>(sum);
    if (mode == NoQuant) return store_as(to, 0, bits);
    if (mode == F322F16) return store_as<half>(to, 0, load_as<float>(&bits));
    if (mode == F322BF16) return store_as<bfloat16_t>(to, 0, load_as<float>(&bits));

    const uint32_t factor = scale & 0xffffe000;
    const int32_t whole = scale >> 36 & 1 ? std::clamp(bits >> ((scale >> 32 & 0xf) + 1), INT16_MIN, INT16_MAX) : bits;
    const bool is_from_float = mode == QF322B8_PRE || mode == VQF322B8_PRE;
    const float scaled = (is_from_float ? load_as<float>(&bits) : float(whole)) * load_as<float>(&factor);
    if (mode == DEQF16 || mode == VDEQF16) return store_as<half>(to, 0, scaled);
    const int offset = int32_t(uint32_t(scale >> 37) << 23) >> 23;
    store_number(scale >> 46 & 1 ? Type::int8 : Type::uint8, to, 0, std::clamp(std::rint(scaled), -256.0f, 255.0f) + offset);
}

}  // namespace ascendc
