#ifndef HOSTACL_ACLNN_RMS_NORM_H
#define HOSTACL_ACLNN_RMS_NORM_H

#include "aclnn/aclnn_base.h"
#include "aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @brief yOut = x * rstd * gamma, with rstd = 1 / sqrt(mean(x^2) + epsilon) over the trailing axes that
 * gamma has. rstdOut is FLOAT, with x's rank and 1 in those axes. gamma has x's dtype or FLOAT.
 */
ACLNN_API aclnnStatus aclnnRmsNormGetWorkspaceSize(const aclTensor* x, const aclTensor* gamma, double epsilon,
                                                   const aclTensor* yOut, const aclTensor* rstdOut,
                                                   uint64_t* workspaceSize, aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnRmsNorm(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                                   aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
