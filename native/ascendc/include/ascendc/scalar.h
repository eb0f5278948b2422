// Arithmetic on the scalar unit.
#pragma once

#include <cstdint>

#ifndef likely
#define likely(condition) bool(condition)
#endif
#ifndef unlikely
#define unlikely(condition) bool(condition)
#endif

namespace AscendC {

constexpr uint32_t DivCeil(uint32_t value, uint32_t step) { return (value + step - 1) / step; }
constexpr uint32_t Ceil(uint32_t value, uint32_t step) { return DivCeil(value, step); }
constexpr uint32_t ConstCeil(uint32_t value, uint32_t step) { return DivCeil(value, step); }
constexpr uint32_t AlignUp(uint32_t value, uint32_t step) { return DivCeil(value, step) * step; }
constexpr int32_t CeilDivision(int32_t value, int32_t step) { return step == 0 ? 0 : (value + step - 1) / step; }

template <class T, class Bits = uint64_t>
Bits GetScalarBitcodeValue(T value) {
    Bits bits{};
    __builtin_memcpy(&bits, &value, sizeof value < sizeof bits ? sizeof value : sizeof bits);
    return bits;
}

template <int kBit>
int64_t GetBitCount(uint64_t value) {
    return __builtin_popcountll(kBit ? value : ~value);
}

// The place of the lowest such bit, or -1.
template <int kBit>
int64_t GetSFFValue(uint64_t value) {
    return __builtin_ffsll(kBit ? value : ~value) - 1;
}

inline int64_t CountLeadingZero(uint64_t value) { return value ? __builtin_clzll(value) : 64; }
inline int64_t CountBitsCntSameAsSignBit(int64_t value) { return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value); }

template <int kBit>
int64_t ScalarGetCountOfValue(uint64_t value) {
    return GetBitCount<kBit>(value);
}
template <int kBit>
int64_t ScalarGetSFFValue(uint64_t value) {
    return GetSFFValue<kBit>(value);
}
inline int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }

}  // namespace AscendC
