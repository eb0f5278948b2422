// SoftMax's tiling, which host and device code share. The model reads only its shape.
#pragma once

#include <cstdint>

namespace AscendC::tiling {

struct alignas(8) SoftMaxTiling {
    uint32_t srcM = 0, srcK = 0, srcSize = 0;
    uint32_t outMaxM = 0, outMaxK = 0, outMaxSize = 0;
    uint32_t splitM = 0, splitK = 0, splitSize = 0;
    uint32_t reduceM = 0, reduceK = 0, reduceSize = 0;
    uint32_t rangeM = 0, tailM = 0, tailSplitSize = 0, tailReduceSize = 0;
};

}  // namespace AscendC::tiling

namespace ascendc {

// All rows in one step. A row's statistics fill a block.
constexpr AscendC::tiling::SoftMaxTiling softmax_tiling(uint32_t rows, uint32_t columns, uint32_t statistic_bytes) {
    const uint32_t elements = rows * columns, block = 32 / statistic_bytes;
    return {rows, columns, elements, rows, block, rows * block, rows, columns, elements, rows, block, rows * block, 1};
}

}  // namespace ascendc

using AscendC::tiling::SoftMaxTiling;
