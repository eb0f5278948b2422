// Starting a kernel, and telling the user when that fails.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdio>

#include "../planning/sizes.h"

namespace kernels {

// Every kernel strides over its tasks by the size of the grid, so any grid gives the same result.
struct Grid {
  uint32_t block_dim;  // the caller's wish; 0 gives each task its own block
  int64_t tasks;
  int threads;
  int shared_bytes = 0;
};

template <class... Parameters, class... Arguments>
cudaError_t launch(void (*kernel)(Parameters...), Grid grid, void* stream, Arguments... arguments) {
  constexpr int64_t kMostBlocks = INT32_MAX;  // the limit of gridDim.x
  if (grid.tasks == 0) return cudaSuccess;
  const int64_t wanted = grid.block_dim > 0 ? grid.block_dim : grid.tasks;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(std::min({wanted, grid.tasks, kMostBlocks})));
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = static_cast<cudaStream_t>(stream);
  return cudaLaunchKernelEx(&config, kernel, arguments...);
}

// Each library has its own copy of the CUDA runtime, whose last error no caller can ask for.
inline cudaError_t refuse(const char* problem) {
  std::fprintf(stderr, "%s\n", problem);
  return cudaErrorInvalidValue;
}

inline cudaError_t report(const char* kernel, cudaError_t status) {
  if (status != cudaSuccess)
    std::fprintf(stderr, "%s did not launch: %s\n", kernel, cudaGetErrorString(status));
  return status;
}

}  // namespace kernels
