#include <utility>

#include "ascendc/cube_copy.h"
#include "rows_in_gm.h"

namespace ascendc {
namespace {

constexpr uint32_t kMostRows = 4095;
constexpr uint64_t kMostRowBytes = 2097151;

uint64_t in_whole_blocks(uint64_t bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes; }

// The bytes that each row moves: none if the tensor is the other kind of core's.
uint64_t checked_row_bytes(const Instruction& instruction, Tensor tensor, const Rows& rows) {
    Core& core = instruction.core;
    const Call& call = instruction.call;
    if (!core.owns(tensor.local)) return 0;
    if (core.is_cube) instruction.expect_in(AscendC::Hardware::L1, tensor, kBlockBytes);
    if (core.is_cube && !rows.is_whole_blocks) {
        core.stop(Kind::argument, call, {" does not reach L1 on the 910B. Use DataCopy with Nd2NzParams."});
    }
    if (rows.count > kMostRows) core.fail(Kind::argument, call, {" has a blockCount of ", rows.count, ". Use at most 4095."});
    if (rows.bytes > kMostRowBytes) core.stop(Kind::argument, call, {" moves rows of ", rows.bytes, " bytes, far more than UB has."});
    if (rows.count == 0) return 0;
    if (!rows.is_whole_blocks) {
        if (rows.bytes % rows.element_bytes) {
            core.warn(Kind::argument, call,
                      {" has a blockLen of ", rows.bytes, " bytes, which is no whole number of elements. It counts bytes."});
        }
        return rows.bytes;
    }
    if (const uint64_t rest = rows.bytes % kBlockBytes) {
        core.warn(Kind::alignment, call,
                  {" moves whole blocks of 32 bytes, and drops the last ", rest, " of its ", rows.bytes, ". Use DataCopyPad."});
    }
    return rows.bytes / kBlockBytes * kBlockBytes;
}

void pad(const Instruction& instruction, uint32_t address, uint32_t bytes, uint32_t element_bytes, std::optional<Scalar> value) {
    uint8_t* const to = instruction.core.ub.at(address);
    for (uint32_t byte = 0; byte < bytes; ++byte) to[byte] = value ? value->bits >> byte % element_bytes * 8 : kPoison;
    if (!instruction.core.is_checked || bytes == 0) return;
    instruction.set_junk(address, bytes, value ? kDefined : instruction.core.ub.junk.name({Cause::padding, instruction.call, 0}));
}

// The byte at which each burst starts, in the order of the copy.
std::vector<uint64_t> bursts_of(const Slices& slices, uint32_t axes, uint32_t element_bytes) {
    std::vector<uint64_t> starts{0};
    uint64_t pitch = element_bytes;
    for (uint32_t axis = 0; axis < axes; ++axis) {
        const AscendC::SliceInfo& slice = slices.axes[axis];
        const uint32_t length = axis == 0 ? slice.burstLen * kBlockBytes / element_bytes : 1;
        std::vector<uint64_t> inner = std::exchange(starts, {});
        for (uint64_t index = slice.startIndex; length && index + length - 1 <= slice.endIndex; index += length + slice.stride) {
            for (const uint64_t start : inner) starts.push_back(index * pitch + start);
        }
        pitch *= slice.shapeValue ? slice.shapeValue : slices.shape.shape[axis];
    }
    return starts;
}

}  // namespace

void copy_rows(const Call& call, const Local& target, const Global& source, const Rows& rows, const Padding& padding) {
    const Instruction instruction(call, Pipe::mte2);
    Core& core = instruction.core;
    const uint64_t bytes = checked_row_bytes(instruction, {target, 0}, rows);
    if (bytes == 0) return;
    const uint32_t left = padding.left * rows.element_bytes, right = padding.right * rows.element_bytes;
    if (std::max(left, right) > kBlockBytes) {
        core.fail(Kind::argument, call, {" pads a side with ", std::max(left, right), " bytes. Use at most 32."});
    }
    instruction.expect_aligned({target, 0});
    const size_t region = core.gm.region_of(instruction, source, 1);
    core.gm.note_fetch(instruction, uintptr_t(source.address));
    const uint64_t padded = in_whole_blocks(left + bytes + right);
    for (uint32_t row = 0; row < rows.count; ++row) {
        const uint64_t address = target.address + row * (padded + rows.target_gap);
        const uint8_t* const to = instruction.write({target, 0}, address, padded);
        load_row(instruction, region, {target, 0}, address + left, uintptr_t(source.address) + row * (bytes + rows.source_gap), bytes);
        if (padded == bytes) continue;
        std::optional<Scalar> value = padding.has_value ? padding.value : core.registers.pad_value;
        if (left + right == 0) std::memcpy(&value.emplace().bits, to, std::min<size_t>(rows.element_bytes, sizeof(uint64_t)));
        pad(instruction, address, left, rows.element_bytes, value);
        pad(instruction, address + left + bytes, padded - left - bytes, rows.element_bytes, value);
    }
}

void copy_rows(const Call& call, const Global& target, const Local& source, const Rows& rows) {
    const Instruction instruction(call, Pipe::mte3);
    const uint64_t bytes = checked_row_bytes(instruction, {source, 1}, rows);
    if (bytes == 0) return;
    instruction.expect_aligned({source, 1});
    const size_t region = instruction.core.gm.region_of(instruction, target, 0);
    instruction.core.gm.note_store(instruction);
    for (uint32_t row = 0; row < rows.count; ++row) {
        store_row(instruction, region, uintptr_t(target.address) + row * (bytes + rows.target_gap), {source, 1},
                  source.address + row * (in_whole_blocks(bytes) + rows.source_gap), bytes);
    }
}

void copy_rows(const Call& call, const Local& target, const Local& source, const Rows& rows) {
    if (GetPhyType(source.position) == AscendC::Hardware::L1) return copy_to_table(call, target, source, rows, false);
    if (GetPhyType(target.position) == AscendC::Hardware::L1) refuse(call, "a source in UB and a destination in L1");
    const Instruction instruction(call, Pipe::v);
    const uint64_t bytes = checked_row_bytes(instruction, {target, 0}, rows);
    if (bytes == 0) return;
    instruction.expect_aligned({target, 0});
    instruction.expect_aligned({source, 1});
    for (uint32_t row = 0; row < rows.count; ++row) {
        instruction.copy({target, 0}, target.address + row * (bytes + rows.target_gap), {source, 1},
                         source.address + row * (bytes + rows.source_gap), bytes);
    }
}

void copy_slices(const Call& call, const Local& local, const Slices& in_local, const Global& global, const Slices& in_global,
                 uint32_t axes, uint32_t element_bytes, bool is_inward) {
    const Instruction instruction(call, is_inward ? Pipe::mte2 : Pipe::mte3);
    Core& core = instruction.core;
    if (!core.owns(local)) return;
    if (axes < 1 || axes > AscendC::K_MAX_DIM) core.stop(Kind::argument, call, {" is given ", axes, " axes. Use 1 to 8."});
    const auto near = bursts_of(in_local, axes, element_bytes), far = bursts_of(in_global, axes, element_bytes);
    if (near.size() != far.size() || in_local.axes->burstLen != in_global.axes->burstLen) {
        core.stop(Kind::argument, call, {" has slices of different sizes on its two sides. Give both the same bursts."});
    }
    const Tensor tensor{local, is_inward ? 0 : 1};
    const uint32_t bytes = in_local.axes->burstLen * kBlockBytes;
    const size_t region = core.gm.region_of(instruction, global, is_inward ? 1 : 0);
    instruction.expect_aligned(tensor);
    for (size_t burst = 0; burst < near.size(); ++burst) {
        const uint64_t address = local.address + near[burst];
        if (is_inward) {
            instruction.write(tensor, address, bytes);
            load_row(instruction, region, tensor, address, uintptr_t(global.address) + far[burst], bytes);
        } else {
            store_row(instruction, region, uintptr_t(global.address) + far[burst], tensor, address, bytes);
        }
    }
}

void set_pad_value(const Call& call, Scalar value) { this_core(call).registers.pad_value = value; }

void set_atomic(const Call& call, Atomic operation) {
    this_core(call).registers.atomic = operation;
    this_core(call).registers.atomic_call = call;
}

void set_atomic_type(const Call& call, Type type) { this_core(call).registers.atomic_type = type; }

}  // namespace ascendc
