// What host code asks before it launches a kernel that makes library calls.
#pragma once

#include <iostream>  // as through CANN's
#include <vector>

#include "ascendc/softmax_tiling.h"
#include "graph/tensor.h"
#include "register/tilingdata_base.h"
#include "tiling/matmul_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
using AscendC::tiling::SoftMaxTiling;
}

namespace ascendc {

// The model's library calls need no scratch, and CANN's need sizes of their own. These are of the same order:
// three floats for each element of a repeat, or of the tensor.
constexpr uint32_t kLeastScratchBytes = 3 * 256;

inline uint32_t most_scratch_bytes(int64_t elements) { return std::max<int64_t>(kLeastScratchBytes, (elements + 7) / 8 * 96); }

}  // namespace ascendc

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

enum class ReducePattern : uint32_t { AR, RA, R };
enum class SortType { RADIX_SORT, MERGE_SORT };

struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;
};

#define ASCENDC_SCRATCH_SIZES(Name, ...)                                                            \
    inline void Name(const ge::Shape& shape, __VA_ARGS__, uint32_t& most, uint32_t& least) {        \
        most = ascendc::most_scratch_bytes(shape.GetShapeSize());                                   \
        least = ascendc::kLeastScratchBytes;                                                        \
    }
#define ASCENDC_SIZES_OF(Name) ASCENDC_SCRATCH_SIZES(Get##Name##MaxMinTmpSize, uint32_t, bool)

ASCENDC_SIZES_OF(Ceil) ASCENDC_SIZES_OF(Floor) ASCENDC_SIZES_OF(Round) ASCENDC_SIZES_OF(Trunc) ASCENDC_SIZES_OF(Frac)
ASCENDC_SIZES_OF(Sign) ASCENDC_SIZES_OF(Log) ASCENDC_SIZES_OF(Log2) ASCENDC_SIZES_OF(Log10) ASCENDC_SIZES_OF(Exp)
ASCENDC_SIZES_OF(Sin) ASCENDC_SIZES_OF(Cos) ASCENDC_SIZES_OF(Tan) ASCENDC_SIZES_OF(Asin) ASCENDC_SIZES_OF(Acos)
ASCENDC_SIZES_OF(Atan) ASCENDC_SIZES_OF(Sinh) ASCENDC_SIZES_OF(Cosh) ASCENDC_SIZES_OF(Tanh) ASCENDC_SIZES_OF(Asinh)
ASCENDC_SIZES_OF(Acosh) ASCENDC_SIZES_OF(Atanh) ASCENDC_SIZES_OF(Erf) ASCENDC_SIZES_OF(Erfc) ASCENDC_SIZES_OF(Sigmoid)
ASCENDC_SIZES_OF(Fmod) ASCENDC_SIZES_OF(Xor) ASCENDC_SIZES_OF(GeGLU) ASCENDC_SIZES_OF(Clamp) ASCENDC_SIZES_OF(Axpy)
ASCENDC_SCRATCH_SIZES(GetSiluTmpSize, uint32_t, bool)
ASCENDC_SCRATCH_SIZES(GetSwishTmpSize, uint32_t, bool)
ASCENDC_SCRATCH_SIZES(GetGeluMaxMinTmpSize, uint32_t)
ASCENDC_SCRATCH_SIZES(GetPowerMaxMinTmpSize, const ge::Shape&, bool, uint32_t, bool)
ASCENDC_SCRATCH_SIZES(GetReduceSumMaxMinTmpSize, ge::DataType, ReducePattern, bool, bool)
ASCENDC_SCRATCH_SIZES(GetReduceMeanMaxMinTmpSize, ge::DataType, ReducePattern, bool, bool)
ASCENDC_SCRATCH_SIZES(GetReduceMaxMaxMinTmpSize, ge::DataType, ReducePattern, bool, bool)
ASCENDC_SCRATCH_SIZES(GetReduceMinMaxMinTmpSize, ge::DataType, ReducePattern, bool, bool)
#undef ASCENDC_SIZES_OF
#undef ASCENDC_SCRATCH_SIZES

inline void GetSwiGLUMaxMinTmpSize(const ge::Shape& shape, uint32_t size, uint32_t& most, uint32_t& least, bool) {
    GetSigmoidMaxMinTmpSize(shape, size, false, most, least);
}
inline void GetSortMaxMinTmpSize(const ge::Shape& shape, ge::DataType, ge::DataType, bool, const SortConfig&, uint32_t& most,
                                 uint32_t& least) {
    most = least = ascendc::most_scratch_bytes(shape.GetShapeSize());
}
inline void GetSumMaxMinTmpSize(uint32_t, uint32_t, bool, uint32_t& most, uint32_t& least) {
    most = least = ascendc::kLeastScratchBytes;
}
inline void GetMeanMaxMinTmpSize(uint32_t n, uint32_t, uint32_t, bool, uint32_t& most, uint32_t& least) {
    most = least = ascendc::most_scratch_bytes(n);
}
inline void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC&, const ge::Shape&, const ge::Shape& target,
                                      uint32_t size, bool, uint32_t& most, uint32_t& least) {
    GetSigmoidMaxMinTmpSize(target, size, false, most, least);
}
inline uint32_t GetGeluMinTmpSize(const ge::Shape&, uint32_t) { return ascendc::kLeastScratchBytes; }
inline uint32_t GetGeluMaxTmpSize(const ge::Shape& shape, uint32_t) { return ascendc::most_scratch_bytes(shape.GetShapeSize()); }
inline uint32_t GetSoftMaxMinTmpSize(const ge::Shape&, uint32_t, bool) { return ascendc::kLeastScratchBytes; }
inline uint32_t GetSoftMaxMaxTmpSize(const ge::Shape& shape, uint32_t size, bool) { return GetGeluMaxTmpSize(shape, size); }
inline uint32_t GetSortTmpSize(const platform_ascendc::PlatformAscendC&, uint32_t count, uint32_t) { return 8 * count; }
inline uint32_t GetConcatTmpSize(const platform_ascendc::PlatformAscendC&, uint32_t, uint32_t) { return 0; }

inline void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t size, uint32_t, SoftMaxTiling& tiling) {
    const uint32_t elements = shape.GetShapeSize(), columns = shape.GetDim(shape.GetDimNum() - 1);
    tiling = ascendc::softmax_tiling(columns ? elements / columns : 0, columns, size);
}

}  // namespace AscendC
