// How the headers tell the library an element type or an operation. The library's vector loops include only
// this, since <arm_neon.h> has a float16_t and a bfloat16_t of its own.
#pragma once

#include <cstdint>

namespace ascendc {

enum class Type : uint8_t {
    int4,
    int8,
    uint8,
    int16,
    uint16,
    int32,
    uint32,
    int64,
    uint64,
    float16,
    bfloat16,
    float32,
};

enum class Operation : uint8_t {
    // of one source
    abs,
    exp,
    ln,
    reciprocal,
    rsqrt,
    sqrt,
    relu,
    bit_not,
    copy,
    // of two, the second of which may be a scalar
    add,
    sub,
    mul,
    div,
    max,
    min,
    bit_and,
    bit_or,
    add_relu,
    sub_relu,
    leaky_relu,
    shift_left,
    shift_right,
    shift_right_rounded,
    // of two and the destination
    mul_add_dst,   // src0 * src1 + dst
    mul_dst_add,   // src0 * dst + src1
    mul_dst_add_relu,
};

}  // namespace ascendc
