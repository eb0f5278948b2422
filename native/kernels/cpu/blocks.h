// Spreads a kernel's tasks over the blocks of a launch.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "hostacl/extend.h"
#include "hostacl/launch.h"
#include "sizes.h"

namespace kernels {

// Waking another thread costs about as long as moving this many bytes.
constexpr int64_t kLeastBlockBytes = 128 << 10;

// More blocks than threads let the others make up for a thread that starts late or is interrupted.
constexpr int64_t kBlocksPerThread = 8;

// What a launch can hope to keep in a last-level cache that others use too. More is stored past it.
constexpr int64_t kCacheBytes = 12 << 20;

// The caller's block_dim, or for 0 one that suits a launch that moves `bytes`.
inline int64_t choose_blocks(uint32_t block_dim, int64_t bytes) {
  if (block_dim > 0) return block_dim;
  return std::clamp<int64_t>(bytes / kLeastBlockBytes, 1, kBlocksPerThread * hostaclThreadCount());
}

// Queues work(range, block) for even shares of [0, tasks), in at most `blocks` blocks.
template <class Work>
aclError launch_shares(void* stream, int64_t blocks, int64_t tasks, Work work) {
  static_assert(std::is_trivially_copyable_v<Work>, "hostaclLaunch copies the bytes");
  if (tasks == 0) return ACL_SUCCESS;
  struct Launch {
    int64_t tasks;
    Work work;
  };
  const auto run_block = [](uint32_t block, uint32_t count, const void* args) {
    const Launch& launch = *static_cast<const Launch*>(args);
    const auto start = [&](int64_t index) {
      return index * (launch.tasks / count) + std::min(index, launch.tasks % count);
    };
    launch.work(Range{start(block), start(int64_t{block} + 1)}, block);
  };
  const Launch launch{tasks, work};
  return hostaclLaunch(stream, std::min(blocks, tasks), run_block, &launch, sizeof launch);
}

// Queues work(range) for even shares of [0, count) that meet at cache lines, whatever the dtype.
template <class Work>
aclError launch_elements(void* stream, int64_t blocks, int64_t count, Work work) {
  constexpr int64_t kGrain = 64;
  return launch_shares(stream, blocks, ceil_div(count, kGrain), [=](Range grains, uint32_t) {
    work(Range{grains.begin * kGrain, std::min(grains.end * kGrain, count)});
  });
}

// A launcher that returns nothing reports as a device does: the stream's next sync fails.
// `problem` must outlive the launch, as a string literal does.
inline void launch_fault(void* stream, const char* problem) {
  launch_shares(stream, 1, 1,
                [problem](Range, uint32_t) { hostaclFault(ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, problem); });
}

// For a function that does return a code.
inline aclError refuse(aclError code, const char* problem) {
  hostaclSetErrorText(problem);
  return code;
}

}  // namespace kernels
