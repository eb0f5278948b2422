// Runs CUDA kernels on one CPU thread, to test their indexing and their barriers without a GPU.
//
// Each CUDA thread is a fiber. The schedule is a legal but hostile one: a warp runs as far as it can before
// the next one starts, and the order of warps and lanes flips from block to block. So a missing barrier
// gives a wrong result. Nothing here says anything about speed, or about what nvcc makes of the source.
#pragma once

#include <cstddef>
#include <functional>

struct dim3 {
  dim3(unsigned size = 1) : x(size) {}
  unsigned x;
};

inline dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulation {

constexpr unsigned kWarpSize = 32;

// What a block may have on the smallest GPU of compute capability 8.0 or later, less room for static arrays.
constexpr size_t kMostSharedBytes = 90 << 10;

void run_grid(unsigned blocks, unsigned threads, size_t shared_bytes, const std::function<void()>& kernel);

void sync_block();
void sync_warp();

// The destination turns to dirt at once, and gets the data only when the thread waits for its group.
void start_copy(void* to, const void* from, size_t bytes);
void commit_copies();
void wait_for_copies(size_t groups_left);

// Ends the program with `rule` unless it holds.
void require(bool holds, const char* rule);

}  // namespace emulation
