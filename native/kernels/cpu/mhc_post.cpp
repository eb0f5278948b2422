#include "arguments.h"
#include "blocks.h"
#include "exports.h"
#include "mhc_post_loop.h"

namespace kernels {
namespace {

// Below this, too many of the lines at the ends of a plane are partial for streaming stores to pay.
constexpr int64_t kLeastStreamedPlaneBytes = 4 << 10;

// Stores through the cache and past it run side by side, so a mix may overfill the cache a little.
constexpr int64_t kMixedCacheBytes = 16 << 20;

// All streams if they fit in the cache beside x; else as many as fit, up to half.
int64_t cached_streams(int64_t x_bytes, int64_t plane_bytes, int64_t streams) {
  if (x_bytes == 0 || plane_bytes < kLeastStreamedPlaneBytes) return streams;
  if (kCacheBytes / x_bytes > streams) return streams;
  return std::clamp<int64_t>(kMixedCacheBytes / x_bytes - 1, 0, streams / 2);
}

template <class T, class Weight>
void launch_mhc_post(uint32_t block_dim, void* stream, const void* x, const void* h, void* out, int64_t batch,
                     int64_t seq, int64_t dim, int64_t streams) {
  if (const char* problem = mhc_post_problem(x, h, out, batch, seq, dim, streams)) {
    return launch_fault(stream, problem);
  }
  const int64_t count = streams > 0 ? batch * seq * dim : 0;
  const int64_t bytes = (1 + streams) * count * sizeof(T);
  const MhcPost<T, Weight> job{static_cast<const T*>(x),
                               static_cast<const Weight*>(h),
                               static_cast<T*>(out),
                               seq * dim,
                               streams,
                               cached_streams(count * sizeof(T), seq * dim * sizeof(T), streams)};
  launch_elements(stream, choose_blocks(block_dim, bytes), count,
                  [job](Range elements) { SIMD_DISPATCH(mhc_post<T, Weight>)(job, elements); });
}

}  // namespace
}  // namespace kernels

void mhc_post_do_fp32(uint32_t block_dim, void* stream, uint8_t* x, uint8_t* h, uint8_t* out, int64_t batch,
                      int64_t seq, int64_t dim, int64_t streams) {
  kernels::launch_mhc_post<float, float>(block_dim, stream, x, h, out, batch, seq, dim, streams);
}

void mhc_post_do_fp16(uint32_t block_dim, void* stream, uint8_t* x, uint8_t* h, uint8_t* out, int64_t batch,
                      int64_t seq, int64_t dim, int64_t streams) {
  kernels::launch_mhc_post<simd::fp16, simd::fp16>(block_dim, stream, x, h, out, batch, seq, dim, streams);
}

void mhc_post_do_bf16(uint32_t block_dim, void* stream, uint8_t* x, uint8_t* h, uint8_t* out, int64_t batch,
                      int64_t seq, int64_t dim, int64_t streams) {
  kernels::launch_mhc_post<simd::bf16, float>(block_dim, stream, x, h, out, batch, seq, dim, streams);
}

decltype(mhc_post_do_fp32) mhc_post_do __attribute__((alias("mhc_post_do_fp32")));
