/* out[b * streams + n, s, j] = x[b, s, j] * h[n], with x [batch, seq, dim] and h [streams].
 *
 * Each call queues its work on `stream` and returns. Every block_dim gives the same result; 0 chooses one. */
#ifndef MHC_POST_H
#define MHC_POST_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

void mhc_post_do_fp32(uint32_t block_dim, void* stream, uint8_t* x, uint8_t* h, uint8_t* out, int64_t batch,
                      int64_t seq, int64_t dim, int64_t streams);

void mhc_post_do_fp16(uint32_t block_dim, void* stream, uint8_t* x, uint8_t* h, uint8_t* out, int64_t batch,
                      int64_t seq, int64_t dim, int64_t streams);

/* Here h is fp32. The product is taken in fp32 and then rounded. */
void mhc_post_do_bf16(uint32_t block_dim, void* stream, uint8_t* x, uint8_t* h, uint8_t* out, int64_t batch,
                      int64_t seq, int64_t dim, int64_t streams);

/* The same as mhc_post_do_fp32. */
void mhc_post_do(uint32_t block_dim, void* stream, uint8_t* x, uint8_t* h, uint8_t* out, int64_t batch,
                 int64_t seq, int64_t dim, int64_t streams);

#ifdef __cplusplus
}
#endif

#endif
