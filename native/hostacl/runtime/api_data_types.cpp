// Sizes of data types, and conversions of one half-precision value.
#include <algorithm>
#include <cmath>

#include "acl/acl.h"

size_t aclDataTypeSize(aclDataType type) {
    switch (type) {
        case ACL_BOOL:
        case ACL_INT8:
        case ACL_UINT8:
        case ACL_HIFLOAT8:
        case ACL_FLOAT8_E5M2:
        case ACL_FLOAT8_E4M3FN:
        case ACL_FLOAT8_E8M0:
            return 1;
        case ACL_FLOAT16:
        case ACL_BF16:
        case ACL_INT16:
        case ACL_UINT16:
            return 2;
        case ACL_FLOAT:
        case ACL_INT32:
        case ACL_UINT32:
        case ACL_COMPLEX32:
            return 4;
        case ACL_DOUBLE:
        case ACL_INT64:
        case ACL_UINT64:
        case ACL_COMPLEX64:
            return 8;
        case ACL_COMPLEX128:
            return 16;
        default:
            return 0;
    }
}

namespace {

constexpr int kSign = 0x8000;
constexpr int kInfinity = 0x7C00;
constexpr int kQuietNan = 0x7E00;
constexpr int kFractionBits = 10;
constexpr int kLeastExponent = -14;      // of a normal number; subnormals share its spacing
constexpr float kFirstOverflow = 65520;  // half-way between the largest half and 2^16

}  // namespace

float aclFloat16ToFloat(aclFloat16 value) {
    const int bits = value & ~kSign;
    const int binade = std::max((bits >> kFractionBits) - 1, 0);
    const auto steps = static_cast<float>(bits - (binade << kFractionBits));
    float magnitude = std::ldexp(steps, binade + kLeastExponent - kFractionBits);
    if (bits >= kInfinity) magnitude = bits == kInfinity ? INFINITY : NAN;
    return (value & kSign) ? -magnitude : magnitude;
}

aclFloat16 aclFloatToFloat16(float value) {
    const int sign = std::signbit(value) ? kSign : 0;
    const float magnitude = std::fabs(value);
    if (std::isnan(value)) return sign | kQuietNan;
    if (magnitude >= kFirstOverflow) return sign | kInfinity;
    const int exponent = std::max(std::ilogb(magnitude), kLeastExponent);
    const auto steps = static_cast<int>(std::nearbyint(std::ldexp(magnitude, kFractionBits - exponent)));
    return sign | (((exponent - kLeastExponent) << kFractionBits) + steps);
}
