// LoadData: fractals on their way to L0A and L0B. A fractal is 16 rows of 32 bytes.
#pragma once

#include "tensor.h"

namespace AscendC {

struct LoadData2DParams {
    LoadData2DParams() {}
    LoadData2DParams(uint16_t startIndex, uint8_t repeatTimes, uint16_t srcStride, uint8_t sid, uint16_t dstGap, bool ifTranspose,
                     uint8_t addrMode)
        : startIndex(startIndex), dstGap(dstGap), srcStride(srcStride), ifTranspose(ifTranspose), repeatTimes(repeatTimes), sid(sid),
          addrMode(addrMode) {}

    uint16_t startIndex = 0, dstGap = 0, srcStride = 0;
    bool ifTranspose = false;
    uint8_t repeatTimes = 0, sid = 0, addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

struct LoadData2DParamsV2 {
    uint32_t mStartPosition = 0, kStartPosition = 0;
    uint16_t mStep = 0, kStep = 0;
    int32_t srcStride = 0;
    uint16_t dstStride = 0;
    bool ifTranspose = false;
    uint8_t sid = 0;
};

// Sources for several chips name it in code that the 910B does not use.
template <class T, class Source>
void LoadData(const LocalTensor<T>&, const Source&, const LoadData2DParamsV2&) {
    ASCENDC_CHIP_NEEDS(sizeof(T) == 0, "LoadData with LoadData2DParamsV2");
}

struct LoadData2dTransposeParams {
    LoadData2dTransposeParams() {}
    LoadData2dTransposeParams(uint16_t startIndex, uint8_t repeatTimes, uint16_t srcStride, uint16_t dstGap, uint16_t dstFracGap,
                              uint8_t addrMode = 0)
        : startIndex(startIndex), repeatTimes(repeatTimes), srcStride(srcStride), dstGap(dstGap), dstFracGap(dstFracGap),
          addrMode(addrMode) {}

    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0;
    uint8_t addrMode = 0;
};

constexpr int32_t PAD_SIZE = 4;

enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct IsResetLoad3dConfig {
    bool isSetFMatrix = true, isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG{};

struct LoadDataRepeatParam {
    LoadDataRepeatParam() {}
    LoadDataRepeatParam(uint16_t repeatStride, uint8_t repeatTime, uint8_t repeatMode)
        : repeatStride(repeatStride), repeatTime(repeatTime), repeatMode(repeatMode) {}

    uint16_t repeatStride = 0;
    uint8_t repeatTime = 1, repeatMode = 0;
};

}  // namespace AscendC

namespace ascendc {

struct FeatureMap {
    uint16_t height, width;
    uint8_t left, right, top, bottom;  // padding
};

// Which part of a feature map's image-to-column matrix a 3D load takes.
struct Windows {
    uint16_t channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
    uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
    bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
};

ASCENDC_EXPORT void load_fractals(const Call& call, const Local& target, const Local& source, const AscendC::LoadData2DParams& params,
                                  uint32_t bits);
ASCENDC_EXPORT void load_fractals(const Call& call, const Local& target, const Global& source, const AscendC::LoadData2DParams& params);
ASCENDC_EXPORT void load_squares(const Call& call, const Local& target, const Local& source,
                                 const AscendC::LoadData2dTransposeParams& params, uint32_t bits);
ASCENDC_EXPORT void load_windows(const Call& call, const Local& target, const Local& source, const Windows& windows, uint32_t bits);
ASCENDC_EXPORT void set_feature_map(const Call& call, const FeatureMap& map, bool is_right);
ASCENDC_EXPORT void set_feature_padding(const Call& call, Scalar value);

}  // namespace ascendc

namespace AscendC {

template <class T>
struct LoadData3DParamsV2 : ascendc::Windows {
    LoadData3DParamsV2() {}
    LoadData3DParamsV2(const uint8_t pads[PAD_SIZE], uint16_t l1H, uint16_t l1W, uint16_t channelSize, uint16_t kExtension,
                       uint16_t mExtension, uint16_t kStartPt, uint16_t mStartPt, uint8_t strideW, uint8_t strideH, uint8_t filterW,
                       uint8_t filterH, uint8_t dilationFilterW, uint8_t dilationFilterH, bool enTranspose, bool enSmallK, T padValue,
                       bool filterSizeW = false, bool filterSizeH = false, bool fMatrixCtrl = false)
        : Windows{channelSize, kExtension, mExtension, kStartPt, mStartPt, strideW, strideH, filterW, filterH, dilationFilterW,
                  dilationFilterH, enTranspose, enSmallK, filterSizeW, filterSizeH, fMatrixCtrl},
          padList{pads[0], pads[1], pads[2], pads[3]}, l1H(l1H), l1W(l1W), padValue(padValue) {}

