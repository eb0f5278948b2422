#include "lanes.h"

namespace ascendc {
namespace {

constexpr const char* kModeNames[] = {"CAST_NONE",  "CAST_RINT",  "CAST_FLOOR", "CAST_CEIL",
                                      "CAST_ROUND", "CAST_TRUNC", "CAST_ODD"};

constexpr auto kModesOfPair = [] {
    constexpr int kTypes = int(Type::float32) + 1;
    std::array<std::array<uint8_t, kTypes>, kTypes> modes{};
    for (int to = 0; to < kTypes; ++to) {
        for (int from = 0; from < kTypes; ++from) modes[to][from] = cast_modes(Type(to), Type(from));
    }
    return modes;
}();

void expect_cast_mode(Core& core, const Call& call, Type to, Type from, AscendC::RoundMode mode) {
    const unsigned modes = kModesOfPair[int(to)][int(from)];
    if (modes >> int(mode) & 1) return;
    core.stop(Kind::argument, call,
              {" from ", name_of(from), " to ", name_of(to), " has no mode ", kModeNames[int(mode)], " on the 910B. Use ",
               kModeNames[__builtin_ctz(modes)], "."});
}

double dequantisation_scale(const Instruction& instruction) {
    if (const auto& scale = instruction.core.registers.dequantisation_scale) return *scale;
    instruction.core.stop(Kind::argument, instruction.call, {" from int32_t to half multiplies by a scale. Call SetDeqScale first."});
}

}  // namespace

void convert(const Call& call, const UnaryOperands& operands, AscendC::RoundMode mode, const Extent& extent) {
    using AscendC::RoundMode;
    const Instruction instruction(call, Pipe::v);
    const Registers& registers = instruction.core.registers;
    const Type to = operands.dst.type, from = operands.src.type;
    expect_cast_mode(instruction.core, call, to, from, mode);
    const bool is_scaled = from == Type::int32 && to == Type::float16;
    const double scale = is_scaled ? dequantisation_scale(instruction) : 1;
    const bool is_nearest = mode <= RoundMode::CAST_RINT || mode == RoundMode::CAST_ROUND;
    const ElementLoop loop = is_nearest ? loops.cast(to, from, mode == RoundMode::CAST_ROUND) : nullptr;
    const auto work = [&](uint8_t* dst, const uint8_t* src, const uint8_t*, uint32_t count, uint32_t) {
        if (loop) loop(dst, src, nullptr, 0, count);
        for (uint32_t index = 0; !loop && index < count; ++index) {
            is_scaled ? store_number(to, dst, index, load_number(from, src, index) * scale)
                      : convert_number(to, dst, from, src, index, mode);
        }
        if (registers.saturates) saturate(to, dst, count);
    };
    LaneMap{{operands.dst, 0}, {Vector(operands.src, 1)}}.run(instruction, extent, std::ref(work));
}

void add_and_dequantise(const Call& call, const BinaryOperands& operands, const Extent& extent) {
    const Instruction instruction(call, Pipe::v);
    const double scale = dequantisation_scale(instruction);
    use_reserved_ub(instruction);
    const auto work = [&](uint8_t* dst, const uint8_t* src0, const uint8_t* src1, uint32_t count, uint32_t) {
        for (uint32_t index = 0; index < count; ++index) {
            const int32_t sum = load_as<uint32_t>(src0, index) + load_as<uint32_t>(src1, index);
            store_as<half>(dst, index, std::max(0.0, sum * scale));
        }
        if (instruction.core.registers.saturates) saturate(Type::float16, dst, count);
    };
    LaneMap{{operands.dst, 0}, {Vector(operands.src0, 1), Vector(operands.src1, 2)}}.run(instruction, extent, std::ref(work));
}

Scalar convert(const Call&, Type to, Type from, Scalar value, AscendC::RoundMode mode) {
    Scalar result;
    convert_number(to, &result.bits, from, &value.bits, 0, mode);
    return result;
}

void set_dequantisation_scale(const Call& call, half scale) { this_core(call).registers.dequantisation_scale = scale; }

}  // namespace ascendc
