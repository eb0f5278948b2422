// Matrix products through OpenBLAS (the scipy-openblas32 package), which is loaded at first use.
//
// A product runs on the calling thread alone. To use every core, split it over hostacl blocks.
// The library is $HOSTACL_BLAS if set, else the one installed beside the runner, else found by soname.
#ifndef RUNNER_BLAS_H
#define RUNNER_BLAS_H

#include <cstdint>

namespace blas {

// The library counts in 32-bit integers: no size or leading dimension may be larger.
constexpr int64_t kMaxDimension = INT32_MAX;

enum class Transpose { no, yes };

// Loads the library. Returns null if that worked, else the reason and what to do about it.
const char* unavailable() noexcept;

// c[m, n] = alpha * op(a)[m, k] * op(b)[k, n] + beta * c, all row-major. With beta 0, c is not read.
// Call it only if unavailable() returns null. Several threads may call it at once.
void sgemm(Transpose transpose_a, Transpose transpose_b, int64_t m, int64_t n, int64_t k, float alpha,
           const float* a, int64_t lda, const float* b, int64_t ldb, float beta, float* c,
           int64_t ldc) noexcept;

}  // namespace blas

#endif
