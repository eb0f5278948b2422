// A read that no mapping covers. It changes no memory but its own output.
#include <cuda_runtime.h>

__global__ void fault(const float* x, float* y) { y[threadIdx.x] = x[size_t{1} << 44]; }

extern "C" void fault_do(void* stream, void* x, void* y) {
  fault<<<1, 8, 0, static_cast<cudaStream_t>(stream)>>>(static_cast<float*>(x), static_cast<float*>(y));
}
