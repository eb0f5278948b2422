// The helpers of Huawei's operator libraries for the chip and for shapes.
#pragma once

#include "op_log.h"

namespace Ops::Base {

inline uint32_t GetAivCoreNum(const void*) { return ascendc::imitated_chip().vectorCores; }
inline uint32_t GetAicCoreNum(const void*) { return ascendc::imitated_chip().cubeCores; }
inline uint32_t GetUbBlockSize(const void*) { return 32; }
inline uint32_t GetVRegSize(const void*) { return 256; }
inline uint32_t GetCacheLineSize(const void*) { return 256; }
inline uint32_t GetWorkspaceSize(const void*) { return platform_ascendc::PlatformAscendC(nullptr).GetLibApiWorkSpaceSize(); }
inline uint32_t GetUbSize(const void*) {
    uint64_t bytes = 0;
    platform_ascendc::PlatformAscendC(nullptr).GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
    return uint32_t(bytes);
}

// Whether it is an Ascend 950.
inline bool IsRegbaseSocVersion(const void*) { return false; }

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape one_element = {1};
    return shape.IsScalar() ? one_element : shape;
}

inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
inline bool IsUnknownShape(const gert::Shape& shape) {
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        if (shape[axis] == ge::UNKNOWN_DIM) return true;
    }
    return false;
}
inline void SetUnknownShape(int64_t axes, gert::Shape& shape) {
    shape = {};
    while (axes-- > 0) shape.AppendDim(ge::UNKNOWN_DIM);
}
inline bool CheckAxisBounds(int64_t axes, int64_t axis) { return axis == 0 || (-axes <= axis && axis < axes); }

}  // namespace Ops::Base
