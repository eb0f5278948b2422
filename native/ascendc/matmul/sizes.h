// What the tiler and the Matmul class both count with.
#pragma once

#include <cstdint>

namespace ascendc {

constexpr int64_t kFractal = 16;     // rows of a fractal
constexpr int64_t kMostBiases = 256;  // in the bias table

constexpr int64_t ceil_div(int64_t value, int64_t step) { return (value + step - 1) / step; }
constexpr int64_t round_up(int64_t value, int64_t step) { return ceil_div(value, step) * step; }

}  // namespace ascendc
