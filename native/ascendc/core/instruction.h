// One instruction on one pipe. Every use of UB goes through it, to be checked and remembered.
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
    Instruction(const Call& call, Pipe pipe) : core(this_core(call)), call(call), pipe(pipe), tick(core.pipes.issue(call, pipe)) {}

    void expect_aligned(Tensor tensor, uint32_t bytes = kBlockBytes) const {
        if (tensor.local.address % bytes) report_alignment(tensor, bytes);
    }
    // Stops the block unless the tensor has memory, and these bytes lie in UB.
    void expect_in_ub(Tensor tensor, uint64_t address, uint64_t bytes) const {
        if (address + bytes > kUbBytes || tensor.local.position == AscendC::TPosition::MAX) stop_outside(tensor, address, bytes);
    }

    // Addresses count from the start of UB. Where both apply to the same bytes, `write` comes first.
    const uint8_t* read(Tensor tensor, uint64_t address, uint64_t bytes) const { return use(tensor, address, bytes, Use::read); }
    uint8_t* write(Tensor tensor, uint64_t address, uint64_t bytes) const { return use(tensor, address, bytes, Use::write); }
    uint8_t* use(Tensor tensor, uint64_t address, uint64_t bytes, Use how) const {
        expect_in_ub(tensor, address, bytes);
        if (core.is_checked && bytes > 0) track(tensor, address, bytes, how);
        return core.ub.at(address);
    }

    // The junk in bytes that this instruction reads. What lies outside the tensor's buffer counts as junk.
    Junk junk_in(Tensor tensor, uint32_t address, uint32_t bytes) const {
        if (!core.is_checked) return kDefined;
        if (address + bytes > tensor.local.buffer_end || address < tensor.local.buffer_begin) {
            return core.ub.junk.name({Cause::past_local_end, call, tensor.argument});
        }
        const Junk junk = core.ub.junk.find(address, bytes);
        return junk == kFresh ? core.ub.junk.name({Cause::unwritten, call, tensor.argument}) : junk;
    }
    void set_junk(uint32_t address, uint32_t bytes, Junk junk) const {
        if (core.is_checked) core.ub.junk.set(address, bytes, junk);
    }

    // Copies bytes that are checked already, with their junk.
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
    void track(Tensor tensor, uint32_t address, uint32_t bytes, Use how) const;
    void check_order(Tensor tensor, Pipe other, uint32_t first_block, uint32_t blocks, bool writes, bool is_partial) const;
    void report_alignment(Tensor tensor, uint32_t bytes) const;
    [[noreturn]] void stop_outside(Tensor tensor, uint64_t address, uint64_t bytes) const;
};

// A library call without a sharedTmpBuffer works in the UB that is left; one with it writes there.
void use_scratch(const Instruction& instruction, const Local* scratch, int argument);

// Select and AddDeqRelu keep a few values at a fixed address.
void use_reserved_ub(const Instruction& instruction);

}  // namespace ascendc
