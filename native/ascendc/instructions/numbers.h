// Single elements of any type, as numbers.
#pragma once

#include <cstring>
#include <vector>

#include "ascendc/cast.h"

namespace ascendc {

constexpr uint32_t bits_of(Type type) {
    constexpr uint8_t bits[] = {4, 8, 8, 16, 16, 32, 32, 64, 64, 16, 16, 32};
    return bits[int(type)];
}
constexpr uint32_t bytes_of(Type type) { return bits_of(type) / 8; }
constexpr bool is_float(Type type) { return type >= Type::float16; }
const char* name_of(Type type);

template <class T>
T load_as(const void* from, size_t index = 0) {
    T value;
    std::memcpy(static_cast<void*>(&value), static_cast<const uint8_t*>(from) + index * sizeof(T), sizeof value);
    return value;
}

template <class T>
void store_as(void* to, size_t index, T value) {
    std::memcpy(static_cast<uint8_t*>(to) + index * sizeof(T), &value, sizeof value);
}

// Exact, but for 64-bit integers beyond 2^53.
double load_number(Type type, const void* from, size_t index = 0);

// An integer type takes the nearest value that it has, and 0 for NaN.
void store_number(Type type, void* to, size_t index, double value,
                  AscendC::RoundMode mode = AscendC::RoundMode::CAST_RINT);

void convert_number(Type to, void* dst, Type from, const void* src, size_t index, AscendC::RoundMode mode);

void widen(Type type, float* to, const uint8_t* from, uint32_t count);
void round_to_hf32(std::vector<float>& values, bool ties_to_even);

// Makes the infinities of a 16-bit float type its largest values, and NaN 0. Leaves other types alone.
void saturate(Type type, void* values, size_t count);

}  // namespace ascendc
