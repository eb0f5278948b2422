// CANN's library of element-wise functions. The model computes them in double, and rounds once.
#pragma once

#include "arithmetic.h"

namespace ascendc {

// It gets an element of each source, and a parameter of the call.
using Formula = double (*)(double first, double second, double parameter);

// A tensor, or one number for all the elements.
struct Source {
    template <class T>
    Source(const AscendC::LocalTensor<T>& tensor) : tensor(&tensor.local), type(type_of<T>()) {}
    Source(double number = 0) : number(number) {}

    const Local* tensor = nullptr;
    Type type = Type::float32;
    double number = 0;
};

// The optional arguments of these calls, [sharedTmpBuffer,] [count], and the place of the call.
struct Rest {
    Call call;
    const Local* scratch;
    uint32_t count;
};

ASCENDC_EXPORT void apply_formula(Formula formula, const Operand& dst, const Source& first, const Source& second,
                                  const Rest& rest, double parameter = 0);

// Whether the function works in UB of its own.
ASCENDC_EXPORT void apply_formula_in_place(Formula formula, const Operand& dst, const Source& first, const Rest& rest);

}  // namespace ascendc
