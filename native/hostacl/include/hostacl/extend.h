/* For the libraries built on the runtime: the aclnn operators, HCCL and MSPTI. */
#ifndef HOSTACL_EXTEND_H
#define HOSTACL_EXTEND_H

#include "acl/acl.h"
#include "hostacl/launch.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Sets what aclGetRecentErrMsg returns next on this thread. `text` is copied. */
ACL_FUNC_VISIBILITY void hostaclSetErrorText(const char* text);

/* Non-zero if the bytes lie inside one live device allocation. */
ACL_FUNC_VISIBILITY int hostaclIsDeviceRange(const void* start, size_t size);

/* Non-zero if a live device allocation holds the address or ends at it; then gives its start and size. */
ACL_FUNC_VISIBILITY int hostaclFindAllocation(const void* address, void** start, size_t* size);

/* Holds back the stream's later work, without occupying a thread, until isOpen(state) returns non-zero.
 * It is asked from when the earlier work is done: whenever any stream moves, and every few milliseconds.
 * release(state) is called exactly once, even if this call fails or the stream is destroyed first.
 * Both run under a lock of the runtime, so they must be brief and call nothing of ACL but hostaclFault.
 * It cannot be captured, except from inside hostaclQueue. */
ACL_FUNC_VISIBILITY aclError hostaclHold(aclrtStream stream, int (*isOpen)(void* state),
                                         void (*release)(void* state), void* state);

/* For work whose state is good for one run. Calls queue(state, stream) now or, if the stream is capturing, at
 * each replay. release(state) is called exactly once, after the last of these calls. */
ACL_FUNC_VISIBILITY aclError hostaclQueue(aclrtStream stream, aclError (*queue)(void* state, aclrtStream stream),
                                          void (*release)(void* state), void* state);

typedef struct {
  const char* name; /* NULL unless it came from hostaclLaunchNamed */
  hostaclKernel kernel;
  uint32_t device;
  uint32_t stream;
  uint64_t startNs;
  uint64_t endNs;
} hostaclKernelRun;

/* Reports each kernel as it ends, under a lock of the runtime, until NULL is given. Copies are no kernels. */
ACL_FUNC_VISIBILITY void hostaclTraceKernels(void (*report)(const hostaclKernelRun* run));

#ifdef __cplusplus
}
#endif

#endif
