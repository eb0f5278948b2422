// Instructions that move elements within UB without changing them.
#pragma once

#include "arithmetic.h"

namespace AscendC {

struct CopyRepeatParams {
    CopyRepeatParams() {}
    CopyRepeatParams(uint16_t dstStride, uint16_t srcStride, uint16_t dstRepeatSize, uint16_t srcRepeatSize)
        : dstStride(dstStride), srcStride(srcStride), dstRepeatSize(dstRepeatSize), srcRepeatSize(srcRepeatSize) {}

    uint16_t dstStride = 0, srcStride = 0;
    uint16_t dstRepeatSize = 8, srcRepeatSize = 8;
};

struct BrcbRepeatParams {
    BrcbRepeatParams() {}
    BrcbRepeatParams(uint16_t dstBlk, uint16_t dstRep) : dstBlkStride(dstBlk), dstRepStride(dstRep) {}

    uint16_t dstBlkStride = 1, dstRepStride = 8;
};

struct GatherRepeatParams : BrcbRepeatParams {
    using BrcbRepeatParams::BrcbRepeatParams;
};

struct GatherMaskParams {
    GatherMaskParams() {}
    GatherMaskParams(uint8_t src0Block, uint16_t repeats, uint16_t src0Repeat, uint8_t src1Repeat)
        : src0BlockStride(src0Block), repeatTimes(repeats), src0RepeatStride(src0Repeat), src1RepeatStride(src1Repeat) {}

    uint8_t src0BlockStride = 1;
    uint16_t repeatTimes = 0;
    uint16_t src0RepeatStride = 8;
    uint8_t src1RepeatStride = 8;
};

struct TransDataTo5HDParams {
    constexpr TransDataTo5HDParams() {}
    constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, uint8_t repeats, uint16_t dstRep, uint16_t srcRep)
        : dstHighHalf(dstHigh), srcHighHalf(srcHigh), repeatTimes(repeats), dstRepStride(dstRep), srcRepStride(srcRep) {}

    bool dstHighHalf = false, srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0, srcRepStride = 0;
};

enum class TransposeType : uint8_t { TRANSPOSE_ND2ND_B16 = 10, TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW };

struct TransposeParamsExt {
    constexpr TransposeParamsExt() {}
    constexpr TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
        : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}

    uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

}  // namespace AscendC

namespace ascendc {

ASCENDC_EXPORT void spread_over_blocks(const Call& call, const Operand& dst, const Local& src, int64_t repeats);
ASCENDC_EXPORT void gather_elements(const Call& call, const Operand& dst, const Local& src, const Local& offsets,
                                    uint32_t base, const Extent& extent);
ASCENDC_EXPORT void gather_blocks(const Call& call, const Operand& dst, const Local& src, const Local& offsets,
                                  int64_t repeats);

// Keeps the elements whose bit is set in `bits`, or else in the built-in `pattern`. Returns how many.
ASCENDC_EXPORT uint64_t gather_by_bits(const Call& call, const Operand& dst, const Local& src, const Local* bits,
                                       uint8_t pattern, bool is_counted, uint32_t count,
                                       const AscendC::GatherMaskParams& params);
// The same with the core's mask mode and count, which stay as they are.
ASCENDC_EXPORT void gather_by_bits_under_mask(const Call& call, const Operand& dst, const Local& src, const Local* bits,
                                              uint8_t pattern, const AscendC::GatherMaskParams& params);
ASCENDC_EXPORT uint64_t kept_count(const Call& call);

ASCENDC_EXPORT void transpose_blocks(const Call& call, const Local* dst, const Local* src, Type type,
                                     const AscendC::TransDataTo5HDParams& params);
ASCENDC_EXPORT void transpose_matrices(const Call& call, const UnaryOperands& operands, const Local* scratch,
                                       const AscendC::TransposeParamsExt& params);
ASCENDC_EXPORT void broadcast(const Call& call, const UnaryOperands& operands, const Local* scratch,
                              const uint32_t* dst_shape, const uint32_t* src_shape, int32_t axes, int32_t axis);

// The tensor at an address that GetPhyAddr gave, or at an offset into UB.
ASCENDC_EXPORT Local tensor_at(const Call& call, uint64_t address);

}  // namespace ascendc

namespace AscendC {

template <class T, bool kSetsMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascendc::Mask mask, int64_t repeats,
          const CopyRepeatParams& params, ascendc::Call call = ascendc::Call("Copy")) {
    ASCENDC_TAKES_16_OR_32_BITS(Copy, T);
    const ascendc::UnaryOperands operands{{dst, params.dstStride, params.dstRepeatSize},
                                          {src, params.srcStride, params.srcRepeatSize}};
    ascendc::compute(call, ascendc::Operation::copy, operands, ascendc::repeated(mask, repeats, kSetsMask));
}

