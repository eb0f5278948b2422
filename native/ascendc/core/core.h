// One vector or cube core while it runs one block.
#pragma once

#include <csetjmp>
#include <thread>

#include "ascendc/copy.h"
#include "ascendc/reduce.h"
#include "buffers.h"
#include "cube_unit.h"
#include "runtime/launch.h"
#include "scalar_cache.h"

namespace ascendc {

// What instructions leave for later ones.
struct Registers {
    AscendC::MaskMode mask_mode = AscendC::MaskMode::NORMAL;
    uint64_t mask[2] = {AscendC::FULL_MASK, AscendC::FULL_MASK};
    Atomic atomic = Atomic::none;
    Call atomic_call = kNowhere;
    Type atomic_type = Type::float32;
    std::optional<Scalar> pad_value;
    std::optional<half> dequantisation_scale;
    std::optional<uint64_t> requantisation;     // CastDeq's scale, offset and sign
    std::optional<Local> requantisation_table;  // or one for each element of a block
    bool saturates = false;
    int flags_of_matmul = 0;  // the cross-core ids below this are taken
    uint8_t compare_bits[16] = {};
    LastReduction reduction{};
    uint64_t elements_kept = 0;  // by the last GatherMask
    uint16_t records_merged[4] = {};
    uint8_t* workspace = nullptr;
    uint64_t workspace_bytes = UINT64_MAX;
};

class Core {
public:
    void run(Launch& launch, uint32_t index, void (*kernel)(void*), void* arguments);

    // As GetBlockIdx gives it.
    uint32_t block() const { return launch->block_of(index); }

    // A core ignores the instructions and the events of the other kind's pipes.
    bool has(Pipe pipe) const { return is_cube ? pipe != Pipe::v : pipe <= Pipe::mte3; }
    bool has(AscendC::HardEvent event) const { return has(source_of(event)) && has(target_of(event)); }
    bool has_auto_sync() const { return settings->auto_sync && !is_cube; }

    // Whether a copy to or from this tensor is this core's work.
    bool owns(const Local& tensor);
    // Whether this is a cube core, which from now on counts as having work.
    bool takes_cube_work() {
        if (is_cube && !has_cube_work) launch->note_cube_work(*this);
        return is_cube;
    }

    // A message goes on from the call's name. After `fail` the block runs on; an allowed kind only warns.
    void warn(Kind kind, const Call& call, Parts parts, const Call& other = kNowhere);
    void fail(Kind kind, const Call& call, Parts parts, const Call& other = kNowhere);
    [[noreturn]] void stop(Kind kind, const Call& call, Parts parts, const Call& other = kNowhere);
    [[noreturn]] void stop_quietly();
    [[noreturn]] void withdraw();  // the kernel has no core of this kind after all

    Launch* launch = nullptr;
    const Settings* settings = nullptr;
    uint32_t index = 0;
    bool is_checked = false, is_stopped = false, is_polling = false;
    bool is_cube = false, has_cube_work = false, is_withdrawn = false;
    bool is_unmixed = false;  // its kernel is marked __cube__ or __vector__

    Registers registers;
    Events events;
    Buffers buffers;
    GlobalMemory gm;
    ScalarCache scalar_cache;
    std::map<Launch::Channel, uint32_t> arrivals;

    Findings findings;
    std::string output;
    std::vector<std::thread> threads;  // started for other blocks while this one waited
    alignas(8) uint8_t nowhere[64];    // stands in for a scalar that is out of bounds

    Pipes pipes;
    JunkOrigins junk_origins;
    LocalMemory ub{AscendC::Hardware::UB, junk_origins};
    std::unique_ptr<CubeUnit> cube;  // once it has been a cube core
    std::jmp_buf end;

private:
    void run_kernel(void (*kernel)(void*), void* arguments);
};

// As a count form and a library call leave it.
inline void reset_mask(Core& core) {
    core.registers.mask_mode = AscendC::MaskMode::NORMAL;
    core.registers.mask[0] = core.registers.mask[1] = AscendC::FULL_MASK;
}

inline thread_local Core* running_core = nullptr;

[[noreturn]] void refuse_outside_kernel(const Call& call);

inline Core& this_core(const Call& call) {
    Core* const core = running_core;
    if (!core) refuse_outside_kernel(call);
    return *core;
}

}  // namespace ascendc
