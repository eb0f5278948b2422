// One of a core's own memories, and when each pipe last used each block of it.
#pragma once

#include <cstdlib>
#include <memory>

#include "junk.h"
#include "pipes.h"

namespace ascendc {

struct MemoryKind {
    const char* name;
    uint32_t bytes;
};

// Kernels may divide 7 KiB of the fixpipe buffer among themselves, though scales lie only in its first 2.
constexpr MemoryKind kind_of(AscendC::Hardware memory) {
    constexpr MemoryKind kinds[] = {{"GM", 0},         {"UB", kUbBytes},   {"L1", 512 << 10},          {"L0A", 64 << 10},
                                    {"L0B", 64 << 10}, {"L0C", 128 << 10}, {"the bias table", 1 << 10}, {"the fixpipe buffer", 7 << 10},
                                    {"no memory", 0}};
    return kinds[int(memory)];
}

class LocalMemory {
public:
    // The host's address of a byte is the chip's, plus a multiple of this.
    static constexpr uint32_t kAlignment = 256 << 10;

    LocalMemory(AscendC::Hardware which, JunkOrigins& origins);
    uint8_t* at(uint32_t address) const { return memory_.get() + address; }

    // A block starts with junk. Only what it reaches is poisoned, so that small launches stay cheap.
    void begin_block() { reached_ = peak_bytes = 0; }
    void reach(uint32_t end) {
        if (end > reached_) poison_up_to(end);
    }

    Tick* touched(Pipe pipe) const { return ticks_.get() + 2 * pipe * blocks_; }  // read or written
    Tick* written(Pipe pipe) const { return touched(pipe) + blocks_; }
    void forget_ticks();

    const MemoryKind kind;
    uint32_t peak_bytes = 0;
    JunkMap junk;

private:
    void poison_up_to(uint32_t end);

    const uint32_t blocks_;
    const std::unique_ptr<uint8_t, void (*)(void*)> memory_;
    const std::unique_ptr<Tick, void (*)(void*)> ticks_;
    uint32_t reached_ = 0;
};

}  // namespace ascendc
