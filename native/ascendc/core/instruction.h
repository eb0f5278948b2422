// One instruction on one pipe. Every use of a core's memory goes through it, to be checked and remembered.
#pragma once

#include "core.h"
#include "instructions/loops.h"

namespace ascendc {

// A local tensor, and which argument of the call it is.
struct Tensor {
    const Local& local;
    int argument;
};

class Instruction {
public:
    // A cube core ignores the vector pipe. Here it runs such an instruction unchecked, on a UB that nothing else uses.
    Instruction(const Call& call, Pipe pipe)
        : core(this_core(call)), call(call), pipe(pipe), tick(core.pipes.issue(call, pipe)), was_checked_(core.is_checked) {
        if (core.is_cube && pipe == Pipe::v) core.is_checked = false;
    }
    Instruction(const Instruction&) = delete;
    ~Instruction() { core.is_checked = was_checked_; }

    // Stops the block if the tensor has no memory, or one that this pipe does not reach.
    LocalMemory& memory_of(Tensor tensor) const {
        return GetPhyType(tensor.local.position) == AscendC::Hardware::UB ? core.ub : cube_memory_of(tensor);
    }

    void expect_aligned(Tensor tensor, uint32_t bytes = kBlockBytes) const {
        if (tensor.local.address % bytes) report_alignment(tensor, bytes);
    }
    // Stops the block unless the tensor lies in this memory, and starts on a multiple of `alignment`.
    void expect_in(AscendC::Hardware memory, Tensor tensor, uint32_t alignment) const;
    // Stops the block unless these bytes lie in the tensor's memory.
    LocalMemory& expect_in_memory(Tensor tensor, uint64_t address, uint64_t bytes) const {
        LocalMemory& memory = memory_of(tensor);
        if (address + bytes > memory.kind.bytes) stop_outside(tensor, address, bytes);
        return memory;
    }

    // Addresses count from the start of the tensor's memory. Where both apply to the same bytes, `write` comes first.
    const uint8_t* read(Tensor tensor, uint64_t address, uint64_t bytes) const { return use(tensor, address, bytes, Use::read); }
    uint8_t* write(Tensor tensor, uint64_t address, uint64_t bytes) const { return use(tensor, address, bytes, Use::write); }
    uint8_t* use(Tensor tensor, uint64_t address, uint64_t bytes, Use how) const {
        LocalMemory& memory = expect_in_memory(tensor, address, bytes);
        if (core.is_checked && bytes > 0) track(memory, tensor, address, bytes, how);
        return memory.at(address);
    }

    // The junk in bytes that this instruction reads. What lies outside the tensor's buffer counts as junk.
    Junk junk_in(Tensor tensor, uint32_t address, uint32_t bytes) const {
        if (!core.is_checked) return kDefined;
        if (address + bytes > tensor.local.buffer_end || address < tensor.local.buffer_begin) {
            return core.ub.junk.name({Cause::past_local_end, call, tensor.argument});
        }
        const Junk junk = memory_of(tensor).junk.find(address, bytes);
        return junk == kFresh ? core.ub.junk.name({Cause::unwritten, call, tensor.argument}) : junk;
    }
    BlockJunk junk_of_block(Tensor tensor, uint32_t address) const;

    void set_junk(uint32_t address, uint32_t bytes, Junk junk) const {  // in UB
        if (core.is_checked) core.ub.junk.set(address, bytes, junk);
    }
    void set_junk(Tensor tensor, uint32_t address, uint32_t bytes, Junk junk) const {
        if (core.is_checked) memory_of(tensor).junk.set(address, bytes, junk);
    }

    // Copies whole blocks between any two memories, with their junk.
    void copy_blocks(Tensor target, uint64_t to, Tensor source, uint64_t from, uint64_t bytes) const;

    // Copies bytes of UB that are checked already, with their junk.
    void move(uint32_t to, Tensor source, uint32_t from, uint32_t bytes) const;

    void copy(Tensor target, uint64_t to, Tensor source, uint64_t from, uint64_t bytes) const {
        write(target, to, bytes);
        read(source, from, bytes);
        move(to, source, from, bytes);
    }

    void report_order(int argument, bool writes, const Call& other, Pipe other_pipe, bool other_writes) const;

    Core& core;
    const Call& call;
    const Pipe pipe;
    const Tick tick;

private:
    LocalMemory& cube_memory_of(Tensor tensor) const;
    void track(LocalMemory& memory, Tensor tensor, uint32_t address, uint32_t bytes, Use how) const;
    void check_order(const LocalMemory& memory, Tensor tensor, Pipe other, uint32_t first_block, uint32_t blocks, bool writes,
                     bool is_partial) const;
    void report_alignment(Tensor tensor, uint32_t bytes) const;
    [[noreturn]] void stop_outside(Tensor tensor, uint64_t address, uint64_t bytes) const;

    const bool was_checked_;
};

// A library call without a sharedTmpBuffer works in the UB that is left; one with it writes there.
void use_scratch(const Instruction& instruction, const Local* scratch, int argument);

// Select and AddDeqRelu keep a few values at a fixed address.
void use_reserved_ub(const Instruction& instruction);

}  // namespace ascendc
