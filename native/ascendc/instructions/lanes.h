// Which elements a vector instruction works on, and where each lies.
#pragma once

#include <functional>

#include "ascendc/arithmetic.h"
#include "core/instruction.h"
#include "numbers.h"

namespace ascendc {

constexpr uint32_t kRepeatBytes = 256;
constexpr uint32_t kMostLanes = 128;

// Neighbouring lanes. A run of dense operands goes on through the later repeats.
struct Run {
    uint32_t repeat, lane, count;
};

// An operand, and which argument of the call it is.
struct Vector : Operand {
    Vector(const Operand& operand, int argument) : Operand(operand), argument(argument) {}
    operator Tensor() const { return {tensor, argument}; }

    uint64_t address(uint32_t repeat, uint32_t lane) const {
        const uint64_t byte = uint64_t{lane} * bits_of(type) / 8;
        const uint64_t block = uint64_t{repeat} * repeat_stride + byte / kBlockBytes * block_stride;
        return tensor.address + block * kBlockBytes + byte % kBlockBytes;
    }
    uint64_t address(Run run) const { return address(run.repeat, run.lane); }
    uint64_t bytes(uint64_t count) const { return (count * bits_of(type) + 7) / 8; }

    int argument;
};

class Lanes {
public:
    // Leaves the core's mask as the call does. The widest operand has `bits` in an element.
    Lanes(const Instruction& instruction, const Extent& extent, uint32_t bits);

    // The longest runs of one repeat. With `by_block`, none leaves a block of the widest operand.
    void each_run(uint32_t repeat, bool by_block, const std::function<void(Run)>& visit) const;

    uint32_t per_repeat;
    uint32_t repeats = 0;
    uint32_t count = 0;  // if the lanes are the first so many of all the repeats; else 0
    bool is_count_form;

private:
    uint64_t mask_[2] = {AscendC::FULL_MASK, AscendC::FULL_MASK};
};

// CANN passes a number of repeats on in 8 bits.
uint32_t checked_repeats(const Instruction& instruction, int64_t repeats);

// Gives each element of `dst` a value from the same lane of the sources.
struct LaneMap {
    enum class Reuse : uint8_t { none, through_src1, reads_dst };  // how a repeat may build on the one before

    // `position` counts the lanes before this run, in all repeats.
    using Work = std::function<void(uint8_t* dst, const uint8_t* src0, const uint8_t* src1, uint32_t count, uint32_t position)>;

    Vector dst;
    std::optional<Vector> sources[2]{};
    Reuse reuse = Reuse::none;
    bool spreads_junk = true;  // or else the work sets the junk of `dst`

    void run(const Instruction& instruction, const Extent& extent, const Work& work);
};

}  // namespace ascendc
