// The rounding helpers of Huawei's operator libraries, with their answers for a divisor of 0.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace Ops::Base {

template <class T>
std::enable_if_t<std::is_integral_v<T>, T> FloorDiv(T value, T divisor) {
    return divisor ? value / divisor : value;
}
template <class T>
std::enable_if_t<std::is_integral_v<T>, T> CeilDiv(T value, T divisor) {
    return divisor ? value / divisor + (value % divisor != 0 && (value > 0) == (divisor > 0)) : value;
}
template <class T>
std::enable_if_t<std::is_integral_v<T>, T> FloorAlign(T value, T step) {
    return FloorDiv(value, step) * step;
}
template <class T>
std::enable_if_t<std::is_integral_v<T>, T> CeilAlign(T value, T step) {
    T aligned;
    return __builtin_mul_overflow(CeilDiv(value, step), step, &aligned) ? std::numeric_limits<T>::max() : aligned;
}
template <class T>
std::enable_if_t<std::is_floating_point_v<T>, bool> IsFloatEqual(T a, T b) {
    return a == b || std::fabs(a - b) <= std::numeric_limits<T>::epsilon();
}

}  // namespace Ops::Base
