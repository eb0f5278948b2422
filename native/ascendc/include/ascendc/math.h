// CANN's library of element-wise functions. The model computes them in double, and rounds once.
#pragma once

#include "arithmetic.h"

namespace ascendc {

// It gets an element of each source, and a parameter of the call.
using Formula = double (*)(double x, double y, double parameter);

// A tensor, or one number for all the elements.
struct Source {
    template <class T>
    Source(const AscendC::LocalTensor<T>& tensor) : tensor(&tensor.local), type(type_of<T>()) {}
    Source(double number = 0) : number(number) {}

    const Local* tensor = nullptr;
    Type type = Type::float32;
    double number = 0;
};

constexpr int64_t kAll = INT64_MIN;  // the elements of the first tensor among the sources

struct Options {
    int64_t count;
    const Local* scratch = nullptr;
    bool needs_scratch = true;
    double parameter = 0;
};

ASCENDC_EXPORT void apply_formula(const Call& call, Formula formula, const Operand& dst, const Source& first,
                                  const Source& second, const Options& options);

inline double sigmoid(double x) { return 1 / (1 + __builtin_exp(-x)); }
inline double gelu(double x) { return x * sigmoid(1.5957691216057308 * (x + 0.044715 * x * x * x)); }

}  // namespace ascendc

#define ASCENDC_FORMULA(value) [](double x, [[maybe_unused]] double y, [[maybe_unused]] double p) -> double { return value; }
#define ASCENDC_LIST(...) __VA_ARGS__

