// Where a kernel runs: its block, its kind of core, and its workspace.
#pragma once

#include "ascendc_model.h"
#include "constants.h"

enum KernelMetaType : uint8_t {
    KERNEL_TYPE_AIV_ONLY,
    KERNEL_TYPE_AIC_ONLY,
    KERNEL_TYPE_MIX_AIV_1_0,
    KERNEL_TYPE_MIX_AIC_1_0,
    KERNEL_TYPE_MIX_AIC_1_1,
    KERNEL_TYPE_MIX_AIC_1_2,
};

namespace ascendc {

constexpr int kCubesOfType[] = {0, 1, 0, 1, 1, 1}, kVectorsOfType[] = {1, 0, 1, 0, 1, 2};

// On a cube core, says that an unmarked kernel has work for it.
ASCENDC_EXPORT void use_cube(const Call& call);

ASCENDC_EXPORT void reset_registers(const Call& call);
ASCENDC_EXPORT uint8_t*& system_workspace(const Call& call);
// What a project's tiling asked for, which may be less than the runner has allocated.
ASCENDC_EXPORT void note_workspace_bytes(uint64_t bytes, const Call& call = Call("the launch"));
ASCENDC_EXPORT bool& saturates(const Call& call);
ASCENDC_EXPORT int64_t ticks(const Call& call);
ASCENDC_EXPORT const ascendcChip& imitated_chip();

template <int kFirst, int kLast>
bool& control_bit(const Call& call) {
    ASCENDC_MODEL_NEEDS(kFirst == 48 && kLast == 48, "every bit of the control register but 48");
    return saturates(call);
}

}  // namespace ascendc

#define KERNEL_TASK_TYPE_DEFAULT(type) \
    ::ascendc::mix<::ascendc::kCubesOfType[type], ::ascendc::kVectorsOfType[type], (type) <= ::KERNEL_TYPE_AIC_ONLY>()

namespace AscendC {

inline int64_t GetBlockNum() { return ascendc::block_place().blocks; }
inline int64_t GetSubBlockIdx() { return ascendc::block_place().sub_block; }
inline int64_t GetSubBlockNum() { return ascendc::block_place().sub_blocks; }
inline int64_t GetTaskRatio() { return GetSubBlockNum(); }
inline int64_t GetTaskRation() { return GetSubBlockNum(); }
inline int64_t GetBlockIdx() {
    const ascendc::BlockPlace place = ascendc::block_place();
    return place.block * place.sub_blocks + place.sub_block;
}

constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
inline void GetArchVersion(uint32_t& version) { version = 0x220; }

// It counts instructions, and says nothing of time.
inline int64_t GetSystemCycle(ascendc::Call call = ascendc::Call("GetSystemCycle")) { return ascendc::ticks(call); }

inline void InitSocState(ascendc::Call call = ascendc::Call("InitSocState")) { ascendc::reset_registers(call); }

// Bit 48 is set when half and bfloat16 results do not saturate.
template <int8_t kFirst, int8_t kLast>
void SetCtrlSpr(int64_t value, ascendc::Call call = ascendc::Call("SetCtrlSpr")) {
    ascendc::control_bit<kFirst, kLast>(call) = value == 0;
}
template <int8_t kFirst, int8_t kLast>
int64_t GetCtrlSpr(ascendc::Call call = ascendc::Call("GetCtrlSpr")) {
    return !ascendc::control_bit<kFirst, kLast>(call);
}

inline void SetSysWorkspaceForce(uint8_t* workspace, ascendc::Call call = ascendc::Call("SetSysWorkspaceForce")) {
    ascendc::system_workspace(call) = workspace;
}
inline void SetSysWorkspace(uint8_t* workspace, ascendc::Call call = ascendc::Call("SetSysWorkspace")) {
    if (!ascendc::system_workspace(call)) SetSysWorkspaceForce(workspace, call);
}
// An operator project's kernel is given the user's part already, so CANN ignores the argument.
inline uint8_t* GetUserWorkspace(uint8_t* workspace, ascendc::Call call = ascendc::Call("GetUserWorkspace")) {
    uint8_t* const system = ascendc::system_workspace(call);
    return (system ? system : workspace) + RESERVED_WORKSPACE;
}

}  // namespace AscendC

inline uint8_t* GetSysWorkSpacePtr(ascendc::Call call = ascendc::Call("GetSysWorkSpacePtr")) {
    return ascendc::system_workspace(call);
}

namespace ascendc {

// As a kernel begins, its workspace becomes the system's, and its parameter moves on to the user's part.
template <class T>
void take_workspace(T*& parameter) {
    AscendC::SetSysWorkspaceForce((uint8_t*)parameter);
    if (parameter) parameter = (T*)AscendC::GetUserWorkspace(nullptr);
}

}  // namespace ascendc

namespace AscendC {
using ::GetSysWorkSpacePtr;
}
