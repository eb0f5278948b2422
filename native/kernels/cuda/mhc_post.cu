// A thread reads its elements of x once and writes them to every stream.
#include "../planning/arguments.h"
#include "../planning/exports.h"
#include "launch.cuh"
#include "pack.cuh"

namespace kernels {
namespace {

constexpr int kThreads = 256;

// Loads that a thread has in flight. Single elements need more of them to keep memory busy.
template <int kLanes>
constexpr int kLoads = kLanes > 1 ? 2 : 8;

// `count` (all of x) and `plane` (seq * dim) are in packs.
template <class T, class Weight, int kLanes>
__global__ void __launch_bounds__(kThreads)
    scale_streams(const Pack<T, kLanes>* __restrict__ x, const Weight* __restrict__ h,
                  Pack<T, kLanes>* __restrict__ out, int64_t count, int64_t plane, int64_t streams) {
  constexpr int64_t kTask = kThreads * kLoads<kLanes>;
  for (int64_t first = blockIdx.x * kTask + threadIdx.x; first < count; first += gridDim.x * kTask) {
    Pack<T, kLanes> values[kLoads<kLanes>];
#pragma unroll
    for (int load = 0; load < kLoads<kLanes>; ++load) {
      if (first + load * kThreads < count) values[load] = x[first + load * kThreads];
    }
#pragma unroll
    for (int load = 0; load < kLoads<kLanes>; ++load) {
      const int64_t at = first + load * kThreads;
      if (at >= count) break;
      const int64_t offset = at % plane;
      Pack<T, kLanes>* const first_stream = out + (at - offset) * streams + offset;
#pragma unroll 4
      for (int64_t stream = 0; stream < streams; ++stream) {
        const float weight = to_float(h[stream]);
        Pack<T, kLanes> scaled;
#pragma unroll
        for (int i = 0; i < kLanes; ++i) round_into(scaled.lane[i], to_float(values[load].lane[i]) * weight);
        first_stream[stream * plane] = scaled;
      }
    }
  }
}

template <class T, class Weight, int kLanes>
cudaError_t launch_packs(uint32_t block_dim, void* stream, const void* x, const void* h, void* out,
                         int64_t batch, int64_t plane, int64_t streams) {
  const int64_t count = streams > 0 ? batch * plane / kLanes : 0;
  const Grid grid{block_dim, ceil_div(count, kThreads * kLoads<kLanes>), kThreads};
  return launch(scale_streams<T, Weight, kLanes>, grid, stream, static_cast<const Pack<T, kLanes>*>(x),
                static_cast<const Weight*>(h), static_cast<Pack<T, kLanes>*>(out), count, plane / kLanes,
                streams);
}

template <class T, class Weight>
cudaError_t launch_mhc_post(uint32_t block_dim, void* stream, const void* x, const void* h, void* out,
                            int64_t batch, int64_t seq, int64_t dim, int64_t streams) {
  if (const char* problem = mhc_post_problem(x, h, out, batch, seq, dim, streams)) return refuse(problem);
  const bool whole_packs = seq * dim % kFullPack<T> == 0 && pack_aligned(x, out);
  const auto start = whole_packs ? launch_packs<T, Weight, kFullPack<T>> : launch_packs<T, Weight, 1>;
  return report("mhc_post", start(block_dim, stream, x, h, out, batch, seq * dim, streams));
}

}  // namespace
}  // namespace kernels

void mhc_post_do_fp32(uint32_t block_dim, void* stream, uint8_t* x, uint8_t* h, uint8_t* out, int64_t batch,
                      int64_t seq, int64_t dim, int64_t streams) {
  kernels::launch_mhc_post<float, float>(block_dim, stream, x, h, out, batch, seq, dim, streams);
}

void mhc_post_do_fp16(uint32_t block_dim, void* stream, uint8_t* x, uint8_t* h, uint8_t* out, int64_t batch,
                      int64_t seq, int64_t dim, int64_t streams) {
  kernels::launch_mhc_post<__half, __half>(block_dim, stream, x, h, out, batch, seq, dim, streams);
}

void mhc_post_do_bf16(uint32_t block_dim, void* stream, uint8_t* x, uint8_t* h, uint8_t* out, int64_t batch,
                      int64_t seq, int64_t dim, int64_t streams) {
  kernels::launch_mhc_post<__nv_bfloat16, float>(block_dim, stream, x, h, out, batch, seq, dim, streams);
}

void mhc_post_do(uint32_t block_dim, void* stream, uint8_t* x, uint8_t* h, uint8_t* out, int64_t batch,
                 int64_t seq, int64_t dim, int64_t streams) {
  mhc_post_do_fp32(block_dim, stream, x, h, out, batch, seq, dim, streams);
}
