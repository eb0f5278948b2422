// Fixpipe: sums on their way from L0C to global memory or L1, converted as they go.
#pragma once

#include "tensor.h"

// The compiler's. A leading V takes a scale for each column.
enum QuantMode_t { NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8 };

namespace AscendC {

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

struct FixpipeConfig {
    CO2Layout format;
    bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ}, CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR};

struct FixpipeParamsV220 {
    FixpipeParamsV220() {}
    FixpipeParamsV220(uint16_t nSize, uint16_t mSize, uint16_t srcStride, uint32_t dstStride, bool reluEn,
                      QuantMode_t quantPre = NoQuant, int64_t deqScalar = 0, uint16_t ndNum = 1, uint16_t srcNdStride = 0,
                      uint16_t dstNdStride = 0, uint8_t unitFlag = 0, bool isChannelSplit = false)
        : nSize(nSize), mSize(mSize), srcStride(srcStride), dstStride(dstStride), quantPre(quantPre), deqScalar(deqScalar), ndNum(ndNum),
          srcNdStride(srcNdStride), dstNdStride(dstNdStride), reluEn(reluEn), unitFlag(unitFlag), isChannelSplit(isChannelSplit) {}

    uint16_t nSize = 0, mSize = 0;
    uint16_t srcStride = 0;  // rows
    uint32_t dstStride = 0;  // elements for rows, blocks for fractals
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
    bool reluEn = false;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;
};

struct DataCopyCO12DstParams {
    DataCopyCO12DstParams() {}
    DataCopyCO12DstParams(uint16_t nSize, uint16_t mSize, uint32_t dstStride, uint16_t srcStride, QuantMode_t quantPre, uint8_t reluPre,
                          bool channelSplit, bool nz2ndEn)
        : nSize(nSize), mSize(mSize), dstStride(dstStride), srcStride(srcStride), quantPre(quantPre), reluPre(reluPre),
          channelSplit(channelSplit), nz2ndEn(nz2ndEn) {}

    uint8_t sid = 0;
    uint16_t nSize = 0, mSize = 0;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    uint8_t unitFlag = 0, clipReluPre = 0, eltWiseOp = 0;
    QuantMode_t quantPre = NoQuant;
    uint8_t reluPre = 0;
    bool channelSplit = false, nz2ndEn = false;
};

}  // namespace AscendC

namespace ascendc {

struct Matrices {
    uint16_t count, source_stride, target_stride;  // in fractals of L0C, and in elements
};

// The destination is one of the two.
struct SumsMove {
    const Global* global;
    const Local* local;
    Type to;
    const Local& source;
    Type from;
};

template <class T, class U>
SumsMove sums_move(const Global* global, const Local* local, const AscendC::LocalTensor<U>& source) {
    ASCENDC_TAKES(the source of Fixpipe, U, float, int32_t);
    ASCENDC_CHIP_NEEDS((is_one_of<T, U, half, int8_t, uint8_t> || (std::is_same_v<T, bfloat16_t> && std::is_same_v<U, float>)),
                       "Fixpipe gives its source's type, half, 8-bit integers, or bfloat16_t from float");
    return {global, local, type_of<T>(), source.local, type_of<U>()};
}
template <class T, class U>
SumsMove sums_move(const AscendC::GlobalTensor<T>& target, const AscendC::LocalTensor<U>& source) {
    return sums_move<T>(&target.global, nullptr, source);
}
template <class T, class U>
SumsMove sums_move(const AscendC::LocalTensor<T>& target, const AscendC::LocalTensor<U>& source) {
    return sums_move<T>(nullptr, &target.local, source);
}

ASCENDC_EXPORT void fixpipe(const Call& call, const SumsMove& move, const AscendC::FixpipeParamsV220& params, bool to_rows,
                            const Local* scales);

// As `fixpipe`, with what the three calls below have set.
ASCENDC_EXPORT void copy_sums(const Call& call, const SumsMove& move, const AscendC::DataCopyCO12DstParams& params);
ASCENDC_EXPORT void set_fixpipe_matrices(const Call& call, Matrices matrices);
ASCENDC_EXPORT void set_fixpipe_scale(const Call& call, uint64_t scale);
ASCENDC_EXPORT void set_fixpipe_scales(const Call& call, const Local& scales, bool clears_unit_flags);

}  // namespace ascendc

namespace AscendC {

#define ASCENDC_FIXPIPE(Target)                                                                                              \
    template <class T, class U, const FixpipeConfig& kConfig = CFG_ROW_MAJOR>                                                \
    void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params,                           \
                 ascendc::Call call = ascendc::Call("Fixpipe")) {                                                            \
        ASCENDC_CHIP_NEEDS(kConfig.format != CO2Layout::COLUMN_MAJOR, "Fixpipe gives rows or fractals, not columns");        \
        ascendc::fixpipe(call, ascendc::sums_move(dst, src), params, kConfig.format != CO2Layout::NZ, nullptr);              \
    }                                                                                                                        \
    template <class T, class U, const FixpipeConfig& kConfig = CFG_ROW_MAJOR>                                                \
    void Fixpipe(const Target<T>& dst, const LocalTensor<U>& src, const LocalTensor<uint64_t>& scales,                       \
                 const FixpipeParamsV220& params, ascendc::Call call = ascendc::Call("Fixpipe")) {                           \
        ASCENDC_CHIP_NEEDS(kConfig.format != CO2Layout::COLUMN_MAJOR, "Fixpipe gives rows or fractals, not columns");        \
        ascendc::fixpipe(call, ascendc::sums_move(dst, src), params, kConfig.format != CO2Layout::NZ, &scales.local);        \
    }                                                                                                                        \
    template <class T, class U>                                                                                              \
    void DataCopy(const Target<T>& dst, const LocalTensor<U>& src, const DataCopyCO12DstParams& params,                      \
                  ascendc::Call call = ascendc::Call("DataCopy")) {                                                          \
        ascendc::copy_sums(call, ascendc::sums_move(dst, src), params);                                                      \
    }

ASCENDC_FIXPIPE(GlobalTensor)
ASCENDC_FIXPIPE(LocalTensor)
#undef ASCENDC_FIXPIPE

inline void SetFixpipeNz2ndFlag(uint16_t ndNum, uint16_t srcNdStride, uint16_t dstNdStride,
                                ascendc::Call call = ascendc::Call("SetFixpipeNz2ndFlag")) {
    ascendc::set_fixpipe_matrices(call, {ndNum, srcNdStride, dstNdStride});
}

inline void SetFixpipePreQuantFlag(uint64_t scale, ascendc::Call call = ascendc::Call("SetFixpipePreQuantFlag")) {
    ascendc::set_fixpipe_scale(call, scale);
}

template <class T, bool kIsForRelu = false>
void SetFixPipeConfig(const LocalTensor<T>& scales, bool clearsUnitFlags = false, ascendc::Call call = ascendc::Call("SetFixPipeConfig")) {
    ASCENDC_CHIP_NEEDS(!kIsForRelu, "SetFixPipeConfig takes no tensor for ReLU");
    ascendc::set_fixpipe_scales(call, scales.local, clearsUnitFlags);
}

template <class T>
void SetFixPipeConfig(const LocalTensor<T>&, const LocalTensor<T>& scales, bool clearsUnitFlags = false,
                      ascendc::Call call = ascendc::Call("SetFixPipeConfig")) {
    SetFixPipeConfig(scales, clearsUnitFlags, call);
}

}  // namespace AscendC
