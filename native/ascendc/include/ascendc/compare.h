// Comparisons, which give a bit for each element, and Select, which takes such bits.
#pragma once

#include "repeats.h"

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

}  // namespace AscendC

namespace ascendc {

// With no `bits`, these use the core's compare register. With no `src1` they use `scalar`.
ASCENDC_EXPORT void compare(const Call& call, const Local* bits, const Operand& src0, const Operand* src1,
                            Scalar scalar, AscendC::CMPMODE mode, const Extent& extent);
ASCENDC_EXPORT void choose(const Call& call, const UnaryOperands& operands, const Local* bits, const Operand* src1,
                           const Scalar* scalar, AscendC::SELMODE mode, const Extent& extent);
ASCENDC_EXPORT void store_compare_register(const Call& call, const Local& target);
ASCENDC_EXPORT void load_compare_register(const Call& call, const Local& source);

template <class T>
void compare_tensors(const Call& call, const Local* bits, const AscendC::LocalTensor<T>& src0,
                     const AscendC::LocalTensor<T>& src1, AscendC::CMPMODE mode, const Extent& extent,
                     const AscendC::BinaryRepeatParams& params = {}) {
    ASCENDC_TAKES(Compare, T, half, float, int32_t);
    const BinaryOperands both = operands(src0, src0, src1, params);
    compare(call, bits, both.src0, &both.src1, {}, mode, extent);
}

template <class T>
void compare_with_scalar(const Call& call, const Local& bits, const AscendC::LocalTensor<T>& src, T scalar,
                         AscendC::CMPMODE mode, const Extent& extent, const AscendC::UnaryRepeatParams& params = {}) {
    ASCENDC_TAKES(CompareScalar, T, half, float, int32_t);
    compare(call, &bits, operands(src, src, params).src, nullptr, Scalar(scalar), mode, extent);
}

template <class T>
void choose_tensors(const Call& call, const AscendC::LocalTensor<T>& dst, const Local* bits,
                    const AscendC::LocalTensor<T>& src0, const AscendC::LocalTensor<T>& src1, AscendC::SELMODE mode,
                    const Extent& extent, const AscendC::BinaryRepeatParams& params = {}) {
    ASCENDC_TAKES(Select, T, half, float);
    const BinaryOperands all = operands(dst, src0, src1, params);
    choose(call, {all.dst, all.src0}, bits, &all.src1, nullptr, mode, extent);
}

template <class T>
void choose_with_scalar(const Call& call, const AscendC::LocalTensor<T>& dst, const Local& bits,
                        const AscendC::LocalTensor<T>& src0, const T* src1, AscendC::SELMODE mode,
                        const Extent& extent, const AscendC::BinaryRepeatParams& params = {}) {
    ASCENDC_TAKES(Select, T, half, float);
    const BinaryOperands all = operands(dst, src0, src0, params);
    const Scalar scalar = src1 ? Scalar(*src1) : Scalar();
    choose(call, {all.dst, all.src0}, &bits, nullptr, src1 ? &scalar : nullptr, mode, extent);
}

}  // namespace ascendc

namespace AscendC {

template <class T, class U, bool = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             ascendc::Mask, int64_t repeats, const BinaryRepeatParams& params,
             ascendc::Call call = ascendc::Call("Compare")) {
    ascendc::compare_tensors(call, &dst.local, src0, src1, mode, ascendc::repeated(0, repeats, false), params);
}

template <class T, class U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode,
             uint32_t count, ascendc::Call call = ascendc::Call("Compare")) {
    ascendc::compare_tensors(call, &dst.local, src0, src1, mode, ascendc::counted(count));
}

template <class T, bool kSetsMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE mode, ascendc::Mask mask,
             const BinaryRepeatParams& params, ascendc::Call call = ascendc::Call("Compare")) {
    ascendc::compare_tensors(call, nullptr, src0, src1, mode, ascendc::repeated(mask, 1, kSetsMask), params);
}

#define ASCENDC_COMPARE_SCALAR(Name)                                                                          \
    template <class T, class U, bool = true>                                                                  \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode, ascendc::Mask,    \
              int64_t repeats, const UnaryRepeatParams& params, ascendc::Call call = ascendc::Call(#Name)) {  \
        ascendc::compare_with_scalar(call, dst.local, src, scalar, mode, ascendc::repeated(0, repeats, false), params); \
    }                                                                                                         \
    template <class T, class U>                                                                               \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, T scalar, CMPMODE mode, uint32_t count,   \
              ascendc::Call call = ascendc::Call(#Name)) {                                                    \
        ascendc::compare_with_scalar(call, dst.local, src, scalar, mode, ascendc::counted(count));            \
    }

ASCENDC_COMPARE_SCALAR(CompareScalar)
ASCENDC_COMPARE_SCALAR(Compares)
#undef ASCENDC_COMPARE_SCALAR

template <class T>
void GetCmpMask(const LocalTensor<T>& dst, ascendc::Call call = ascendc::Call("GetCmpMask")) {
    ascendc::store_compare_register(call, dst.local);
}

template <class T>
void SetCmpMask(const LocalTensor<T>& src, ascendc::Call call = ascendc::Call("SetCmpMask")) {
    ascendc::load_compare_register(call, src.local);
}

template <class T, class U, bool = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, ascendc::Mask mask, int64_t repeats,
            const BinaryRepeatParams& params, ascendc::Call call = ascendc::Call("Select")) {
    ascendc::choose_tensors(call, dst, &bits.local, src0, src1, mode, ascendc::repeated(mask, repeats), params);
}

template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE mode, uint32_t count, ascendc::Call call = ascendc::Call("Select")) {
    ascendc::choose_tensors(call, dst, &bits.local, src0, src1, mode, ascendc::counted(count));
}

template <class T, class U, bool = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, T src1, SELMODE mode,
            ascendc::Mask mask, int64_t repeats, const BinaryRepeatParams& params,
            ascendc::Call call = ascendc::Call("Select")) {
    ascendc::choose_with_scalar(call, dst, bits.local, src0, &src1, mode, ascendc::repeated(mask, repeats), params);
}

template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, T src1, SELMODE mode,
            uint32_t count, ascendc::Call call = ascendc::Call("Select")) {
    ascendc::choose_with_scalar(call, dst, bits.local, src0, &src1, mode, ascendc::counted(count));
}

// SetCmpMask gave the bits or, in VSEL_TENSOR_TENSOR_MODE, their address.
template <class T, SELMODE kMode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int64_t repeats,
            const BinaryRepeatParams& params, ascendc::Call call = ascendc::Call("Select")) {
    ascendc::choose_tensors(call, dst, nullptr, src0, src1, kMode, ascendc::repeated(0, repeats, false), params);
}

// SetCmpMask gave the scalar.
template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& bits, const LocalTensor<T>& src0, int64_t repeats,
            const BinaryRepeatParams& params, ascendc::Call call = ascendc::Call("Select")) {
    ascendc::choose_with_scalar<T>(call, dst, bits.local, src0, nullptr, SELMODE::VSEL_TENSOR_SCALAR_MODE,
                                   ascendc::repeated(0, repeats, false), params);
}

}  // namespace AscendC
