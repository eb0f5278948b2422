// Ordering the cores of one launch.
#pragma once

#include "tensor.h"

namespace ascendc {

ASCENDC_EXPORT void sync_all(const Call& call, bool is_vector_only);
ASCENDC_EXPORT void sync_all_in_software(const Call& call, const Global& counters, const Local& scratch, int32_t cores);
ASCENDC_EXPORT void set_cross_core_flag(const Call& call, uint8_t mode, pipe_t pipe, uint16_t id);
ASCENDC_EXPORT void wait_cross_core_flag(const Call& call, uint16_t id);
ASCENDC_EXPORT void set_block_event(const Call& call, const Global& flags, int32_t block, int32_t id);
ASCENDC_EXPORT void wait_block_event(const Call& call, const Global& flags, int32_t block, int32_t id);
ASCENDC_EXPORT void notify_next_block(const Call& call);
ASCENDC_EXPORT void wait_previous_block(const Call& call);

}  // namespace ascendc

namespace AscendC {

template <bool kIsVectorOnly = true>
void SyncAll(ascendc::Call call = ascendc::Call("SyncAll")) {
    ascendc::sync_all(call, kIsVectorOnly);
}

template <bool = true>
void SyncAll(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
             int32_t usedCores = 0, ascendc::Call call = ascendc::Call("SyncAll")) {
    ascendc::sync_all_in_software(call, gmWorkspace.global, ubWorkspace.local, usedCores);
}

template <uint8_t kMode, pipe_t kPipe>
void CrossCoreSetFlag(uint16_t id, ascendc::Call call = ascendc::Call("CrossCoreSetFlag")) {
    ASCENDC_CHIP_NEEDS(kMode <= 2, "CrossCoreSetFlag has only the modes 0, 1 and 2");
    ascendc::set_cross_core_flag(call, kMode, kPipe, id);
}

// The model's flags need no memory.
inline void SetSyncBaseAddr(uint64_t) {}

// The chip ignores both template arguments.
template <uint8_t = 0, pipe_t = PIPE_S>
void CrossCoreWaitFlag(uint16_t id, ascendc::Call call = ascendc::Call("CrossCoreWaitFlag")) {
    ascendc::wait_cross_core_flag(call, id);
}

template <bool = true>
void IBSet(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>&, int32_t block, int32_t id,
           ascendc::Call call = ascendc::Call("IBSet")) {
    ascendc::set_block_event(call, gmWorkspace.global, block, id);
}

template <bool = true>
void IBWait(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>&, int32_t block, int32_t id,
            ascendc::Call call = ascendc::Call("IBWait")) {
    ascendc::wait_block_event(call, gmWorkspace.global, block, id);
}

// The model keeps the order of the blocks itself, and needs neither workspace.
inline void InitDetermineComputeWorkspace(GlobalTensor<int32_t>&, LocalTensor<int32_t>&) {}
inline void WaitPreBlock(GlobalTensor<int32_t>&, LocalTensor<int32_t>&,
                         ascendc::Call call = ascendc::Call("WaitPreBlock")) {
    ascendc::wait_previous_block(call);
}
inline void NotifyNextBlock(GlobalTensor<int32_t>&, LocalTensor<int32_t>&,
                            ascendc::Call call = ascendc::Call("NotifyNextBlock")) {
    ascendc::notify_next_block(call);
}

// These do nothing outside a fused "super kernel", on the chip too.
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX>
void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}

}  // namespace AscendC
