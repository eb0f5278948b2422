// What one core did to global memory, and what it knew of the other cores at the time.
#pragma once

#include <map>

#include "junk.h"
#include "pipes.h"
#include "runtime/settings.h"

namespace ascendc {

constexpr uint32_t kLineBytes = 64;  // of the scalar unit's cache

// By index of core, up to which ticks its work is done.
using Knowledge = std::map<uint32_t, Clock>;

inline void join(Knowledge& knowledge, const Knowledge& other) {
    for (const auto& [core, clock] : other) join(knowledge[core], clock);
}

inline bool knows(const Knowledge& knowledge, uint32_t core, Pipe pipe, Tick tick) {
    const auto found = knowledge.find(core);
    return found != knowledge.end() && found->second[pipe] >= tick;
}

// What a core promises to those that wait for it.
struct Signal {
    uint32_t core;
    Clock clock;
    std::shared_ptr<const Knowledge> inherited;

    void add_to(Knowledge& knowledge) const {
        if (inherited) join(knowledge, *inherited);
        join(knowledge[core], clock);
    }
};

enum class Touch : uint8_t { read, write, atomic, line };  // `line` is the write-back of a whole cache line
constexpr int kTouches = 4;

// It begins in an epoch, and ends at a tick.
struct GlobalAccess {
    uintptr_t begin, end;
    Call call;
    uint32_t epoch;
    Tick tick;
    Pipe pipe;
    Touch touch;
};

struct AccessList {
    std::vector<GlobalAccess> accesses;
    size_t merged = 0;  // the first so many are merged; the others are in program order
    uintptr_t lowest = UINTPTR_MAX, highest = 0;

    void add(const GlobalAccess& access);
    void merge(size_t recent_to_keep);
};

struct RegionLog {
    Region region;
    bool is_written = false;
    AccessList lists[kPipes];
};

struct StoredJunk {
    Call call;
    JunkOrigin origin;
    size_t region;
    bool is_error;
    const uint8_t* address;
    uint32_t sample_bytes;
    uint8_t sample[kBlockBytes];  // to see whether something has overwritten it
};

struct GlobalLog {
    std::vector<RegionLog> regions;
    std::vector<std::shared_ptr<const Knowledge>> epochs;  // a new one begins at every sync with other cores
    std::vector<StoredJunk> junk;
};

}  // namespace ascendc
