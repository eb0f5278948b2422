#include "global_memory.h"

#include "hostacl/extend.h"
#include "instruction.h"

namespace ascendc {
namespace {

constexpr uint64_t kRepeatsOfPolling = 64;
constexpr uint64_t kRepeatsOfDeadlock = 200'000;

uintptr_t distance(const Region& region, uintptr_t address) {
    if (region.holds(address)) return 0;
    return address < region.begin ? region.begin - address : address - region.end + 1;
}

// An allocation may hold named buffers with guards round them, and a stray address means the nearest.
std::optional<Region> find_region(const Settings& settings, uintptr_t address) {
    for (const Region& buffer : settings.buffers) {
        if (buffer.holds(address)) return buffer;
    }
    void* start = nullptr;
    size_t bytes = 0;
    if (!hostaclFindAllocation(reinterpret_cast<void*>(address), &start, &bytes)) return std::nullopt;
    const Region allocation{text({"an allocation of ", bytes, " bytes"}), uintptr_t(start), uintptr_t(start) + bytes};
    const Region* nearest = nullptr;
    for (const Region& buffer : settings.buffers) {
        if (buffer.begin < allocation.begin || buffer.end > allocation.end) continue;
        if (!nearest || distance(buffer, address) < distance(*nearest, address)) nearest = &buffer;
    }
    return nearest ? *nearest : allocation;
}

void report_outside(const Instruction& instruction, const Region& region, int argument, GlobalMemory::Span bytes,
                    Touch touch) {
    Core& core = instruction.core;
    const Call& call = instruction.call;
    const int64_t first = bytes.begin - region.begin, last = bytes.end - 1 - region.begin;
    const uint64_t size = region.end - region.begin;
    const char* verb = touch == Touch::read ? " reads bytes " : " writes bytes ";
    // aclrtMalloc rounds a size up to whole blocks, and adds one.
    const bool fits_padding = first >= 0 && uint64_t(last) < (size + 63) / 32 * 32;
    const bool may_be_meant = fits_padding && region.is_named && touch != Touch::read;
    const Parts where = {verb, first, " to ", last, " of ", region.name, region.is_named ? " (of " : "",
                         region.is_named ? Part(size) : Part(""), region.is_named ? " bytes)" : "", " through ",
                         Argument{call, argument}, ". Copy the tail with DataCopyPad, and check the offset.",
                         may_be_meant ? " If the kernel's callers pad, set check.slack_bytes." : ""};
    if (touch == Touch::read) {
        core.warn(Kind::overread, call, where);
    } else if (fits_padding && !region.is_named) {
        core.warn(Kind::global_bounds, call, where);
    } else {
        core.fail(Kind::global_bounds, call, where);
    }
}

}  // namespace

void GlobalMemory::begin_block(bool is_checked) {
    log.regions.clear();
    log.junk.clear();
    log.epochs.clear();
    if (is_checked) log.epochs.emplace_back();
    read_bytes = write_bytes = 0;
    watch(0, 1);
}

void GlobalMemory::end_block() {
    for (RegionLog& region : log.regions) {
        if (!region.is_written) continue;
        for (AccessList& list : region.lists) list.merge(0);
    }
}

size_t GlobalMemory::region_of(const Instruction& instruction, const Global& tensor, int argument) {
    const auto origin = uintptr_t(tensor.origin);
    for (size_t index = 0; index < log.regions.size(); ++index) {
        if (log.regions[index].region.holds(origin)) return index;
    }
    Core& core = instruction.core;
    std::optional<Region> region = find_region(*core.settings, origin);
    if (!region) region = find_region(*core.settings, uintptr_t(tensor.address));
    if (!region) {
        core.stop(Kind::global_bounds, instruction.call,
                  {" uses ", Argument{instruction.call, argument},
                   origin ? ", which points outside all device memory. Check its offset, and pass memory from aclrtMalloc."
                          : ", which has no address. Call SetGlobalBuffer first."});
    }
    for (size_t index = 0; index < log.regions.size(); ++index) {
        if (log.regions[index].region.begin == region->begin) return index;
    }
    log.regions.emplace_back().region = std::move(*region);
    return log.regions.size() - 1;
}

GlobalMemory::Span GlobalMemory::copy(const Instruction& instruction, size_t index, int argument, Span bytes, Touch touch) {
    const Region& region = log.regions[index].region;
    (touch == Touch::read ? read_bytes : write_bytes) += bytes.end - bytes.begin;
    if (bytes.begin < region.begin || bytes.end > region.end) {
        report_outside(instruction, region, argument, bytes, touch);
        const Span inside{std::max(bytes.begin, region.begin), std::min(bytes.end, region.end)};
        if (inside.begin >= inside.end) return {bytes.begin, bytes.begin};
        bytes = inside;
    }
    if (!instruction.core.is_checked) return bytes;
    order_after_copies(instruction, index, argument, bytes, touch);
    instruction.core.scalar_cache.note_copy(instruction, argument, bytes, touch);
    add(index, {bytes.begin, bytes.end, instruction.call, epoch(), instruction.tick, instruction.pipe, touch});
    return bytes;
}

void GlobalMemory::add(size_t region, const GlobalAccess& access) {
    log.regions[region].is_written |= access.touch != Touch::read;
    log.regions[region].lists[access.pipe].add(access);
}

void GlobalMemory::order_after_copies(const Instruction& instruction, size_t region, int argument, Span bytes, Touch touch) {
    Core& core = instruction.core;
    for (const Pipe other : {Pipe::mte2, Pipe::mte3, Pipe::mte1, Pipe::fix}) {
        const AccessList& list = log.regions[region].lists[other];
        if (touch == Touch::read && (other == Pipe::mte2 || other == Pipe::mte1)) continue;
        if (bytes.end <= list.lowest || bytes.begin >= list.highest) continue;
        const Tick done = core.pipes.done_before(instruction.pipe, other);
        for (size_t index = list.accesses.size(); index-- > list.merged && list.accesses[index].tick > done;) {
            const GlobalAccess& old = list.accesses[index];
            if (old.end <= bytes.begin || old.begin >= bytes.end || old.tick == instruction.tick) continue;
            if (old.touch == Touch::atomic && touch == Touch::atomic) continue;
            if (instruction.pipe == Pipe::s && core.has_auto_sync() && core.has(other)) {
                core.pipes.order(other, Pipe::s);
            } else {
                instruction.report_order(argument, touch != Touch::read, old.call, other, old.touch != Touch::read);
            }
            break;
        }
    }
}

Signal GlobalMemory::signal(uint32_t core, const Clock& clock) {
    if (log.epochs.empty()) return {core, clock, nullptr};
    log.epochs.push_back(log.epochs.back());
    return {core, clock, log.epochs.back()};
}

void GlobalMemory::learn(const Knowledge& news) {
    if (log.epochs.empty()) return;
    Knowledge knowledge = news;
    if (log.epochs.back()) join(knowledge, *log.epochs.back());
    log.epochs.push_back(std::make_shared<const Knowledge>(std::move(knowledge)));
}

void GlobalMemory::watch(uintptr_t address, uint64_t patience) {
    watched_ = address;
    patience_ = patience;
    fetches_ = repeats_ = hopeless_repeats_ = 0;
}

void GlobalMemory::note_store(const Instruction& instruction) {
    watch(0, 1);
    Core& core = instruction.core;
    if (!core.is_polling) return;
    const Launch::Lock lock(core.launch->mutex);
    core.launch->end_giving_way(core);
}

void GlobalMemory::note_repeated_fetch(const Instruction& instruction) {
    fetches_ = 0;
    if (++repeats_ % kRepeatsOfPolling != 0) return;
    Core& core = instruction.core;
    hopeless_repeats_ = core.launch->give_way(core) ? 0 : hopeless_repeats_ + kRepeatsOfPolling;
    if (hopeless_repeats_ > kRepeatsOfDeadlock) {
        core.stop(Kind::deadlock, instruction.call,
                  {" keeps reading the same address in block ", core.block(), ", and no other block is left to change it."});
    }
    std::this_thread::yield();
}

}  // namespace ascendc
