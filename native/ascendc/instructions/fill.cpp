#include "ascendc/fill.h"

#include "lanes.h"

namespace ascendc {
namespace {

void fill_elements(uint8_t* to, uint64_t count, uint32_t element_bytes, Scalar value) {
    const uint64_t bytes = count * element_bytes;
    std::memcpy(to, &value.bits, std::min<uint64_t>(element_bytes, bytes));
    for (uint64_t done = element_bytes; done < bytes; done *= 2) std::memcpy(to + done, to, std::min(done, bytes - done));
}

}  // namespace

void duplicate(const Call& call, const Operand& dst, Scalar value, const Extent& extent) {
    const auto work = [&](uint8_t* to, const uint8_t*, const uint8_t*, uint32_t count, uint32_t) {
        fill_elements(to, count, bytes_of(dst.type), value);
    };
    LaneMap{{dst, 0}}.run(Instruction(call, Pipe::v), extent, std::ref(work));
}

void fill_sequence(const Call& call, const Operand& dst, double first, double step, const Extent& extent) {
    const auto work = [&](uint8_t* to, const uint8_t*, const uint8_t*, uint32_t count, uint32_t position) {
        for (uint32_t index = 0; index < count; ++index) store_number(dst.type, to, index, first + step * (position + index));
    };
    LaneMap{{dst, 0}}.run(Instruction(call, Pipe::v), extent, std::ref(work));
}

void fill_global(const Call& call, const Global& dst, Type type, Scalar value, uint64_t count, bool waits_for_it) {
    const Instruction instruction(call, Pipe::mte3);
    Core& core = instruction.core;
    if (core.is_cube && core.launch->vectors == 0) {
        core.warn(Kind::argument, call, {" does nothing on a cube core, and this kernel has no other. Use aclrtMemset on the host."});
    }
    if (count == 0 || core.is_cube) return;
    use_scratch(instruction, nullptr, 0);
    core.pipes.order(Pipe::v, Pipe::mte3);  // the values come from UB
    const auto begin = uintptr_t(dst.address);
    const auto span = core.gm.copy(instruction, core.gm.region_of(instruction, dst, 0), 0,
                                   {begin, begin + count * bytes_of(type)}, Touch::write);
    core.gm.note_store(instruction);
    fill_elements(reinterpret_cast<uint8_t*>(span.begin), (span.end - span.begin) / bytes_of(type), bytes_of(type), value);
    if (waits_for_it) core.pipes.drain();
}

}  // namespace ascendc
