"""The C declarations of ACL, aclnn's meta API and HCCL. Tests hold them against Huawei's headers."""

from __future__ import annotations

import re
from functools import cache

from cffi import FFI

from runner.dtypes import find_dtype

TYPES = """
typedef int aclError;
typedef int32_t aclnnStatus;
typedef uint16_t aclFloat16;
typedef void* aclrtStream;
typedef void* aclrtEvent;
typedef void* aclrtContext;
typedef void* aclmdlRI;
typedef void* HcclComm;
typedef struct aclTensor aclTensor;
typedef struct aclScalar aclScalar;
typedef struct aclIntArray aclIntArray;
typedef struct aclFloatArray aclFloatArray;
typedef struct aclBoolArray aclBoolArray;
typedef struct aclTensorList aclTensorList;
typedef struct aclScalarList aclScalarList;
typedef struct aclOpExecutor aclOpExecutor;
typedef enum {
    ACL_DT_UNDEFINED = -1, ACL_FLOAT = 0, ACL_FLOAT16 = 1, ACL_INT8 = 2, ACL_INT32 = 3, ACL_UINT8 = 4,
    ACL_INT16 = 6, ACL_UINT16 = 7, ACL_UINT32 = 8, ACL_INT64 = 9, ACL_UINT64 = 10, ACL_DOUBLE = 11,
    ACL_BOOL = 12, ACL_COMPLEX64 = 16, ACL_COMPLEX128 = 17, ACL_BF16 = 27,
    ACL_INT4 = 29, ACL_FLOAT8_E5M2 = 35, ACL_FLOAT8_E4M3FN = 36
} aclDataType;
typedef enum {
    ACL_FORMAT_UNDEFINED = -1, ACL_FORMAT_NCHW = 0, ACL_FORMAT_NHWC = 1, ACL_FORMAT_ND = 2,
    ACL_FORMAT_FRACTAL_NZ = 29, ACL_FORMAT_NCDHW = 30, ACL_FORMAT_NCL = 47
} aclFormat;
typedef enum {
    ACL_MEMCPY_HOST_TO_HOST = 0, ACL_MEMCPY_HOST_TO_DEVICE = 1, ACL_MEMCPY_DEVICE_TO_HOST = 2,
    ACL_MEMCPY_DEVICE_TO_DEVICE = 3
} aclrtMemcpyKind;
typedef enum { ACL_MEM_MALLOC_HUGE_FIRST = 0 } aclrtMemMallocPolicy;
typedef enum { ACL_DDR_MEM = 0, ACL_HBM_MEM = 1 } aclrtMemAttr;
typedef enum {
    ACL_DEVICE_INFO_AI_CORE_NUM = 0, ACL_DEVICE_INFO_VECTOR_CORE_NUM = 1, ACL_DEVICE_INFO_L2_SIZE = 2
} aclDeviceInfo;
typedef enum { ACL_RT_CMO_TYPE_PREFETCH = 0 } aclrtCmoType;
typedef enum { ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL = 1 } aclmdlRICaptureMode;
typedef enum { HCCL_SUCCESS = 0 } HcclResult;
typedef enum {
    HCCL_REDUCE_SUM = 0, HCCL_REDUCE_PROD = 1, HCCL_REDUCE_MAX = 2, HCCL_REDUCE_MIN = 3
} HcclReduceOp;
typedef enum {
    HCCL_DATA_TYPE_INT8 = 0, HCCL_DATA_TYPE_INT16 = 1, HCCL_DATA_TYPE_INT32 = 2, HCCL_DATA_TYPE_FP16 = 3,
    HCCL_DATA_TYPE_FP32 = 4, HCCL_DATA_TYPE_INT64 = 5, HCCL_DATA_TYPE_UINT64 = 6, HCCL_DATA_TYPE_UINT8 = 7,
    HCCL_DATA_TYPE_UINT16 = 8, HCCL_DATA_TYPE_UINT32 = 9, HCCL_DATA_TYPE_FP64 = 10, HCCL_DATA_TYPE_BFP16 = 11
} HcclDataType;
"""

# By a tensor's `format`.
FORMATS = {
    "nd": "ACL_FORMAT_ND",
    "nz": "ACL_FORMAT_FRACTAL_NZ",
    "ncl": "ACL_FORMAT_NCL",
    "nchw": "ACL_FORMAT_NCHW",
    "nhwc": "ACL_FORMAT_NHWC",
    "ncdhw": "ACL_FORMAT_NCDHW",
}

