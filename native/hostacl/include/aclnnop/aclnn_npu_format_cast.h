#ifndef HOSTACL_ACLNN_NPU_FORMAT_CAST_H
#define HOSTACL_ACLNN_NPU_FORMAT_CAST_H

#include "aclnn/aclnn_base.h"
#include "aclnn_util.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @brief Gives the storage shape and format that srcTensor has in dstFormat (ND or FRACTAL_NZ).
 * additionalDtype sets c0; -1 means srcTensor's dtype. *dstShape comes from new[], and the caller deletes
 * it.
 */
ACLNN_API aclnnStatus aclnnNpuFormatCastCalculateSizeAndFormat(const aclTensor* srcTensor,
                                                               const int dstFormat, int additionalDtype,
                                                               int64_t** dstShape, uint64_t* dstShapeSize,
                                                               int* actualFormat);

/**
 * @brief Copies from ND to FRACTAL_NZ, padding with zeros, or back. Both views are the logical shape, of
 * rank 2 to 6, contiguous and not empty.
 */
ACLNN_API aclnnStatus aclnnNpuFormatCastGetWorkspaceSize(const aclTensor* srcTensor, aclTensor* dstTensor,
                                                         uint64_t* workspaceSize, aclOpExecutor** executor);
ACLNN_API aclnnStatus aclnnNpuFormatCast(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                                         aclrtStream stream);

#ifdef __cplusplus
}
#endif

#endif
