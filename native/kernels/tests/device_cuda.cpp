// Runs the suite through the CUDA runtime: NVIDIA's, or the one in emulation/.
#include <cuda_runtime.h>

#include "device.h"

namespace device {

void* stream() {
  static cudaStream_t created = nullptr;
  if (!created) CHECK_EQ(cudaStreamCreate(&created), cudaSuccess);
  return created;
}

void* allocate(size_t bytes) {
  void* memory = nullptr;
  CHECK_EQ(cudaMalloc(&memory, bytes), cudaSuccess);
  return memory;
}

void release(void* memory) { cudaFree(memory); }

void upload(void* to, const void* from, size_t bytes) {
  CHECK_EQ(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), cudaSuccess);
}

void download(void* to, const void* from, size_t bytes) {
  CHECK_EQ(cudaStreamSynchronize(static_cast<cudaStream_t>(stream())), cudaSuccess);
  CHECK_EQ(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), cudaSuccess);
}

bool is_fast() {
#ifdef CUDA_EMULATION
  return false;
#else
  return true;
#endif
}

}  // namespace device

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) {
    std::puts("skipped: no CUDA device");
    return kSkipped;
  }
  return testing::run_all(argc, argv);
}
