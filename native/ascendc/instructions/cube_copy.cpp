#include "ascendc/cube_copy.h"

#include "numbers.h"
#include "rows_in_gm.h"

namespace ascendc {
namespace {

using AscendC::Hardware;

constexpr uint32_t kScaleBytes = 2 << 10;

void expect_range(const Instruction& instruction, const char* field, uint32_t value, uint32_t least, uint32_t most) {
    if (value >= least && value <= most) return;
    instruction.core.fail(Kind::argument, instruction.call, {" has a ", field, " of ", value, ". Use ", least, " to ", most, "."});
}

// Block c of row r goes to `address + c * column_bytes + r * row_bytes`. Zeros complete each row's last block.
struct Scatter {
    uint64_t address, column_bytes, row_bytes;
    uint32_t rows, bytes;  // in each row
};

void scatter_rows(const Instruction& instruction, size_t region, Tensor target, const Scatter& to, uintptr_t from, uint64_t pitch) {
    const uint32_t columns = units_in(to.bytes, kBlockBytes);
    const uint32_t run = to.row_bytes == kBlockBytes ? to.rows : 1;
    for (uint32_t column = 0; column < columns; ++column) {
        for (uint32_t row = 0; row < to.rows; row += run) {
            const uint64_t address = to.address + column * to.column_bytes + row * to.row_bytes;
            instruction.write(target, address, run * kBlockBytes);
            instruction.set_junk(target, address, run * kBlockBytes, kDefined);
        }
    }
    uint8_t* const memory = instruction.memory_of(target).at(0);
    std::vector<uint8_t> staged(columns * kBlockBytes);
    for (uint32_t row = 0; row < to.rows; ++row, from += pitch) {
        GlobalMemory::Span inside;
        const Junk outside = load_bytes(instruction, region, staged.data(), from, to.bytes, inside);
        const uint64_t first = to.address + row * to.row_bytes;
        for (uint32_t column = 0; column < columns; ++column) {
            std::memcpy(memory + first + column * to.column_bytes, &staged[column * kBlockBytes], kBlockBytes);
        }
        for (uint32_t byte = 0; outside && byte < to.bytes; ++byte) {
            if (from + byte >= inside.begin && from + byte < inside.end) continue;
            instruction.set_junk(target, first + byte / kBlockBytes * to.column_bytes + byte % kBlockBytes, 1, outside);
        }
    }
}

void widen_bias(const Instruction& instruction, Tensor target, uint64_t to, Tensor source, uint64_t from, uint32_t count) {
    uint8_t* const floats = instruction.write(target, to, count * sizeof(float));
    const uint8_t* const halves = instruction.read(source, from, count * sizeof(half));
    for (uint32_t index = 0; index < count; ++index) {
        store_as<float>(floats, index, load_as<half>(halves, index));
        instruction.set_junk(target, to + index * sizeof(float), sizeof(float),
                             instruction.junk_in(source, from + index * sizeof(half), sizeof(half)));
    }
}

}  // namespace

void copy_to_fractals(const Call& call, const Local& target, const Global& source, const AscendC::Nd2NzParams& params,
                      uint32_t element_bytes) {
    const Instruction instruction(call, Pipe::mte2);
    Core& core = instruction.core;
    if (!core.owns(target) || params.ndNum == 0 || params.nValue == 0 || params.dValue == 0) return;
    instruction.expect_in(core.is_cube ? Hardware::L1 : Hardware::UB, {target, 0}, kBlockBytes);
    const uint32_t bytes = params.dValue * element_bytes;
    expect_range(instruction, "ndNum", params.ndNum, 0, 4095);
    expect_range(instruction, "nValue", params.nValue, 0, 16384);
    if (params.nValue > 1) expect_range(instruction, "dstNzNStride", params.dstNzNStride, 1, 16384);
    if (bytes > kBlockBytes) expect_range(instruction, "dstNzC0Stride", params.dstNzC0Stride, 1, 16384);
    if (params.ndNum > 1 && params.dstNzMatrixStride * element_bytes % kBlockBytes) {
        core.stop(Kind::alignment, call, {" has a dstNzMatrixStride of ", params.dstNzMatrixStride, " elements. Keep it a multiple of 32 bytes."});
    }
    const size_t region = core.gm.region_of(instruction, source, 1);
    for (uint64_t matrix = 0; matrix < params.ndNum; ++matrix) {
        const Scatter to{target.address + matrix * params.dstNzMatrixStride * element_bytes, params.dstNzC0Stride * kBlockBytes,
                         params.dstNzNStride * kBlockBytes, params.nValue, bytes};
        scatter_rows(instruction, region, {target, 0}, to, uintptr_t(source.address) + matrix * params.srcNdMatrixStride * element_bytes,
                     params.srcDValue * element_bytes);
    }
}

void copy_to_table(const Call& call, const Local& target, const Local& source, const Rows& rows, bool widens) {
    const bool is_scales = GetPhyType(target.position) == Hardware::FIXBUF && !widens;
    const Instruction instruction(call, is_scales ? Pipe::fix : Pipe::mte1);
    Core& core = instruction.core;
    if (!core.takes_cube_work()) return;
    const uint32_t unit = is_scales ? 128 : 64;
    instruction.expect_in(is_scales ? Hardware::FIXBUF : Hardware::BIAS, {target, 0}, unit);
    instruction.expect_in(Hardware::L1, {source, 1}, kBlockBytes);
    const uint64_t bytes = rows.bytes / (rows.is_count ? unit : kBlockBytes) * unit, gap = rows.target_gap / kBlockBytes * unit;
    if (rows.is_count && bytes < rows.bytes) {
        core.warn(Kind::alignment, call, {" moves whole units of ", unit, " bytes, and drops the last ", rows.bytes - bytes, " of its ",
                                          rows.bytes, ". Round the count up."});
    }
    for (uint32_t row = 0; row < rows.count && bytes > 0; ++row) {
        const uint64_t to = target.address + row * (bytes * (1 + widens) + gap), from = source.address + row * (bytes + rows.source_gap);
        if (is_scales && to + bytes > kScaleBytes) {
            core.stop(Kind::cube_capacity, call, {" ends at byte ", to + bytes, " of the fixpipe buffer, which has ", kScaleBytes, " for scales."});
        }
        widens ? widen_bias(instruction, {target, 0}, to, {source, 1}, from, bytes / sizeof(half))
               : instruction.copy_blocks({target, 0}, to, {source, 1}, from, bytes);
    }
}

void fill_cube_memory(const Call& call, const Local& target, uint32_t repeats, uint32_t units, uint32_t gap, Scalar value,
                      uint32_t element_bytes) {
    const Hardware memory = GetPhyType(target.position);
    const bool is_l0 = memory == Hardware::L0A || memory == Hardware::L0B;
    const Instruction instruction(call, is_l0 ? Pipe::mte1 : Pipe::mte2);
    if (!instruction.core.takes_cube_work() || units == 0) return;
    const uint32_t unit = is_l0 ? kFractalBytes : kBlockBytes, bytes = units * unit;
    instruction.expect_in(is_l0 ? memory : Hardware::L1, {target, 0}, unit);
    for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
        const uint64_t address = target.address + repeat * (units + gap) * unit;
        uint8_t* const to = instruction.write({target, 0}, address, bytes);
        for (uint32_t done = 0; done < bytes; done += element_bytes) std::memcpy(to + done, &value.bits, element_bytes);
        instruction.set_junk({target, 0}, address, bytes, kDefined);
    }
}

}  // namespace ascendc
