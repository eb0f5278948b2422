// CANN's library of reductions along an axis of a matrix.
#pragma once

#include "reduce.h"

namespace AscendC {

struct SumParams {
    uint32_t outter = 1;
    uint32_t inner;  // a row with its padding
    uint32_t n;
};

struct MeanParams {
    uint32_t outter = 1;
    uint32_t inner, n;
};

// A is the axis that stays, and R the one that is reduced.
namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

}  // namespace AscendC

namespace ascendc {

struct AxisReduction {
    AscendC::ReduceType type;
    bool is_mean, is_along_rows;
    uint32_t rows, columns, pitch;
    bool is_padded;  // the pitch is rounded up to whole blocks
    bool sums_in_float = false;
};

ASCENDC_EXPORT void reduce_axis(const Call& call, const AxisReduction& shape, const UnaryOperands& operands, const Local* scratch);

}  // namespace ascendc

#define ASCENDC_PATTERN_REDUCE(Name, type, is_mean, ...)                                                         \
    template <class T, class Axes, bool = false>                                                                 \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascendc::Scratch tmp, const uint32_t shape[], \
              bool isPadded, ascendc::Call call = ascendc::Call(#Name)) {                                        \
        ASCENDC_TAKES(Name with a pattern, T, __VA_ARGS__);                                                      \
        constexpr bool is_along_rows = std::is_same_v<Axes, Pattern::Reduce::AR>;                                \
        ascendc::reduce_axis(call, {ReduceType::type, is_mean, is_along_rows, shape[0], shape[1], shape[1], isPadded}, \
                             ascendc::operands(dst, src), tmp.tensor);                                           \
    }                                                                                                            \
    template <class T, class Axes, bool = false>                                                                 \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t shape[], bool isPadded,       \
              ascendc::Call call = ascendc::Call(#Name)) {                                                       \
        Name<T, Axes>(dst, src, {}, shape, isPadded, call);                                                      \
    }

namespace AscendC {

template <class T, int32_t = -1, bool = false, bool = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascendc::Scratch tmp, const SumParams& shape,
         ascendc::Call call = ascendc::Call("Sum")) {
    ASCENDC_TAKES(Sum, T, half, float);
    ascendc::reduce_axis(call, {ReduceType::SUM, false, true, shape.outter, shape.n, shape.inner, false},
                         ascendc::operands(dst, src), tmp.tensor);
}

template <class T, int32_t = -1, bool = false, bool = false>
void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const SumParams& shape, ascendc::Call call = ascendc::Call("Sum")) {
    Sum(dst, src, {}, shape, call);
}

template <class T, class Accumulator = T, bool = false, bool = false, int32_t = -1>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, ascendc::Scratch tmp, const MeanParams& shape,
          ascendc::Call call = ascendc::Call("Mean")) {
    ASCENDC_TAKES(Mean, T, half, float);
    ascendc::reduce_axis(call, {ReduceType::SUM, true, true, shape.outter, shape.n, shape.inner, false, sizeof(Accumulator) == 4},
                         ascendc::operands(dst, src), tmp.tensor);
}

template <class T, class Accumulator = T, bool = false, bool = false, int32_t = -1>
void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, const MeanParams& shape, ascendc::Call call = ascendc::Call("Mean")) {
    Mean<T, Accumulator>(dst, src, {}, shape, call);
}

ASCENDC_PATTERN_REDUCE(ReduceSum, SUM, false, float)
ASCENDC_PATTERN_REDUCE(ReduceMean, SUM, true, float)
ASCENDC_PATTERN_REDUCE(ReduceMax, MAX, false, half, float)
ASCENDC_PATTERN_REDUCE(ReduceMin, MIN, false, half, float)

}  // namespace AscendC

#undef ASCENDC_PATTERN_REDUCE
