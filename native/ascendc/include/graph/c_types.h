// The numbers of element types and formats, as C_DT_FLOAT, C_FORMAT_ND and so on. In a project's kernel DT_FLOAT is a macro,
// so this stands without graph/types.h.
#pragma once

#define ASCENDC_DATA_TYPES(X)                                                                                          \
    X(DT_FLOAT, 0, 32) X(DT_FLOAT16, 1, 16) X(DT_INT8, 2, 8) X(DT_INT32, 3, 32) X(DT_UINT8, 4, 8) X(DT_INT16, 6, 16)   \
    X(DT_UINT16, 7, 16) X(DT_UINT32, 8, 32) X(DT_INT64, 9, 64) X(DT_UINT64, 10, 64) X(DT_DOUBLE, 11, 64)               \
    X(DT_BOOL, 12, 8) X(DT_STRING, 13, 0) X(DT_COMPLEX64, 16, 64) X(DT_COMPLEX128, 17, 128) X(DT_QINT8, 18, 8)         \
    X(DT_QINT16, 19, 16) X(DT_QINT32, 20, 32) X(DT_QUINT8, 21, 8) X(DT_QUINT16, 22, 16) X(DT_BF16, 27, 16)             \
    X(DT_UNDEFINED, 28, 0) X(DT_INT4, 29, 4) X(DT_UINT1, 30, 1) X(DT_INT2, 31, 2) X(DT_UINT2, 32, 2)                   \
    X(DT_COMPLEX32, 33, 32) X(DT_HIFLOAT8, 34, 8) X(DT_FLOAT8_E5M2, 35, 8) X(DT_FLOAT8_E4M3FN, 36, 8)                  \
    X(DT_FLOAT8_E8M0, 37, 8) X(DT_FLOAT4_E2M1, 40, 4) X(DT_FLOAT4_E1M2, 41, 4) X(DT_MAX, 42, 0)

#define ASCENDC_FORMATS(X)                                                                                             \
    X(FORMAT_NCHW, 0) X(FORMAT_NHWC, 1) X(FORMAT_ND, 2) X(FORMAT_NC1HWC0, 3) X(FORMAT_FRACTAL_Z, 4) X(FORMAT_CHWN, 14) \
    X(FORMAT_HWCN, 16) X(FORMAT_NDHWC, 27) X(FORMAT_FRACTAL_NZ, 29) X(FORMAT_NCDHW, 30) X(FORMAT_DHWCN, 31)            \
    X(FORMAT_NDC1HWC0, 32) X(FORMAT_FRACTAL_Z_3D, 33) X(FORMAT_RESERVED, 40) X(FORMAT_ALL, 41) X(FORMAT_NULL, 42)      \
    X(FORMAT_NCL, 47) X(FORMAT_MAX, 255)

#define ASCENDC_ENUMERATOR(name, code, ...) C_##name = code,
enum C_DataType { ASCENDC_DATA_TYPES(ASCENDC_ENUMERATOR) };
enum C_Format { ASCENDC_FORMATS(ASCENDC_ENUMERATOR) };
#undef ASCENDC_ENUMERATOR
