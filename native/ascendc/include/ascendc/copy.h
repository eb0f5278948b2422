// Copies of rows: between global memory and UB or L1, within UB, and from L1 to the tables of a cube core.
#pragma once

#include "tensor.h"

enum pad_t { PAD_NONE, PAD_MODE1, PAD_MODE2, PAD_MODE3, PAD_MODE4, PAD_MODE5, PAD_MODE6, PAD_MODE7, PAD_MODE8 };

namespace AscendC {

struct DataCopyParams {
    DataCopyParams() {}
    DataCopyParams(uint16_t blockCount, uint16_t blockLen, uint16_t srcGap, uint16_t dstGap)
        : blockCount(blockCount), blockLen(blockLen), srcGap(srcGap), dstGap(dstGap) {}

    uint16_t blockCount = 1;
    uint16_t blockLen = 0;
    union {
        uint16_t srcGap = 0;
        uint16_t srcStride;
    };
    union {
        uint16_t dstGap = 0;
        uint16_t dstStride;
    };
};

struct DataCopyExtParams {
    DataCopyExtParams() {}
    DataCopyExtParams(uint16_t blockCount, uint32_t blockLen, uint32_t srcStride, uint32_t dstStride, uint32_t rsv)
        : blockCount(blockCount), blockLen(blockLen), srcStride(srcStride), dstStride(dstStride), rsv(rsv) {}

    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
    uint32_t srcStride = 0;
    uint32_t dstStride = 0;
    uint32_t rsv = 0;
};

template <class T>
struct DataCopyPadExtParams {
    DataCopyPadExtParams() {}
    DataCopyPadExtParams(bool isPad, uint8_t leftPadding, uint8_t rightPadding, T paddingValue)
        : isPad(isPad), leftPadding(leftPadding), rightPadding(rightPadding), paddingValue(paddingValue) {}

    bool isPad = false;
    uint8_t leftPadding = 0;
    uint8_t rightPadding = 0;
    T paddingValue{};
};

struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};

enum class BlockMode : uint8_t { BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR, BLOCK_MODE_SMALL_CHANNEL, BLOCK_MODE_DEPTHWISE };
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };

// It steers copies between L0C and UB, which the 910B lacks. Its other copies take it and ignore it.
struct DataCopyEnhancedParams {
    BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
    DeqScale deqScale = DeqScale::DEQ_NONE;
    uint64_t deqValue = 0;
    uint8_t sidStoreMode = 0;
    bool isRelu = false;
    pad_t padMode = PAD_NONE;
    uint64_t padValue = 0, deqTensorAddr = 0;
};

struct SliceInfo {
    SliceInfo() {}
    SliceInfo(uint32_t startIndex, uint32_t endIndex, uint32_t stride, uint32_t burstLen, uint32_t shapeValue = 0)
        : startIndex(startIndex), endIndex(endIndex), stride(stride), burstLen(burstLen), shapeValue(shapeValue) {}

    uint32_t startIndex = 0;
    uint32_t endIndex = ONE_BLK_SIZE - 1;
    uint32_t stride = 0;
    uint32_t burstLen = ONE_BLK_SIZE;
    uint32_t shapeValue = 0;
};

}  // namespace AscendC

namespace ascendc {

// The rows of one copy. A gap runs from a row's end, rounded up to a block in UB, to the next row's start.
struct Rows {
    uint32_t count;
    uint64_t bytes;
    uint64_t source_gap, target_gap;
    uint32_t element_bytes;
    bool is_whole_blocks;  // as DataCopy moves them; DataCopyPad moves any number of bytes
    bool is_count = false;  // and not DataCopyParams, whose units are larger on the way to a table
};

struct Padding {
    bool has_value = false;
    uint32_t left = 0, right = 0;  // elements
    Scalar value;
};

struct Slices {
    const AscendC::SliceInfo* axes;  // the innermost first
    AscendC::ShapeInfo shape;
};

enum class Atomic : uint8_t { none, add, max, min };

ASCENDC_EXPORT void copy_rows(const Call& call, const Local& target, const Global& source, const Rows& rows,
                              const Padding& padding = {});
ASCENDC_EXPORT void copy_rows(const Call& call, const Global& target, const Local& source, const Rows& rows);
ASCENDC_EXPORT void copy_rows(const Call& call, const Local& target, const Local& source, const Rows& rows);
ASCENDC_EXPORT void copy_slices(const Call& call, const Local& local, const Slices& in_local, const Global& global,
                                const Slices& in_global, uint32_t axes, uint32_t element_bytes, bool is_inward);
ASCENDC_EXPORT void set_pad_value(const Call& call, Scalar value);
ASCENDC_EXPORT void set_atomic(const Call& call, Atomic operation);
ASCENDC_EXPORT void set_atomic_type(const Call& call, Type type);

template <class T>
Rows rows_of(uint32_t count) {
    return {1, uint64_t{count} * bits_in<T> / 8, 0, 0, sizeof(T), true, true};
}

template <class T>
Rows rows_of(const AscendC::DataCopyParams& params) {
    return {params.blockCount, params.blockLen * 32u, params.srcGap * 32u, params.dstGap * 32u, sizeof(T), true};
}

// Gaps count bytes on the side of global memory, and blocks on the side of UB.
template <class T, class Params>
Rows rows_inward(const Params& params) {
    return {params.blockCount, params.blockLen, params.srcStride, uint64_t{params.dstStride} * 32, sizeof(T), false};
}

template <class T, class Params>
Rows rows_outward(const Params& params) {
    return {params.blockCount, params.blockLen, uint64_t{params.srcStride} * 32, params.dstStride, sizeof(T), false};
}

template <class T>
Padding padding_of(const AscendC::DataCopyPadExtParams<T>& params) {
    return {params.isPad, params.leftPadding, params.rightPadding, Scalar(params.paddingValue)};
}

template <class T>
void start_atomic(const Call& call, Atomic operation) {
    ASCENDC_TAKES(an atomic copy, T, int8_t, int16_t, int32_t, half, bfloat16_t, float);
    set_atomic_type(call, type_of<T>());
    set_atomic(call, operation);
}

}  // namespace ascendc

