#include "ascendc/compare.h"

#include "ascendc/rearrange.h"
#include "lanes.h"

namespace ascendc {
namespace {

using AscendC::CMPMODE;
using AscendC::SELMODE;

bool holds(CMPMODE mode, double a, double b) {
    switch (mode) {
        case CMPMODE::LT: return a < b;
        case CMPMODE::GT: return a > b;
        case CMPMODE::EQ: return a == b;
        case CMPMODE::LE: return a <= b;
        case CMPMODE::GE: return a >= b;
        default: return a != b;
    }
}

// A comparison into a tensor ignores the mask, and takes only whole repeats.
Extent whole_repeats(const Instruction& instruction, const Extent& extent, uint32_t per_repeat) {
    const Registers& registers = instruction.core.registers;
    if (extent.form == Extent::Form::count) {
        if (const uint32_t rest = extent.mask.low % per_repeat) {
            instruction.core.warn(Kind::argument, instruction.call,
                                  {" works on whole repeats, and drops the last ", rest, " of its ", extent.mask.low,
                                   " elements. Round the count up to a multiple of ", per_repeat, "."});
        }
        return counted(extent.mask.low / per_repeat * per_repeat);
    }
    const bool is_counted = registers.mask_mode == AscendC::MaskMode::COUNTER;
    return counted(per_repeat * (is_counted ? (registers.mask[0] + per_repeat - 1) / per_repeat
                                            : checked_repeats(instruction, extent.repeats)));
}

}  // namespace

void compare(const Call& call, const Local* bits, const Operand& first, const Operand* second, Scalar scalar, CMPMODE mode,
             const Extent& extent) {
    const Instruction instruction(call, Pipe::v);
    Core& core = instruction.core;
    const Vector src0(first, bits ? 1 : 0), src1(second ? *second : first, src0.argument + 1);
    const Type type = src0.type;
    if (type == Type::int32 && mode != CMPMODE::EQ) {
        core.stop(Kind::argument, call, {" compares int32_t only with CMPMODE::EQ on the 910B. Cast to float first."});
    }
    instruction.expect_aligned(src0);
    instruction.expect_aligned(src1);
    if (bits) instruction.expect_aligned({*bits, 0});
    const Registers before = core.registers;
    const Lanes lanes(instruction, bits ? whole_repeats(instruction, extent, kRepeatBytes / bytes_of(type)) : extent, bits_of(type));
    if (bits) core.registers = before;
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        uint8_t result[kMostLanes / 8] = {};
        Junk junk[kMostLanes / 8] = {};  // of a byte's first lane: the others may lie past a tail
        const uint32_t bytes = lanes.per_repeat / 8;
        const uint64_t to = bits ? bits->address + uint64_t{repeat} * bytes : 0;
        uint8_t* const target = bits ? instruction.write({*bits, 0}, to, bytes) : core.registers.compare_bits;
        const auto compare_run = [&](Run run) {
            const uint8_t* const a = instruction.read(src0, src0.address(run), src0.bytes(run.count));
            const uint8_t* const b = second ? instruction.read(src1, src1.address(run), src1.bytes(run.count)) : nullptr;
            for (uint32_t index = 0, lane = run.lane; index < run.count; ++index, ++lane) {
                const double other = b ? load_number(type, b, index) : load_number(type, &scalar.bits);
                result[lane / 8] |= holds(mode, load_number(type, a, index), other) << lane % 8;
                for (const Vector* source : {&src0, &src1}) {
                    if (lane % 8 == 0 && !junk[lane / 8]) junk[lane / 8] = instruction.junk_in(*source, source->address(repeat, lane), 1);
                }
            }
        };
        lanes.each_run(repeat, true, std::ref(compare_run));
        std::memcpy(target, result, bytes);
        for (uint32_t byte = 0; bits && byte < bytes; ++byte) instruction.set_junk(to + byte, 1, junk[byte]);
    }
}

void choose(const Call& call, const UnaryOperands& operands, const Local* given_bits, const Operand* second,
            const Scalar* scalar, SELMODE mode, const Extent& extent) {
    const Instruction instruction(call, Pipe::v);
    Core& core = instruction.core;
    if ((mode == SELMODE::VSEL_TENSOR_SCALAR_MODE) == (second != nullptr)) {
        core.stop(Kind::argument, call, {" needs VSEL_TENSOR_SCALAR_MODE for a scalar second source, and only for that."});
    }
    const bool moves_on = mode != SELMODE::VSEL_CMPMASK_SPR;
    if (moves_on && given_bits && (second || scalar)) use_reserved_ub(instruction);
    const uint8_t* const held = core.registers.compare_bits;
    const Local pointed = tensor_at(call, load_as<uint32_t>(held));
    const Local* const bits = given_bits ? given_bits : moves_on ? &pointed : nullptr;
    if (bits) instruction.expect_aligned({*bits, 1});

    const int argument = given_bits ? 2 : 1;
    LaneMap map{{operands.dst, 0}, {Vector(operands.src, argument)}, LaneMap::Reuse::none, false};
    if (second) map.sources[1].emplace(*second, argument + 1);
    const uint32_t size = bytes_of(map.dst.type), per_repeat = kRepeatBytes / size;
    const auto work = [&](uint8_t* dst, const uint8_t* src0, const uint8_t* src1, uint32_t count, uint32_t position) {
        const uint32_t bit_bytes = ((moves_on ? position + count : per_repeat) + 7) / 8, skipped = moves_on ? position / 8 : 0;
        const uint8_t* const choices = bits ? instruction.read({*bits, 1}, bits->address + skipped, bit_bytes - skipped) - skipped : held;
        for (uint32_t index = 0; index < count; ++index, ++position) {
            const uint32_t bit = moves_on ? position : position % per_repeat;
            const bool takes_first = choices[bit / 8] >> bit % 8 & 1;
            const void* const other = src1 ? src1 + index * size : scalar ? static_cast<const void*>(&scalar->bits) : held;
            std::memmove(dst + index * size, takes_first ? src0 + index * size : other, size);
            if (!core.is_checked) continue;
            const auto& source = map.sources[!takes_first];
            Junk junk = bits ? instruction.junk_in({*bits, 1}, bits->address + bit / 8, 1) : kDefined;
            if (!junk && source) junk = instruction.junk_in(*source, source->address(position / per_repeat, position % per_repeat), size);
            instruction.set_junk(dst - core.ub.at(0) + index * size, size, junk);
        }
    };
    map.run(instruction, extent, std::ref(work));
}

void store_compare_register(const Call& call, const Local& target) {
    const Instruction instruction(call, Pipe::v);
    const auto& bits = instruction.core.registers.compare_bits;
    instruction.expect_aligned({target, 0});
    std::memcpy(instruction.write({target, 0}, target.address, sizeof bits), bits, sizeof bits);
    instruction.set_junk(target.address, sizeof bits, kDefined);
}

void load_compare_register(const Call& call, const Local& source) {
    const Instruction instruction(call, Pipe::v);
    auto& bits = instruction.core.registers.compare_bits;
    instruction.expect_aligned({source, 0});
    std::memcpy(bits, instruction.read({source, 0}, source.address, sizeof bits), sizeof bits);
}

}  // namespace ascendc
