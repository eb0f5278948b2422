// What a kernel can say: printf, DumpTensor and assertions.
#pragma once

#include <cstdio>
#include <initializer_list>

#include "tensor.h"

namespace ascendc {

struct PrintedValue {
    template <class T>
    PrintedValue(const T& value) {
        if constexpr (std::is_convertible_v<T, const char*>) words = value;
        if constexpr (is_one_of<T, half, bfloat16_t, float, double, long double>) {
            real = value;
            if (real > -0x1p63 && real < 0x1p63) whole = real;
        } else {
            real = whole = (int64_t)value;
        }
    }

    int64_t whole = 0;
    double real = 0;
    const char* words = nullptr;
};

using Printed = std::initializer_list<PrintedValue>;

struct Dump {
    Type type;
    uint32_t label, count, row_length;
};

// Returns false, and prints nothing, outside a kernel.
ASCENDC_EXPORT bool print_in_kernel(const char* format, Printed values);
ASCENDC_EXPORT void dump_tensor(const Call& call, const Local& tensor, const Dump& dump);
ASCENDC_EXPORT void dump_tensor(const Call& call, const Global& tensor, const Dump& dump);
[[noreturn]] ASCENDC_EXPORT void fail_assertion(const Call& call, const char* condition, const char* format, Printed values);
[[noreturn]] ASCENDC_EXPORT void trap(const Call& call);

template <class T>
using as_c_prints = std::conditional_t<is_one_of<T, half, bfloat16_t>, double, T>;

// The build step sends every plain printf of an AscendC source here.
template <class... Values>
int print(const char* format, Values... values) {
    return print_in_kernel(format, {values...}) ? 0 : std::printf(format, as_c_prints<Values>(values)..., 0);
}

template <class... Values>
[[noreturn]] void assertion_failed(const Call& call, const char* condition, const char* format = "", Values... values) {
    fail_assertion(call, condition, format, {values...});
}

template <class T>
Dump dump_of(uint32_t label, uint32_t count, const AscendC::ShapeInfo& shape) {
    return {type_of<T>(), label, count, shape.shapeDim > 1 ? shape.shape[shape.shapeDim - 1] : 0};
}

}  // namespace ascendc

namespace AscendC {

template <class... Values>
void printf(const char* format, Values... values) {
    ascendc::print(format, values...);
}

template <class... Values>
void PRINTF(const char* format, Values... values) {
    ascendc::print(format, values...);
}

template <class T>
void DumpTensor(const LocalTensor<T>& tensor, uint32_t desc, uint32_t count, const ShapeInfo& shape = {},
                ascendc::Call call = ascendc::Call("DumpTensor")) {
    ascendc::dump_tensor(call, tensor.local, ascendc::dump_of<T>(desc, count, shape));
}

template <class T>
void DumpTensor(const GlobalTensor<T>& tensor, uint32_t desc, uint32_t count, const ShapeInfo& shape = {},
                ascendc::Call call = ascendc::Call("DumpTensor")) {
    ascendc::dump_tensor(call, tensor.global, ascendc::dump_of<T>(desc, count, shape));
}

template <class AnyTensor>
void DumpAccChkPoint(const AnyTensor& tensor, uint32_t index, uint32_t offset, uint32_t count,
                     ascendc::Call call = ascendc::Call("DumpAccChkPoint")) {
    DumpTensor(tensor[offset], index, count, {}, call);
}

[[noreturn]] inline void Trap(ascendc::Call call = ascendc::Call("Trap")) { ascendc::trap(call); }

}  // namespace AscendC

#define ascendc_assert(condition, ...) \
    ((condition) ? void() : ::ascendc::assertion_failed(::ascendc::Call("assert"), #condition, ##__VA_ARGS__))

#ifndef NDEBUG
#undef assert
#define assert(...) ascendc_assert(__VA_ARGS__)
#endif

// A build for the chip drops these too.
#ifndef ASSERT
#define ASSERT(...)
#endif
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define KERNEL_LOG(...)
