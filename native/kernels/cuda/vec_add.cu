#include "../planning/arguments.h"
#include "../planning/exports.h"
#include "launch.cuh"
#include "pack.cuh"

namespace kernels {
namespace {

constexpr int kThreads = 256;

// Loads of each input that a thread has in flight. Single elements need more to keep memory busy.
template <int kLanes>
constexpr int kLoads = kLanes > 1 ? 2 : 8;

template <class T, int kLanes>
__global__ void __launch_bounds__(kThreads) add(const T* x, const T* y, T* out, int64_t n) {
  using Packed = Pack<T, kLanes>;
  constexpr int64_t kTask = kThreads * kLoads<kLanes>;
  const int64_t packs = n / kLanes;
  for (int64_t first = blockIdx.x * kTask + threadIdx.x; first < packs; first += gridDim.x * kTask) {
    Packed left[kLoads<kLanes>];
    Packed right[kLoads<kLanes>];
#pragma unroll
    for (int load = 0; load < kLoads<kLanes>; ++load) {
      if (first + load * kThreads >= packs) continue;
      left[load] = reinterpret_cast<const Packed*>(x)[first + load * kThreads];
      right[load] = reinterpret_cast<const Packed*>(y)[first + load * kThreads];
    }
#pragma unroll
    for (int load = 0; load < kLoads<kLanes>; ++load) {
      if (first + load * kThreads >= packs) continue;
      Packed sum;
#pragma unroll
      for (int i = 0; i < kLanes; ++i) {
        round_into(sum.lane[i], to_float(left[load].lane[i]) + to_float(right[load].lane[i]));
      }
      reinterpret_cast<Packed*>(out)[first + load * kThreads] = sum;
    }
  }
  const int64_t tail = packs * kLanes + threadIdx.x;
  if (blockIdx.x == 0 && tail < n) round_into(out[tail], to_float(x[tail]) + to_float(y[tail]));
}

template <class T, int kLanes>
cudaError_t launch_packs(uint32_t block_dim, void* stream, const void* x, const void* y, void* out,
                         int64_t n) {
  const Grid grid{block_dim, ceil_div(n, kThreads * kLoads<kLanes> * kLanes), kThreads};
  return launch(add<T, kLanes>, grid, stream, static_cast<const T*>(x), static_cast<const T*>(y),
                static_cast<T*>(out), n);
}

template <class T>
cudaError_t launch_vec_add(uint32_t block_dim, void* stream, const void* x, const void* y, void* out,
                           int64_t n) {
  if (const char* problem = vec_add_problem(x, y, out, n)) return refuse(problem);
  const auto start = pack_aligned(x, y, out) ? launch_packs<T, kFullPack<T>> : launch_packs<T, 1>;
  return report("vec_add", start(block_dim, stream, x, y, out, n));
}

}  // namespace
}  // namespace kernels

void vec_add_do_fp32(uint32_t block_dim, void* stream, const void* x, const void* y, void* out, int64_t n) {
  kernels::launch_vec_add<float>(block_dim, stream, x, y, out, n);
}

void vec_add_do_fp16(uint32_t block_dim, void* stream, const void* x, const void* y, void* out, int64_t n) {
  kernels::launch_vec_add<__half>(block_dim, stream, x, y, out, n);
}

void vec_add_do_bf16(uint32_t block_dim, void* stream, const void* x, const void* y, void* out, int64_t n) {
  kernels::launch_vec_add<__nv_bfloat16>(block_dim, stream, x, y, out, n);
}
