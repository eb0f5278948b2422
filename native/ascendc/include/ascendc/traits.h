// AscendC's own copies of the standard type traits and tuples.
#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#include "call.h"

namespace AscendC {

namespace Std {

using namespace std;

template <class T>
struct is_floating_point : bool_constant<ascendc::is_one_of<remove_cv_t<T>, half, bfloat16_t, float, double, long double>> {};
template <class T>
constexpr bool is_floating_point_v = is_floating_point<T>::value;

template <class T>
struct is_tuple : false_type {};
template <class... Ts>
struct is_tuple<tuple<Ts...>> : true_type {};
template <class T>
constexpr bool is_tuple_v = is_tuple<T>::value;

template <size_t kValue>
using Int = integral_constant<size_t, kValue>;

template <class T>
constexpr T min(T a, T b) {
    return b < a ? b : a;
}
template <class T>
constexpr T max(T a, T b) {
    return a < b ? b : a;
}

}  // namespace Std

template <class T, class U>
struct IsSameType : std::is_same<T, U> {};

template <class T>
struct SizeOfBits {
    static constexpr uint32_t value = ascendc::bits_in<T>;
};

template <bool kCondition, class T, class U>
struct Conditional : std::conditional<kCondition, T, U> {};

template <class T, class... Choices>
constexpr bool SupportType() {
    return ascendc::is_one_of<T, Choices...>;
}

template <class T, int... kSizes>
constexpr bool SupportBytes() {
    return ((sizeof(T) == kSizes) || ...);
}

}  // namespace AscendC
