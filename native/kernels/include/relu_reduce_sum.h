/* y = max(0, sum over dims of (x + 1)). A NaN in the sum reaches y; int32 sums wrap round. */
#ifndef RELU_REDUCE_SUM_H
#define RELU_REDUCE_SUM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* x seen as [outer_kept, outer_reduced, kept, reduced, inner], which fits any axes of a rank-4 tensor. */
typedef struct {
  int64_t outer_kept;
  int64_t outer_reduced;
  int64_t kept;
  int64_t reduced;
  int64_t inner;
  int64_t splits; /* Each sum is taken in this many parts. Above 1, they meet in the workspace. */
} ReduceTiling;

/* Plans a launch, on the host. rank is 1 to 4. dims holds distinct axes; negative ones count from the end,
 * and with none nothing is summed. cores is the device's count of vector cores or multiprocessors.
 * Returns 0, or the runtime's code for an invalid argument. */
int32_t relu_reduce_sum_tiling(const int64_t* shape, int32_t rank, const int64_t* dims, int32_t dim_count,
                               uint32_t cores, ReduceTiling* tiling, uint32_t* block_dim,
                               uint64_t* workspace_bytes);

/* Each call queues its work on `stream` and returns. The workspace is aligned to 8 bytes and may hold
 * anything. Every block_dim gives the same bits; 0 chooses one. */
void relu_reduce_sum_do_fp32(uint32_t block_dim, void* stream, const void* x, void* y, void* workspace,
                             ReduceTiling tiling);
void relu_reduce_sum_do_int32(uint32_t block_dim, void* stream, const void* x, void* y, void* workspace,
                              ReduceTiling tiling);

#ifdef __cplusplus
}
#endif

#endif
