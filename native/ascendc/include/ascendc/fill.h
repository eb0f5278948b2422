// Filling tensors with one value, or with a sequence.
#pragma once

#include "repeats.h"

namespace ascendc {

ASCENDC_EXPORT void duplicate(const Call& call, const Operand& dst, Scalar value, const Extent& extent);
ASCENDC_EXPORT void fill_sequence(const Call& call, const Operand& dst, double first, double step, const Extent& extent);
ASCENDC_EXPORT void fill_global(const Call& call, const Global& dst, Type type, Scalar value, uint64_t count,
                                bool waits_for_it);

}  // namespace ascendc

namespace AscendC {

template <class T, bool kSetsMask = true>
void Duplicate(const LocalTensor<T>& dst, const T& value, ascendc::Mask mask, int64_t repeats, uint16_t dstBlkStride,
               uint8_t dstRepStride, ascendc::Call call = ascendc::Call("Duplicate")) {
    ASCENDC_TAKES_16_OR_32_BITS(Duplicate, T);
    ascendc::duplicate(call, {dst, dstBlkStride, dstRepStride}, ascendc::Scalar(value),
                       ascendc::repeated(mask, repeats, kSetsMask));
}

template <class T>
void Duplicate(const LocalTensor<T>& dst, const T& value, int32_t count, ascendc::Call call = ascendc::Call("Duplicate")) {
    ASCENDC_TAKES_16_OR_32_BITS(Duplicate, T);
    ascendc::duplicate(call, dst, ascendc::Scalar(value), ascendc::counted(count));
}

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& first, ascendc::Mask mask, int64_t repeats,
                    uint16_t dstBlkStride, uint8_t dstRepStride, ascendc::Call call = ascendc::Call("CreateVecIndex")) {
    ASCENDC_TAKES(CreateVecIndex, T, half, float, int16_t, int32_t);
    ascendc::fill_sequence(call, {dst, dstBlkStride, dstRepStride}, first, 1, ascendc::repeated(mask, repeats));
}

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& first, uint32_t count,
                    ascendc::Call call = ascendc::Call("CreateVecIndex")) {
    ASCENDC_TAKES(CreateVecIndex, T, half, float, int16_t, int32_t);
    ascendc::fill_sequence(call, dst, first, 1, ascendc::counted(count));
}

template <class T>
void Arange(const LocalTensor<T>& dst, T first, T step, int32_t count, ascendc::Call call = ascendc::Call("Arange")) {
    ASCENDC_TAKES(Arange, T, half, float, int16_t, int32_t);
    ascendc::fill_sequence(call, dst, first, step, ascendc::counted(count));
}

template <class T>
void ArithProgression(const LocalTensor<T>& dst, T first, T step, int32_t count,
                      ascendc::Call call = ascendc::Call("ArithProgression")) {
    Arange(dst, first, step, count, call);
}

template <class T>
void InitOutput(const GlobalTensor<T>& dst, uint32_t count, T value = 0, ascendc::Call call = ascendc::Call("InitOutput")) {
    ASCENDC_TAKES_16_OR_32_BITS(InitOutput, T);
    ascendc::fill_global(call, dst.global, ascendc::type_of<T>(), ascendc::Scalar(value), count, false);
}

template <class T>
void Fill(const GlobalTensor<T>& dst, uint64_t count, T value, ascendc::Call call = ascendc::Call("Fill")) {
    ASCENDC_TAKES_16_OR_32_BITS(Fill, T);
    ascendc::fill_global(call, dst.global, ascendc::type_of<T>(), ascendc::Scalar(value), count, true);
}

template <class T>
void InitGlobalMemory(const GlobalTensor<T>& dst, uint64_t count, T value,
                      ascendc::Call call = ascendc::Call("InitGlobalMemory")) {
    Fill(dst, count, value, call);
}

}  // namespace AscendC