// Name(dst, sources..., [sharedTmpBuffer,] [count]). The last four arguments are lists in parentheses.
#define ASCENDC_FUNCTION(Name, value, parameters, sources, options, types)                                       \
    template <class T, bool = false, bool = false>                                                               \
    void Name(const LocalTensor<T>& dst, ASCENDC_LIST parameters, const LocalTensor<uint8_t>& tmp,               \
              int64_t count = ascendc::kAll, ascendc::Call call = ascendc::Call(#Name)) {                        \
        ASCENDC_FUNCTION_TAKES(Name, ASCENDC_LIST types);                                                        \
        ascendc::apply_formula(call, ASCENDC_FORMULA(value), dst, ASCENDC_LIST sources,                          \
                               {count, &tmp.local, ASCENDC_LIST options});                                       \
    }                                                                                                            \
    template <class T, bool = false, bool = false>                                                               \
    void Name(const LocalTensor<T>& dst, ASCENDC_LIST parameters, int64_t count = ascendc::kAll,                 \
              ascendc::Call call = ascendc::Call(#Name)) {                                                       \
        ASCENDC_FUNCTION_TAKES(Name, ASCENDC_LIST types);                                                        \
        ascendc::apply_formula(call, ASCENDC_FORMULA(value), dst, ASCENDC_LIST sources,                          \
                               {count, nullptr, ASCENDC_LIST options});                                          \
    }
#define ASCENDC_FUNCTION_TAKES(Name, ...) ASCENDC_TAKES(Name, T, __VA_ARGS__)

#define ASCENDC_OF_ONE(Name, value, needs_scratch) \
    ASCENDC_FUNCTION(Name, value, (const LocalTensor<T>& src), (src, {}), (needs_scratch), (half, float))
#define ASCENDC_OF_TWO(Name, value, ...) \
    ASCENDC_FUNCTION(Name, value, (const LocalTensor<T>& src0, const LocalTensor<T>& src1), (src0, src1), (true), (__VA_ARGS__))

#define ASCENDC_CLAMP(Name, value)                                                                                     \
    template <class T, bool = false>                                                                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& tmp, T limit,          \
              uint32_t count, ascendc::Call call = ascendc::Call(#Name)) {                                             \
        ASCENDC_TAKES(Name, T, half, float);                                                                           \
        ascendc::apply_formula(call, ASCENDC_FORMULA(value), dst, src, double(limit), {count, &tmp.local});            \
    }                                                                                                                  \
    template <class T, bool = false>                                                                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, T limit, uint32_t count,                           \
              ascendc::Call call = ascendc::Call(#Name)) {                                                             \
        ASCENDC_TAKES(Name, T, half, float);                                                                           \
        ascendc::apply_formula(call, ASCENDC_FORMULA(value), dst, src, double(limit), {count});                        \
    }

namespace AscendC {

ASCENDC_OF_ONE(Ceil, __builtin_ceil(x), sizeof(T) == 2)
ASCENDC_OF_ONE(Floor, __builtin_floor(x), sizeof(T) == 2)
ASCENDC_OF_ONE(Round, __builtin_rint(x), sizeof(T) == 2)
ASCENDC_OF_ONE(Trunc, __builtin_trunc(x), sizeof(T) == 2)
ASCENDC_OF_ONE(Frac, x - __builtin_trunc(x), sizeof(T) == 2)
ASCENDC_OF_ONE(Sign, (x > 0) - (x < 0), true)
ASCENDC_OF_ONE(Log, __builtin_log(x), false)
ASCENDC_OF_ONE(Log2, __builtin_log2(x), sizeof(T) == 2)
ASCENDC_OF_ONE(Log10, __builtin_log10(x), false)
ASCENDC_OF_ONE(Sin, __builtin_sin(x), true)
ASCENDC_OF_ONE(Cos, __builtin_cos(x), true)
ASCENDC_OF_ONE(Tan, __builtin_tan(x), true)
ASCENDC_OF_ONE(Asin, __builtin_asin(x), true)
ASCENDC_OF_ONE(Acos, __builtin_acos(x), true)
ASCENDC_OF_ONE(Atan, __builtin_atan(x), true)
ASCENDC_OF_ONE(Sinh, __builtin_sinh(x), true)
ASCENDC_OF_ONE(Cosh, __builtin_cosh(x), true)
ASCENDC_OF_ONE(Tanh, __builtin_tanh(x), true)
ASCENDC_OF_ONE(Asinh, __builtin_asinh(x), true)
ASCENDC_OF_ONE(Acosh, __builtin_acosh(x), true)
ASCENDC_OF_ONE(Atanh, __builtin_atanh(x), true)
ASCENDC_OF_ONE(Erf, __builtin_erf(x), true)
ASCENDC_OF_ONE(Erfc, __builtin_erfc(x), true)
ASCENDC_OF_ONE(Sigmoid, ascendc::sigmoid(x), true)
ASCENDC_OF_ONE(Silu, x * ascendc::sigmoid(x), false)
ASCENDC_OF_ONE(Gelu, ascendc::gelu(x), true)

ASCENDC_OF_TWO(Fmod, __builtin_fmod(x, y), half, float)
ASCENDC_OF_TWO(Xor, int(x) ^ int(y), int16_t, uint16_t)
ASCENDC_OF_TWO(GeGLU, x * ascendc::gelu(y), half, float)
ASCENDC_OF_TWO(Power, __builtin_pow(x, y), half, float, int32_t)
ASCENDC_FUNCTION(Power, __builtin_pow(x, y), (const LocalTensor<T>& base, const T& exponent), (base, double(exponent)),
                 (true), (half, float, int32_t))
ASCENDC_FUNCTION(Power, __builtin_pow(x, y), (const T& base, const LocalTensor<T>& exponent), (double(base), exponent),
                 (true), (half, float, int32_t))
ASCENDC_FUNCTION(SwiGLU, x * y * ascendc::sigmoid(p * y), (const LocalTensor<T>& src0, const LocalTensor<T>& src1, float beta),
                 (src0, src1), (true, beta), (half, float))

ASCENDC_CLAMP(ClampMin, x < y ? y : x)
ASCENDC_CLAMP(ClampMax, x > y ? y : x)

template <class T, bool = false>
void Swish(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, T beta,
           ascendc::Call call = ascendc::Call("Swish")) {
    ASCENDC_TAKES(Swish, T, half, float);
    ascendc::apply_formula(call, ASCENDC_FORMULA(x * ascendc::sigmoid(y * x)), dst, src, double(beta), {count, nullptr, false});
}

// The second template argument is the length of the chip's Taylor series.
template <class T, uint8_t, bool = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& tmp, uint32_t count,
         ascendc::Call call = ascendc::Call("Exp")) {
    ASCENDC_TAKES(Exp, T, half, float);
    ascendc::apply_formula(call, ASCENDC_FORMULA(__builtin_exp(x)), dst, src, {}, {count, &tmp.local});
}

template <class T, uint8_t, bool = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, ascendc::Call call = ascendc::Call("Exp")) {
    ASCENDC_TAKES(Exp, T, half, float);
    ascendc::apply_formula(call, ASCENDC_FORMULA(__builtin_exp(x)), dst, src, {}, {count});
}

template <class T, class U, bool = false>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, U scalar, const LocalTensor<uint8_t>&, uint32_t count,
          ascendc::Call call = ascendc::Call("Axpy")) {
    Axpy(dst, src, scalar, int32_t(count), call);
}

}  // namespace AscendC

#undef ASCENDC_CLAMP
#undef ASCENDC_OF_TWO
#undef ASCENDC_OF_ONE
#undef ASCENDC_FUNCTION_TAKES
#undef ASCENDC_FUNCTION
#undef ASCENDC_LIST
#undef ASCENDC_FORMULA
