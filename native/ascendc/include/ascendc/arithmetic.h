// The element-wise vector instructions. Each has a count form, and a form with a mask and repeats.
#pragma once

#include "repeats.h"

namespace ascendc {

ASCENDC_EXPORT void compute(const Call& call, Operation operation, const UnaryOperands& operands,
                            const Extent& extent, Scalar scalar = {});
ASCENDC_EXPORT void compute(const Call& call, Operation operation, const BinaryOperands& operands,
                            const Extent& extent);

template <class T, class U>
constexpr bool can_accumulate = is_one_of<T, half, float> && is_one_of<U, half, T>;

}  // namespace ascendc

// Each macro takes AscendC's name, the Operation, and the types that the chip has it for.

#define ASCENDC_UNARY(Name, operation, ...)                                                                  \
    template <class T, bool kSetsMask = true>                                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascendc::Mask mask, int64_t repeats,     \
              const UnaryRepeatParams& params, ascendc::Call call = ascendc::Call(#Name)) {                  \
        ASCENDC_TAKES(Name, T, __VA_ARGS__);                                                                 \
        ascendc::compute(call, ascendc::Operation::operation, ascendc::operands(dst, src, params),           \
                         ascendc::repeated(mask, repeats, kSetsMask));                                       \
    }                                                                                                        \
    template <class T>                                                                                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count,                           \
              ascendc::Call call = ascendc::Call(#Name)) {                                                   \
        ASCENDC_TAKES(Name, T, __VA_ARGS__);                                                                 \
        ascendc::compute(call, ascendc::Operation::operation, ascendc::operands(dst, src),                   \
                         ascendc::counted(count));                                                           \
    }

#define ASCENDC_BINARY_REPEATS(Name, operation, ...)                                                         \
    template <class T, bool kSetsMask = true>                                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,             \
              ascendc::Mask mask, int64_t repeats, const BinaryRepeatParams& params,                         \
              ascendc::Call call = ascendc::Call(#Name)) {                                                   \
        ASCENDC_TAKES(Name, T, __VA_ARGS__);                                                                 \
        ascendc::compute(call, ascendc::Operation::operation, ascendc::operands(dst, src0, src1, params),    \
                         ascendc::repeated(mask, repeats, kSetsMask));                                       \
    }

#define ASCENDC_BINARY(Name, operation, ...)                                                                 \
    ASCENDC_BINARY_REPEATS(Name, operation, __VA_ARGS__)                                                     \
    template <class T>                                                                                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,             \
              int32_t count, ascendc::Call call = ascendc::Call(#Name)) {                                    \
        ASCENDC_TAKES(Name, T, __VA_ARGS__);                                                                 \
        ascendc::compute(call, ascendc::Operation::operation, ascendc::operands(dst, src0, src1),            \
                         ascendc::counted(count));                                                           \
    }

// The count form takes 32-bit types too, but then counts their halves.
#define ASCENDC_BITWISE(Name, operation)                                                                     \
    ASCENDC_BINARY_REPEATS(Name, operation, int16_t, uint16_t)                                               \
    template <class T>                                                                                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,             \
              int32_t count, ascendc::Call call = ascendc::Call(#Name)) {                                    \
        ASCENDC_TAKES(Name, T, int16_t, uint16_t, int32_t, uint32_t);                                        \
        constexpr auto type = ascendc::Type::uint16;                                                         \
        ascendc::compute(call, ascendc::Operation::operation,                                                \
                         {{dst.local, type}, {src0.local, type}, {src1.local, type}}, ascendc::counted(count));\
    }

#define ASCENDC_WITH_SCALAR(Name, operation, ...)                                                            \
    template <class T, bool kSetsMask = true>                                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, ascendc::Mask mask,     \
              int64_t repeats, const UnaryRepeatParams& params, ascendc::Call call = ascendc::Call(#Name)) { \
        ASCENDC_TAKES(Name, T, __VA_ARGS__);                                                                 \
        ascendc::compute(call, ascendc::Operation::operation, ascendc::operands(dst, src, params),           \
                         ascendc::repeated(mask, repeats, kSetsMask), ascendc::Scalar(scalar));              \
    }                                                                                                        \
    template <class T, bool kSetsMask = true>                                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, int32_t count,          \
              ascendc::Call call = ascendc::Call(#Name)) {                                                   \
        ASCENDC_TAKES(Name, T, __VA_ARGS__);                                                                 \
        ascendc::compute(call, ascendc::Operation::operation, ascendc::operands(dst, src),                   \
                         ascendc::counted(count, kSetsMask), ascendc::Scalar(scalar));                       \
    }

