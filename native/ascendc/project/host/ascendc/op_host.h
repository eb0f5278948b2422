// Stands for each of CANN's headers that the sources in op_host include.
#pragma once

// Sources count on CANN's headers to bring these.
#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <functional>
#include <iostream>
#include <memory>
#include <set>
#include <sstream>

#include "graph/c_types.h"
#include "graph/tensor.h"
#include "op_def.h"
#include "securec.h"

namespace ge {

class Operator;  // of graph mode

class AscendString {
public:
    AscendString(const char* text = "") : text_(text) {}
    const char* GetString() const { return text_.c_str(); }

private:
    std::string text_;
};

class TypeUtils {
public:
    static bool GetDataTypeLength(DataType type, uint32_t& bytes) {
        if (GetSizeByDataType(type) < 0) return false;
        bytes = uint32_t(GetSizeByDataType(type));
        return true;
    }
    static std::string DataTypeToSerialString(DataType type);
    static std::string FormatToSerialString(Format format);
    static AscendString DataTypeToAscendString(DataType type) { return DataTypeToSerialString(type).c_str(); }
    static AscendString FormatToAscendString(Format format) { return FormatToSerialString(format).c_str(); }
};

}  // namespace ge
