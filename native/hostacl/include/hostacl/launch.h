/* How a CPU kernel runs on a hostacl stream: the stand-in for kernel<<<blocks, stream>>>(args). */
#ifndef HOSTACL_LAUNCH_H
#define HOSTACL_LAUNCH_H

#include <stddef.h>
#include <stdint.h>

#include "acl/acl.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One block of a kernel. The blocks of a launch run in any order, several at a time. */
typedef void (*hostaclKernel)(uint32_t block, uint32_t blocks, const void* args);

/* Queues `blocks` blocks behind the stream's earlier work and returns. `args` is copied.
 * If the stream is capturing, each replay runs the blocks again with those arguments. */
ACL_FUNC_VISIBILITY aclError hostaclLaunch(aclrtStream stream, uint32_t blocks, hostaclKernel kernel,
                                           const void* args, size_t argsSize);

/* The same, with the name that a profiler shows. It must stay valid, as a string literal does. */
ACL_FUNC_VISIBILITY aclError hostaclLaunchNamed(const char* name, aclrtStream stream, uint32_t blocks,
                                                hostaclKernel kernel, const void* args, size_t argsSize);

/* How many blocks can run at once. */
ACL_FUNC_VISIBILITY uint32_t hostaclThreadCount(void);

/* From inside a block: faults the device, as an AI Core exception does. Every later sync returns `code`. */
ACL_FUNC_VISIBILITY void hostaclFault(aclError code, const char* message);

#ifdef __cplusplus
}
#endif

#endif
