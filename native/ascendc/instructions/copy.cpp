#include <mutex>
#include <utility>

#include "lanes.h"

namespace ascendc {
namespace {

constexpr uint32_t kMostRows = 4095;
constexpr uint64_t kMostRowBytes = 2097151;
constexpr uint64_t kStreamedRegionBytes = 8 << 20;  // a larger one will not stay in the host's cache
constexpr uint64_t kStreamedRowBytes = 512;
constexpr size_t kMostStoredJunk = 1024;

uint64_t in_whole_blocks(uint64_t bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes; }

// The bytes that each row moves.
uint64_t checked_row_bytes(const Instruction& instruction, const Rows& rows) {
    Core& core = instruction.core;
    const Call& call = instruction.call;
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

void load_row(const Instruction& instruction, size_t region, uint32_t address, uintptr_t from, uint32_t bytes) {
    Core& core = instruction.core;
    const auto inside = core.gm.copy(instruction, region, 1, {from, from + bytes}, Touch::read);
    if (inside.end - inside.begin < bytes) {
        std::memset(core.ub.at(address), kPoison, bytes);
        instruction.set_junk(address, bytes, core.ub.junk.name({Cause::past_global_end, instruction.call, 1}));
    }
    address += inside.begin - from;
    if (inside.end > inside.begin) std::memcpy(core.ub.at(address), reinterpret_cast<void*>(inside.begin), inside.end - inside.begin);
    instruction.set_junk(address, inside.end - inside.begin, kDefined);
}

void accumulate(const Registers& registers, uint8_t* to, const uint8_t* from, uint64_t bytes) {
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    const Type type = registers.atomic_type;
    for (uint64_t index = 0; index < bytes / bytes_of(type); ++index) {
        const double old = load_number(type, to, index), value = load_number(type, from, index);
        const double result = registers.atomic == Atomic::add   ? old + value
                              : value != value                  ? value
                              : registers.atomic == Atomic::max ? std::max(old, value)
                                                                : std::min(old, value);
        const int64_t wrapped = is_float(type) ? 0 : int64_t(result);
        is_float(type) ? store_number(type, to, index, result) : void(std::memcpy(to + index * bytes_of(type), &wrapped, bytes_of(type)));
    }
}

// Later copies may still overwrite it, so it is judged when the launch ends.
void note_stored_junk(const Instruction& instruction, size_t region, const uint8_t* to, Tensor source, uint32_t address,
                      uint32_t bytes) {
    if (!instruction.junk_in(source, address, bytes)) return;
    uint32_t first = 0, length = 1;
    while (first + kBlockBytes < bytes && !instruction.junk_in(source, address + first, kBlockBytes)) first += kBlockBytes;
    while (!instruction.junk_in(source, address + first, 1)) ++first;
    while (length < kBlockBytes && first + length < bytes && instruction.junk_in(source, address + first + length, 1)) ++length;
    GlobalLog& log = instruction.core.gm.log;
    const Region& target = log.regions[region].region;
    StoredJunk junk{instruction.call, instruction.core.ub.junk.origin(instruction.junk_in(source, address + first, 1)),
                    region, target.is_named && !target.is_scratch, to + first, length, {}};
    std::memcpy(junk.sample, junk.address, length);
    if (log.junk.size() == kMostStoredJunk) log.junk.pop_back();
    if (!target.is_scratch) log.junk.push_back(junk);
}

void store_row(const Instruction& instruction, size_t region, uintptr_t target, Tensor source, uint64_t address, uint32_t bytes) {
    Core& core = instruction.core;
    const bool is_atomic = core.registers.atomic != Atomic::none;
    instruction.read(source, address, bytes);
    const auto inside = core.gm.copy(instruction, region, 0, {target, target + bytes}, is_atomic ? Touch::atomic : Touch::write);
    if (inside.begin == inside.end) return;
    address += inside.begin - target;
    bytes = inside.end - inside.begin;
    auto* const to = reinterpret_cast<uint8_t*>(inside.begin);
    const Region& whole = core.gm.log.regions[region].region;
    if (is_atomic) {
        accumulate(core.registers, to, core.ub.at(address), bytes);
    } else if (whole.end - whole.begin > kStreamedRegionBytes && bytes >= kStreamedRowBytes) {
        loops.stream(to, core.ub.at(address), bytes);
    } else {
        std::memcpy(to, core.ub.at(address), bytes);
    }
    note_stored_junk(instruction, region, to, source, address, bytes);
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
    const uint64_t bytes = checked_row_bytes(instruction, rows);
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
        load_row(instruction, region, address + left, uintptr_t(source.address) + row * (bytes + rows.source_gap), bytes);
        if (padded == bytes) continue;
        std::optional<Scalar> value = padding.has_value ? padding.value : core.registers.pad_value;
        if (left + right == 0) std::memcpy(&value.emplace().bits, to, std::min<size_t>(rows.element_bytes, sizeof(uint64_t)));
        pad(instruction, address, left, rows.element_bytes, value);
        pad(instruction, address + left + bytes, padded - left - bytes, rows.element_bytes, value);
    }
}

void copy_rows(const Call& call, const Global& target, const Local& source, const Rows& rows) {
    const Instruction instruction(call, Pipe::mte3);
    const uint64_t bytes = checked_row_bytes(instruction, rows);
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
    const Instruction instruction(call, Pipe::v);
    const uint64_t bytes = checked_row_bytes(instruction, rows);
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
            load_row(instruction, region, address, uintptr_t(global.address) + far[burst], bytes);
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
