#include "instruction.h"

#include <cstring>

namespace ascendc {

void Instruction::report_alignment(Tensor tensor, uint32_t bytes) const {
    const Parts where = {" uses ", Argument{call, tensor.argument}, ", which starts ", tensor.local.address % bytes,
                         " bytes past a multiple of ", bytes, " in ", kind_of(GetPhyType(tensor.local.position)).name,
                         ". Keep its offset a multiple of ", bytes, " bytes."};
    if (core.is_cube && pipe != Pipe::v) core.stop(Kind::alignment, call, where);  // its instructions work on whole blocks
    core.fail(Kind::alignment, call, where);
}

LocalMemory& Instruction::cube_memory_of(Tensor tensor) const {
    const AscendC::Hardware memory = GetPhyType(tensor.local.position);
    const Argument name{call, tensor.argument};
    if (memory == AscendC::Hardware::MAX) {
        core.stop(Kind::local_bounds, call,
                  {" uses ", name, ", which has no memory. Get it from a TQue or a TBuf after InitBuffer."});
    }
    if (!core.is_cube || pipe == Pipe::s || pipe == Pipe::v) {
        core.stop(Kind::argument, call, {" uses ", name, ", which lies in ", kind_of(memory).name, ". It reaches only UB."});
    }
    return core.cube->memory(memory);
}

void Instruction::expect_in(AscendC::Hardware memory, Tensor tensor, uint32_t alignment) const {
    const char* const actual = memory_of(tensor).kind.name;
    if (GetPhyType(tensor.local.position) != memory) {
        core.stop(Kind::argument, call,
                  {" uses ", Argument{call, tensor.argument}, ", which lies in ", actual, ". It must lie in ", kind_of(memory).name, "."});
    }
    expect_aligned(tensor, alignment);
}

void Instruction::stop_outside(Tensor tensor, uint64_t address, uint64_t bytes) const {
    core.stop(Kind::local_bounds, call,
              {" reaches byte ", address + bytes - tensor.local.buffer_begin, " of the buffer of ", Argument{call, tensor.argument},
               ", which has ", tensor.local.buffer_end - tensor.local.buffer_begin, ", and leaves ", memory_of(tensor).kind.name,
               ". Check the count, the offset and the strides."});
}

void Instruction::report_order(int argument, bool writes, const Call& other, Pipe other_pipe, bool other_writes) const {
    static const auto advice = [] {
        std::array<std::array<std::string, kPipes>, kPipes> texts;
        for (int a = 0; a < kPipes; ++a) {
            for (int b = 0; b < kPipes; ++b) texts[a][b] = advice_to_order(Pipe(a), Pipe(b));
        }
        return texts;
    }();
    const char* const remedy = core.has(other_pipe) ? advice[other_pipe][core.has(pipe) ? pipe : Pipe::mte3].c_str()
                                                    : "Wait for the cube core first, as WaitIterateAll and GetTensorC do.";
    core.fail(Kind::pipe_order, call,
              {writes ? " writes " : " reads ", Argument{call, argument}, ", which ", other, " may still be ",
               other_writes ? "writing. " : "reading. ", remedy},
              other);
}

void Instruction::track(LocalMemory& memory, Tensor tensor, uint32_t address, uint32_t bytes, Use how) const {
    const Local& local = tensor.local;
    uint32_t end = address + bytes;
    memory.reach(end);
    if (local.queue_buffer != kNone) {
        const Buffers::Buffer& buffer = core.buffers.buffers[local.queue_buffer];
        if (buffer.state == Buffers::State::free) {
            core.fail(Kind::queue, call,
                      {" uses ", Argument{call, tensor.argument}, " after ", buffer.changed, ". Free it after its last use."},
                      buffer.changed);
        }
    }
    if (address < local.buffer_begin || end > local.buffer_end) {
        const Parts where = {how == Use::read ? " reads bytes " : " writes bytes ", int64_t{address} - local.buffer_begin,
                             " to ", int64_t{end} - 1 - local.buffer_begin, " of the buffer of ", Argument{call, tensor.argument},
                             ", which has ", local.buffer_end - local.buffer_begin, ". Use fewer elements, or a larger buffer."};
        how == Use::read && pipe != Pipe::s ? core.warn(Kind::overread, call, where) : core.fail(Kind::local_bounds, call, where);
        address = std::max(address, local.buffer_begin);
        end = std::min(end, local.buffer_end);
        if (address >= end) return;
    } else if (how == Use::write && pipe != Pipe::v && core.is_cube && local.queue_buffer == kNone && end > round_up(local.address + local.bytes, kBlockBytes)) {
        core.warn(Kind::local_bounds, call, {" writes past the end of ", Argument{call, tensor.argument}, ". Give it room for whole fractals."});
    }

    const uint32_t first = address / kBlockBytes, blocks = (end - 1) / kBlockBytes - first + 1;
    const bool is_automatic = core.has_auto_sync() && !local.is_pointer;
    const int pipes = core.is_cube ? kPipes : Pipe::m;
    for (int step = 1; step <= pipes; ++step) {  // its own comes last, since an event from another often orders that too
        const Pipe other = Pipe(pipe + step < pipes ? pipe + step : pipe + step - pipes);
        if (!core.pipes.may_overlap(pipe, other)) continue;
        if (other == pipe && (pipe == Pipe::s || pipe == Pipe::mte3 || (pipe == Pipe::v && is_automatic))) continue;
        if (other == Pipe::s && is_automatic) continue;
        check_order(memory, tensor, other, first, blocks, how == Use::write, bytes < kBlockBytes);
    }
    loops.fill(memory.touched(pipe) + first, blocks, tick);
    if (how != Use::read) loops.fill(memory.written(pipe) + first, blocks, tick);
}

void Instruction::check_order(const LocalMemory& memory, Tensor tensor, Pipe other, uint32_t first, uint32_t blocks, bool writes,
                              bool is_partial) const {
    // S has its value when a read ends. Results smaller than a block often share one.
    const bool minds_reads = writes && other != Pipe::s;
    if (other == Pipe::v && pipe == Pipe::v && writes && is_partial) return;
    const Tick* ticks = (minds_reads ? memory.touched(other) : memory.written(other)) + first;
    const Tick done = core.pipes.done_before(pipe, other);
    if (loops.largest(ticks, blocks) <= done) return;
    if (pipe == Pipe::s && core.has_auto_sync()) return core.pipes.order(other, Pipe::s);
    for (uint32_t block = 0; block < blocks; ++block) {
        if (ticks[block] <= done || ticks[block] == tick) continue;
        const bool other_writes = memory.written(other)[first + block] == ticks[block];
        return report_order(tensor.argument, writes, core.pipes.call_at(ticks[block]), other, other_writes);
    }
}

BlockJunk Instruction::junk_of_block(Tensor tensor, uint32_t address) const {
    const Junk junk = junk_in(tensor, address, kBlockBytes);
    const bool is_inside = address >= tensor.local.buffer_begin && address < tensor.local.buffer_end;
    return {!junk ? 0 : is_inside ? memory_of(tensor).junk.block(address).bits : ~0u, junk};
}

void Instruction::copy_blocks(Tensor target, uint64_t to, Tensor source, uint64_t from, uint64_t bytes) const {
    uint8_t* const into = write(target, to, bytes);
    std::memcpy(into, read(source, from, bytes), bytes);
    if (!junk_in(source, from, bytes)) return set_junk(target, to, bytes, kDefined);
    for (uint32_t done = 0; done < bytes; done += kBlockBytes) {
        memory_of(target).junk.set_block(to + done, junk_of_block(source, from + done));
    }
}

void Instruction::move(uint32_t to, Tensor source, uint32_t from, uint32_t bytes) const {
    std::memmove(core.ub.at(to), core.ub.at(from), bytes);
    const Junk junk = junk_in(source, from, bytes);
    if (!junk || bytes == 1) return set_junk(to, bytes, junk);
    for (uint32_t step = 0; step < bytes; ++step) {
        const uint32_t byte = to < from ? step : bytes - 1 - step;
        set_junk(to + byte, 1, junk_in(source, from + byte, 1));
    }
}

void use_scratch(const Instruction& instruction, const Local* scratch, int argument) {
    if (scratch) {
        if (scratch->buffer_end == scratch->buffer_begin) return;
        instruction.expect_aligned({*scratch, argument});
        instruction.write({*scratch, argument}, scratch->address, 1);
    } else if (instruction.core.buffers.pools[kPipePool].next == kUbBytes) {
        instruction.core.fail(Kind::ub_capacity, instruction.call,
                              {" works in the UB that InitBuffer has left, and none is. Pass it a sharedTmpBuffer."});
    }
}

void use_reserved_ub(const Instruction& instruction) {
    const Buffers& buffers = instruction.core.buffers;
    const uint32_t end = std::max(buffers.pools[kPipePool].next, buffers.placed_end);
    if (end <= AscendC::TMP_UB_OFFSET) return;
    instruction.core.fail(Kind::ub_capacity, instruction.call,
                          {" overwrites UB at 184 KiB, but the kernel's buffers take ", end, " bytes. Keep them within ",
                           AscendC::TMP_UB_OFFSET, "."});
}

void* scalar_address(const Call& call, const Local& local, uint64_t offset, uint32_t bytes, Use use) {
    const Instruction instruction(call, Pipe::s);
    Core& core = instruction.core;
    if (core.is_cube && GetPhyType(local.position) == AscendC::Hardware::UB) return std::memset(core.ub.at(0), 0, bytes);  // as in CANN
    const Tensor tensor{local, Argument::kObject};
    const uint32_t address = local.address + offset;
    uint8_t* const value = instruction.use(tensor, address, bytes, use);
    if (use != Use::read) {
        instruction.set_junk(address, bytes, kDefined);
    } else if (const Junk junk = instruction.junk_in(tensor, address, bytes)) {
        const JunkOrigin& origin = core.ub.junk.origin(junk);
        core.fail(kind_of(origin), call, {" gives junk: ", story_of(origin)}, origin.call);
    }
    return value;
}

}  // namespace ascendc
