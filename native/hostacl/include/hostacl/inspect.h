/* For leak tests: what the program has created and not released itself. What a device reset had to
 * sweep up stays counted, so a leak shows even after the device is closed. */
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
