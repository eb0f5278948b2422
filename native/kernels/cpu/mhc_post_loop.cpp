#include "mhc_post_loop.h"

#include "elementwise.h"

namespace kernels::SIMD_ISA {
namespace {

// This much of x stays in the first-level cache while each stream reads it.
constexpr int64_t kChunkBytes = 8 << 10;

// A NaN loses its payload, which the rounding of bf16 in map() relies on.
template <class Weight>
simd::f32 weight_vector(Weight weight) {
  const float value = simd::to_float(weight);
  return simd::broadcast(value == value ? value : __builtin_nanf(""));
}

}  // namespace

template <class T, class Weight>
void mhc_post(const MhcPost<T, Weight>& job, Range elements) {
  constexpr int64_t kChunk = kChunkBytes / sizeof(T);
  for (int64_t at = elements.begin; at < elements.end;) {
    const int64_t offset = at % job.plane;
    const int64_t count = std::min({kChunk, job.plane - offset, elements.end - at});
    T* out = job.out + (at - offset) * job.streams + offset;
    for (int64_t stream = 0; stream < job.streams; ++stream, out += job.plane) {
      const auto scale = [weight = weight_vector(job.h[stream])](simd::f32 x) { return x * weight; };
      if (stream < job.cached_streams) {
        map<false>(out, count, scale, job.x + at);
      } else {
        map<true>(out, count, scale, job.x + at);
      }
    }
    at += count;
  }
  simd::stream_fence();
}

template void mhc_post(const MhcPost<float, float>&, Range);
template void mhc_post(const MhcPost<simd::fp16, simd::fp16>&, Range);
template void mhc_post(const MhcPost<simd::bf16, float>&, Range);

}  // namespace kernels::SIMD_ISA
