#ifndef HOSTACL_ACLNN_WEIGHT_QUANT_BATCH_MATMUL_V2_H
#define HOSTACL_ACLNN_WEIGHT_QUANT_BATCH_MATMUL_V2_H

#include "aclnn/aclnn_base.h"
#include "aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @brief y = x @ ((weight + antiquantOffset) * antiquantScale) + bias, where the sum and the product of the
 * weight each round to x's dtype (FLOAT16 or BF16). weight is (k, n), INT8 or INT4 with the low nibble
 * first. Scale and offset are (1,), (n,), (1, n) or, with a group size g, (ceil(k / g), n). bias is
 * FLOAT16, or FLOAT for a BF16 x. An INT8 y is not implemented, so both quant tensors must be NULL.
 */
ACLNN_API aclnnStatus aclnnWeightQuantBatchMatmulV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* weight, const aclTensor* antiquantScale,
    const aclTensor* antiquantOffsetOptional, const aclTensor* quantScaleOptional,
    const aclTensor* quantOffsetOptional, const aclTensor* biasOptional, int antiquantGroupSize,
    const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnWeightQuantBatchMatmulV2(void* workspace, uint64_t workspaceSize,
                                                    aclOpExecutor* executor, aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
