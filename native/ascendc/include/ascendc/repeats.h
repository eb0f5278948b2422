// Masks, repeats and strides: which elements of its operands a vector instruction works on.
#pragma once

#include "tensor.h"

namespace AscendC {

struct UnaryRepeatParams {
    UnaryRepeatParams() {}
    UnaryRepeatParams(uint16_t dstBlk, uint16_t srcBlk, uint8_t dstRep, uint8_t srcRep)
        : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep) {}

    uint32_t blockNumber = DEFAULT_BLK_NUM;  // reserved
    uint16_t dstBlkStride = 1, srcBlkStride = 1;
    uint8_t dstRepStride = 8, srcRepStride = 8;
};

struct BinaryRepeatParams {
    BinaryRepeatParams() {}
    BinaryRepeatParams(uint8_t dstBlk, uint8_t src0Blk, uint8_t src1Blk, uint8_t dstRep, uint8_t src0Rep, uint8_t src1Rep)
        : dstBlkStride(dstBlk), src0BlkStride(src0Blk), src1BlkStride(src1Blk),
          dstRepStride(dstRep), src0RepStride(src0Rep), src1RepStride(src1Rep) {}

    uint32_t blockNumber = DEFAULT_BLK_NUM;  // reserved
    uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
    uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
};

enum class MaskMode : uint8_t { NORMAL, COUNTER };

}  // namespace AscendC

namespace ascendc {

// Either form of a mask argument: a number of lanes, or two words with a bit for each lane.
struct Mask {
    Mask(uint64_t lanes) : low(lanes) {}
    template <class Word>
    Mask(Word* words) : low(words[0]), high(words[1]), is_bits(true) {}

    uint64_t low = 0, high = 0;
    bool is_bits = false;
};

// The calls take `repeats` wider than CANN's uint8_t, to see the values that would wrap.
struct Extent {
    enum class Form : uint8_t { count, mask, mask_register } form;
    Mask mask;  // or the count
    int64_t repeats;
};

inline Extent counted(int64_t count) { return {Extent::Form::count, uint64_t(count), 1}; }

inline Extent repeated(Mask mask, int64_t repeats, bool sets_mask = true) {
    return {sets_mask ? Extent::Form::mask : Extent::Form::mask_register, mask, repeats};
}

inline Extent counted(int64_t count, bool sets_mask) { return sets_mask ? counted(count) : repeated(0, 1, false); }

// Strides count blocks, from start to start. The count form ignores them.
struct Operand {
    template <class T>
    Operand(const AscendC::LocalTensor<T>& tensor, uint32_t block_stride = 1, uint32_t repeat_stride = 8)
        : Operand(tensor.local, type_of<T>(), block_stride, repeat_stride) {}
    Operand(const Local& tensor, Type type, uint32_t block_stride = 1, uint32_t repeat_stride = 8)
        : tensor(tensor), type(type), block_stride(block_stride), repeat_stride(repeat_stride) {}

    Local tensor;
    Type type;
    uint32_t block_stride, repeat_stride;
};

struct UnaryOperands {
    Operand dst, src;
};

struct BinaryOperands {
    Operand dst, src0, src1;
};

template <class T, class U>
UnaryOperands operands(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& src,
                       const AscendC::UnaryRepeatParams& params = {}) {
    return {{dst, params.dstBlkStride, params.dstRepStride}, {src, params.srcBlkStride, params.srcRepStride}};
}

template <class T, class U>
BinaryOperands operands(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<U>& src0,
                        const AscendC::LocalTensor<U>& src1, const AscendC::BinaryRepeatParams& params = {}) {
    return {{dst, params.dstBlkStride, params.dstRepStride},
            {src0, params.src0BlkStride, params.src0RepStride},
            {src1, params.src1BlkStride, params.src1RepStride}};
}

// The sharedTmpBuffer of a library call. Without one, the call uses the UB behind the pipe's buffers.
struct Scratch {
    Scratch() {}
    Scratch(const AscendC::LocalTensor<uint8_t>& given) : tensor(&given.local) {}

    const Local* tensor = nullptr;
};

ASCENDC_EXPORT void set_mask_mode(const Call& call, AscendC::MaskMode mode);
ASCENDC_EXPORT void set_mask_words(const Call& call, uint64_t high, uint64_t low);
ASCENDC_EXPORT void set_mask_lanes(const Call& call, int64_t lanes, Type type);

}  // namespace ascendc

namespace AscendC {

inline void SetMaskCount(ascendc::Call call = ascendc::Call("SetMaskCount")) {
    ascendc::set_mask_mode(call, MaskMode::COUNTER);
}

inline void SetMaskNorm(ascendc::Call call = ascendc::Call("SetMaskNorm")) {
    ascendc::set_mask_mode(call, MaskMode::NORMAL);
}

inline void ResetMask(ascendc::Call call = ascendc::Call("ResetMask")) {
    ascendc::set_mask_words(call, FULL_MASK, FULL_MASK);
}

template <class T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low, ascendc::Call call = ascendc::Call("SetVectorMask")) {
    ascendc::set_mask_words(call, high, low);
}

template <class T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(int32_t lanes, ascendc::Call call = ascendc::Call("SetVectorMask")) {
    if (kMode == MaskMode::COUNTER) return ascendc::set_mask_words(call, 0, lanes);
    ascendc::set_mask_lanes(call, lanes, ascendc::type_of<T>());
}

}  // namespace AscendC
