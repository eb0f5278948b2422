// Host side: how many blocks and how large a tile a launch gets, and how it is refused.
#pragma once

#include <algorithm>
#include <cstdio>

#include "../planning/sizes.h"
#include "kernel_operator.h"
#include "tiling/platform/platform_ascendc.h"

namespace kernels {

constexpr int64_t kMostBlocks = 65535;

// Copies are fastest from multiples of 512 bytes, and a core is not worth starting for a few of those.
constexpr int64_t kTileGrain = 256;
constexpr int64_t kLeastTile = 2048;

inline void complain(const char* problem) { std::fprintf(stderr, "%s\n", problem); }

// The caller's block_dim, or for 0 the chip's vector cores.
inline int64_t wanted_blocks(uint32_t block_dim) {
  if (block_dim > 0) return std::min<int64_t>(block_dim, kMostBlocks);
  if (auto* platform = platform_ascendc::PlatformAscendCManager::GetInstance()) {
    return platform->GetCoreNumAiv();
  }
  complain("CANN does not tell this chip's cores, so one is used. Give block_dim.");
  return 1;
}

struct Tiling {
  uint32_t blocks;
  int32_t tile;
};

// Cuts each of `runs` runs of `length` elements into tiles of at most `largest`, so that every block gets
// about as many.
inline Tiling cut_runs(uint32_t block_dim, int64_t runs, int64_t length, int64_t largest) {
  const int64_t blocks = wanted_blocks(block_dim);
  const int64_t tiles = round_up(runs * ceil_div(length, largest), blocks);
  const int64_t even = round_up(ceil_div(length, tiles / runs), kTileGrain);
  const int64_t tile = std::clamp(even, kLeastTile, largest);
  return {static_cast<uint32_t>(std::min(blocks, runs * ceil_div(length, tile))), static_cast<int32_t>(tile)};
}

template <int = 0>
__global__ __aicore__ void trap() {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  AscendC::Trap();
}

// A launcher that returns nothing reports as a device does: the stream's next sync fails.
inline void launch_fault(void* stream, const char* problem) {
  complain(problem);
  trap<0><<<1, nullptr, stream>>>();
}

inline uint8_t* address(const void* pointer) { return static_cast<uint8_t*>(const_cast<void*>(pointer)); }

}  // namespace kernels
