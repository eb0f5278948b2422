/* c[m, n] = a[m, k] @ w[k, n], with w = fp16(fp16(q + zero_point) * scale).
 *
 * a and c are fp16, all matrices are row-major, and sums are kept in fp32. scale and zero_point are first
 * rounded to fp16. */
#ifndef W8A16_MATMUL_H
#define W8A16_MATMUL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The bytes of device memory that w8a16_matmul_do needs. They may hold anything, at any alignment. */
uint64_t w8a16_matmul_workspace(int64_t m, int64_t n, int64_t k);

/* Queues the product on `stream`. Returns 0, or an error code of the device's runtime.
 * Every block_dim gives the same result; 0 chooses one. */
int32_t w8a16_matmul_do(uint32_t block_dim, void* stream, const void* a, const int8_t* q, void* c,
                        void* workspace, int64_t m, int64_t n, int64_t k, float scale, float zero_point);

#ifdef __cplusplus
}
#endif

#endif
