#include "scheduler.h"

#include <ucontext.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <vector>

namespace kernels {
alignas(128) thread_local unsigned char dynamic_shared[emulation::kMostSharedBytes];
}

namespace emulation {
namespace {

constexpr size_t kStackBytes = 96 << 10;  // a fiber holds its warp's whole fragments
constexpr unsigned char kDirt = 0xff;

enum class State { at_warp_barrier, at_block_barrier, finished };

struct Copy {
  void* to;
  const void* from;
  size_t bytes;
};

struct Fiber {
  ucontext_t context;
  std::vector<char> stack = std::vector<char>(kStackBytes);
  State state = State::finished;
  std::vector<Copy> uncommitted;
  std::deque<std::vector<Copy>> pending;
};

ucontext_t scheduler;
std::deque<Fiber> fibers;  // a context must not move
const std::function<void()>* current_kernel;

void pause(State state) {
  Fiber& fiber = fibers[threadIdx.x];
  fiber.state = state;
  swapcontext(&fiber.context, &scheduler);
}

void run_kernels() {
  for (;;) {
    (*current_kernel)();
    pause(State::finished);
  }
}

void add_fiber() {
  Fiber& fiber = fibers.emplace_back();
  getcontext(&fiber.context);
  fiber.context.uc_stack.ss_sp = fiber.stack.data();
  fiber.context.uc_stack.ss_size = kStackBytes;
  makecontext(&fiber.context, run_kernels, 0);
  fiber.context.uc_stack = {};  // or AddressSanitizer clears the whole stack's shadow at each switch
}

// Runs a warp until it reaches a barrier of the block, or ends.
State run_warp(unsigned warp, bool backwards) {
  const unsigned first = warp * kWarpSize;
  do {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      threadIdx.x = first + (backwards ? kWarpSize - 1 - lane : lane);
      swapcontext(&scheduler, &fibers[threadIdx.x].context);
    }
    for (unsigned lane = 1; lane < kWarpSize; ++lane) {
      require(fibers[first + lane].state == fibers[first].state, "a warp's lanes meet at the same barrier");
    }
  } while (fibers[first].state == State::at_warp_barrier);
  return fibers[first].state;
}

void run_block(bool backwards) {
  const unsigned warps = blockDim.x / kWarpSize;
  for (unsigned finished = 0; finished < warps;) {
    for (unsigned warp = 0; warp < warps; ++warp) {
      finished += run_warp(backwards ? warps - 1 - warp : warp, backwards) == State::finished;
    }
    require(finished == 0 || finished == warps, "every warp reaches each __syncthreads");
  }
}

}  // namespace

void run_grid(unsigned blocks, unsigned threads, size_t shared_bytes, const std::function<void()>& kernel) {
  require(blocks > 0 && blocks <= INT32_MAX, "a grid has 1 to 2^31 - 1 blocks");
  require(threads > 0 && threads <= 1024 && threads % kWarpSize == 0, "a block has 1 to 32 whole warps");
  while (fibers.size() < threads) add_fiber();
  current_kernel = &kernel;
  gridDim = blocks;
  blockDim = threads;
  for (blockIdx = 0; blockIdx.x < blocks; ++blockIdx.x) {
    std::memset(kernels::dynamic_shared, kDirt, kMostSharedBytes);
    run_block(blockIdx.x % 2 == 1);
    const unsigned char* const beyond = kernels::dynamic_shared + shared_bytes;
    require(beyond[0] == kDirt && std::memcmp(beyond, beyond + 1, kMostSharedBytes - shared_bytes - 1) == 0,
            "a block writes only the shared memory that its launch asked for");
  }
}

void sync_block() { pause(State::at_block_barrier); }

void sync_warp() { pause(State::at_warp_barrier); }

void start_copy(void* to, const void* from, size_t bytes) {
  const uintptr_t addresses = reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from);
  require(addresses % bytes == 0, "an asynchronous copy is aligned to its size");
  std::memset(to, kDirt, bytes);
  fibers[threadIdx.x].uncommitted.push_back({to, from, bytes});
}

void commit_copies() {
  Fiber& fiber = fibers[threadIdx.x];
  fiber.pending.emplace_back().swap(fiber.uncommitted);
}

void wait_for_copies(size_t groups_left) {
  for (auto& pending = fibers[threadIdx.x].pending; pending.size() > groups_left; pending.pop_front()) {
    for (const Copy& copy : pending.front()) std::memcpy(copy.to, copy.from, copy.bytes);
  }
}

void require(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "Block %u, thread %u broke a rule of CUDA: %s\n", blockIdx.x, threadIdx.x, rule);
  std::abort();
}

}  // namespace emulation
