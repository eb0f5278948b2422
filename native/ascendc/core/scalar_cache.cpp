#include "scalar_cache.h"

#include <cstring>

#include "instruction.h"

namespace ascendc {
namespace {

// Twice what the chip's cache holds. Beyond that, the chip has evicted lines too.
constexpr size_t kMostLines = 1024;
constexpr Tick kNever = UINT32_MAX;

uintptr_t line_of(uintptr_t address) { return address / kLineBytes * kLineBytes; }

uint64_t bytes_in_line(uintptr_t line, GlobalMemory::Span bytes) {
    const uintptr_t begin = std::max(bytes.begin, line), end = std::min(bytes.end, line + kLineBytes);
    return (end - begin == kLineBytes ? ~uint64_t{0} : (uint64_t{1} << (end - begin)) - 1) << (begin - line);
}

// A line may reach out of its region, and so out of mapped memory.
void read_line(uint8_t* to, uintptr_t line, const Region& region) {
    const uintptr_t begin = std::max(line, region.begin), end = std::min(line + kLineBytes, region.end);
    std::memcpy(to + (begin - line), reinterpret_cast<const void*>(begin), end - begin);
}

}  // namespace

void ScalarCache::begin_block() {
    lines_.clear();
    polls_.clear();
    last_ = nullptr;
    cleaned_ = kNoLine;
}

void ScalarCache::end_block(Core& core) {
    for (auto& entry : lines_) write_back(core, entry, kNever, true, false);
    for (const auto& [address, poll] : polls_) {
        if (poll.count == 1) core.gm.add(poll.region, poll.first);  // it was no loop, so it waited for nothing
    }
}

ScalarCache::Lines::value_type& ScalarCache::fetch(Core& core, size_t region, uintptr_t address) {
    if (last_ && last_->first == line_of(address)) return *last_;
    if (lines_.size() == kMostLines) {
        for (auto& entry : lines_) write_back(core, entry, core.pipes.now(), true, false);
        lines_.clear();
    }
    auto found = lines_.lower_bound(line_of(address));
    if (found == lines_.end() || found->first != line_of(address)) {
        found = lines_.emplace_hint(found, line_of(address), Line{region, core.gm.epoch()});
    }
    return *(last_ = &*found);
}

void* ScalarCache::access(const Instruction& instruction, size_t region, uintptr_t address, uint32_t bytes, Use use) {
    Core& core = instruction.core;
    const Call& call = instruction.call;
    auto& [start, line] = fetch(core, region, address);
    const uint64_t bits = bytes_in_line(start, {address, address + bytes});
    if (line.stale & (use == Use::write ? ~bits : bits)) {
        core.fail(Kind::pipe_order, call,
                  {" uses a line of the scalar cache that was fetched before ", line.copier, " changed ",
                   Argument{call, Argument::kObject}, ". Call DataCacheCleanAndInvalid between them."},
                  line.copier);
    }
    if (use != Use::write) {
        core.gm.add(region, {address, address + bytes, call, line.fetched, instruction.tick, Pipe::s, Touch::read});
    }
    if (use == Use::read) return reinterpret_cast<void*>(address);

    const Region& bounds = core.gm.log.regions[region].region;
    if (!line.dirty) {
        line.writer = call;
        line.dirtied = core.gm.epoch();
    }
    if (use == Use::lend) {
        if (!line.lent) read_line(line.before_lending, start, bounds);
        line.lent |= bits;
        return reinterpret_cast<void*>(address);
    }
    if (!line.dirty) {
        const Launch::Lock lock(core.launch->mutex);
        PolledLine& polled = core.launch->polled_lines[start];
        read_line(polled.old_bytes, start, bounds);
        polled.writer = core.index;
        polled.is_dirty = true;
    }
    line.dirty |= bits;
    return reinterpret_cast<void*>(address);
}

// operator() gave a reference, which was written if its bytes have changed.
void ScalarCache::settle_loans(Lines::value_type& entry) {
    Line& line = entry.second;
    for (uint64_t rest = line.lent; rest; rest &= rest - 1) {
        const int byte = __builtin_ctzll(rest);
        if (reinterpret_cast<const uint8_t*>(entry.first)[byte] != line.before_lending[byte]) line.dirty |= rest & -rest;
    }
    line.lent = 0;
}

void ScalarCache::write_back(Core& core, Lines::value_type& entry, Tick tick, bool is_whole_line, bool is_signal) {
    settle_loans(entry);
    const auto& [start, line] = entry;
    if (!line.dirty) return;
    const auto log = [&, start = start, &line = line](uint32_t from, uint32_t to, Touch touch) {
        core.gm.add(line.region, {start + from, start + to, line.writer, line.dirtied, tick, Pipe::s, touch});
    };
    for (uint32_t from = 0, to; from < kLineBytes; from = to) {
        const bool is_dirty = line.dirty >> from & 1;
        for (to = from; to < kLineBytes && (line.dirty >> to & 1) == is_dirty;) ++to;
        if (is_dirty || is_whole_line) log(from, to, is_dirty ? Touch::write : Touch::line);
    }
    const Launch::Lock lock(core.launch->mutex);
    auto& polled_lines = core.launch->polled_lines;
    const auto polled = polled_lines.find(start);
    if (polled == polled_lines.end()) return;
    polled->second.is_dirty = false;
    if (is_signal) polled->second.cleaned = core.gm.signal(core.index, core.pipes.promise(Pipe::s));
    if (!polled->second.cleaned) polled_lines.erase(polled);
}

void ScalarCache::clean(const Instruction& instruction, uintptr_t address, bool is_entire, bool writes_whole_lines) {
    cleaned_ = is_entire ? kEveryLine : line_of(address);
    last_ = nullptr;
    const auto [first, end] = is_entire ? std::pair(lines_.begin(), lines_.end()) : lines_.equal_range(cleaned_);
    for (auto entry = first; entry != end; ++entry) {
        write_back(instruction.core, *entry, instruction.tick, writes_whole_lines, true);
    }
    lines_.erase(first, end);
}

bool ScalarCache::takes_fresh_line(uintptr_t address) {
    if (cleaned_ != kEveryLine && cleaned_ != line_of(address)) return false;
    cleaned_ = kNoLine;
    return true;
}

// A loop that polls a flag is a sync; a single read is a race. To tell them apart, the first read of a flag
// that nothing else has ordered gives its old value, as it may on the chip.
void* ScalarCache::poll(const Instruction& instruction, size_t region, uintptr_t address, uint32_t bytes) {
    Core& core = instruction.core;
    const uintptr_t start = line_of(address);
    if (lines_.count(start) || address + bytes > start + kLineBytes) return access(instruction, region, address, bytes, Use::read);
    Poll& poll = polls_[address];
    poll.region = region;
    poll.first = {address, address + bytes, instruction.call, core.gm.epoch(), instruction.tick, Pipe::s, Touch::read};
    ++poll.count;

    const Launch::Lock lock(core.launch->mutex);
    const void* value = reinterpret_cast<const void*>(address);
    const auto found = core.launch->polled_lines.find(start);
    if (found != core.launch->polled_lines.end() && found->second.writer != core.index) {
        const PolledLine& line = found->second;
        const auto& known = core.gm.log.epochs.back();
        const bool is_news = line.cleaned && !(known && knows(*known, line.cleaned->core, Pipe::s, line.cleaned->clock[Pipe::s]));
        if (line.is_dirty || (is_news && poll.count == 1)) value = line.old_bytes + (address - start);
        if (is_news && poll.count > 1) {
            Knowledge news;
            line.cleaned->add_to(news);
            core.gm.learn(news);
        }
    }
    std::memcpy(polled_value_, value, bytes);
    fetch(core, region, address);
    return polled_value_;
}

void ScalarCache::check_copy(const Instruction& instruction, int argument, GlobalMemory::Span bytes, Touch touch) {
    const Call& call = instruction.call;
    for (auto entry = lines_.lower_bound(line_of(bytes.begin)); entry != lines_.end() && entry->first < bytes.end; ++entry) {
        settle_loans(*entry);
        Line& line = entry->second;
        const uint64_t bits = bytes_in_line(entry->first, bytes);
        if (touch == Touch::read ? line.dirty & bits : line.dirty) {
            instruction.core.fail(Kind::pipe_order, call,
                                  {touch == Touch::read ? " reads " : " writes ", Argument{call, argument}, ", where ",
                                   line.writer, " has left a line in the scalar cache. Call DataCacheCleanAndInvalid "
                                   "between them."},
                                  line.writer);
        }
        if (touch == Touch::read) continue;
        line.stale |= bits;
        line.copier = call;
    }
}

void* scalar_address(const Call& call, const Global& tensor, uint32_t bytes, Use use) {
    const Instruction instruction(call, Pipe::s);
    Core& core = instruction.core;
    const size_t index = core.gm.region_of(instruction, tensor, Argument::kObject);
    const Region& region = core.gm.log.regions[index].region;
    const auto address = uintptr_t(tensor.address);
    if (address < region.begin || address + bytes > region.end) {
        const Parts where = {use == Use::write ? " writes byte " : " reads byte ", address - region.begin, " of ",
                             region.name, ", which ends at byte ", region.end - region.begin, ". Check the index."};
        core.fail(Kind::global_bounds, call, where);
        if (bytes > sizeof core.nowhere) core.stop_quietly();
        return std::memset(core.nowhere, kPoison, sizeof core.nowhere);
    }
    if (use != Use::read && core.launch->is_on_trial()) core.launch->note_trial_store(tensor.address, bytes);
    (use == Use::write ? core.gm.write_bytes : core.gm.read_bytes) += bytes;
    const bool is_poll = use == Use::read && core.scalar_cache.takes_fresh_line(address);
    if (is_poll) core.gm.note_fetch(instruction, address);
    if (use == Use::write) core.gm.note_store(instruction);
    if (!core.is_checked) return tensor.address;
    core.gm.order_after_copies(instruction, index, Argument::kObject, {address, address + bytes},
                               use == Use::write ? Touch::write : Touch::read);
    if (is_poll) return core.scalar_cache.poll(instruction, index, address, bytes);
    return core.scalar_cache.access(instruction, index, address, bytes, use);
}

void clean_scalar_cache(const Call& call, const void* address, AscendC::CacheLine extent, bool writes_whole_lines) {
    const Instruction instruction(call, Pipe::s);
    loops.fence();
    instruction.core.scalar_cache.clean(instruction, uintptr_t(address), extent == AscendC::CacheLine::ENTIRE_DATA_CACHE,
                                        writes_whole_lines);
}

}  // namespace ascendc
