#include "arguments.h"
#include "blocks.h"
#include "exports.h"
#include "vec_add_loop.h"

namespace kernels {
namespace {

template <class T>
void launch_vec_add(uint32_t block_dim, void* stream, const void* x, const void* y, void* out, int64_t n) {
  if (const char* problem = vec_add_problem(x, y, out, n)) return launch_fault(stream, problem);
  const int64_t bytes = 3 * n * sizeof(T);
  launch_elements(stream, choose_blocks(block_dim, bytes), n, [=](Range elements) {
    const int64_t at = elements.begin;
    SIMD_DISPATCH(vec_add<T>)(static_cast<const T*>(x) + at, static_cast<const T*>(y) + at,
                              static_cast<T*>(out) + at, elements.size(), bytes > kCacheBytes);
  });
}

}  // namespace
}  // namespace kernels

void vec_add_do_fp32(uint32_t block_dim, void* stream, const void* x, const void* y, void* out, int64_t n) {
  kernels::launch_vec_add<float>(block_dim, stream, x, y, out, n);
}

void vec_add_do_fp16(uint32_t block_dim, void* stream, const void* x, const void* y, void* out, int64_t n) {
  kernels::launch_vec_add<simd::fp16>(block_dim, stream, x, y, out, n);
}

void vec_add_do_bf16(uint32_t block_dim, void* stream, const void* x, const void* y, void* out, int64_t n) {
  kernels::launch_vec_add<simd::bf16>(block_dim, stream, x, y, out, n);
}
