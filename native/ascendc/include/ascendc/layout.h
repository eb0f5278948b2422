// Layout, which turns coordinates into an offset.
#pragma once

#include "traits.h"

namespace AscendC {

#define ASCENDC_TUPLE(Name)                                 \
    template <class... Ts>                                  \
    using Name = std::tuple<Ts...>;                         \
    template <class... Ts>                                  \
    constexpr Name<Ts...> Make##Name(const Ts&... values) { \
        return {values...};                                 \
    }
ASCENDC_TUPLE(Shape)
ASCENDC_TUPLE(Stride)
ASCENDC_TUPLE(Coord)
#undef ASCENDC_TUPLE

template <class Sizes, class Steps>
class Layout {
public:
    constexpr Layout(const Sizes& shape = {}, const Steps& stride = {}) : shape_(shape), stride_(stride) {}

    constexpr const Sizes& GetShape() const { return shape_; }
    constexpr const Steps& GetStride() const { return stride_; }

    template <class... Ts>
    constexpr auto operator()(const Coord<Ts...>& coord) const {
        return offset(coord, std::index_sequence_for<Ts...>());
    }

private:
    template <class Place, size_t... kAxes>
    constexpr auto offset(const Place& coord, std::index_sequence<kAxes...>) const {
        ASCENDC_MODEL_NEEDS((!Std::is_tuple_v<std::tuple_element_t<kAxes, Steps>> && ...), "a nested Layout");
        return ((std::get<kAxes>(coord) * std::get<kAxes>(stride_)) + ...);
    }

    Sizes shape_;
    Steps stride_;
};

template <class Sizes, class Steps>
constexpr Layout<Sizes, Steps> MakeLayout(const Sizes& shape, const Steps& stride) {
    return {shape, stride};
}

}  // namespace AscendC
