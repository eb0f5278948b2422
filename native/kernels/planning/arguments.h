// What the launchers refuse. Each function returns null, or the text of the error.
#pragma once

#include <cstdint>

namespace kernels {

inline const char* mhc_post_problem(const void* x, const void* h, const void* out, int64_t batch, int64_t seq,
                                    int64_t dim, int64_t streams) {
  if (batch < 0 || seq < 0 || dim < 0 || streams < 0) return "mhc_post: a size is negative";
  const bool empty = batch == 0 || seq == 0 || dim == 0 || streams == 0;
  return empty || (x && h && out) ? nullptr : "mhc_post: x, h or out is null";
}

inline const char* vec_add_problem(const void* x, const void* y, const void* out, int64_t n) {
  if (n < 0) return "vec_add: n is negative";
  return n == 0 || (x && y && out) ? nullptr : "vec_add: x, y or out is null";
}

inline const char* w8a16_matmul_problem(const void* a, const void* q, const void* c, const void* workspace,
                                        int64_t m, int64_t n, int64_t k) {
  if (m < 0 || n < 0 || k < 0) return "w8a16_matmul: a size is negative";
  if (m == 0 || n == 0) return nullptr;
  if (!c || (k > 0 && (!a || !q))) return "w8a16_matmul: a, q or c is null";
  return workspace ? nullptr : "w8a16_matmul: workspace is null; w8a16_matmul_workspace gives its size";
}

}  // namespace kernels
