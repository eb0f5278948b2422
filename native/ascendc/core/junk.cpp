#include "junk.h"

#include <cstring>
#include <limits>

#include "instructions/loops.h"

namespace ascendc {

Kind kind_of(const JunkOrigin& origin) {
    if (origin.cause == Cause::past_local_end) return Kind::local_bounds;
    return origin.cause == Cause::past_global_end ? Kind::global_bounds : Kind::uninitialised;
}

std::string story_of(const JunkOrigin& origin) {
    const Argument tensor{origin.call, origin.argument};
    switch (origin.cause) {
        case Cause::unwritten:
            return text({origin.call, " read bytes of ", tensor, " that nothing had written. A core's memory starts as junk, "
                         "so fill them first, or use fewer elements."});
        case Cause::padding:
            return text({origin.call, " padded ", tensor, " with undefined values. Give it a rightPadding with "
                         "isPad set, or use fewer elements."});
        case Cause::past_extent:
            return text({origin.call, " left the rest of a fractal of ", tensor, " undefined. Use fewer rows or columns."});
        default:
            return text({origin.call, " read past the end of ", tensor, ". Use fewer elements."});
    }
}

Junk JunkMap::name(const JunkOrigin& origin) {
    for (size_t index = origins_.size() - 1; index > kFresh; --index) {
        const JunkOrigin& old = origins_[index];
        if (old.cause == origin.cause && old.argument == origin.argument && is_same_place(old.call, origin.call)) return index;
    }
    if (origins_.size() > std::numeric_limits<Junk>::max()) return kFresh;
    origins_.push_back(origin);
    return origins_.size() - 1;
}

Junk JunkMap::find_in_blocks(uint32_t address, uint32_t bytes) const {
    const uint32_t head = -address % kBlockBytes, first = (address + head) / kBlockBytes;
    const uint32_t blocks = (bytes - head) / kBlockBytes;
    if (const Junk junk = find(address, head)) return junk;
    if (loops.largest(&bits_[first], blocks) != 0) {
        uint32_t block = first;
        while (bits_[block] == 0) ++block;
        return origin_of_[block];
    }
    return find((first + blocks) * kBlockBytes, (bytes - head) % kBlockBytes);
}

void JunkMap::set_in_blocks(uint32_t address, uint32_t bytes, Junk junk) {
    const uint32_t head = -address % kBlockBytes, first = (address + head) / kBlockBytes;
    const uint32_t blocks = (bytes - head) / kBlockBytes, tail = (bytes - head) % kBlockBytes;
    if (head) set(address, head, junk);
    std::memset(&bits_[first], junk ? 0xff : 0, blocks * sizeof bits_[0]);
    if (junk) std::memset(&origin_of_[first], junk, blocks);
    if (tail) set((first + blocks) * kBlockBytes, tail, junk);
}

}  // namespace ascendc
