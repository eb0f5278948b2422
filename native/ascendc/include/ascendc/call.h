// What every call into the model's library carries: where it stands in the source, and its element types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "codes.h"
#include "float16.h"

#define ASCENDC_EXPORT __attribute__((visibility("default")))

// The build step looks for the words before the colon, to tell the user whose gap it is.
#define ASCENDC_CHIP_NEEDS(condition, why) static_assert(condition, "the 910B lacks this: " why)
#define ASCENDC_MODEL_NEEDS(condition, why) static_assert(condition, "the model lacks this: " why)
#define ASCENDC_TAKES(name, T, ...) \
    ASCENDC_CHIP_NEEDS((::ascendc::is_one_of<T, __VA_ARGS__>), #name " takes only " #__VA_ARGS__)
#define ASCENDC_TAKES_16_OR_32_BITS(name, T) \
    ASCENDC_CHIP_NEEDS(sizeof(T) == 2 || sizeof(T) == 4, #name " takes only 16-bit and 32-bit types")

namespace AscendC {

// Two share a byte, so only whole tensors of them can be used.
struct int4b_t {
    uint8_t pair;
};

}  // namespace AscendC

using AscendC::int4b_t;

namespace ascendc {

// As a default argument, this takes the file and the line of the caller.
struct Call {
    constexpr explicit Call(const char* name = "", const char* file = __builtin_FILE(),
                            uint32_t line = __builtin_LINE())
        : name(name), file(file), line(line) {}

    const char* name;
    const char* file;
    uint32_t line;
};

// Stops the block at a gap of the model that only shows at run time.
[[noreturn]] ASCENDC_EXPORT void refuse(const Call& call, const char* what);

template <class T, class... Choices>
constexpr bool is_one_of = (std::is_same_v<T, Choices> || ...);

// Any other type counts as the unsigned integer of its size, since it can only be moved.
template <class T>
constexpr Type type_of() {
    if (std::is_same_v<T, int4b_t>) return Type::int4;
    if (std::is_same_v<T, half>) return Type::float16;
    if (std::is_same_v<T, bfloat16_t>) return Type::bfloat16;
    if (std::is_same_v<T, float>) return Type::float32;
    constexpr bool is_signed = std::is_integral_v<T> && std::is_signed_v<T>;
    if (sizeof(T) == 1) return is_signed ? Type::int8 : Type::uint8;
    if (sizeof(T) == 2) return is_signed ? Type::int16 : Type::uint16;
    if (sizeof(T) == 4) return is_signed ? Type::int32 : Type::uint32;
    return is_signed ? Type::int64 : Type::uint64;
}

template <class T>
constexpr uint32_t bits_in = std::is_same_v<T, int4b_t> ? 4 : 8 * sizeof(T);

// The bytes of one element.
struct Scalar {
    Scalar() = default;
    template <class T>
    explicit Scalar(const T& value) {
        static_assert(sizeof value <= sizeof bits);
        __builtin_memcpy(&bits, &value, sizeof value);
    }

    template <class T>
    T as() const {
        T value;
        __builtin_memcpy(static_cast<void*>(&value), &bits, sizeof value);
        return value;
    }

    uint64_t bits = 0;
};

}  // namespace ascendc
