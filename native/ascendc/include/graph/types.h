// The element types, formats and status codes of host code.
#pragma once

#include <cstddef>
#include <cstdint>

#include "c_types.h"

namespace ge {

using char_t = char;
using graphStatus = uint32_t;
using Status = uint32_t;

constexpr graphStatus GRAPH_SUCCESS = 0, GRAPH_FAILED = 0xFFFFFFFF, GRAPH_PARAM_INVALID = 50331649;
constexpr Status SUCCESS = 0, FAILED = 0xFFFFFFFF;
constexpr int64_t UNKNOWN_DIM = -1, UNKNOWN_DIM_NUM = -2;

#define ASCENDC_ENUMERATOR(name, code, ...) name = code,
enum DataType { ASCENDC_DATA_TYPES(ASCENDC_ENUMERATOR) };
enum Format { ASCENDC_FORMATS(ASCENDC_ENUMERATOR) };
#undef ASCENDC_ENUMERATOR

constexpr int kDataTypeSizeBitOffset = 1000;

// A type of under a byte gives its bits, plus kDataTypeSizeBitOffset. One without a size gives -1.
inline int GetSizeByDataType(DataType type) {
#define ASCENDC_SIZE(name, code, bits) \
    if (type == name) return bits == 0 ? -1 : bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
    ASCENDC_DATA_TYPES(ASCENDC_SIZE)
#undef ASCENDC_SIZE
    return -1;
}

inline int64_t GetSizeInBytes(int64_t elements, DataType type) {
    const int size = GetSizeByDataType(type);
    if (elements < 0 || size < 0) return -1;
    return size > kDataTypeSizeBitOffset ? (elements * (size - kDataTypeSizeBitOffset) + 7) / 8 : elements * size;
}

inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }

}  // namespace ge