namespace AscendC {

#define ASCENDC_DATA_COPY(Target, target, Source, source)                                      \
    template <class T>                                                                         \
    void DataCopy(const Target<T>& dst, const Source<T>& src, uint32_t count,                  \
                  ascendc::Call call = ascendc::Call("DataCopy")) {                            \
        ascendc::copy_rows(call, dst.target, src.source, ascendc::rows_of<T>(count));          \
    }                                                                                          \
    template <class T>                                                                         \
    void DataCopy(const Target<T>& dst, const Source<T>& src, const DataCopyParams& params,    \
                  ascendc::Call call = ascendc::Call("DataCopy")) {                            \
        ascendc::copy_rows(call, dst.target, src.source, ascendc::rows_of<T>(params));         \
    }                                                                                          \
    template <class T>                                                                         \
    void DataCopy(const Target<T>& dst, const Source<T>& src, const DataCopyParams& params,    \
                  const DataCopyEnhancedParams&, ascendc::Call call = ascendc::Call("DataCopy")) { \
        DataCopy(dst, src, params, call);                                                      \
    }

ASCENDC_DATA_COPY(LocalTensor, local, GlobalTensor, global)
ASCENDC_DATA_COPY(GlobalTensor, global, LocalTensor, local)
ASCENDC_DATA_COPY(LocalTensor, local, LocalTensor, local)
#undef ASCENDC_DATA_COPY

template <class T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const SliceInfo dstSlices[],
              const SliceInfo srcSlices[], uint32_t axes = 1, ascendc::Call call = ascendc::Call("DataCopy")) {
    ascendc::copy_slices(call, dst.local, {dstSlices, dst.GetShapeInfo()}, src.global,
                         {srcSlices, src.GetShapeInfo()}, axes, sizeof(T), true);
}

template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const SliceInfo dstSlices[],
              const SliceInfo srcSlices[], uint32_t axes = 1, ascendc::Call call = ascendc::Call("DataCopy")) {
    ascendc::copy_slices(call, src.local, {srcSlices, src.GetShapeInfo()}, dst.global,
                         {dstSlices, dst.GetShapeInfo()}, axes, sizeof(T), false);
}

template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                 const DataCopyPadExtParams<T>& padding, ascendc::Call call = ascendc::Call("DataCopyPad")) {
    ascendc::copy_rows(call, dst.local, src.global, ascendc::rows_inward<T>(params), ascendc::padding_of(padding));
}

template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                 const DataCopyPadParams& padding, ascendc::Call call = ascendc::Call("DataCopyPad")) {
    ascendc::copy_rows(call, dst.local, src.global, ascendc::rows_inward<T>(params), ascendc::padding_of(padding));
}

template <class T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params,
                 ascendc::Call call = ascendc::Call("DataCopyPad")) {
    ascendc::copy_rows(call, dst.global, src.local, ascendc::rows_outward<T>(params));
}

template <class T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params,
                 ascendc::Call call = ascendc::Call("DataCopyPad")) {
    ascendc::copy_rows(call, dst.global, src.local, ascendc::rows_outward<T>(params));
}

template <class T, TPosition = TPosition::MAX>
void SetPadValue(T value, ascendc::Call call = ascendc::Call("SetPadValue")) {
    ascendc::set_pad_value(call, ascendc::Scalar(value));
}

template <class T>
void SetAtomicAdd(ascendc::Call call = ascendc::Call("SetAtomicAdd")) {
    ascendc::start_atomic<T>(call, ascendc::Atomic::add);
}

template <class T>
void SetAtomicMax(ascendc::Call call = ascendc::Call("SetAtomicMax")) {
    ascendc::start_atomic<T>(call, ascendc::Atomic::max);
}

template <class T>
void SetAtomicMin(ascendc::Call call = ascendc::Call("SetAtomicMin")) {
    ascendc::start_atomic<T>(call, ascendc::Atomic::min);
}

template <class T>
void SetAtomicType(ascendc::Call call = ascendc::Call("SetAtomicType")) {
    ASCENDC_TAKES(SetAtomicType, T, int8_t, int16_t, int32_t, half, bfloat16_t, float);
    ascendc::set_atomic_type(call, ascendc::type_of<T>());
}

inline void SetAtomicNone(ascendc::Call call = ascendc::Call("SetAtomicNone")) {
    ascendc::set_atomic(call, ascendc::Atomic::none);
}

inline void DisableDmaAtomic(ascendc::Call call = ascendc::Call("DisableDmaAtomic")) { SetAtomicNone(call); }

}  // namespace AscendC
