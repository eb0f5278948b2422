#include "ascendc/rearrange.h"

#include "moves.h"

namespace ascendc {
namespace {

// For the numbers that say what to move. Junk among them sends the instruction anywhere.
const uint8_t* read_control(const Instruction& instruction, Tensor tensor, uint64_t address, uint64_t bytes) {
    const uint8_t* const control = instruction.read(tensor, address, bytes);
    if (const Junk junk = instruction.junk_in(tensor, address, bytes)) {
        const JunkOrigin& origin = instruction.core.ub.junk.origin(junk);
        instruction.core.stop(kind_of(origin), instruction.call,
                              {" takes junk from ", Argument{instruction.call, tensor.argument}, ": ", story_of(origin)}, origin.call);
    }
    return control;
}

// Huawei's pages rule it out, and its own kernels do it. Call this after the write, which leaves its tick on the blocks.
void expect_not_in_place(const Instruction& instruction, uint64_t source_address) {
    Core& core = instruction.core;
    const Call& call = instruction.call;
    if (!core.is_checked || core.ub.written(Pipe::v)[source_address / kBlockBytes] != instruction.tick) return;
    core.warn(Kind::argument, call,
              {" reads bytes of ", Argument{call, 1}, " that it also writes, which can go wrong on the chip. "
               "Give the result memory of its own."});
}

bool is_in_pattern(uint8_t pattern, uint32_t lane) {
    return pattern <= 2 ? lane % 2 + 1 == pattern : pattern == 7 || lane % 4 + 3 == pattern;
}

}  // namespace

void spread_over_blocks(const Call& call, const Operand& target, const Local& src, int64_t repeats) {
    const Instruction instruction(call, Pipe::v);
    const Vector dst(target, 0);
    const uint32_t size = bytes_of(dst.type), per_block = kBlockBytes / size;
    instruction.expect_aligned(dst);
    instruction.expect_aligned({src, 1});
    for (uint32_t repeat = 0, end = checked_repeats(instruction, repeats); repeat < end; ++repeat) {
        const uint64_t from = src.address + repeat * 8 * size;
        uint8_t values[kBlockBytes];  // a repeat reads all its elements before it writes any
        Junk junk[8];
        std::memcpy(values, instruction.read({src, 1}, from, 8 * size), 8 * size);
        for (uint32_t index = 0; index < 8; ++index) junk[index] = instruction.junk_in({src, 1}, from + index * size, size);
        for (uint32_t index = 0; index < 8; ++index) {
            const uint64_t to = dst.address(repeat, index * per_block);
            uint8_t* const block = instruction.write(dst, to, kBlockBytes);
            instruction.set_junk(to, kBlockBytes, junk[index]);
            for (uint32_t byte = 0; byte < kBlockBytes; byte += size) std::memcpy(block + byte, values + index * size, size);
        }
        expect_not_in_place(instruction, from);
    }
}

void gather_elements(const Call& call, const Operand& dst, const Local& src, const Local& offsets, uint32_t base,
                     const Extent& extent) {
    const Instruction instruction(call, Pipe::v);
    const uint32_t size = bytes_of(dst.type);
    instruction.expect_aligned({src, 1});
    instruction.expect_aligned({offsets, 2});
    const bool shares_buffer = dst.tensor.buffer_begin < src.buffer_end && src.buffer_begin < dst.tensor.buffer_end;
    const auto work = [&](uint8_t* to, const uint8_t*, const uint8_t*, uint32_t count, uint32_t position) {
        const uint8_t* const control = read_control(instruction, {offsets, 2}, offsets.address + 4ull * position, 4ull * count);
        Moves moves(instruction);
        for (uint32_t index = 0; index < count; ++index) {
            const uint32_t from = src.address + base + load_as<uint32_t>(control, index);
            if (from % size) {
                instruction.core.fail(Kind::alignment, call,
                                      {" has the offset ", from - src.address, ", which splits an element. Offsets count bytes."});
            }
            instruction.read({src, 1}, from, size);
            expect_not_in_place(instruction, from);
            const uint32_t target = to - instruction.core.ub.at(0) + index * size;
            if (!shares_buffer) {
                instruction.move(target, {src, 1}, from, size);
                continue;
            }
            moves.add({dst.tensor, 0}, target, {src, 1}, from, size);
            if (index + 1 == count || (position + index + 1) * size % kRepeatBytes == 0) moves.finish();
        }
    };
    LaneMap{{dst, 0}, {}, LaneMap::Reuse::none, false}.run(instruction, extent, std::ref(work));
}

void gather_blocks(const Call& call, const Operand& target, const Local& src, const Local& offsets, int64_t repeats) {
    const Instruction instruction(call, Pipe::v);
    const Vector dst(target, 0);
    const uint32_t blocks = 8 * checked_repeats(instruction, repeats);
    for (const Tensor tensor : {Tensor(dst), Tensor{src, 1}, Tensor{offsets, 2}}) instruction.expect_aligned(tensor);
    const uint8_t* const control = read_control(instruction, {offsets, 2}, offsets.address, 4 * blocks);
    for (uint32_t block = 0; block < blocks; ++block) {
        const uint32_t offset = load_as<uint32_t>(control, block);
        if (offset % kBlockBytes) instruction.core.fail(Kind::alignment, call, {" has the offset ", offset, ". Use multiples of 32."});
        instruction.copy(dst, dst.address(block / 8, block % 8 * kBlockBytes / bytes_of(dst.type)), {src, 1},
                         uint64_t{src.address} + offset, kBlockBytes);
    }
}

uint64_t gather_by_bits(const Call& call, const Operand& dst, const Local& source, const Local* bits, uint8_t pattern,
                        bool is_counted, uint32_t count, const AscendC::GatherMaskParams& params) {
    const Instruction instruction(call, Pipe::v);
    if (!bits && (pattern < 1 || pattern > 7)) instruction.core.stop(Kind::argument, call, {" has the pattern ", pattern, ". Use 1 to 7."});
    const Vector src({source, dst.type, params.src0BlockStride, params.src0RepeatStride}, 1);
    const uint32_t size = bytes_of(dst.type), lanes = is_counted ? count : kRepeatBytes / size;
    instruction.expect_aligned({dst.tensor, 0});
    instruction.expect_aligned(src);
    if (bits) instruction.expect_aligned({*bits, 2});
    uint64_t kept = 0;
    for (uint32_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
        const uint64_t at = bits ? bits->address + uint64_t{repeat} * params.src1RepeatStride * kBlockBytes : 0;
        const uint8_t* const control = bits ? instruction.read({*bits, 2}, at, (lanes + 7) / 8) : nullptr;
        for (uint32_t lane = 0; lane < lanes; ++lane) {
            if (control ? !(control[lane / 8] >> lane % 8 & 1) : !is_in_pattern(pattern, lane)) continue;
            instruction.copy({dst.tensor, 0}, dst.tensor.address + kept++ * size, src, src.address(repeat, lane), size);
        }
    }
    instruction.core.registers.mask_mode = AscendC::MaskMode::NORMAL;
    return instruction.core.registers.elements_kept = kept;
}

void gather_by_bits_under_mask(const Call& call, const Operand& dst, const Local& src, const Local* bits, uint8_t pattern,
                               const AscendC::GatherMaskParams& params) {
    Registers& registers = this_core(call).registers;
    const AscendC::MaskMode mode = registers.mask_mode;
    gather_by_bits(call, dst, src, bits, pattern, mode == AscendC::MaskMode::COUNTER, registers.mask[0], params);
    registers.mask_mode = mode;
}

uint64_t kept_count(const Call& call) { return this_core(call).registers.elements_kept; }

void transpose_blocks(const Call& call, const Local* dst, const Local* src, Type type, const AscendC::TransDataTo5HDParams& params) {
    const Instruction instruction(call, Pipe::v);
    const uint32_t size = bytes_of(type), columns = size == 4 ? 8 : 16;
    Moves moves(instruction);
    for (int row = 0; row < 16; ++row) {
        instruction.expect_aligned({dst[row], 0});
        instruction.expect_aligned({src[row], 1});
    }
    for (uint32_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
        const uint32_t step = params.repeatTimes == 1 ? 1 : repeat;  // a single repeat takes the strides as offsets
        const uint32_t to = step * params.dstRepStride * kBlockBytes + (size == 1 && params.dstHighHalf ? 16 : 0);
        const uint32_t from = step * params.srcRepStride * kBlockBytes + (size == 1 && params.srcHighHalf ? 16 : 0);
        for (uint32_t element = 0; element < 16 * columns; ++element) {
            const Local &target = dst[element / columns], &source = src[element % 16];
            moves.add({target, 0}, target.address + to + element % columns * size, {source, 1},
                      source.address + from + element / 16 * size, size);
        }
        moves.finish();
    }
}

void transpose_matrices(const Call& call, const UnaryOperands& operands, const Local* scratch,
                        const AscendC::TransposeParamsExt& params) {
    using AscendC::TransposeType;
    const Instruction instruction(call, Pipe::v);
    const Vector dst(operands.dst, 0), src(operands.src, 1);
    const bool is_square = params.transposeType == TransposeType::TRANSPOSE_ND2ND_B16;
    uint64_t rows = is_square ? 16 : params.cSize, columns = is_square ? 16 : params.hSize * params.wSize;
    if (params.transposeType == TransposeType::TRANSPOSE_NHWC2NCHW) std::swap(rows, columns);
    instruction.expect_aligned(dst);
    instruction.expect_aligned(src);
    if (!is_square) use_scratch(instruction, scratch, 2);
    const uint32_t size = bytes_of(dst.type);
    Moves moves(instruction);
    for (uint64_t element = 0; element < (is_square ? 1 : params.nSize) * rows * columns; ++element) {
        const uint64_t within = element % (rows * columns), from = element - within + within % rows * columns + within / rows;
        moves.add(dst, dst.tensor.address + element * size, src, src.tensor.address + from * size, size);
    }
    moves.finish();
}

void broadcast(const Call& call, const UnaryOperands& operands, const Local* scratch, const uint32_t* dst_shape,
               const uint32_t* src_shape, int32_t axes, int32_t axis) {
    const Instruction instruction(call, Pipe::v);
    const Vector dst(operands.dst, 0), src(operands.src, 1);
    for (int32_t each = 0; each < axes; ++each) {
        if (src_shape[each] == dst_shape[each] || (src_shape[each] == 1 && each == axis)) continue;
        instruction.core.stop(Kind::argument, call,
                              {" cannot stretch axis ", each, " from ", src_shape[each], " to ", dst_shape[each],
                               ". Only the axis that it names may grow, and only from 1."});
    }
    instruction.expect_aligned(dst);
    instruction.expect_aligned(src);
    if (scratch) use_scratch(instruction, scratch, 4);
    const uint64_t size = bytes_of(dst.type), columns = dst_shape[axes - 1], src_columns = src_shape[axes - 1];
    for (uint64_t row = 0; row < (axes == 2 ? dst_shape[0] : 1); ++row) {
        const uint64_t from = src.tensor.address + (axes == 2 ? row % src_shape[0] : 0) * src_columns * size;
        for (uint64_t column = 0; column < columns; column += src_columns) {
            instruction.copy(dst, dst.tensor.address + (row * columns + column) * size, src, from, src_columns * size);
        }
    }
    reset_mask(instruction.core);
}

}  // namespace ascendc
