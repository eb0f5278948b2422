// The helpers by which Huawei's operator libraries read an input's values in a tiling function.
#pragma once

#include "ascendc/float16.h"
#include "op_log.h"

namespace ascendc::project {

// None if the tiling was not given the data, or they are no integers of 32 or 64 bits.
inline std::vector<int64_t> integers_of(const gert::Tensor* tensor) {
    const auto read = [&](auto* data) { return std::vector<int64_t>(data, data + tensor->GetShapeSize()); };
    switch (tensor && tensor->GetAddr() ? tensor->GetDataType() : ge::DT_UNDEFINED) {
        case ge::DT_INT32: return read(tensor->GetData<int32_t>());
        case ge::DT_UINT32: return read(tensor->GetData<uint32_t>());
        case ge::DT_INT64: return read(tensor->GetData<int64_t>());
        case ge::DT_UINT64: return read(tensor->GetData<uint64_t>());
        default: return {};
    }
}

}  // namespace ascendc::project

namespace Ops::Base {

using fp16_t = ::half;
using bfloat16 = ::bfloat16_t;

template <class T>
bool GetConstInt(const gert::ExtendedKernelContext* context, int64_t input, T& value) {
    const std::vector<int64_t> all = ascendc::project::integers_of(context->GetInputTensor(input));
    if (!all.empty()) value = T(all[0]);
    return !all.empty();
}

inline bool GetConstIntToShape(const gert::ExtendedKernelContext* context, int64_t input, gert::Shape& shape) {
    const gert::Tensor* tensor = context->GetInputTensor(input);
    shape = {};
    for (const int64_t size : ascendc::project::integers_of(tensor)) shape.AppendDim(size);
    return tensor && int64_t(shape.GetDimNum()) == tensor->GetShapeSize();
}

}  // namespace Ops::Base
