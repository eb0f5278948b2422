// The rounding helpers of kernels in Huawei's operator libraries.
#pragma once

#include "kernel_operator.h"

namespace Ops::Base {

template <class T>
__aicore__ constexpr T FloorDiv(T value, T divisor) {
    return value / divisor;
}
template <class T>
__aicore__ constexpr T CeilDiv(T value, T divisor) {
    return T((uint64_t(value) + divisor - 1) / divisor);
}
template <class T>
__aicore__ constexpr T FloorAlign(T value, T step) {
    return FloorDiv(value, step) * step;
}
template <class T>
__aicore__ constexpr T CeilAlign(T value, T step) {
    return CeilDiv(value, step) * step;
}

}  // namespace Ops::Base
