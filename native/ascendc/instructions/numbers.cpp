#include "numbers.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "loops.h"

namespace ascendc {
namespace {

using AscendC::RoundMode;

template <class Real>
Real round_to_whole(Real value, RoundMode mode) {
    switch (mode) {
        case RoundMode::CAST_FLOOR: return std::floor(value);
        case RoundMode::CAST_CEIL: return std::ceil(value);
        case RoundMode::CAST_ROUND: return std::round(value);
        case RoundMode::CAST_TRUNC: return std::trunc(value);
        case RoundMode::CAST_ODD: return value == std::floor(value) ? value : 2 * std::floor(value / 2) + 1;
        default: return std::rint(value);
    }
}

// A value that the float type holds exactly.
template <class Real>
double round_to_float(Type type, Real value, RoundMode mode) {
    if (value == 0 || !std::isfinite(value)) return value;
    const int fraction_bits = type == Type::float16 ? 10 : type == Type::bfloat16 ? 7 : 23;
    const int most_exponent = type == Type::float16 ? 15 : 127;
    const int last_place = std::max(std::ilogb(value), 1 - most_exponent) - fraction_bits;
    const double rounded = std::scalbn(round_to_whole(std::scalbn(value, -last_place), mode), last_place);
    const double largest = std::scalbn(2 - std::scalbn(1.0, -fraction_bits), most_exponent);
    if (std::abs(rounded) <= largest) return rounded;
    const bool stays_finite = mode == RoundMode::CAST_TRUNC || mode == RoundMode::CAST_ODD ||
                              mode == (value > 0 ? RoundMode::CAST_FLOOR : RoundMode::CAST_CEIL);
    return std::copysign(stays_finite ? largest : INFINITY, rounded);
}

template <class T>
void store_integer(void* to, size_t index, double whole) {
    using Limits = std::numeric_limits<T>;
    store_as<T>(to, index, whole <= Limits::min() ? Limits::min() : whole >= double(Limits::max()) ? Limits::max() : T(whole));
}

}  // namespace

const Loops loops = SIMD_DISPATCH(make_loops)();

const char* name_of(Type type) {
    constexpr const char* names[] = {"int4b_t",  "int8_t",  "uint8_t",  "int16_t", "uint16_t",   "int32_t",
                                     "uint32_t", "int64_t", "uint64_t", "half",    "bfloat16_t", "float"};
    return names[int(type)];
}

double load_number(Type type, const void* from, size_t index) {
    switch (type) {
        case Type::int4: return int8_t(load_as<uint8_t>(from, index / 2) << (index % 2 ? 0 : 4)) >> 4;
        case Type::int8: return load_as<int8_t>(from, index);
        case Type::uint8: return load_as<uint8_t>(from, index);
        case Type::int16: return load_as<int16_t>(from, index);
        case Type::uint16: return load_as<uint16_t>(from, index);
        case Type::int32: return load_as<int32_t>(from, index);
        case Type::uint32: return load_as<uint32_t>(from, index);
        case Type::int64: return load_as<int64_t>(from, index);
        case Type::uint64: return load_as<uint64_t>(from, index);
        case Type::float16: return load_as<half>(from, index);
        case Type::bfloat16: return load_as<bfloat16_t>(from, index);
        default: return load_as<float>(from, index);
    }
}

void store_number(Type type, void* to, size_t index, double value, RoundMode mode) {
    if (!is_float(type)) {
        value = std::isnan(value) ? 0 : round_to_whole(value, mode);
    } else if (mode > RoundMode::CAST_RINT) {
        value = round_to_float(type, value, mode);
    }
    switch (type) {
        case Type::int4: {
            const int shift = index % 2 * 4, bits = int(std::clamp(value, -8.0, 7.0)) & 0xf;
            return store_as<uint8_t>(to, index / 2, (load_as<uint8_t>(to, index / 2) & 0xf0 >> shift) | bits << shift);
        }
        case Type::int8: return store_integer<int8_t>(to, index, value);
        case Type::uint8: return store_integer<uint8_t>(to, index, value);
        case Type::int16: return store_integer<int16_t>(to, index, value);
        case Type::uint16: return store_integer<uint16_t>(to, index, value);
        case Type::int32: return store_integer<int32_t>(to, index, value);
        case Type::uint32: return store_integer<uint32_t>(to, index, value);
        case Type::int64: return store_integer<int64_t>(to, index, value);
        case Type::uint64: return store_integer<uint64_t>(to, index, value);
        case Type::float16: return store_as<half>(to, index, value);
        case Type::bfloat16: return store_as<bfloat16_t>(to, index, value);
        default: return store_as<float>(to, index, value);
    }
}

void convert_number(Type to, void* dst, Type from, const void* src, size_t index, RoundMode mode) {
    double value = load_number(from, src, index);
    if (from == Type::int64 && is_float(to)) value = round_to_float<long double>(to, load_as<int64_t>(src, index), mode);
    if (from == to) value = round_to_whole(value, mode);
    store_number(to, dst, index, value, mode);
}

void widen(Type type, float* to, const uint8_t* from, uint32_t count) {
    if (type == Type::float32) return void(std::memcpy(to, from, count * sizeof(float)));
    if (const ElementLoop loop = loops.cast(Type::float32, type, false)) return loop(to, from, nullptr, 0, count);
    for (uint32_t index = 0; index < count; ++index) to[index] = load_number(type, from, index);
}

void round_to_hf32(std::vector<float>& values, bool ties_to_even) {
    constexpr int kHf32DroppedBits = 12;
    for (float& value : values) {
        const auto bits = load_as<uint32_t>(&value);
        const uint32_t bias = (1 << (kHf32DroppedBits - 1)) - 1 + (ties_to_even & bits >> kHf32DroppedBits);
        if (std::isfinite(value)) store_as<uint32_t>(&value, 0, (bits + bias) >> kHf32DroppedBits << kHf32DroppedBits);
    }
}

void saturate(Type type, void* values, size_t count) {
    if (type != Type::float16 && type != Type::bfloat16) return;
    const uint16_t infinity = type == Type::float16 ? 0x7c00 : 0x7f80;
    for (size_t index = 0; index < count; ++index) {
        const auto bits = load_as<uint16_t>(values, index);
        if ((bits & 0x7fff) >= infinity) store_as<uint16_t>(values, index, (bits & 0x7fff) == infinity ? bits - 1 : 0);
    }
}

}  // namespace ascendc
