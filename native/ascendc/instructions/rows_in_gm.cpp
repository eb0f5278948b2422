#include "rows_in_gm.h"

#include <mutex>

#include "numbers.h"

namespace ascendc {
namespace {

constexpr uint64_t kStreamedRegionBytes = 8 << 20;  // a larger one will not stay in the host's cache
constexpr uint64_t kStreamedRowBytes = 512;
constexpr size_t kMostStoredJunk = 1024;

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

}  // namespace

Junk load_bytes(const Instruction& instruction, size_t region, uint8_t* to, uintptr_t from, uint32_t bytes, GlobalMemory::Span& inside,
                int argument) {
    inside = instruction.core.gm.copy(instruction, region, argument, {from, from + bytes}, Touch::read);
    const bool is_whole = inside.end - inside.begin == bytes;
    if (!is_whole) std::memset(to, kPoison, bytes);
    if (inside.end > inside.begin) std::memcpy(to + (inside.begin - from), reinterpret_cast<void*>(inside.begin), inside.end - inside.begin);
    return is_whole ? kDefined : instruction.core.ub.junk.name({Cause::past_global_end, instruction.call, argument});
}

void load_row(const Instruction& instruction, size_t region, Tensor target, uint32_t address, uintptr_t from, uint32_t bytes) {
    GlobalMemory::Span inside;
    const Junk outside = load_bytes(instruction, region, instruction.memory_of(target).at(address), from, bytes, inside);
    if (outside) instruction.set_junk(target, address, bytes, outside);
    instruction.set_junk(target, address + (inside.begin - from), inside.end - inside.begin, kDefined);
}

GlobalMemory::Span store_bytes(const Instruction& instruction, size_t region, uintptr_t target, const uint8_t* from, uint32_t bytes,
                               int argument) {
    Core& core = instruction.core;
    const bool is_atomic = core.registers.atomic != Atomic::none;
    const auto inside = core.gm.copy(instruction, region, argument, {target, target + bytes}, is_atomic ? Touch::atomic : Touch::write);
    if (inside.begin == inside.end) return inside;
    from += inside.begin - target;
    bytes = inside.end - inside.begin;
    auto* const to = reinterpret_cast<uint8_t*>(inside.begin);
    const Region& whole = core.gm.log.regions[region].region;
    if (is_atomic) {
        accumulate(core.registers, to, from, bytes);
    } else if (whole.end - whole.begin > kStreamedRegionBytes && bytes >= kStreamedRowBytes) {
        loops.stream(to, from, bytes);
    } else {
        std::memcpy(to, from, bytes);
    }
    return inside;
}

void note_stored_junk(const Instruction& instruction, size_t region, uintptr_t address, uint32_t bytes, Junk junk) {
    GlobalLog& log = instruction.core.gm.log;
    const Region& target = log.regions[region].region;
    if (target.is_scratch) return;
    StoredJunk stored{instruction.call, instruction.core.ub.junk.origin(junk), region, target.is_named,
                      reinterpret_cast<const uint8_t*>(address), bytes, {}};
    std::memcpy(stored.sample, stored.address, bytes);
    if (log.junk.size() == kMostStoredJunk) log.junk.pop_back();
    log.junk.push_back(stored);
}

void store_row(const Instruction& instruction, size_t region, uintptr_t target, Tensor source, uint64_t address, uint32_t bytes) {
    const auto inside = store_bytes(instruction, region, target, instruction.read(source, address, bytes), bytes);
    address += inside.begin - target;
    bytes = inside.end - inside.begin;
    if (bytes == 0 || !instruction.junk_in(source, address, bytes)) return;
    uint32_t first = 0, length = 1;
    while (first + kBlockBytes < bytes && !instruction.junk_in(source, address + first, kBlockBytes)) first += kBlockBytes;
    while (!instruction.junk_in(source, address + first, 1)) ++first;
    while (length < kBlockBytes && first + length < bytes && instruction.junk_in(source, address + first + length, 1)) ++length;
    note_stored_junk(instruction, region, inside.begin + first, length, instruction.junk_in(source, address + first, 1));
}

}  // namespace ascendc
