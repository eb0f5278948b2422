// One vector core while it runs one block.
#pragma once

#include <thread>

#include "ascendc/copy.h"
#include "ascendc/reduce.h"
#include "buffers.h"
#include "runtime/launch.h"
#include "scalar_cache.h"
#include "unified_buffer.h"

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
    uint8_t compare_bits[16] = {};
    LastReduction reduction{};
    uint16_t records_merged[4] = {};
    uint8_t* workspace = nullptr;
};

class Core {
public:
    void run(Launch& launch, uint32_t index, void (*kernel)(void*), void* arguments);

    // As GetBlockIdx gives it.
    uint32_t block() const { return index % launch->blocks * launch->cores_per_block + index / launch->blocks; }

    // A message goes on from the call's name. After `fail` the block runs on; an allowed kind only warns.
    void warn(Kind kind, const Call& call, Parts parts, const Call& other = kNowhere);
    void fail(Kind kind, const Call& call, Parts parts, const Call& other = kNowhere);
    [[noreturn]] void stop(Kind kind, const Call& call, Parts parts, const Call& other = kNowhere);
    [[noreturn]] void stop_quietly();

    Launch* launch = nullptr;
    const Settings* settings = nullptr;
    uint32_t index = 0;
    bool is_checked = false, is_stopped = false, is_polling = false;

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
    UnifiedBuffer ub;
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
