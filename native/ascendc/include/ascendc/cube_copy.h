// What fills a cube core's L1 and its tables: copies that turn rows into fractals, biases, and constants.
#pragma once

#include "copy.h"

namespace AscendC {

struct Nd2NzParams {
    Nd2NzParams() {}
    Nd2NzParams(uint16_t ndNum, uint16_t nValue, uint16_t dValue, uint16_t srcNdMatrixStride, uint16_t srcDValue,
                uint16_t dstNzC0Stride, uint16_t dstNzNStride, uint16_t dstNzMatrixStride)
        : ndNum(ndNum), nValue(nValue), dValue(dValue), srcNdMatrixStride(srcNdMatrixStride), srcDValue(srcDValue),
          dstNzC0Stride(dstNzC0Stride), dstNzNStride(dstNzNStride), dstNzMatrixStride(dstNzMatrixStride) {}

    uint16_t ndNum = 0, nValue = 0, dValue = 0;
    uint16_t srcNdMatrixStride = 0, srcDValue = 0;  // elements
    uint16_t dstNzC0Stride = 0, dstNzNStride = 0;   // blocks
    uint16_t dstNzMatrixStride = 0;                 // elements
};

template <class T>
struct InitConstValueParams {
    InitConstValueParams() {}
    InitConstValueParams(uint16_t repeatTimes, uint16_t blockNum, uint16_t dstGap, T initValue)
        : repeatTimes(repeatTimes), blockNum(blockNum), dstGap(dstGap), initValue(initValue) {}
    InitConstValueParams(uint16_t repeatTimes, T initValue) : repeatTimes(repeatTimes), initValue(initValue) {}

    uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
    T initValue = 0;
};

}  // namespace AscendC

namespace ascendc {

ASCENDC_EXPORT void copy_to_fractals(const Call& call, const Local& target, const Global& source, const AscendC::Nd2NzParams& params,
                                     uint32_t element_bytes);

// From L1 to the bias table or the fixpipe buffer. A bias of half widens to float.
ASCENDC_EXPORT void copy_to_table(const Call& call, const Local& target, const Local& source, const Rows& rows, bool widens);

ASCENDC_EXPORT void fill_cube_memory(const Call& call, const Local& target, uint32_t repeats, uint32_t units, uint32_t gap,
                                     Scalar value, uint32_t element_bytes);

}  // namespace ascendc

namespace AscendC {

template <class T, bool kHasSmallC0 = false>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params,
              ascendc::Call call = ascendc::Call("DataCopy")) {
    ASCENDC_CHIP_NEEDS(!kHasSmallC0, "enableSmallC0");
    ascendc::copy_to_fractals(call, dst.local, src.global, params, sizeof(T));
}

template <class T, class U, std::enable_if_t<!std::is_same_v<T, U>, int> = 0>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params,
              ascendc::Call call = ascendc::Call("DataCopy")) {
    ASCENDC_CHIP_NEEDS((std::is_same_v<T, float> && std::is_same_v<U, half>), "DataCopy converts only a bias, from half to float");
    ascendc::copy_to_table(call, dst.local, src.local, ascendc::rows_of<U>(params), true);
}

template <class T, class U = T>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& params, ascendc::Call call = ascendc::Call("Fill")) {
    ASCENDC_TAKES_16_OR_32_BITS(Fill, T);
    ascendc::fill_cube_memory(call, dst.local, params.repeatTimes, params.blockNum, params.dstGap, ascendc::Scalar(T(params.initValue)),
                              sizeof(T));
}

template <class T, class U = T>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& params,
                    ascendc::Call call = ascendc::Call("InitConstValue")) {
    Fill(dst, params, call);
}

}  // namespace AscendC