namespace AscendC {

ASCENDC_UNARY(Abs, abs, half, float)
ASCENDC_UNARY(Exp, exp, half, float)
ASCENDC_UNARY(Ln, ln, half, float)
ASCENDC_UNARY(Reciprocal, reciprocal, half, float)
ASCENDC_UNARY(Rsqrt, rsqrt, half, float)
ASCENDC_UNARY(Sqrt, sqrt, half, float)
ASCENDC_UNARY(Relu, relu, half, float, int32_t)
ASCENDC_UNARY(Not, bit_not, int16_t, uint16_t)

ASCENDC_BINARY(Add, add, half, float, int16_t, int32_t)
ASCENDC_BINARY(Sub, sub, half, float, int16_t, int32_t)
ASCENDC_BINARY(Mul, mul, half, float, int16_t, int32_t)
ASCENDC_BINARY(Div, div, half, float)
ASCENDC_BINARY(Max, max, half, float, int16_t, int32_t)
ASCENDC_BINARY(Min, min, half, float, int16_t, int32_t)
ASCENDC_BITWISE(And, bit_and)
ASCENDC_BITWISE(Or, bit_or)
ASCENDC_BINARY(AddRelu, add_relu, half, float, int16_t)
ASCENDC_BINARY(SubRelu, sub_relu, half, float, int16_t)
ASCENDC_BINARY(FusedMulAdd, mul_dst_add, half, float)
ASCENDC_BINARY(FusedMulAddRelu, mul_dst_add_relu, half, float)
ASCENDC_BINARY(MulAddRelu, mul_dst_add_relu, half, float)

ASCENDC_WITH_SCALAR(Adds, add, half, float, int16_t, int32_t)
ASCENDC_WITH_SCALAR(Muls, mul, half, float, int16_t, int32_t)
ASCENDC_WITH_SCALAR(Maxs, max, half, float, int16_t, int32_t)
ASCENDC_WITH_SCALAR(Mins, min, half, float, int16_t, int32_t)
ASCENDC_WITH_SCALAR(LeakyRelu, leaky_relu, half, float)
ASCENDC_WITH_SCALAR(ShiftLeft, shift_left, int16_t, uint16_t, int32_t, uint32_t)
ASCENDC_WITH_SCALAR(ShiftRight, shift_right, int16_t, uint16_t, int32_t, uint32_t)

template <class T, bool kSetsMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, ascendc::Mask mask,
                int64_t repeats, const UnaryRepeatParams& params, bool rounds,
                ascendc::Call call = ascendc::Call("ShiftRight")) {
    ASCENDC_TAKES(ShiftRight, T, int16_t, uint16_t, int32_t, uint32_t);
    using ascendc::Operation;
    ascendc::compute(call, rounds && std::is_signed_v<T> ? Operation::shift_right_rounded : Operation::shift_right,
                     ascendc::operands(dst, src, params), ascendc::repeated(mask, repeats, kSetsMask),
                     ascendc::Scalar(scalar));
}

template <class T, class U, bool kSetsMask = true>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalar, ascendc::Mask mask, int64_t repeats,
          const UnaryRepeatParams& params, ascendc::Call call = ascendc::Call("Axpy")) {
    ASCENDC_CHIP_NEEDS((ascendc::can_accumulate<T, U>), "Axpy takes only half, float, or half into float");
    ascendc::compute(call, ascendc::Operation::mul_add_dst, ascendc::operands(dst, src, params),
                     ascendc::repeated(mask, repeats, kSetsMask), ascendc::Scalar(T(scalar)));
}

template <class T, class U>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalar, int32_t count,
          ascendc::Call call = ascendc::Call("Axpy")) {
    ASCENDC_CHIP_NEEDS((ascendc::can_accumulate<T, U>), "Axpy takes only half, float, or half into float");
    ascendc::compute(call, ascendc::Operation::mul_add_dst, ascendc::operands(dst, src), ascendc::counted(count),
                     ascendc::Scalar(T(scalar)));
}

template <class T, class U, bool kSetsMask = true>
void MulAddDst(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, ascendc::Mask mask,
               int64_t repeats, const BinaryRepeatParams& params, ascendc::Call call = ascendc::Call("MulAddDst")) {
    ASCENDC_CHIP_NEEDS((ascendc::can_accumulate<T, U>), "MulAddDst takes only half, float, or half into float");
    ascendc::compute(call, ascendc::Operation::mul_add_dst, ascendc::operands(dst, src0, src1, params),
                     ascendc::repeated(mask, repeats, kSetsMask));
}

template <class T, class U>
void MulAddDst(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, int32_t count,
               ascendc::Call call = ascendc::Call("MulAddDst")) {
    ASCENDC_CHIP_NEEDS((ascendc::can_accumulate<T, U>), "MulAddDst takes only half, float, or half into float");
    ascendc::compute(call, ascendc::Operation::mul_add_dst, ascendc::operands(dst, src0, src1), ascendc::counted(count));
}

}  // namespace AscendC

#undef ASCENDC_UNARY
#undef ASCENDC_BINARY_REPEATS
#undef ASCENDC_BINARY
#undef ASCENDC_BITWISE
#undef ASCENDC_WITH_SCALAR
