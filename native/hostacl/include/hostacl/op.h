/* How to write a two-phase aclnn operator for hostacl. Link libnnopbase.so and libascendcl.so.
 *
 *   typedef struct { int64_t count; const float* x; float* y; } Args;
 *
 *   static void kernel(uint32_t block, uint32_t blocks, const void* args) { ... }
 *
 *   static aclnnStatus launch(const void* state, void* const* data, void* workspace, aclrtStream stream) {
 *     Args args = {*(const int64_t*)state, (const float*)data[0], (float*)data[1]};
 *     return hostaclLaunch(stream, hostaclThreadCount(), kernel, &args, sizeof args);
 *   }
 *
 *   aclnnStatus aclnnMineGetWorkspaceSize(const aclTensor* x, aclTensor* y, uint64_t* workspaceSize,
 *                                         aclOpExecutor** executor) {
 *     hostaclTensorInfo info;
 *     aclnnStatus status = hostaclReadTensor(x, &info);
 *     if (status != ACLNN_SUCCESS) return status;
 *     if (info.dtype != ACL_FLOAT) {
 *       hostaclSetErrorText("aclnnMine: x must be FLOAT");
 *       return ACLNN_ERR_PARAM_INVALID;
 *     }
 *     const aclTensor* tensors[] = {x, y};
 *     hostaclOp op = {.name = "aclnnMine", .launch = launch, .tensors = tensors, .inputCount = 1,
 *                     .outputCount = 1, .state = &info.elements, .stateSize = sizeof info.elements};
 *     return hostaclCreateExecutor(&op, workspaceSize, executor);
 *   }
 *
 *   aclnnStatus aclnnMine(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream) {
 *     return hostaclRunExecutor("aclnnMine", workspace, size, executor, stream);
 *   }
 */
#ifndef HOSTACL_OP_H
#define HOSTACL_OP_H

#include "aclnn/aclnn_base.h"
#include "aclnn/opdev/op_errno.h"
#include "hostacl/extend.h"
#include "hostacl/launch.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  aclDataType dtype;
  aclFormat format;
  uint64_t rank;
  const int64_t* dims;
  const int64_t* strides; /* in elements */
  int64_t offset;         /* likewise */
  int64_t elements;       /* of the view */
  uint64_t storageRank;
  const int64_t* storageDims;
} hostaclTensorInfo;

typedef struct {
  aclDataType dtype;
  const void* value; /* one element of that type */
} hostaclScalarInfo;

/* Readers give 161001 for NULL and 161002 for a destroyed handle. What they point to lives as long
 * as the descriptor. */
ACL_FUNC_VISIBILITY aclnnStatus hostaclReadTensor(const aclTensor* tensor, hostaclTensorInfo* info);
ACL_FUNC_VISIBILITY aclnnStatus hostaclReadScalar(const aclScalar* scalar, hostaclScalarInfo* info);
ACL_FUNC_VISIBILITY aclnnStatus hostaclReadIntArray(const aclIntArray* array, const int64_t** values,
                                                    uint64_t* size);
ACL_FUNC_VISIBILITY aclnnStatus hostaclReadFloatArray(const aclFloatArray* array, const float** values,
                                                      uint64_t* size);
ACL_FUNC_VISIBILITY aclnnStatus hostaclReadBoolArray(const aclBoolArray* array, const bool** values,
                                                     uint64_t* size);
ACL_FUNC_VISIBILITY aclnnStatus hostaclReadTensorList(const aclTensorList* list,
                                                      const aclTensor* const** members, uint64_t* size);
ACL_FUNC_VISIBILITY aclnnStatus hostaclReadScalarList(const aclScalarList* list,
                                                      const aclScalar* const** members, uint64_t* size);

/* Queues the work, on the thread that calls phase 2. data[i] is the first element of the view of
 * tensors[i], or NULL. Neither `state` nor the array `data` outlives the call. */
typedef aclnnStatus (*hostaclOpLaunch)(const void* state, void* const* data, void* workspace,
                                       aclrtStream stream);

/* Zero is a valid default for every field after the first two. */
typedef struct {
  const char* name; /* of phase 2 */
  hostaclOpLaunch launch;
  const aclTensor* const* tensors; /* inputs, then outputs; lists flattened; NULL for an absent one */
  uint64_t inputCount;
  uint64_t outputCount;
  const void* state; /* stateSize bytes, which the executor copies */
  size_t stateSize;
  void (*release)(const void* state); /* called when the executor dies, for what the state points to */
  uint64_t workspaceSize;
  const void* const* attributes; /* scalars, arrays and lists that must be alive at each launch */
  uint64_t attributeCount;
  bool refusesRepeatable; /* aclSetAclOpExecutorRepeatable returns 561000 */
} hostaclOp;

/* Ends phase 1. On failure it writes neither result and does not call `release`. */
ACL_FUNC_VISIBILITY aclnnStatus hostaclCreateExecutor(const hostaclOp* op, uint64_t* workspaceSize,
                                                      aclOpExecutor** executor);

/* All of phase 2: checks the executor, its descriptors, their memory and the workspace, then launches. */
ACL_FUNC_VISIBILITY aclnnStatus hostaclRunExecutor(const char* name, void* workspace, uint64_t workspaceSize,
                                                   aclOpExecutor* executor, aclrtStream stream);

/* For leak tests. A lifetime error is a call that would be a double free or a use after free in CANN. */
ACL_FUNC_VISIBILITY uint64_t hostaclLiveDescriptors(void);
ACL_FUNC_VISIBILITY uint64_t hostaclLiveExecutors(void);
ACL_FUNC_VISIBILITY uint64_t hostaclLifetimeErrors(void);

#ifdef __cplusplus
}
#endif

#endif
