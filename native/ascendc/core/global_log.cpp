#include "global_log.h"

#include <tuple>

namespace ascendc {
namespace {

// A pipe's queue of instructions is far shorter, so older copies have ended whatever the kernel does.
constexpr size_t kRecentAccesses = 4096;

bool extend(GlobalAccess& access, const GlobalAccess& next) {
    if (next.begin > access.end || next.begin < access.begin || next.touch != access.touch ||
        next.epoch != access.epoch || !is_same_place(next.call, access.call)) {
        return false;
    }
    access.end = std::max(access.end, next.end);
    access.tick = std::max(access.tick, next.tick);
    return true;
}

}  // namespace

void AccessList::add(const GlobalAccess& access) {
    lowest = std::min(lowest, access.begin);
    highest = std::max(highest, access.end);
    if (access.pipe == Pipe::s && !accesses.empty() && extend(accesses.back(), access)) return;
    accesses.push_back(access);
    if (accesses.size() > 2 * merged + 4 * kRecentAccesses) merge(kRecentAccesses);
}

void AccessList::merge(size_t recent_to_keep) {
    if (accesses.size() <= recent_to_keep + 1) return;
    const auto old_end = accesses.end() - recent_to_keep;
    const auto is_before = [](const GlobalAccess& a, const GlobalAccess& b) {
        return std::tie(a.epoch, a.touch, a.call.line, a.begin) < std::tie(b.epoch, b.touch, b.call.line, b.begin);
    };
    if (!std::is_sorted(accesses.begin(), old_end, is_before)) std::sort(accesses.begin(), old_end, is_before);
    auto last = accesses.begin();
    for (auto next = last + 1; next != old_end; ++next) {
        if (!extend(*last, *next)) *++last = *next;
    }
    merged = ++last - accesses.begin();
    accesses.erase(last, old_end);
}

}  // namespace ascendc
