/* The part of MSPTI that hostacl implements, with CANN's names, signatures and layouts: kernel times. */
#ifndef HOSTACL_MSPTI_H
#define HOSTACL_MSPTI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum {
  MSPTI_SUCCESS = 0,
  MSPTI_ERROR_INVALID_PARAMETER = 1,
  MSPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED = 2,
  MSPTI_ERROR_MAX_LIMIT_REACHED = 3,
  MSPTI_ERROR_INNER = 999
} msptiResult;

typedef enum { MSPTI_ACTIVITY_KIND_INVALID = 0, MSPTI_ACTIVITY_KIND_KERNEL = 2 } msptiActivityKind;

typedef struct __attribute__((packed, aligned(8))) {
  msptiActivityKind kind;
} msptiActivity;

/* Times are nanoseconds, from the start of the first block to the end of the last. */
typedef struct __attribute__((packed, aligned(8))) {
  msptiActivityKind kind;
  uint64_t start;
  uint64_t end;
  struct {
    uint32_t deviceId;
    uint32_t streamId;
  } ds;
  uint64_t correlationId;
  const char* type;
  const char* name;
} msptiActivityKernel;

typedef struct msptiSubscriber_st* msptiSubscriberHandle;
/* Never called here. */
typedef void (*msptiCallbackFunc)(void* userdata, int domain, uint32_t cbid, const void* cbdata);
typedef void (*msptiBuffersCallbackRequestFunc)(uint8_t** buffer, size_t* size, size_t* maxNumRecords);
typedef void (*msptiBuffersCallbackCompleteFunc)(uint8_t* buffer, size_t size, size_t validSize);

msptiResult msptiSubscribe(msptiSubscriberHandle* subscriber, msptiCallbackFunc callback, void* userdata);
msptiResult msptiUnsubscribe(msptiSubscriberHandle subscriber);
msptiResult msptiActivityRegisterCallbacks(msptiBuffersCallbackRequestFunc request,
                                           msptiBuffersCallbackCompleteFunc complete);
msptiResult msptiActivityEnable(msptiActivityKind kind);

/* As on a chip, this is what fetches the records from the device. Call it before msptiActivityFlushAll. */
msptiResult msptiActivityDisable(msptiActivityKind kind);
msptiResult msptiActivityFlushAll(uint32_t flag);

/* The cursor belongs to the thread, so read until MSPTI_ERROR_MAX_LIMIT_REACHED. */
msptiResult msptiActivityGetNextRecord(uint8_t* buffer, size_t validBufferSizeBytes, msptiActivity** record);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
