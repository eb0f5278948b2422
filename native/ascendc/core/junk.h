// Which bytes of UB hold no defined value, and why. Kernels compute on junk all the time, in the lanes past a
// tail, so junk spreads to results in silence. It is a hazard only where it is stored or read as a scalar.
#pragma once

#include <vector>

#include "runtime/finding.h"

namespace ascendc {

constexpr uint32_t kUbBytes = AscendC::TOTAL_UB_SIZE;
constexpr uint32_t kBlockBytes = 32;
constexpr uint32_t kUbBlocks = kUbBytes / kBlockBytes;
constexpr uint8_t kPoison = 0xff;  // NaN in every float type

enum class Cause : uint8_t { unwritten, padding, past_local_end, past_global_end };

struct JunkOrigin {
    Cause cause;
    Call call;
    int argument;
};

Kind kind_of(const JunkOrigin& origin);
std::string story_of(const JunkOrigin& origin);

using Junk = uint8_t;  // an index of origins
constexpr Junk kDefined = 0;
constexpr Junk kFresh = 1;  // nothing has written it, and nothing has read it yet

class JunkMap {
public:
    void forget_origins() { origins_.resize(kFresh + 1, {Cause::unwritten, kNowhere, 0}); }
    Junk name(const JunkOrigin& origin);
    const JunkOrigin& origin(Junk junk) const { return origins_[junk]; }

    // The first junk among these bytes.
    Junk find(uint32_t address, uint32_t bytes) const {
        const uint32_t block = address / kBlockBytes, offset = address % kBlockBytes;
        if (offset + bytes > kBlockBytes) return find_in_blocks(address, bytes);
        return bits_[block] & bits_of(offset, bytes) ? origin_of_[block] : kDefined;
    }

    void set(uint32_t address, uint32_t bytes, Junk junk) {
        const uint32_t block = address / kBlockBytes, offset = address % kBlockBytes;
        if (offset + bytes > kBlockBytes) return set_in_blocks(address, bytes, junk);
        if (junk) origin_of_[block] = junk;
        bits_[block] = junk ? bits_[block] | bits_of(offset, bytes) : bits_[block] & ~bits_of(offset, bytes);
    }

private:
    static uint32_t bits_of(uint32_t offset, uint32_t bytes) { return ((uint64_t{1} << bytes) - 1) << offset; }
    Junk find_in_blocks(uint32_t address, uint32_t bytes) const;
    void set_in_blocks(uint32_t address, uint32_t bytes, Junk junk);

    uint32_t bits_[kUbBlocks + 1];  // one for each byte; an empty range may start at the end
    Junk origin_of_[kUbBlocks + 1];
    std::vector<JunkOrigin> origins_;
};

}  // namespace ascendc
