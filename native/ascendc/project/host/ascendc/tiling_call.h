/* How the runner calls the tiling function of an operator project. Between the two #ifdef blocks this is plain C,
 * which cffi can read. */
#ifndef ASCENDC_TILING_CALL_H
#define ASCENDC_TILING_CALL_H

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    size_t size;
    const void* items;
} ascendcList;

typedef struct {
    size_t parameter; /* its place among the OpDef's inputs, or outputs. The tensors of a list share one */
    int dtype;
    int format;
    ascendcList shape; /* of int64_t */
    ascendcList storageShape;
    const void* data; /* on the host; NULL unless the tiling depends on its values */
} ascendcTilingTensor;

typedef struct {
    const char* operatorName;
    const char* chip;
    uint32_t cubeCores;
    uint32_t vectorCores;
    ascendcList inputs; /* of ascendcTilingTensor */
    ascendcList outputs;
    ascendcList attributes; /* of pointers: to a number, to text, or to an ascendcList */
} ascendcTilingRequest;

typedef struct {
    uint32_t status; /* 0 if the tiling function agreed */
    const char* log; /* its errors and warnings, a line for each */
    uint64_t key;
    uint32_t blocks;
    uint64_t workspaceBytes;
    const void* data;
    size_t dataBytes;
} ascendcTiling;

/* The result is valid until this thread calls again. */
const ascendcTiling* ascendcTile(const ascendcTilingRequest* request);

/* Writes the project's operators and tiling structs to a file, as JSON. Returns 0 if it could. */
int ascendcDescribe(const char* path);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop

#endif
