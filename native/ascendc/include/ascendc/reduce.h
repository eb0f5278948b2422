// The reductions of the vector unit: over pairs, blocks, repeats, or a whole tensor.
#pragma once

#include "repeats.h"

namespace AscendC {

enum class ReduceType { NONE = -1, SUM, MAX, MIN };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

}  // namespace AscendC

namespace ascendc {

enum class Group : uint8_t { pair, block, repeat };

struct Reduction {
    AscendC::ReduceType type;
    Group group;
    AscendC::ReduceOrder order = AscendC::ReduceOrder::ORDER_ONLY_VALUE;
};

// `dst_stride` counts the results of one repeat.
ASCENDC_EXPORT void reduce_groups(const Call& call, const Reduction& reduction, const Local& dst, uint32_t dst_stride,
                                  const Operand& src, const Extent& extent);
ASCENDC_EXPORT void reduce_tensor(const Call& call, AscendC::ReduceType type, const Local& dst, const Operand& src,
                                  const Local& scratch, const Extent& extent, bool wants_index);

struct LastReduction {
    Scalar sum, extreme, index;
};

ASCENDC_EXPORT LastReduction last_reduction(const Call& call);

template <class T>
void reduce_groups(const Call& call, const Reduction& reduction, const AscendC::LocalTensor<T>& dst,
                   const AscendC::LocalTensor<T>& src, const Extent& extent, int32_t dst_stride,
                   int32_t block_stride, int32_t repeat_stride) {
    ASCENDC_TAKES(a reduction, T, half, float);
    reduce_groups(call, reduction, dst.local, dst_stride, Operand(src, block_stride, repeat_stride), extent);
}

template <class T>
void reduce_tensor(const Call& call, AscendC::ReduceType type, const AscendC::LocalTensor<T>& dst,
                   const AscendC::LocalTensor<T>& src, const AscendC::LocalTensor<T>& scratch, const Extent& extent,
                   int32_t repeat_stride, bool wants_index) {
    ASCENDC_TAKES(a reduction, T, half, float);
    reduce_tensor(call, type, dst.local, Operand(src, 1, repeat_stride), scratch.local, extent, wants_index);
}

}  // namespace ascendc

namespace AscendC {

template <ReduceType kType, class T, class U, bool kSetsMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascendc::Mask mask, int32_t repeats,
                  int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,
                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, ascendc::Call call = ascendc::Call("ReduceRepeat")) {
    ascendc::reduce_groups(call, {kType, ascendc::Group::repeat, kType == ReduceType::SUM ? ReduceOrder::ORDER_ONLY_VALUE : order},
                           dst, src, ascendc::repeated(mask, repeats, kSetsMask), dstRepStride, srcBlkStride, srcRepStride);
}

template <ReduceType kType, class T, class U, bool kSetsMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascendc::Mask mask, int32_t repeats,
                     int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,
                     ascendc::Call call = ascendc::Call("ReduceDataBlock")) {
    ascendc::reduce_groups(call, {kType, ascendc::Group::block}, dst, src, ascendc::repeated(mask, repeats, kSetsMask),
                           dstRepStride, srcBlkStride, srcRepStride);
}

template <ReduceType kType, class T, class U, bool kSetsMask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, ascendc::Mask mask, int32_t repeats,
                    int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,
                    ascendc::Call call = ascendc::Call("ReducePairElem")) {
    ASCENDC_CHIP_NEEDS(kType == ReduceType::SUM, "pairs can only be summed");
    ascendc::reduce_groups(call, {kType, ascendc::Group::pair}, dst, src, ascendc::repeated(mask, repeats, kSetsMask),
                           dstRepStride, srcBlkStride, srcRepStride);
}

// The older names. Those of whole repeats take the mask first, and the others the repeats.

#define ASCENDC_WHOLE_REDUCE(Name, type)                                                                       \
    template <class T, bool kSetsMask = true>                                                                  \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascendc::Mask mask, int32_t repeats,       \
              int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,                                \
              ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, ascendc::Call call = ascendc::Call(#Name)) { \
        ReduceRepeat<ReduceType::type, T, T, kSetsMask>(dst, src, mask, repeats, dstRepStride, srcBlkStride,   \
                                                        srcRepStride, order, call);                            \
    }

