// A core's view of global memory: the bounds of each access, and its order among the core's own pipes.
#pragma once

#include "global_log.h"

namespace ascendc {

class Instruction;

class GlobalMemory {
public:
    void begin_block(bool is_checked);
    void end_block();

    // The index in `log.regions` of the region that the tensor is meant to lie in.
    size_t region_of(const Instruction& instruction, const Global& tensor, int argument);

    // The part of these bytes that lies inside the region. It reports the others, and logs the access.
    struct Span {
        uintptr_t begin, end;
    };
    Span copy(const Instruction& instruction, size_t region, int argument, Span bytes, Touch touch);

    // Reports or, with the automatic sync, waits for this core's copies that may still use these bytes.
    void order_after_copies(const Instruction& instruction, size_t region, int argument, Span bytes, Touch touch);
    void add(size_t region, const GlobalAccess& access);

    uint32_t epoch() const { return log.epochs.size() - 1; }
    Signal signal(uint32_t core, const Clock& clock);
    void learn(const Knowledge& knowledge);

    // Lets other blocks run while this one keeps reading one address, and stops it if that is hopeless.
    void note_fetch(const Instruction& instruction, uintptr_t address) {
        if (address == watched_) return note_repeated_fetch(instruction);
        if (++fetches_ < patience_) return;
        watch(address, 2 * patience_);
    }
    void note_store(const Instruction& instruction);

    GlobalLog log;
    uint64_t read_bytes = 0, write_bytes = 0;

private:
    void watch(uintptr_t address, uint64_t patience);
    void note_repeated_fetch(const Instruction& instruction);

    uintptr_t watched_ = 0;  // Brent's search for a cycle
    uint64_t fetches_ = 0, patience_ = 1, repeats_ = 0, hopeless_repeats_ = 0;
};

}  // namespace ascendc
