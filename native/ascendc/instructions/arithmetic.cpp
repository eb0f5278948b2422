#include "lanes.h"

namespace ascendc {
namespace {

// In 64 bits nothing overflows, and storing the result wraps it round.
int64_t integer_result(Operation operation, int64_t a, int64_t b) {
    const int shift = std::min<uint64_t>(b, 32);
    switch (operation) {
        case Operation::relu: return std::max<int64_t>(a, 0);
        case Operation::bit_not: return ~a;
        case Operation::add: return a + b;
        case Operation::sub: return a - b;
        case Operation::mul: return a * b;
        case Operation::max: return std::max(a, b);
        case Operation::min: return std::min(a, b);
        case Operation::bit_and: return a & b;
        case Operation::bit_or: return a | b;
        case Operation::add_relu: return std::clamp<int64_t>(a + b, 0, INT16_MAX);
        case Operation::sub_relu: return std::clamp<int64_t>(a - b, 0, INT16_MAX);
        case Operation::shift_left: return uint64_t(a) << shift;
        case Operation::shift_right: return a >> shift;
        case Operation::shift_right_rounded: return (a + (int64_t{1} << shift >> 1)) >> shift;
        default: return a;
    }
}

template <class T>
void integer_loop(Operation operation, uint8_t* dst, const uint8_t* src0, const uint8_t* src1, Scalar scalar, uint32_t count) {
    for (uint32_t index = 0; index < count; ++index) {
        const T b = src1 ? load_as<T>(src1, index) : scalar.as<T>();
        store_as<T>(dst, index, integer_result(operation, load_as<T>(src0, index), b));
    }
}

LaneMap::Reuse reuse_of(Operation operation) {
    if (operation >= Operation::mul_add_dst) return LaneMap::Reuse::reads_dst;
    const bool may_accumulate = operation >= Operation::add && operation <= Operation::min && operation != Operation::div;
    return may_accumulate ? LaneMap::Reuse::through_src1 : LaneMap::Reuse::none;
}

// Unlike the others, Copy takes a counting mask as the length of each repeat.
void copy_counted(const Instruction& instruction, const LaneMap& map, const Extent& extent) {
    const Vector &dst = map.dst, &src = *map.sources[0];
    const uint32_t count = Lanes(instruction, extent, bits_of(dst.type)).count, per_block = kBlockBytes / bytes_of(dst.type);
    instruction.expect_aligned(dst);
    instruction.expect_aligned(src);
    for (uint32_t repeat = 0, repeats = checked_repeats(instruction, extent.repeats); repeat < repeats; ++repeat) {
        for (uint32_t lane = 0; lane < count; lane += per_block) {
            instruction.copy(dst, dst.address(repeat, lane), src, src.address(repeat, lane), dst.bytes(std::min(per_block, count - lane)));
        }
    }
}

void compute_lanes(const Call& call, Operation operation, LaneMap map, const Extent& extent, Scalar scalar) {
    const Instruction instruction(call, Pipe::v);
    const Type type = map.dst.type;
    if (operation == Operation::reciprocal || operation == Operation::rsqrt) {
        instruction.core.warn(Kind::unsupported, call,
                              {" is exact here, but on the chip a rough guess that misses the usual tolerances. "
                               "Use Div where that matters."});
    }
    const bool is_moved = operation == Operation::copy;
    const ElementLoop loop = is_float(type) && !is_moved ? loops.arithmetic(operation, type, map.sources[0]->type) : nullptr;
    const float number = load_number(type, &scalar.bits);
    const auto integers = type == Type::int16    ? integer_loop<int16_t>
                          : type == Type::uint16 ? integer_loop<uint16_t>
                          : type == Type::int32  ? integer_loop<int32_t>
                                                 : integer_loop<uint32_t>;
    const auto work = [&](uint8_t* dst, const uint8_t* src0, const uint8_t* src1, uint32_t count, uint32_t) {
        if (is_moved) return void(std::memmove(dst, src0, count * bytes_of(type)));
        if (!loop) return integers(operation, dst, src0, src1, scalar, count);
        loop(dst, src0, src1, number, count);
        if (instruction.core.registers.saturates) saturate(type, dst, count);
    };
    map.reuse = reuse_of(operation);
    if (is_moved && instruction.core.registers.mask_mode == AscendC::MaskMode::COUNTER) return copy_counted(instruction, map, extent);
    map.run(instruction, extent, std::ref(work));
}

}  // namespace

void compute(const Call& call, Operation operation, const UnaryOperands& operands, const Extent& extent, Scalar scalar) {
    compute_lanes(call, operation, {{operands.dst, 0}, {Vector(operands.src, 1)}}, extent, scalar);
}

void compute(const Call& call, Operation operation, const BinaryOperands& operands, const Extent& extent) {
    compute_lanes(call, operation, {{operands.dst, 0}, {Vector(operands.src0, 1), Vector(operands.src1, 2)}}, extent, {});
}

}  // namespace ascendc
