#ifndef HOSTACL_ACLNN_ADD_RMS_NORM_H
#define HOSTACL_ACLNN_ADD_RMS_NORM_H

#include "aclnn/aclnn_base.h"
#include "aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @brief xOut = x1 + x2, and yOut and rstdOut are the RmsNorm of that sum before it is rounded. rstdOut is
 * FLOAT; the other tensors share a dtype.
 */
ACLNN_API aclnnStatus aclnnAddRmsNormGetWorkspaceSize(const aclTensor* x1, const aclTensor* x2,
                                                      const aclTensor* gamma, double epsilon,
                                                      const aclTensor* yOut, const aclTensor* rstdOut,
                                                      const aclTensor* xOut, uint64_t* workspaceSize,
                                                      aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnAddRmsNorm(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                                      aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
