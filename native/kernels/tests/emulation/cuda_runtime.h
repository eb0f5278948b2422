// As much of the CUDA language and runtime as the kernels and their tests use. See scheduler.h.
#pragma once

#include <cstdlib>
#include <cstring>
#include <map>

#include "scheduler.h"

#define CUDA_EMULATION
#define __global__
#define __device__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ thread_local  // one copy for all the fibers, and valid after `extern`

inline void __syncthreads() { emulation::sync_block(); }
inline void __syncwarp() { emulation::sync_warp(); }

enum cudaError_t { cudaSuccess, cudaErrorInvalidValue, cudaErrorMemoryAllocation };
enum cudaMemcpyKind { cudaMemcpyDefault };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };

struct EmulatedStream {};
using cudaStream_t = EmulatedStream*;

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  size_t dynamicSmemBytes;
  cudaStream_t stream;
};

namespace emulation {

constexpr size_t kDefaultSharedBytes = 48 << 10;  // what a kernel gets without asking
constexpr size_t kAllocationAlignment = 256;

inline EmulatedStream the_stream;
inline std::map<void*, size_t> granted_shared_bytes;

}  // namespace emulation

inline const char* cudaGetErrorString(cudaError_t) { return "an error of the emulated runtime"; }

inline cudaError_t cudaGetDeviceCount(int* count) {
  *count = 1;
  return cudaSuccess;
}

inline cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  *stream = &emulation::the_stream;
  return cudaSuccess;
}

inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }

inline cudaError_t cudaMalloc(void** memory, size_t bytes) {
  return posix_memalign(memory, emulation::kAllocationAlignment, bytes) == 0 ? cudaSuccess
                                                                             : cudaErrorMemoryAllocation;
}

inline void cudaFree(void* memory) { std::free(memory); }

inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind) {
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute, size_t bytes) {
  if (bytes >= emulation::kMostSharedBytes) return cudaErrorInvalidValue;
  emulation::granted_shared_bytes[reinterpret_cast<void*>(kernel)] = bytes;
  return cudaSuccess;
}

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments... arguments) {
  using namespace emulation;
  const size_t allowed =
      granted_shared_bytes.emplace(reinterpret_cast<void*>(kernel), kDefaultSharedBytes).first->second;
  if (config->dynamicSmemBytes > allowed) return cudaErrorInvalidValue;
  require(config->stream == &the_stream, "a kernel runs on the caller's stream");
  run_grid(config->gridDim.x, config->blockDim.x, config->dynamicSmemBytes, [&] { kernel(arguments...); });
  return cudaSuccess;
}
