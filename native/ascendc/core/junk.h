// Which bytes of a core's memory hold no defined value, and why. Kernels compute on junk all the time, in the lanes past a
// tail, so junk spreads to results in silence. It is a hazard only where it is stored or read as a scalar.
#pragma once

#include <vector>

#include "runtime/finding.h"

namespace ascendc {

constexpr uint32_t kUbBytes = AscendC::TOTAL_UB_SIZE;
constexpr uint32_t kBlockBytes = 32;
constexpr uint8_t kPoison = 0xff;  // NaN in every float type

constexpr uint64_t units_in(uint64_t count, uint64_t unit) { return (count + unit - 1) / unit; }
constexpr uint64_t round_up(uint64_t count, uint64_t unit) { return units_in(count, unit) * unit; }

enum class Cause : uint8_t { unwritten, padding, past_extent, past_local_end, past_global_end };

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

using JunkOrigins = std::vector<JunkOrigin>;  // one list for all of a core's memories

// The junk in one block.
struct BlockJunk {
    uint32_t bits = 0;  // one for each byte
    Junk junk = kDefined;
};

class JunkMap {
public:
    JunkMap(uint32_t blocks, JunkOrigins& origins) : bits_(blocks + 1), origin_of_(blocks + 1), origins_(origins) {}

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

    BlockJunk block(uint32_t address) const { return {bits_[address / kBlockBytes], origin_of_[address / kBlockBytes]}; }
    void set_block(uint32_t address, BlockJunk junk) {
        bits_[address / kBlockBytes] = junk.bits;
        origin_of_[address / kBlockBytes] = junk.junk;
    }

private:
    static uint32_t bits_of(uint32_t offset, uint32_t bytes) { return ((uint64_t{1} << bytes) - 1) << offset; }
    Junk find_in_blocks(uint32_t address, uint32_t bytes) const;
    void set_in_blocks(uint32_t address, uint32_t bytes, Junk junk);

    std::vector<uint32_t> bits_;  // one for each byte; an empty range may start at the end
    std::vector<Junk> origin_of_;
    JunkOrigins& origins_;
};

}  // namespace ascendc
