// `dst = a + b` and its kin, which work on the whole of dst.
#pragma once

#include "arithmetic.h"
#include "compare.h"

namespace ascendc {

template <class T>
struct TensorExpression {
    Local left, right;
    void (*store)(const Call& call, const AscendC::LocalTensor<T>& dst, const Local& left, const Local& right);
};

}  // namespace ascendc

#define ASCENDC_TENSOR_OPERATOR(op, Result, Name, ...)                                                           \
    template <class T>                                                                                           \
    ascendc::TensorExpression<Result> operator op(const LocalTensor<T>& left, const LocalTensor<T>& right) {     \
        using ascendc::Local;                                                                                    \
        return {left.local, right.local,                                                                         \
                [](const ascendc::Call& call, const LocalTensor<Result>& dst, const Local& a, const Local& b) {  \
                    Name(dst, LocalTensor<T>(a), LocalTensor<T>(b), __VA_ARGS__, call);                          \
                }};                                                                                              \
    }

namespace AscendC {

ASCENDC_TENSOR_OPERATOR(+, T, Add, dst.GetSize())
ASCENDC_TENSOR_OPERATOR(-, T, Sub, dst.GetSize())
ASCENDC_TENSOR_OPERATOR(*, T, Mul, dst.GetSize())
ASCENDC_TENSOR_OPERATOR(/, T, Div, dst.GetSize())
ASCENDC_TENSOR_OPERATOR(&, T, And, dst.GetSize())
ASCENDC_TENSOR_OPERATOR(|, T, Or, dst.GetSize())
ASCENDC_TENSOR_OPERATOR(<, uint8_t, Compare, CMPMODE::LT, a.bytes / sizeof(T))
ASCENDC_TENSOR_OPERATOR(>, uint8_t, Compare, CMPMODE::GT, a.bytes / sizeof(T))
ASCENDC_TENSOR_OPERATOR(<=, uint8_t, Compare, CMPMODE::LE, a.bytes / sizeof(T))
ASCENDC_TENSOR_OPERATOR(>=, uint8_t, Compare, CMPMODE::GE, a.bytes / sizeof(T))
ASCENDC_TENSOR_OPERATOR(==, uint8_t, Compare, CMPMODE::EQ, a.bytes / sizeof(T))
ASCENDC_TENSOR_OPERATOR(!=, uint8_t, Compare, CMPMODE::NE, a.bytes / sizeof(T))

}  // namespace AscendC

#undef ASCENDC_TENSOR_OPERATOR