    uint8_t padList[PAD_SIZE] = {};
    uint16_t l1H = 0, l1W = 0;
    T padValue{};
};

struct LoadData3DParamsV2Pro {
    LoadData3DParamsV2Pro() {}
    LoadData3DParamsV2Pro(uint16_t channelSize, bool enTranspose, bool enSmallK, bool filterSizeW, bool filterSizeH, bool fMatrixCtrl,
                          uint64_t extConfig, uint64_t filterConfig)
        : channelSize(channelSize), enTranspose(enTranspose), enSmallK(enSmallK), filterSizeW(filterSizeW), filterSizeH(filterSizeH),
          fMatrixCtrl(fMatrixCtrl), extConfig(extConfig), filterConfig(filterConfig) {}

    uint16_t channelSize = 0;
    bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
    uint64_t extConfig = 0, filterConfig = 0x010101010101;
};

template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& params,
              ascendc::Call call = ascendc::Call("LoadData")) {
    ascendc::load_fractals(call, dst.local, src.local, params, ascendc::bits_in<T>);
}

template <class T>
void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParams& params,
              ascendc::Call call = ascendc::Call("LoadData")) {
    ascendc::load_fractals(call, dst.local, src.global, params);
}

template <class T>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2dTransposeParams& params,
                           ascendc::Call call = ascendc::Call("LoadDataWithTranspose")) {
    ASCENDC_CHIP_NEEDS(sizeof(T) <= 4, "LoadDataWithTranspose takes no 64-bit type");
    ascendc::load_squares(call, dst.local, src.local, params, ascendc::bits_in<T>);
}

inline void SetFmatrix(uint16_t l1H, uint16_t l1W, const uint8_t pads[PAD_SIZE], FmatrixMode mode,
                       ascendc::Call call = ascendc::Call("SetFmatrix")) {
    ascendc::set_feature_map(call, {l1H, l1W, pads[0], pads[1], pads[2], pads[3]}, mode == FmatrixMode::FMATRIX_RIGHT);
}

inline void Load3DSetFMatrixCal(uint16_t l1H, uint16_t l1W, const uint8_t pads[PAD_SIZE], ascendc::Call call = ascendc::Call("SetFmatrix")) {
    SetFmatrix(l1H, l1W, pads, FmatrixMode::FMATRIX_LEFT, call);
}

// Libraries name it in templates that a dense kernel never uses.
template <class... Any>
void LoadDataWithSparse(const Any&...) {
    ASCENDC_MODEL_NEEDS(sizeof...(Any) == 0, "sparse matrices");
}

template <class T>
void SetLoadDataPaddingValue(T value, ascendc::Call call = ascendc::Call("SetLoadDataPaddingValue")) {
    ascendc::set_feature_padding(call, ascendc::Scalar(value));
}

inline void SetLoadDataRepeat(const LoadDataRepeatParam& params, ascendc::Call call = ascendc::Call("SetLoadDataRepeat")) {
    if (params.repeatTime != 1) ascendc::refuse(call, "a repeatTime other than 1");
}

inline void SetLoadDataBoundary(uint32_t boundary, ascendc::Call call = ascendc::Call("SetLoadDataBoundary")) {
    if (boundary != 0) ascendc::refuse(call, "a boundary other than 0");
}

template <class T, const IsResetLoad3dConfig& kSets = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params,
              ascendc::Call call = ascendc::Call("LoadData")) {
    if (kSets.isSetFMatrix) SetFmatrix(params.l1H, params.l1W, params.padList, FmatrixMode::FMATRIX_LEFT, call);
    if (kSets.isSetPadding) SetLoadDataPaddingValue(params.padValue, call);
    ascendc::load_windows(call, dst.local, src.local, params, ascendc::bits_in<T>);
}

template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& params,
              ascendc::Call call = ascendc::Call("LoadData")) {
    const auto extent = [&](int field) { return uint16_t(params.extConfig >> 16 * field); };
    const auto filter = [&](int field) { return uint8_t(params.filterConfig >> 8 * field); };
    ascendc::load_windows(call, dst.local, src.local,
                          {params.channelSize, extent(0), extent(1), extent(2), extent(3), filter(0), filter(1), filter(2), filter(3),
                           filter(4), filter(5), params.enTranspose, params.enSmallK, params.filterSizeW, params.filterSizeH,
                           params.fMatrixCtrl},
                          ascendc::bits_in<T>);
}

}  // namespace AscendC
