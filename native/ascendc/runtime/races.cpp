#include "races.h"

#include <algorithm>
#include <cstring>

namespace ascendc {
namespace {

// A wrong kernel can race in every pair of blocks. The first pairs tell the story.
constexpr int kMostRaces = 1000;

struct Party {
    const GlobalAccess* access;
    const CoreRecord* core;
    const Region* region;
};

bool precedes(const Party& first, const Party& second) {
    const auto& knowledge = second.core->log.epochs[second.access->epoch];
    return knowledge && knows(*knowledge, first.core->index, first.access->pipe, first.access->tick);
}

bool can_conflict(Touch a, Touch b) {
    if (a == Touch::read || b == Touch::read) return a != b && a != Touch::line && b != Touch::line;
    return a != Touch::atomic || b != Touch::atomic;
}

const char* verb_of(Touch touch) { return touch == Touch::read ? "reads" : "writes"; }

std::string name_of(const CoreRecord& core) { return text({core.is_cube ? "cube block " : "block ", core.block}); }

void report_race(Party a, Party b, const Settings& settings, Findings& findings) {
    if (a.core->index < b.core->index) std::swap(a, b);
    const GlobalAccess &mine = *a.access, &theirs = *b.access;
    const bool is_error = !(settings.allowed >> int(Kind::core_race) & 1);
    const int64_t offset = std::max(mine.begin, theirs.begin) - a.region->begin;
    if (mine.touch == Touch::line || theirs.touch == Touch::line) {
        return findings.add(Kind::core_race, is_error, a.core->block, mine.call,
                            {" in ", name_of(*a.core), " and ", theirs.call, " in ", name_of(*b.core),
                             " write the same 64-byte cache line, at byte ", offset, " of ", a.region->name,
                             ". SetValue writes whole lines back, so one can undo the other. "
                             "Give each block its own lines, or store with DataCopyPad."},
                            theirs.call);
    }
    const bool is_scalar = mine.pipe == Pipe::s || theirs.pipe == Pipe::s;
    findings.add(Kind::core_race, is_error, a.core->block, mine.call,
                 {" in ", name_of(*a.core), " ", verb_of(mine.touch), " byte ", offset, " of ", a.region->name,
                  ", which ", theirs.call, " in ", name_of(*b.core), " ", verb_of(theirs.touch),
                  a.core->is_cube != b.core->is_cube
                      ? ". Order them with CrossCoreSetFlag, on the pipe of the earlier one, and CrossCoreWaitFlag."
                      : ". Give each block its own bytes, use atomics, or put SyncAll between them.",
                  is_scalar ? " SetValue needs DataCacheCleanAndInvalid after it, and GetValue before it." : ""},
                 theirs.call);
}

// All the writes, and the reads of those regions that something writes.
std::vector<Party> possible_parties(const std::vector<CoreRecord>& records) {
    std::map<uintptr_t, uintptr_t> written;
    for (const CoreRecord& record : records) {
        for (const RegionLog& log : record.log.regions) {
            if (log.is_written) written[log.region.begin] = std::max(written[log.region.begin], log.region.end);
        }
    }
    std::vector<Party> parties;
    for (const CoreRecord& record : records) {
        for (const RegionLog& log : record.log.regions) {
            const auto overlaps = [&](auto range) { return range.first < log.region.end && log.region.begin < range.second; };
            if (std::none_of(written.begin(), written.end(), overlaps)) continue;
            for (const AccessList& list : log.lists) {
                for (const GlobalAccess& access : list.accesses) parties.push_back({&access, &record, &log.region});
            }
        }
    }
    return parties;
}

}  // namespace

void find_races(const std::vector<CoreRecord>& records, const Settings& settings, Findings& findings) {
    if (records.size() < 2) return;
    std::vector<Party> parties = possible_parties(records);
    std::stable_sort(parties.begin(), parties.end(),
                     [](const Party& a, const Party& b) { return a.access->begin < b.access->begin; });
    std::vector<Party> open[kTouches];  // those that began earlier, and may reach this far
    int races = 0;
    for (const Party& party : parties) {
        for (int touch = 0; touch < kTouches; ++touch) {
            if (!can_conflict(Touch(touch), party.access->touch)) continue;
            auto& others = open[touch];
            const auto has_ended = [&](const Party& other) { return other.access->end <= party.access->begin; };
            others.erase(std::remove_if(others.begin(), others.end(), has_ended), others.end());
            for (const Party& other : others) {
                if (other.core == party.core || precedes(other, party) || precedes(party, other)) continue;
                report_race(party, other, settings, findings);
                if (++races == kMostRaces) return;
            }
        }
        open[int(party.access->touch)].push_back(party);
    }
}

void find_stored_junk(const std::vector<CoreRecord>& records, const Settings& settings, Findings& findings) {
    for (const CoreRecord& record : records) {
        for (const StoredJunk& junk : record.log.junk) {
            if (std::memcmp(junk.address, junk.sample, junk.sample_bytes) != 0) continue;
            const Region& region = record.log.regions[junk.region].region;
            const Kind kind = kind_of(junk.origin);
            findings.add(kind, junk.is_error && !(settings.allowed >> int(kind) & 1), record.block, junk.call,
                         {" stores junk at byte ", uintptr_t(junk.address) - region.begin, " of ", region.name, ": ",
                          story_of(junk.origin)},
                         junk.origin.call);
        }
    }
}

}  // namespace ascendc
