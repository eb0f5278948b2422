/* For the libraries built on the runtime: the aclnn operators and HCCL. */
#ifndef HOSTACL_EXTEND_H
#define HOSTACL_EXTEND_H

#include "acl/acl.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Sets what aclGetRecentErrMsg returns next on this thread. `text` is copied. */
ACL_FUNC_VISIBILITY void hostaclSetErrorText(const char* text);

/* Non-zero if the bytes lie inside one live device allocation. */
ACL_FUNC_VISIBILITY int hostaclIsDeviceRange(const void* start, size_t size);

#ifdef __cplusplus
}
#endif

#endif
