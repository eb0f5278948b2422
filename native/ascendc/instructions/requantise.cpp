#include "ascendc/requantise.h"

#include <cmath>

#include "lanes.h"

namespace ascendc {
namespace {

constexpr uint32_t kTableBytes = AscendC::VDEQ_TENSOR_SIZE * sizeof(uint64_t);

// The chip keeps 10 bits of the scale's mantissa, and 9 bits of the offset.
uint64_t requantisation_word(float scale, int16_t offset, bool is_signed) {
    return (load_as<uint32_t>(&scale) & 0xffffe000) | uint64_t(offset & 0x1ff) << 37 | uint64_t{is_signed} << 46;
}

uint8_t requantised(int16_t value, uint64_t word) {
    const int offset = int64_t(word << 18) >> 55;
    const float result = std::clamp(std::nearbyint(value * load_as<float>(&word)), -256.f, 255.f) + offset;
    return int(word >> 46 & 1 ? std::clamp(result, -128.f, 127.f) : std::clamp(result, 0.f, 255.f));
}

}  // namespace

void set_requantisation(const Call& call, float scale, int16_t offset, bool is_signed) {
    Registers& registers = this_core(call).registers;
    registers.requantisation = requantisation_word(scale, offset, is_signed);
    registers.requantisation_table.reset();
}

void set_requantisation(const Call& call, const Local& table, const AscendC::VdeqInfo& entries) {
    const Instruction instruction(call, Pipe::s);
    uint8_t* const words = instruction.write({table, 0}, table.address, kTableBytes);
    for (int at = 0; at < AscendC::VDEQ_TENSOR_SIZE; ++at) {
        store_as(words, at, requantisation_word(entries.vdeqScale[at], entries.vdeqOffset[at], entries.vdeqSignMode[at]));
    }
    instruction.set_junk(table.address, kTableBytes, kDefined);
    instruction.core.pipes.order(Pipe::s, Pipe::v);
    instruction.core.registers.requantisation_table = table;
    instruction.core.registers.requantisation.reset();
}

void requantise(const Call& call, const UnaryOperands& operands, const Extent& extent, bool uses_table, bool fills_second_half) {
    const Instruction instruction(call, Pipe::v);
    const std::optional<uint64_t>& word = instruction.core.registers.requantisation;
    const std::optional<Local>& table = instruction.core.registers.requantisation_table;
    if (uses_table ? !table : !word) {
        instruction.core.stop(Kind::argument, call,
                              {uses_table ? " has isVecDeq set. Give SetDeqScale a tensor and a VdeqInfo first."
                                          : " has no scale. Call SetDeqScale(scale, offset, signMode) first."});
    }
    const uint8_t* const words = uses_table ? instruction.read({*table, 1}, table->address, kTableBytes) : nullptr;
    Vector dst(operands.dst, 0);
    const Vector src(operands.src, 1);
    dst.type = src.type;  // a block of the source goes into half a block
    instruction.expect_aligned(dst);
    instruction.expect_aligned(src);
    const Lanes lanes(instruction, extent, 16);
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        lanes.each_run(repeat, true, [&](Run run) {
            const uint32_t first = run.lane % 16;
            const uint64_t from = src.address(run), to = dst.address(run) - first + 16 * fills_second_half;
            uint8_t* const results = instruction.write(dst, to, run.count);
            const uint8_t* const values = instruction.read(src, from, 2 * run.count);
            for (uint32_t at = 0; at < run.count; ++at) {
                results[at] = requantised(load_as<int16_t>(values, at), words ? load_as<uint64_t>(words, first + at) : *word);
                instruction.set_junk(to + at, 1, instruction.junk_in(src, from + 2 * at, 2));
            }
        });
    }
}

}  // namespace ascendc
