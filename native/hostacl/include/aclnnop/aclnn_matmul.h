#ifndef HOSTACL_ACLNN_MATMUL_H
#define HOSTACL_ACLNN_MATMUL_H

#include "aclnn/aclnn_base.h"
#include "aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @brief out = self @ mat2 as in numpy, for ranks 1 to 6. Strides express a transpose. Products and sums
 * are in FLOAT. cubeMathType: 0 keep the dtype, 1 allow less precision, 2 round the inputs to FLOAT16, 3
 * allow HF32, 4 add in FLOAT. Only 2 changes the result here.
 */
ACLNN_API aclnnStatus aclnnMatmulGetWorkspaceSize(const aclTensor* self, const aclTensor* mat2,
                                                  aclTensor* out, int8_t cubeMathType,
                                                  uint64_t* workspaceSize, aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnMatmul(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                                  aclrtStream stream);

/**
 * @brief Matmul of a 2-D self and a FRACTAL_NZ mat2 with view (k, n) and storage (ceil(n / c0), ceil(k /
 * 16), 16, c0), where c0 elements fill 32 bytes. With strides (1, k) the storage is that of the (n, k)
 * transpose. Neither k nor n may be 1.
 */
ACLNN_API aclnnStatus aclnnMatmulWeightNzGetWorkspaceSize(const aclTensor* self, const aclTensor* mat2,
                                                          aclTensor* out, int8_t cubeMathType,
                                                          uint64_t* workspaceSize, aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnMatmulWeightNz(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                                          aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
