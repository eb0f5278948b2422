// A queue's cycle. Like CANN's, it orders the pipes only through the flags that it sets.
#include "core.h"

namespace ascendc {
namespace {

using AscendC::HardEvent;
using State = Buffers::State;

Buffers::Queue& queue_of(Core& core, const Call& call, int32_t queue) {
    if (queue == kNone) {
        core.stop(Kind::queue, call, {" uses ", Argument{call, Argument::kObject}, ", which has no buffers. Call InitBuffer first."});
    }
    return core.buffers.queues[queue];
}

Buffers::Buffer& buffer_of(Core& core, const Call& call, const Local& tensor) {
    if (tensor.queue_buffer == kNone) {
        core.stop(Kind::queue, call, {" is given ", Argument{call, 0}, ", which comes from no queue. Get it with AllocTensor."});
    }
    return core.buffers.buffers[tensor.queue_buffer];
}

void change_state(Buffers::Buffer& buffer, State state, const Call& call) {
    if (buffer.state != State::plain) buffer.state = state;
    buffer.changed = call;
}

HardEvent reverse_of(HardEvent event) { return HardEvent(int(event) % 8 * 8 + int(event) / 8); }

void hand_over(Core& core, const Call& call, std::optional<Buffers::Handover>& handover, HardEvent hard_event) {
    take_over(core, handover);
    if (!core.has(hard_event)) return;
    const Pipe from = source_of(hard_event);
    Events::Event& event = core.events.of(from, target_of(hard_event));
    const int id = __builtin_ctz(~event.taken);
    if (id == Events::kIds) {
        core.fail(Kind::queue, call, {" needs a ninth event id, and the chip has 8. Keep to 8 queue buffers for "
                                      "each position, or call FreeAllEvent on a queue that is done."});
    } else if (event.set >> id & 1) {
        core.warn(Kind::flag, call,
                  {" sets event ", id, ", which ", event.flags[id].call, " has set too. Take that id with AllocEventID."},
                  event.flags[id].call);
    }
    event.taken |= 1 << id;
    event.queued |= 1 << id;
    handover = {hard_event, id, core.pipes.promise(from)};
}

}  // namespace

void take_over(Core& core, std::optional<Buffers::Handover>& handover) {
    if (!handover) return;
    const Pipe to = target_of(handover->event);
    Events::Event& event = core.events.of(source_of(handover->event), to);
    event.taken &= ~(1 << handover->id);
    event.queued &= ~(1 << handover->id);
    core.pipes.wait(to, handover->promised);
    handover.reset();
}

Local allocate_tensor(const Call& call, int32_t id) {
    Core& core = this_core(call);
    Buffers::Queue& queue = queue_of(core, call, id);
    for (int32_t tried = 0; tried < queue.count; ++tried) {
        Buffers::Buffer& buffer = core.buffers.buffers[queue.first + queue.cursor];
        if (++queue.cursor == queue.count) queue.cursor = 0;
        if (buffer.state != State::free) continue;
        take_over(core, buffer.freed);
        change_state(buffer, State::held, call);
        return buffer.tensor;
    }
    const Call& holder = core.buffers.buffers[queue.first + queue.cursor].changed;
    core.stop(Kind::deadlock, call,
              {" would wait for ever: ", Argument{call, Argument::kObject}, " has no free buffer of its ", queue.count,
               ". One was last passed on by ", holder, ". Call FreeTensor, or give it more in InitBuffer."},
              holder);
}

void enqueue(const Call& call, int32_t id, const Local& tensor, HardEvent event) {
    Core& core = this_core(call);
    Buffers::Queue& queue = queue_of(core, call, id);
    Buffers::Buffer& buffer = buffer_of(core, call, tensor);
    if (buffer.state == State::free || buffer.state == State::queued) {
        core.fail(Kind::queue, call,
                  {" is given ", Argument{call, 0}, ", which ", buffer.changed, " has ",
                   buffer.state == State::free ? "freed" : "queued", " already."},
                  buffer.changed);
    } else if (queue.kind.depth > 0 && int32_t(queue.queued.size()) >= queue.kind.depth) {
        core.fail(Kind::queue, call,
                  {" overfills ", Argument{call, Argument::kObject}, ", whose depth is ", queue.kind.depth,
                   ". DeQue first, or raise the depth in its type."});
    }
    queue.queued.push_back(tensor.queue_buffer);
    hand_over(core, call, buffer.filled, event);
    change_state(buffer, State::queued, call);
}

Local dequeue(const Call& call, int32_t id, HardEvent event, const Local* which) {
    Core& core = this_core(call);
    auto& queued = queue_of(core, call, id).queued;
    const auto next = which ? std::find(queued.begin(), queued.end(), which->queue_buffer) : queued.begin();
    if (next == queued.end()) {
        core.stop(Kind::queue, call, {" finds nothing in ", Argument{call, Argument::kObject}, ". Call EnQue first."});
    }
    Buffers::Buffer& buffer = core.buffers.buffers[*next];
    queued.erase(next);
    if (buffer.filled && buffer.filled->event != event) {
        core.stop(Kind::deadlock, call,
                  {" would wait for ever: ", buffer.changed, " names other positions. Give both the same."}, buffer.changed);
    }
    take_over(core, buffer.filled);
    change_state(buffer, State::held, call);
    return buffer.tensor;
}

void free_tensor(const Call& call, int32_t id, const Local& tensor) {
    Core& core = this_core(call);
    const Buffers::Queue& queue = queue_of(core, call, id);
    Buffers::Buffer& buffer = buffer_of(core, call, tensor);
    if (buffer.state == State::free) {
        return core.fail(Kind::queue, call, {" frees ", Argument{call, 0}, ", which ", buffer.changed, " has freed already."},
                         buffer.changed);
    }
    if (buffer.state == State::queued) {
        core.stop(Kind::queue, call,
                  {" frees ", Argument{call, 0}, ", which ", buffer.changed, " left in the queue. Call DeQue first."},
                  buffer.changed);
    }
    hand_over(core, call, buffer.freed, reverse_of(queue.kind.event));
    change_state(buffer, State::free, call);
}

void free_events(const Call& call, int32_t id) {
    Core& core = this_core(call);
    const Buffers::Queue& queue = queue_of(core, call, id);
    for (int32_t index = 0; index < queue.count; ++index) take_over(core, core.buffers.buffers[queue.first + index].freed);
}

QueueState queue_state(const Call& call, int32_t id) {
    Core& core = this_core(call);
    const Buffers::Queue& queue = queue_of(core, call, id);
    const auto first = core.buffers.buffers.begin() + queue.first;
    const auto is_free = [](const Buffers::Buffer& buffer) { return buffer.state == State::free; };
    return {int32_t(queue.queued.size()), int32_t(std::count_if(first, first + queue.count, is_free))};
}

}  // namespace ascendc
