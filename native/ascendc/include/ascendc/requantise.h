// CastDeq, which scales integers into a narrower type.
#pragma once

#include "cast.h"

namespace AscendC {

constexpr int32_t VDEQ_TENSOR_SIZE = 16;

struct VdeqInfo {
    VdeqInfo() {}
    VdeqInfo(const float scales[], const int16_t offsets[], const bool areSigned[]) {
        for (int at = 0; at < VDEQ_TENSOR_SIZE; ++at) vdeqScale[at] = scales[at], vdeqOffset[at] = offsets[at], vdeqSignMode[at] = areSigned[at];
    }

    float vdeqScale[VDEQ_TENSOR_SIZE] = {};
    int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
    bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};

}  // namespace AscendC

namespace ascendc {

ASCENDC_EXPORT void set_requantisation(const Call& call, float scale, int16_t offset, bool is_signed);
ASCENDC_EXPORT void set_requantisation(const Call& call, const Local& table, const AscendC::VdeqInfo& entries);
ASCENDC_EXPORT void requantise(const Call& call, const UnaryOperands& operands, const Extent& extent, bool uses_table, bool fills_second_half);

template <bool kUsesTable, bool kFillsSecondHalf, class T, class U>
void cast_deq(const Call& call, const UnaryOperands& operands, const Extent& extent) {
    constexpr bool is_to_half = std::is_same_v<U, int32_t> && std::is_same_v<T, half>;
    ASCENDC_CHIP_NEEDS((is_to_half || (std::is_same_v<U, int16_t> && is_one_of<T, int8_t, uint8_t>)),
                       "CastDeq takes only int32_t to half, and int16_t to int8_t or uint8_t");
    is_to_half ? convert(call, operands, AscendC::RoundMode::CAST_NONE, extent) : requantise(call, operands, extent, kUsesTable, kFillsSecondHalf);
}

}  // namespace ascendc

namespace AscendC {

inline void SetDeqScale(float scale, int16_t offset, bool isSigned, ascendc::Call call = ascendc::Call("SetDeqScale")) {
    ascendc::set_requantisation(call, scale, offset, isSigned);
}

inline void SetDeqScale(const LocalTensor<uint64_t>& table, const VdeqInfo& entries, ascendc::Call call = ascendc::Call("SetDeqScale")) {
    ascendc::set_requantisation(call, table.local, entries);
}

#define ASCENDC_CAST_DEQ(Name)                                                                                             \
    template <class T, class U, bool kUsesTable = true, bool kHalf = true>                                                 \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, uint32_t count, ascendc::Call call = ascendc::Call(#Name)) { \
        ascendc::cast_deq<kUsesTable, kHalf, T, U>(call, ascendc::operands(dst, src), ascendc::counted(count));            \
    }                                                                                                                      \
    template <class T, class U, bool kSetsMask = true, bool kUsesTable = true, bool kHalf = true>                          \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascendc::Mask mask, int64_t repeats,                   \
              const UnaryRepeatParams& params, ascendc::Call call = ascendc::Call(#Name)) {                                \
        ascendc::cast_deq<kUsesTable, kHalf, T, U>(call, ascendc::operands(dst, src, params),                              \
                                                   ascendc::repeated(mask, repeats, kSetsMask));                           \
    }

ASCENDC_CAST_DEQ(CastDeq)
ASCENDC_CAST_DEQ(CastDequant)
#undef ASCENDC_CAST_DEQ

}  // namespace AscendC
