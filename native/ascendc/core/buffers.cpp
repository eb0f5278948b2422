// TPipe, TBufPool and tensors at a fixed address: the ways to get a core's memory.
#include "buffers.h"

#include "ascendc/rearrange.h"
#include "ascendc/system.h"
#include "core.h"

namespace ascendc {
namespace {

using AscendC::Hardware;

constexpr uint32_t kMostBuffers = 64;
constexpr int32_t kPipePools = int(Hardware::MAX) - int(Hardware::UB);

Kind capacity_of(Hardware memory) { return memory == Hardware::UB ? Kind::ub_capacity : Kind::cube_capacity; }

void note_peak(Core& core, Hardware memory, uint32_t end) {
    if (memory == Hardware::UB && !core.is_cube) core.ub.peak_bytes = std::max(core.ub.peak_bytes, end);
}

uint32_t take_bytes(Core& core, const Call& call, int32_t id, Hardware memory, uint64_t bytes) {
    if (id == kNone) core.stop(Kind::queue, call, {" uses a TBufPool that has no memory. Call InitBufPool first."});
    Buffers::Pool& pool = core.buffers.pools[id == kPipePool ? int(memory) - int(Hardware::UB) : id];
    if (pool.memory != memory) {
        core.stop(Kind::argument, call, {" asks for ", kind_of(memory).name, " from a pool in ", kind_of(pool.memory).name, "."});
    }
    if (bytes > pool.end - pool.next) {
        core.stop(capacity_of(memory), call,
                  {" needs ", bytes, " bytes, but ", pool.next - pool.begin, " of the ", pool.end - pool.begin, " in ",
                   id == kPipePool ? kind_of(memory).name : "its pool", " are taken. Use smaller tiles or fewer buffers."});
    }
    pool.next += bytes;
    note_peak(core, memory, pool.next);
    return pool.next - bytes;
}

void empty_pool(Buffers& buffers, int32_t id) {
    buffers.pools[id].buffers.clear();
    for (int32_t each = id; each < (id == kPipePool ? kPipePools : id + 1); ++each) buffers.pools[each].next = buffers.pools[each].begin;
}

int32_t add_buffers(Core& core, const Call& call, int32_t id, AscendC::TPosition position, uint32_t count,
                    uint32_t length, Buffers::State state) {
    const uint64_t rounded = round_up(length, kBlockBytes);
    uint32_t address = take_bytes(core, call, id, GetPhyType(position), count * rounded);
    const uint32_t bytes = rounded;
    Buffers::Pool& pool = core.buffers.pools[id];
    auto& buffers = core.buffers.buffers;
    const int32_t first = buffers.size();
    for (uint32_t made = 0; made < count; ++made, address += bytes) {
        const int32_t index = buffers.size();
        pool.buffers.push_back(index);
        buffers.push_back({{address, bytes, address, address + bytes, index, position}, id, state, call});
    }
    if (pool.buffers.size() > pool.most_buffers) {
        core.fail(Kind::ub_capacity, call,
                  {" makes ", pool.buffers.size(), " buffers, but ", id == kPipePool ? "a TPipe" : "this TBufPool",
                   " has room for ", pool.most_buffers, ". Cut several tensors from one TBuf."});
    }
    return first;
}

}  // namespace

void Buffers::clear() {
    pipe = nullptr;
    placed_end = 0;
    queues.clear();
    buffers.clear();
    for (int32_t id = pools.size(); id < kPipePools; ++id) {
        const auto memory = Hardware(int(Hardware::UB) + id);
        pools.push_back({memory, 0, kind_of(memory).bytes, 0, kMostBuffers});
    }
    pools.resize(kPipePools);
    empty_pool(*this, kPipePool);
}

void Buffers::report_leaks(int32_t pool) {
    for (const int32_t index : pools[pool].buffers) {
        const Buffer& buffer = buffers[index];
        Core& core = this_core(buffer.changed);
        if (buffer.filled) {
            core.fail(Kind::queue, buffer.changed,
                      {" queues a tensor that nothing takes out, which leaves a flag set for the next kernel. "
                       "Add the matching DeQue."});
        } else if (buffer.state == State::held) {
            core.warn(Kind::queue, buffer.changed, {" gives a tensor that is never freed. Add the matching FreeTensor."});
        }
    }
}

void open_pipe(const Call& call, AscendC::TPipe* pipe) {
    Core& core = this_core(call);
    const auto pools = core.buffers.pools.begin();
    const bool has_memory = std::any_of(pools, pools + kPipePools, [](const Buffers::Pool& pool) { return pool.next > 0; });
    if (core.buffers.pipe && core.buffers.pipe != pipe && has_memory) {
        core.fail(Kind::queue, call, {" starts a second TPipe, whose buffers lie over those of the first. "
                                      "Share one, or Destroy the first."});
    }
    core.buffers.pipe = pipe;
    empty_pool(core.buffers, kPipePool);
    core.events.lend_to_pipe(call);
}

void close_pipe(const Call& call, bool drains_pipes) {
    Core& core = this_core(call);
    reset_pool(call, kPipePool);
    core.events.take_from_pipe(call);
    if (drains_pipes) core.pipes.drain();
    core.buffers.pipe = nullptr;
}

AscendC::TPipe* current_pipe(const Call& call) {
    static AscendC::TPipe* const none = reinterpret_cast<AscendC::TPipe*>(new char[sizeof(AscendC::TPipe)]());
    AscendC::TPipe* pipe = this_core(call).buffers.pipe;
    return pipe ? pipe : none;  // kernels fetch event ids through it without having a TPipe
}

void reset_pipe(const Call& call) {
    reset_pool(call, kPipePool);
    reset_registers(call);
}

int32_t init_pool(const Call& call, int32_t parent, Hardware memory, uint32_t length, int32_t shared, uint32_t most_buffers) {
    Core& core = this_core(call);
    const uint64_t bytes = round_up(length, kBlockBytes);
    if (shared != kNone && bytes > core.buffers.pools[shared].end - core.buffers.pools[shared].begin) {
        core.stop(capacity_of(memory), call, {" asks for ", bytes, " bytes, more than the pool that it shares has."});
    }
    const uint32_t begin = shared == kNone ? take_bytes(core, call, parent, memory, bytes) : core.buffers.pools[shared].begin;
    core.buffers.pools.push_back({memory, begin, uint32_t(begin + bytes), begin, most_buffers});
    return core.buffers.pools.size() - 1;
}

// Destructors call this, so it never stops the core.
void reset_pool(const Call& call, int32_t id) {
    Core& core = this_core(call);
    if (core.is_stopped) return;
    core.buffers.report_leaks(id);
    Buffers::Pool& pool = core.buffers.pools[id];
    for (const int32_t index : pool.buffers) take_over(core, core.buffers.buffers[index].freed);
    empty_pool(core.buffers, id);
}

int32_t init_queue(const Call& call, int32_t pool, const QueueKind& kind, uint32_t count, uint32_t bytes) {
    Core& core = this_core(call);
    if (count == 0) core.stop(Kind::argument, call, {" gives the queue no buffer. Give it 1, or 2 for double buffering."});
    const int32_t first = add_buffers(core, call, pool, kind.position, count, bytes, Buffers::State::free);
    core.buffers.queues.push_back({kind, first, int32_t(count)});
    return core.buffers.queues.size() - 1;
}

Local init_buffer(const Call& call, int32_t pool, AscendC::TPosition position, uint32_t bytes) {
    Core& core = this_core(call);
    const int32_t index = add_buffers(core, call, pool, position, 1, bytes, Buffers::State::plain);
    return core.buffers.buffers[index].tensor;
}

Local part_of_buffer(const Call& call, const Local& buffer, uint32_t offset, uint64_t bytes) {
    if (buffer.position == AscendC::TPosition::MAX) return buffer;  // a hazard only if it is used
    if (offset + bytes > buffer.bytes) {
        this_core(call).warn(Kind::local_bounds, call,
                             {" asks for ", bytes, " bytes from byte ", offset, " of ", Argument{call, Argument::kObject},
                              ", which has ", buffer.bytes, ". Give it more in InitBuffer."});
    }
    Local part = buffer;
    part.address += offset;
    part.bytes = bytes;
    return part;
}

Local unallocated_ub(const Call& call) {
    const uint32_t begin = this_core(call).buffers.pools[kPipePool].next;
    const uint32_t end = std::max(begin, AscendC::TMP_UB_OFFSET);
    return {begin, end - begin, begin, end, kNone, AscendC::TPosition::VECCALC};
}

Local place_tensor(const Call& call, AscendC::TPosition position, uint32_t address, uint64_t bytes) {
    Core& core = this_core(call);
    const Hardware memory = GetPhyType(position);
    if (!is_modelled(position)) refuse(call, "the position TSCM, SPM or CO2");
    const uint64_t end = round_up(address + bytes, kBlockBytes);
    if (end > kind_of(memory).bytes) {
        core.stop(capacity_of(memory), call,
                  {" ends at byte ", end, ", but ", kind_of(memory).name, " has ", kind_of(memory).bytes, ". Use smaller tiles or fewer buffers."});
    }
    note_peak(core, memory, end);
    if (memory == Hardware::UB) core.buffers.placed_end = std::max<uint32_t>(core.buffers.placed_end, end);
    // Huawei's samples let whole fractals pass the size that they gave such a tensor. What they land on shows the harm.
    const bool is_l0 = memory >= Hardware::L0A && memory <= Hardware::L0C;
    return {address, uint32_t(bytes), address, is_l0 ? kind_of(memory).bytes : uint32_t(end), kNone, position};
}

// Stores through the pointer go unseen, so the whole buffer counts as written from here on.
uint64_t expose_address(const Call& call, const Local& tensor) {
    Core& core = this_core(call);
    const Hardware memory = GetPhyType(tensor.position);
    if (memory != Hardware::UB && memory != Hardware::MAX) return tensor.address;  // no pointer reaches a cube core's memory
    if (core.is_checked) {
        core.ub.reach(tensor.buffer_end);
        core.ub.junk.set(tensor.buffer_begin, tensor.buffer_end - tensor.buffer_begin, kDefined);
    }
    return uint64_t(core.ub.at(tensor.address));
}

// A number below UB's size is the chip's own address.
Local tensor_at(const Call&, uint64_t pointer) {
    const uint32_t address = pointer % LocalMemory::kAlignment;
    return {address, kUbBytes - std::min(address, kUbBytes), 0, kUbBytes, kNone, AscendC::TPosition::VECCALC, true};
}

int32_t& user_tag(const Call& call, const Local& tensor) {
    Core& core = this_core(call);
    if (tensor.queue_buffer == kNone) core.stop(Kind::argument, call, {" needs a tensor from a TQue or a TBuf."});
    return core.buffers.buffers[tensor.queue_buffer].tag;
}

}  // namespace ascendc
