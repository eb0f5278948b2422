// SoftMax over the rows of a matrix.
#pragma once

#include "repeats.h"
#include "softmax_tiling.h"

namespace AscendC {

struct SoftMaxShapeInfo {
    uint32_t srcM = 0, srcK = 0;        // with the padding
    uint32_t oriSrcM = 0, oriSrcK = 0;  // without
};

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };

struct SoftmaxConfig {
    bool isCheckTiling = true;
    uint32_t oriSrcM = 0, oriSrcK = 0;
    SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};
constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG;

}  // namespace AscendC

namespace ascendc {

struct Statistics {
    Operand sum, max;
    bool are_given;
};

ASCENDC_EXPORT void softmax(const Call& call, const UnaryOperands& operands, const Statistics* statistics,
                            const Local* scratch, const AscendC::SoftMaxShapeInfo& shape);

// Fills the rows whose maximum has these bits. Returns whether there was one.
ASCENDC_EXPORT bool replace_rows(const Call& call, const Operand& result, const Operand& maxima, uint32_t bits,
                                 double value, const AscendC::SoftMaxShapeInfo& shape);

template <bool kIsNz, class T>
void softmax(const Call& call, const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
             const Statistics* statistics, Scratch scratch, AscendC::SoftMaxShapeInfo shape) {
    ASCENDC_TAKES(SoftMax, T, half, float);
    ASCENDC_MODEL_NEEDS(!kIsNz, "SoftMax in the NZ format");
    const AscendC::ShapeInfo info = src.GetShapeInfo();
    if ((shape.srcM == 0 || shape.srcK == 0) && info.shapeDim > 0 && GetShapeSize(info) > 0) {
        shape.srcK = info.shape[info.shapeDim - 1];
        shape.srcM = GetShapeSize(info) / shape.srcK;
        shape.oriSrcK = info.originalShapeDim > 0 ? info.originalShape[info.originalShapeDim - 1] : 0;
    }
    softmax(call, operands(dst, src), statistics, scratch.tensor, shape);
}

}  // namespace ascendc

#define ASCENDC_SOFTMAX(Name, are_given)                                                                             \
    template <class T, bool = false, bool = false, bool kIsNz = false, const SoftmaxConfig& = SOFTMAX_DEFAULT_CFG,   \
              class U>                                                                                               \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,                       \
              const LocalTensor<T>& src, const LocalTensor<uint8_t>& tmp, const SoftMaxTiling&,                      \
              const SoftMaxShapeInfo& shape = {}, ascendc::Call call = ascendc::Call(#Name)) {                       \
        const ascendc::Statistics statistics{sum, max, are_given};                                                   \
        ascendc::softmax<kIsNz>(call, dst, src, &statistics, tmp, shape);                                            \
    }                                                                                                                \
    template <class T, bool = false, bool = false, bool kIsNz = false, const SoftmaxConfig& = SOFTMAX_DEFAULT_CFG,   \
              class U>                                                                                               \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& sum, const LocalTensor<U>& max,                       \
              const LocalTensor<T>& src, const SoftMaxTiling&, const SoftMaxShapeInfo& shape = {},                   \
              ascendc::Call call = ascendc::Call(#Name)) {                                                           \
        const ascendc::Statistics statistics{sum, max, are_given};                                                   \
        ascendc::softmax<kIsNz>(call, dst, src, &statistics, {}, shape);                                             \
    }

namespace AscendC {

inline bool SoftMaxTilingFunc(uint32_t, const SoftMaxShapeInfo& shape, SoftMaxTiling& tiling, uint32_t, uint32_t statisticBytes,
                              bool = false, bool = false) {
    tiling = ascendc::softmax_tiling(shape.srcM, shape.srcK, statisticBytes);
    return true;
}

ASCENDC_SOFTMAX(SoftMax, false)
ASCENDC_SOFTMAX(SimpleSoftMax, true)

template <class T, bool = false, bool = false, const SoftmaxConfig& = SOFTMAX_DEFAULT_CFG>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& tmp, const SoftMaxTiling&,
             const SoftMaxShapeInfo& shape = {}, ascendc::Call call = ascendc::Call("SoftMax")) {
    ascendc::softmax<false>(call, dst, src, nullptr, tmp, shape);
}

template <class T, bool = false, bool = false, const SoftmaxConfig& = SOFTMAX_DEFAULT_CFG>
void SoftMax(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SoftMaxTiling&, const SoftMaxShapeInfo& shape = {},
             ascendc::Call call = ascendc::Call("SoftMax")) {
    ascendc::softmax<false>(call, dst, src, nullptr, {}, shape);
}

template <class T, class U, bool kIsNz = false, uint8_t kStep = 0>
bool AdjustSoftMaxRes(const LocalTensor<T>& result, const LocalTensor<U>& max, uint32_t from, T to,
                      const SoftMaxShapeInfo& shape, ascendc::Call call = ascendc::Call("AdjustSoftMaxRes")) {
    ASCENDC_MODEL_NEEDS(!kIsNz && kStep == 0, "AdjustSoftMaxRes in the NZ format, or with a step");
    return ascendc::replace_rows(call, result, max, from, to, shape);
}

}  // namespace AscendC

#undef ASCENDC_SOFTMAX
