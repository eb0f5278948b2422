// y = 2 * x, done right and in four wrong ways. tests/backends/fixtures/wrong.cpp is its twin on the CPU.
#include <cuda_runtime.h>

#include <cstdint>

namespace {

constexpr int kThreads = 256;
constexpr long long kLongCycles = 4'000'000;  // about 2 ms: far longer than a sync of an idle stream

__global__ void twice(const float* x, float* y, int64_t count, long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
  for (int64_t i = threadIdx.x; i < count; i += kThreads) y[i] = 2 * x[i];
}

int launch(void* stream, const float* x, float* y, int64_t count, long long cycles = 0) {
  twice<<<1, kThreads, 0, static_cast<cudaStream_t>(stream)>>>(x, y, count, cycles);
  return cudaGetLastError();
}

}  // namespace

#define LAUNCHER(name) extern "C" int name(void* stream, const float* x, float* y, int64_t n)

LAUNCHER(right) { return launch(stream, x, y, n); }

LAUNCHER(overrun) { return launch(stream, x, y, n + 1); }

LAUNCHER(unwritten_tail) { return launch(stream, x, y, n - 3); }

LAUNCHER(illegal_address) { return launch(stream, x, reinterpret_cast<float*>(256), n); }

LAUNCHER(another_stream) {
  static cudaStream_t own = nullptr;
  if (own == nullptr) {
    if (const cudaError_t status = cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking)) return status;
  }
  return launch(own, x, y, n, kLongCycles);
}
