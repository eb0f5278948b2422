/* What this process has created and not yet released, for leak tests. */
#ifndef HOSTACL_INSPECT_H
#define HOSTACL_INSPECT_H

#include "acl/acl.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Device and pinned host allocations. */
ACL_FUNC_VISIBILITY uint64_t hostaclLiveAllocations(void);

/* Default streams are not counted. */
ACL_FUNC_VISIBILITY uint64_t hostaclLiveStreams(void);

ACL_FUNC_VISIBILITY uint64_t hostaclLiveEvents(void);

#ifdef __cplusplus
}
#endif

#endif
