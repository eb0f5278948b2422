// How a launch is divided among threads.
#pragma once

#include <algorithm>

#include "engine/tensor.h"
#include "hostacl/launch.h"

namespace aclnn {

constexpr int64_t kCacheLine = 64;

// Less work than this takes no longer than waking a thread for it.
constexpr int64_t kLeastBlockElements = 32 * 1024;

// Several blocks per thread, so that a thread which starts late delays nobody.
constexpr int64_t kBlocksPerThread = 4;

// An output above this size would leave the cache before anything reads it, so it is written past it.
constexpr int64_t kStreamingBytes = 8 << 20;

struct Range {
  int64_t begin;
  int64_t end;
  int64_t size() const { return end - begin; }
};

// Part `index` of `count` near-equal parts of [0, total). Inner borders are multiples of `granule`.
inline Range share_of(int64_t total, int64_t index, int64_t count, int64_t granule = 1) {
  const int64_t granules = ceil_div(total, granule);
  const auto border = [&](int64_t part) {
    return std::min(total, granule * (part * (granules / count) + std::min(part, granules % count)));
  };
  return {border(index), border(index + 1)};
}

// What a job's run() receives.
struct Block {
  int64_t index;
  int64_t count;
  char* const* data;  // the addresses of the places given to Plan::launch, or null for an absent one

  Range share(int64_t total, int64_t granule = 1) const { return share_of(total, index, count, granule); }
};

inline int64_t blocks_for(int64_t elements) {
  return std::clamp<int64_t>(elements / kLeastBlockElements, 1, hostaclThreadCount() * kBlocksPerThread);
}

inline bool is_worth_streaming(const Tensor& output) {
  return output.size() * size_of(output.dtype) > kStreamingBytes;
}

}  // namespace aclnn
