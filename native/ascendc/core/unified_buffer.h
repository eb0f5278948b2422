// A vector core's memory, and when each pipe last used each block of it.
#pragma once

#include <cstdlib>
#include <memory>

#include "junk.h"
#include "pipes.h"

namespace ascendc {

class UnifiedBuffer {
public:
    // The host's address of a byte is the chip's, plus a multiple of this.
    static constexpr uint32_t kAlignment = 256 << 10;

    UnifiedBuffer();
    uint8_t* at(uint32_t address) const { return memory_.get() + address; }

    // A block starts with junk. Only what it reaches is poisoned, so that small launches stay cheap.
    void begin_block();
    void reach(uint32_t end) {
        if (end > reached_) poison_up_to(end);
    }
    void forget_ticks();

    uint32_t peak_bytes = 0;
    JunkMap junk;
    Tick touched[kPipes][kUbBlocks];  // read or written
    Tick written[kPipes][kUbBlocks];

private:
    void poison_up_to(uint32_t end);

    const std::unique_ptr<uint8_t, void (*)(void*)> memory_;
    uint32_t reached_ = 0;
};

}  // namespace ascendc
