/* out[i] = x[i] + y[i] for n elements. out may be x or y.
 *
 * Each call queues its work on `stream` and returns. Every block_dim gives the same result; 0 chooses one. */
#ifndef VEC_ADD_H
#define VEC_ADD_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void vec_add_do_fp32(uint32_t block_dim, void* stream, const void* x, const void* y, void* out, int64_t n);
void vec_add_do_fp16(uint32_t block_dim, void* stream, const void* x, const void* y, void* out, int64_t n);
void vec_add_do_bf16(uint32_t block_dim, void* stream, const void* x, const void* y, void* out, int64_t n);

#ifdef __cplusplus
}
#endif

#endif
