#include "vec_add_loop.h"

#include "elementwise.h"

namespace kernels::SIMD_ISA {

template <class T>
void vec_add(const T* x, const T* y, T* out, int64_t count, bool streaming) {
  const auto add = [](simd::f32 left, simd::f32 right) { return left + right; };
  if (!streaming) return map<false>(out, count, add, x, y);
  map<true>(out, count, add, x, y);
  simd::stream_fence();
}

template void vec_add(const float*, const float*, float*, int64_t, bool);
template void vec_add(const simd::fp16*, const simd::fp16*, simd::fp16*, int64_t, bool);
template void vec_add(const simd::bf16*, const simd::bf16*, simd::bf16*, int64_t, bool);

}  // namespace kernels::SIMD_ISA
