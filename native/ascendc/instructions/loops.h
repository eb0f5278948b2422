// The loops that carry most of a kernel's work, in the widest vector instructions that the host has.
#pragma once

#include <cstddef>

#include "ascendc/codes.h"
#include "simd/dispatch.h"

namespace ascendc {

// With no `src1`, every element gets `scalar`.
using ElementLoop = void (*)(void* dst, const void* src0, const void* src1, float scalar, uint32_t count);

struct Loops {
    ElementLoop (*arithmetic)(Operation operation, Type dst, Type src);  // of half and float
    ElementLoop (*cast)(Type to, Type from, bool ties_away);             // to the nearest; null for a rare pair
    // C += A B, all row-major, summed in the order of k. `n` is a multiple of 16.
    void (*multiply)(float* c, size_t ldc, const float* a, size_t lda, const float* b, size_t ldb, uint32_t m, uint32_t n, uint32_t k);
    void (*transpose_16_bits)(void* to, const void* from);  // a square of 16 by 16
    void (*fill)(uint32_t* to, uint32_t count, uint32_t value);
    uint32_t (*largest)(const uint32_t* from, uint32_t count);
    void (*stream)(uint8_t* to, const uint8_t* from, size_t bytes);  // a copy that passes the host's cache by
    void (*fence)();                                                 // shows other threads what was streamed
};

SIMD_DECLARE(Loops make_loops())

extern const Loops loops;

}  // namespace ascendc
