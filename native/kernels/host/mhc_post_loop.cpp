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

template <bool kStreaming, class T, class Weight>
void scale_elements(const MhcPost<T, Weight>& job, Range elements) {
  constexpr int64_t kChunk = kChunkBytes / sizeof(T);
  for (int64_t at = elements.begin; at < elements.end;) {
    const int64_t offset = at % job.plane;
    const int64_t count = std::min({kChunk, job.plane - offset, elements.end - at});
    T* const out = job.out + (at - offset) * job.streams + offset;
    for (int64_t stream = 0; stream < job.streams; ++stream) {
      const auto scale = [weight = weight_vector(job.h[stream])](simd::f32 x) { return x * weight; };
      map<kStreaming>(out + stream * job.plane, count, scale, job.x + at);
    }
    at += count;
  }
}

}  // namespace

template <class T, class Weight>
void mhc_post(const MhcPost<T, Weight>& job, Range elements) {
  if (!job.streaming) return scale_elements<false>(job, elements);
  scale_elements<true>(job, elements);
  simd::stream_fence();
}

template void mhc_post(const MhcPost<float, float>&, Range);
template void mhc_post(const MhcPost<simd::fp16, simd::fp16>&, Range);
template void mhc_post(const MhcPost<simd::bf16, float>&, Range);

}  // namespace kernels::SIMD_ISA
