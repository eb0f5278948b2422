/* How a test runner drives the AscendC model. The state is the process's, and any thread may call.
 * Between the two #ifdef blocks this is plain C, which cffi can read. */
#ifndef ASCENDC_MODEL_H
#define ASCENDC_MODEL_H

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    const char* name;
    uint32_t cubeCores;
    uint32_t vectorCores;
    uint32_t ubBytes;
} ascendcChip;

typedef struct {
    const char* chip;    /* a name from ascendcChipAt, in any case; NULL for Ascend910B3 */
    int autoSync;        /* as --cce-auto-sync */
    int saturate;        /* half and bfloat16 results stop at their largest value, and NaN becomes 0 */
    const char* allowed; /* kinds of hazard, joined by commas, that are only warnings; or NULL */
} ascendcSettings;

typedef struct {
    const char* name;
    const void* start;
    uint64_t bytes;
    int isScratch; /* a workspace, which may be left holding junk */
} ascendcBuffer;

typedef struct {
    const char* file; /* as the compiler was given it; NULL if there is no such place */
    uint32_t line;
} ascendcPlace;

typedef struct {
    /* pipe_order, core_race, alignment, ub_capacity, cube_capacity, local_bounds, global_bounds, uninitialised,
     * queue, flag, deadlock or argument; overread, which is always a warning; or unsupported, for a gap of the model. */
    const char* kind;
    int isError;
    const char* message;
    uint32_t block;     /* the lowest block that showed it */
    ascendcPlace place; /* the call at fault */
    ascendcPlace other; /* the call that it conflicts with */
} ascendcFinding;

typedef struct {
    uint64_t launches;
    const ascendcFinding* findings; /* errors first, and each group in the order of the program */
    size_t findingCount;
    uint64_t gmReadBytes;  /* summed over the launches */
    uint64_t gmWriteBytes; /* summed */
    uint64_t ubPeakBytes;  /* the most of any block */
    double blockImbalance; /* the most of any launch: its busiest block's GM bytes over the mean; else 0 */
    const char* output;    /* of printf and DumpTensor, block by block */
} ascendcReport;

/* The chips that the model can imitate, from index 0; NULL after the last. */
const ascendcChip* ascendcChipAt(size_t index);

/* The three calls below apply to the launches that are queued afterwards. */

/* Takes the model over: the environment no longer counts, findings and output go only to the report, and a
 * hazard no longer faults the device. Returns NULL, or why nothing was changed. */
const char* ascendcConfigure(const ascendcSettings* settings);

/* With 0, launches track no hazards and print nothing. They still count, and report what stops a block. */
void ascendcSetChecked(int isChecked);

/* Replaces the named buffers, whose ends count instead of those of the allocations that they lie in. */
void ascendcNameBuffers(const ascendcBuffer* buffers, size_t count);

/* What the launches that ended since the last report left. Valid until this thread calls again. */
const ascendcReport* ascendcTakeReport(void);

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop

#endif