RUNTIME = """
#define ACL_EVENT_TIME_LINE 0x8
aclError aclInit(const char* configPath);
aclError aclFinalize(void);
const char* aclGetRecentErrMsg(void);
aclError aclrtGetVersion(int32_t* major, int32_t* minor, int32_t* patch);
aclError aclrtGetDeviceCount(uint32_t* count);
aclError aclrtSetDevice(int32_t deviceId);
aclError aclrtResetDevice(int32_t deviceId);
const char* aclrtGetSocName(void);
aclError aclGetDeviceCapability(uint32_t deviceId, aclDeviceInfo info, int64_t* value);
aclError aclrtGetCurrentContext(aclrtContext* context);
aclError aclrtSetCurrentContext(aclrtContext context);
aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t* free, size_t* total);
aclError aclrtMalloc(void** pointer, size_t size, aclrtMemMallocPolicy policy);
aclError aclrtFree(void* pointer);
aclError aclrtMallocHost(void** pointer, size_t size);
aclError aclrtFreeHost(void* pointer);
aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind);
aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind,
                          aclrtStream stream);
aclError aclrtMemsetAsync(void* pointer, size_t maxCount, int32_t value, size_t count, aclrtStream stream);
aclError aclrtCreateStream(aclrtStream* stream);
aclError aclrtDestroyStream(aclrtStream stream);
aclError aclrtSynchronizeStream(aclrtStream stream);
aclError aclrtSynchronizeDevice(void);
aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flag);
aclError aclrtDestroyEvent(aclrtEvent event);
aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream);
aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end);
"""

# Some releases and chips lack these.
OPTIONAL = """
#define ACL_STREAM_WAIT_VALUE_GEQ 0x0
aclError aclrtGetHardwareSyncAddr(void** address);
aclError aclrtCmoAsync(void* pointer, size_t size, aclrtCmoType type, aclrtStream stream);
aclError aclrtValueWait(void* word, uint64_t value, uint32_t flag, aclrtStream stream);
aclError aclrtValueWrite(void* word, uint64_t value, uint32_t flag, aclrtStream stream);
aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode);
aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI* graph);
aclError aclmdlRIExecuteAsync(aclmdlRI graph, aclrtStream stream);
aclError aclmdlRIDestroy(aclmdlRI graph);
"""

# CANN 8.1 has no aclrtGetHardwareSyncAddr. This, in libruntime.so, gives the same address.
LEGACY = "int32_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* length);"
REQUIRED = re.findall(r"(\w+)\(", RUNTIME)

META = """
aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t* stride, int64_t offset, aclFormat format,
                           const int64_t* storageDims, uint64_t storageDimsNum, void* data);
aclScalar* aclCreateScalar(void* value, aclDataType dataType);
aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t size);
aclFloatArray* aclCreateFloatArray(const float* values, uint64_t size);
aclBoolArray* aclCreateBoolArray(const bool* values, uint64_t size);
aclTensorList* aclCreateTensorList(const aclTensor* const* values, uint64_t size);
aclScalarList* aclCreateScalarList(const aclScalar* const* values, uint64_t size);
aclnnStatus aclDestroyTensor(const aclTensor* tensor);
aclnnStatus aclDestroyScalar(const aclScalar* scalar);
aclnnStatus aclDestroyIntArray(const aclIntArray* array);
aclnnStatus aclDestroyFloatArray(const aclFloatArray* array);
aclnnStatus aclDestroyBoolArray(const aclBoolArray* array);
aclnnStatus aclDestroyTensorList(const aclTensorList* list);
aclnnStatus aclDestroyScalarList(const aclScalarList* list);
aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor);
aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor);
aclnnStatus aclnnNpuFormatCastCalculateSizeAndFormat(const aclTensor* src, int dstFormat, int additionalDtype,
                                                     int64_t** dstShape, uint64_t* dstShapeSize,
                                                     int* actualFormat);
"""

HCCL = """
HcclResult HcclCommInitAll(uint32_t ndev, int32_t* devices, HcclComm* comms);
HcclResult HcclCommDestroy(HcclComm comm);
HcclResult HcclAllReduce(void* sendBuf, void* recvBuf, uint64_t count, HcclDataType dataType, HcclReduceOp op,
                         HcclComm comm, aclrtStream stream);
HcclResult HcclBarrier(HcclComm comm, aclrtStream stream);
const char* HcclGetErrorString(HcclResult code);
"""

ffi = FFI()
ffi.cdef(TYPES)


@cache
def declare(functions: str) -> FFI:
    """Parses a group of declarations when it is first needed."""
    ffi.cdef(functions)
    return ffi


def enumerators(enum: str) -> dict[str, int]:
    return dict(ffi.typeof(enum).relements)


@cache
def dtype_codes(enum: str) -> dict[str, int]:
    """The values of aclDataType or HcclDataType, by our dtype names. The two are numbered differently."""
    spellings = {
        name: name.removeprefix("HCCL_DATA_TYPE_").replace("BFP", "BF") for name in enumerators(enum)
    }
    found = {name: find_dtype(spelling) for name, spelling in spellings.items()}
    return {dtype.name: enumerators(enum)[name] for name, dtype in found.items() if dtype}