template <class T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t repeats, const BrcbRepeatParams& params,
          ascendc::Call call = ascendc::Call("Brcb")) {
    ASCENDC_TAKES_16_OR_32_BITS(Brcb, T);
    ascendc::spread_over_blocks(call, {dst, params.dstBlkStride, params.dstRepStride}, src.local, repeats);
}

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            uint32_t count, ascendc::Call call = ascendc::Call("Gather")) {
    ASCENDC_TAKES_16_OR_32_BITS(Gather, T);
    ascendc::gather_elements(call, dst, src.local, offsets.local, base, ascendc::counted(count));
}

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets, uint32_t base,
            ascendc::Mask mask, int64_t repeats, uint16_t dstRepStride, ascendc::Call call = ascendc::Call("Gather")) {
    ASCENDC_TAKES_16_OR_32_BITS(Gather, T);
    ascendc::gather_elements(call, {dst, 1, dstRepStride}, src.local, offsets.local, base, ascendc::repeated(mask, repeats));
}

template <class T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offsets,
             int64_t repeats, const GatherRepeatParams& params, ascendc::Call call = ascendc::Call("Gatherb")) {
    ASCENDC_TAKES_16_OR_32_BITS(Gatherb, T);
    ascendc::gather_blocks(call, {dst, params.dstBlkStride, params.dstRepStride}, src.local, offsets.local, repeats);
}

template <class T, class U>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& bits, bool reduceMode,
                uint32_t mask, const GatherMaskParams& params, uint64_t& kept,
                ascendc::Call call = ascendc::Call("GatherMask")) {
    ASCENDC_TAKES_16_OR_32_BITS(GatherMask, T);
    ASCENDC_TAKES(the pattern of GatherMask, U, uint16_t, uint32_t);
    kept = ascendc::gather_by_bits(call, dst, src.local, &bits.local, 0, reduceMode, mask, params);
}

template <class T>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t pattern, bool reduceMode, uint32_t mask,
                const GatherMaskParams& params, uint64_t& kept, ascendc::Call call = ascendc::Call("GatherMask")) {
    ASCENDC_TAKES_16_OR_32_BITS(GatherMask, T);
    kept = ascendc::gather_by_bits(call, dst, src.local, nullptr, pattern, reduceMode, mask, params);
}

template <class T>
void TransDataTo5HD(const LocalTensor<T> (&dstList)[16], const LocalTensor<T> (&srcList)[16],
                    const TransDataTo5HDParams& params, ascendc::Call call = ascendc::Call("TransDataTo5HD")) {
    ASCENDC_CHIP_NEEDS(sizeof(T) <= 4, "TransDataTo5HD takes no 64-bit type");
    ascendc::Local dst[16], src[16];
    for (int i = 0; i < 16; ++i) dst[i] = dstList[i].local, src[i] = srcList[i].local;
    ascendc::transpose_blocks(call, dst, src, ascendc::type_of<T>(), params);
}

template <class T>
void TransDataTo5HD(const uint64_t dstList[16], const uint64_t srcList[16], const TransDataTo5HDParams& params,
                    ascendc::Call call = ascendc::Call("TransDataTo5HD")) {
    LocalTensor<T> dst[16], src[16];
    for (int i = 0; i < 16; ++i) {
        dst[i].local = ascendc::tensor_at(call, dstList[i]);
        src[i].local = ascendc::tensor_at(call, srcList[i]);
    }
    TransDataTo5HD(dst, src, params, call);
}

template <class T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dstList, const LocalTensor<uint64_t>& srcList,
                    const TransDataTo5HDParams& params, ascendc::Call call = ascendc::Call("TransDataTo5HD")) {
    uint64_t dst[16], src[16];
    for (int i = 0; i < 16; ++i) dst[i] = dstList.GetValue(i, call), src[i] = srcList.GetValue(i, call);
    TransDataTo5HD<T>(dst, src, params, call);
}

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascendc::Call call = ascendc::Call("Transpose")) {
    ASCENDC_TAKES(Transpose, T, half, int16_t, uint16_t);
    ascendc::transpose_matrices(call, ascendc::operands(dst, src), nullptr, {});
}

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& tmp,
               const TransposeParamsExt& params, ascendc::Call call = ascendc::Call("Transpose")) {
    ascendc::transpose_matrices(call, ascendc::operands(dst, src), &tmp.local, params);
}

#define ASCENDC_BROADCAST(Name)                                                                                \
    template <class T, int32_t kAxes, int32_t kAxis, bool = false>                                             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,                  \
              const uint32_t* srcShape, ascendc::Scratch tmp = {}, ascendc::Call call = ascendc::Call(#Name)) { \
        ASCENDC_CHIP_NEEDS(sizeof(T) <= 4 && kAxes <= 2 && kAxis < kAxes,                                      \
                           #Name " takes one or two axes, and no 64-bit type");                                \
        ascendc::broadcast(call, ascendc::operands(dst, src), tmp.tensor, dstShape, srcShape, kAxes, kAxis);   \
    }

ASCENDC_BROADCAST(Broadcast)
ASCENDC_BROADCAST(BroadCast)
#undef ASCENDC_BROADCAST

}  // namespace AscendC
