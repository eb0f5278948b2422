// One row's way from or to global memory: its bounds, its order, atomics and junk. By default the source is a
// call's second argument, and the destination its first.
#pragma once

#include <cstring>

#include "core/instruction.h"

namespace ascendc {

// `inside` is the part that lies in the region. The rest is the junk that this returns.
Junk load_bytes(const Instruction& instruction, size_t region, uint8_t* to, uintptr_t from, uint32_t bytes, GlobalMemory::Span& inside,
                int argument = 1);

// Into bytes for which the instruction has called `write`.
void load_row(const Instruction& instruction, size_t region, Tensor target, uint32_t address, uintptr_t from, uint32_t bytes);

// Returns the part that lies in the region, and so was stored.
GlobalMemory::Span store_bytes(const Instruction& instruction, size_t region, uintptr_t target, const uint8_t* from, uint32_t bytes,
                               int argument = 0);

// Of up to a block. Later copies may still overwrite it, so it is judged when the launch ends.
void note_stored_junk(const Instruction& instruction, size_t region, uintptr_t address, uint32_t bytes, Junk junk);

void store_row(const Instruction& instruction, size_t region, uintptr_t target, Tensor source, uint64_t address, uint32_t bytes);

}  // namespace ascendc