#define ASCENDC_PART_REDUCE(Name, NewName, type)                                                          \
    template <class T, bool kSetsMask = true>                                                             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, ascendc::Mask mask,  \
              int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,                           \
              ascendc::Call call = ascendc::Call(#Name)) {                                                \
        NewName<ReduceType::type, T, T, kSetsMask>(dst, src, mask, repeats, dstRepStride, srcBlkStride,   \
                                                   srcRepStride, call);                                   \
    }

#define ASCENDC_REDUCE_EXTREME(Name, type)                                                                      \
    template <class T>                                                                                          \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& tmp, int32_t count,   \
              bool calIndex = false, ascendc::Call call = ascendc::Call(#Name)) {                               \
        ascendc::reduce_tensor(call, ReduceType::type, dst, src, tmp, ascendc::counted(count), 8, calIndex);    \
    }                                                                                                           \
    template <class T>                                                                                          \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& tmp,                  \
              ascendc::Mask mask, int32_t repeats, int32_t srcRepStride, bool calIndex = false,                 \
              ascendc::Call call = ascendc::Call(#Name)) {                                                      \
        ascendc::reduce_tensor(call, ReduceType::type, dst, src, tmp, ascendc::repeated(mask, repeats),         \
                               srcRepStride, calIndex);                                                         \
    }

ASCENDC_WHOLE_REDUCE(WholeReduceSum, SUM)
ASCENDC_WHOLE_REDUCE(WholeReduceMax, MAX)
ASCENDC_WHOLE_REDUCE(WholeReduceMin, MIN)
ASCENDC_PART_REDUCE(BlockReduceSum, ReduceDataBlock, SUM)
ASCENDC_PART_REDUCE(BlockReduceMax, ReduceDataBlock, MAX)
ASCENDC_PART_REDUCE(BlockReduceMin, ReduceDataBlock, MIN)
ASCENDC_PART_REDUCE(PairReduceSum, ReducePairElem, SUM)
ASCENDC_REDUCE_EXTREME(ReduceMax, MAX)
ASCENDC_REDUCE_EXTREME(ReduceMin, MIN)
#undef ASCENDC_WHOLE_REDUCE
#undef ASCENDC_PART_REDUCE
#undef ASCENDC_REDUCE_EXTREME

template <class T, bool kSetsMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& tmp, int32_t count,
               ascendc::Call call = ascendc::Call("ReduceSum")) {
    ascendc::reduce_tensor(call, ReduceType::SUM, dst, src, tmp, ascendc::counted(count, kSetsMask), 8, false);
}

template <class T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& tmp, ascendc::Mask mask,
               int32_t repeats, int32_t srcRepStride, ascendc::Call call = ascendc::Call("ReduceSum")) {
    ascendc::reduce_tensor(call, ReduceType::SUM, dst, src, tmp, ascendc::repeated(mask, repeats), srcRepStride, false);
}

template <class T, bool kSetsMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeats, int32_t mask, int32_t,
                     int32_t srcBlkStride, int32_t dstRepStride, int32_t srcRepStride,
                     ascendc::Call call = ascendc::Call("RepeatReduceSum")) {
    WholeReduceSum<T, kSetsMask>(dst, src, mask, repeats, dstRepStride, srcBlkStride, srcRepStride, {}, call);
}

template <class T>
T GetAccVal(ascendc::Call call = ascendc::Call("GetAccVal")) {
    ASCENDC_TAKES(GetAccVal, T, half, float);
    return ascendc::last_reduction(call).sum.as<T>();
}

template <class T>
T GetReduceRepeatSumSpr(ascendc::Call call = ascendc::Call("GetReduceRepeatSumSpr")) {
    return GetAccVal<T>(call);
}

template <class T>
void GetReduceMaxMinCount(T& value, T& index, ascendc::Call call = ascendc::Call("GetReduceMaxMinCount")) {
    ASCENDC_TAKES(GetReduceMaxMinCount, T, half, float);
    const ascendc::LastReduction last = ascendc::last_reduction(call);
    value = last.extreme.as<T>();
    index = last.index.as<T>();
}

template <class T>
void GetReduceRepeatMaxMinSpr(T& value, T& index, ascendc::Call call = ascendc::Call("GetReduceRepeatMaxMinSpr")) {
    GetReduceMaxMinCount(value, index, call);
}

}  // namespace AscendC
