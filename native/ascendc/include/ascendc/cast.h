// Conversions between element types.
#pragma once

#include "repeats.h"

namespace AscendC {

enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };

}  // namespace AscendC

namespace ascendc {

// A bit for each RoundMode in which the chip converts this pair.
constexpr unsigned cast_modes(Type to, Type from) {
    constexpr unsigned none = 0b1, five = 0b111110, odd = 0b1000000;
    constexpr struct {
        Type from, to;
        unsigned modes;
    } pairs[] = {
        {Type::int4, Type::float16, none},
        {Type::int8, Type::float16, none},
        {Type::uint8, Type::float16, none},
        {Type::int16, Type::float16, none | five},
        {Type::int16, Type::float32, none},
        {Type::int32, Type::int16, none},
        {Type::int32, Type::int64, none},
        {Type::int32, Type::float16, none | five | odd},  // it ignores the mode
        {Type::int32, Type::float32, none | five},
        {Type::int64, Type::int32, none},
        {Type::int64, Type::float32, five},
        {Type::float16, Type::int4, none | five},
        {Type::float16, Type::int8, none | five},
        {Type::float16, Type::uint8, none | five},
        {Type::float16, Type::int16, five},
        {Type::float16, Type::int32, five},
        {Type::float16, Type::float32, none},
        {Type::bfloat16, Type::int32, five},
        {Type::bfloat16, Type::float32, none},
        {Type::float32, Type::int16, five},
        {Type::float32, Type::int32, five},
        {Type::float32, Type::int64, five},
        {Type::float32, Type::float16, none | five | odd},
        {Type::float32, Type::bfloat16, five},
        {Type::float32, Type::float32, five},
    };
    for (const auto& pair : pairs) {
        if (pair.from == from && pair.to == to) return pair.modes;
    }
    return 0;
}

ASCENDC_EXPORT void convert(const Call& call, const UnaryOperands& operands, AscendC::RoundMode mode, const Extent& extent);
ASCENDC_EXPORT Scalar convert(const Call& call, Type to, Type from, Scalar value, AscendC::RoundMode mode);
ASCENDC_EXPORT void add_and_dequantise(const Call& call, const BinaryOperands& operands, const Extent& extent);
ASCENDC_EXPORT void set_dequantisation_scale(const Call& call, half scale);

}  // namespace ascendc

namespace AscendC {

template <class T, class U, bool kSetsMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, ascendc::Mask mask, int64_t repeats,
          const UnaryRepeatParams& params, ascendc::Call call = ascendc::Call("Cast")) {
    ASCENDC_CHIP_NEEDS(ascendc::cast_modes(ascendc::type_of<T>(), ascendc::type_of<U>()) != 0,
                       "no Cast joins these two types; go through half or float");
    ascendc::convert(call, ascendc::operands(dst, src, params), mode, ascendc::repeated(mask, repeats, kSetsMask));
}

template <class T, class U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode mode, uint32_t count,
          ascendc::Call call = ascendc::Call("Cast")) {
    ASCENDC_CHIP_NEEDS(ascendc::cast_modes(ascendc::type_of<T>(), ascendc::type_of<U>()) != 0,
                       "no Cast joins these two types; go through half or float");
    ascendc::convert(call, ascendc::operands(dst, src), mode, ascendc::counted(count));
}

inline void SetDeqScale(half scale, ascendc::Call call = ascendc::Call("SetDeqScale")) {
    ascendc::set_dequantisation_scale(call, scale);
}

template <bool kSetsMask = true>
void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0, const LocalTensor<int32_t>& src1,
                ascendc::Mask mask, int64_t repeats, const BinaryRepeatParams& params,
                ascendc::Call call = ascendc::Call("AddDeqRelu")) {
    ascendc::add_and_dequantise(call, ascendc::operands(dst, src0, src1, params), ascendc::repeated(mask, repeats, kSetsMask));
}

inline void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0, const LocalTensor<int32_t>& src1,
                       int32_t count, ascendc::Call call = ascendc::Call("AddDeqRelu")) {
    ascendc::add_and_dequantise(call, ascendc::operands(dst, src0, src1), ascendc::counted(count));
}

template <class From, class To, RoundMode kMode>
To ScalarCast(From value, ascendc::Call call = ascendc::Call("ScalarCast")) {
    ASCENDC_CHIP_NEEDS((std::is_same_v<From, float> && ascendc::is_one_of<To, half, int32_t>),
                       "a scalar cast takes only float to half or int32_t");
    return ascendc::convert(call, ascendc::type_of<To>(), ascendc::Type::float32, ascendc::Scalar(value), kMode)
        .template as<To>();
}

template <class From, class To, RoundMode kMode>
To Cast(From value, ascendc::Call call = ascendc::Call("Cast")) {
    return ScalarCast<From, To, kMode>(value, call);
}

inline float ToFloat(const bfloat16_t& value) { return value; }
inline float Cast(const bfloat16_t& value) { return value; }
inline bfloat16_t ToBfloat16(const float& value) { return value; }
inline bfloat16_t Cast(const float& value) { return value; }

}  // namespace AscendC
