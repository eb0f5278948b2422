#include "local_memory.h"

#include <cstring>

namespace ascendc {

// Pages that a kernel never uses are never mapped.
LocalMemory::LocalMemory(AscendC::Hardware which, JunkOrigins& origins)
    : kind(kind_of(which)),
      junk(kind.bytes / kBlockBytes, origins),
      blocks_(kind.bytes / kBlockBytes),
      memory_(static_cast<uint8_t*>(std::aligned_alloc(kAlignment, round_up(kind.bytes, kAlignment))), std::free),
      ticks_(static_cast<Tick*>(std::calloc(2 * kPipes * blocks_, sizeof(Tick))), std::free) {
    if (!memory_ || !ticks_) throw std::bad_alloc();
}

void LocalMemory::forget_ticks() { std::fill_n(ticks_.get(), 2 * kPipes * blocks_, 0); }

void LocalMemory::poison_up_to(uint32_t end) {
    const uint32_t bytes = round_up(end, 1024) - reached_;
    std::memset(at(reached_), kPoison, bytes);
    junk.set(reached_, bytes, kFresh);
    reached_ += bytes;
}

}  // namespace ascendc
