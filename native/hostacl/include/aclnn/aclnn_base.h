/* What every aclnn operator needs. Operator X is two calls: aclnnXGetWorkspaceSize checks the arguments
 * and makes an executor (phase 1), and aclnnX queues it on a stream with a workspace (phase 2). */
#ifndef HOSTACL_ACLNN_BASE_H
#define HOSTACL_ACLNN_BASE_H

#include "aclnn/acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Neither is needed in a process that calls aclInit. configPath is NULL or a readable file. */
ACL_FUNC_VISIBILITY aclnnStatus aclnnInit(const char* configPath);
ACL_FUNC_VISIBILITY aclnnStatus aclnnFinalize(void);

#ifdef __cplusplus
}
#endif

#endif
