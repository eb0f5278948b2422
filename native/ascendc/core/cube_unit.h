// What only a cube core has: its memories, the unit flags of L0C, and the settings of its instructions.
#pragma once

#include <deque>

#include "ascendc/fixpipe.h"
#include "ascendc/load_data.h"
#include "ascendc/mmad.h"
#include "local_memory.h"

namespace ascendc {

class Instruction;

constexpr uint32_t kFractalRows = 16;
constexpr uint32_t kFractalBytes = kFractalRows * kBlockBytes;  // in L1, L0A and L0B
constexpr uint32_t kSumRowBytes = 16 * sizeof(float);
constexpr uint32_t kSumFractalBytes = kFractalRows * kSumRowBytes;  // in L0C

// With them, Mmad and Fixpipe hand each fractal of L0C to each other without an event.
class UnitFlags {
public:
    void clear() { units_.fill({}); }
    void report_leftovers(class Core& core) const;

    // These come before the instruction uses the bytes. `mode` is its unitFlag.
    void write(const Instruction& mmad, uint8_t mode, uint32_t address, uint32_t bytes);
    void read(const Instruction& fixpipe, uint8_t mode, uint32_t address, uint32_t bytes);

private:
    struct Unit {
        bool is_full = false, is_released = false;
        Call mmad = kNowhere;
        Clock promised{};
        Tick reader = 0;
    };

    std::array<Unit, kind_of(AscendC::Hardware::L0C).bytes / kSumFractalBytes> units_;
};

struct CubeRegisters {
    bool rounds_to_hf32 = false, hf32_ties_to_even = true;
    FeatureMap feature_maps[2] = {};
    Scalar padding;
    std::optional<Matrices> matrices;
    std::optional<uint64_t> scale;
    std::optional<Local> scales;
};

struct CubeUnit {
    explicit CubeUnit(JunkOrigins& origins);
    void begin_block();
    LocalMemory& memory(AscendC::Hardware which) { return memories[int(which) - int(AscendC::Hardware::L1)]; }

    struct RecentMmad {
        Tick tick;
        uint32_t fractals;
    };

    std::deque<LocalMemory> memories;
    UnitFlags unit_flags;
    CubeRegisters registers;
    std::deque<RecentMmad> recent_mmads;  // that a next one could overtake
    std::vector<float> left, right, sums;  // Mmad's operands, widened
};

}  // namespace ascendc
