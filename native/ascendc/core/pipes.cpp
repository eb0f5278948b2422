#include "pipes.h"

#include <utility>

#include "ascendc/pipe.h"
#include "core.h"

namespace ascendc {
namespace {

constexpr const char* kPipeNames[] = {"S", "V", "MTE2", "MTE3", "M", "MTE1", "FIX"};
constexpr int kIdsOfPipe = 3;
constexpr int kFirstReservedId = 6;

Events::Event* event_with_id(Core& core, const Call& call, AscendC::HardEvent event, int32_t id) {
    if (id < 0 || id >= Events::kIds) core.stop(Kind::flag, call, {" has the event id ", id, ". Ids are 0 to 7."});
    return core.has(event) ? &core.events.of(source_of(event), target_of(event)) : nullptr;
}

bool is_barrier(AscendC::HardEvent event) { return source_of(event) == target_of(event); }

}  // namespace

std::string advice_to_order(Pipe earlier, Pipe later) {
    if (earlier == later) return text({"Put PipeBarrier<PIPE_", kPipeNames[later], ">() between them."});
    const auto is_queued = [](Pipe from, Pipe to) {
        constexpr std::pair<Pipe, Pipe> queues[] = {{mte2, v}, {v, mte3}, {mte2, mte1}, {mte1, m}, {m, fix}};
        return std::count(std::begin(queues), std::end(queues), std::pair(from, to)) > 0;
    };
    const char* queue = is_queued(earlier, later) ? "EnQue and DeQue, or " : is_queued(later, earlier) ? "FreeTensor and AllocTensor, or " : "";
    return text({"Order them with ", queue, "SetFlag and WaitFlag<", kPipeNames[earlier], "_", kPipeNames[later], ">."});
}

Call Pipes::call_at(Tick tick) const { return now_ - tick < kRecent ? recent_[tick % kRecent] : kNowhere; }

void Events::lend_to_pipe(const Call& call) {
    if (!this_core(call).is_cube || std::exchange(is_lent_, true)) return;
    for (int id = 0; id < kIdsOfPipe; ++id) set_flag(call, AscendC::HardEvent::M_MTE1, id);
    of(Pipe::m, Pipe::mte1).taken |= (1 << kIdsOfPipe) - 1;
}

// A destructor calls this, so it never stops the core.
void Events::take_from_pipe(const Call& call) {
    Core& core = this_core(call);
    if (!std::exchange(is_lent_, false) || core.is_stopped) return;
    Event& event = of(Pipe::m, Pipe::mte1);
    for (int id = 0; id < kIdsOfPipe; ++id) {
        if (event.set >> id & 1) {
            wait_flag(call, AscendC::HardEvent::M_MTE1, id);
        } else {
            core.fail(Kind::deadlock, call, {" would wait for ever at its end for event ", id, " of M_MTE1, which is its own "
                                             "on a cube core. Take ids from AllocEventID."});
        }
    }
    event.taken &= ~((1 << kIdsOfPipe) - 1);
}

void Events::clear() {
    is_lent_ = false;
    for (auto& row : events_) {
        for (Event& event : row) event.taken = event.queued = event.set = 0;
    }
}

void Events::report_leftovers() {
    for (auto& row : events_) {
        for (Event& event : row) {
            for (int id = 0; event.set >> id; ++id) {
                if (!(event.set >> id & 1)) continue;
                const Call& call = event.flags[id].call;
                this_core(call).fail(Kind::flag, call,
                                     {" leaves event ", id, " set when the kernel ends, which lets a wait of the "
                                      "next kernel pass too early. Add the matching WaitFlag."});
            }
        }
    }
}

void set_flag(const Call& call, AscendC::HardEvent hard_event, int32_t id) {
    Core& core = this_core(call);
    Events::Event* event = event_with_id(core, call, hard_event, id);
    if (!event || is_barrier(hard_event)) return;
    const uint8_t bit = 1 << id;
    Events::Flag& flag = event->flags[id];
    if (event->set & bit) {
        core.fail(Kind::flag, call,
                  {" sets event ", id, " again, though nothing has waited for ", flag.call,
                   ". Wait for it first, or take another id with AllocEventID."},
                  flag.call);
        ++flag.repeats;
        flag.repeated = core.pipes.promise(source_of(hard_event));
        return;
    }
    if (event->queued & bit) {
        core.warn(Kind::flag, call, {" sets event ", id, ", which a queue has set too. Take the id from FetchEventID."});
    } else if (id >= kFirstReservedId && !(event->taken & bit) && id != __builtin_ctz(~event->taken)) {
        core.warn(Kind::flag, call, {" uses event ", id, ", which CANN reserves. Use 0 to 5."});
    }
    event->set |= bit;
    flag = {call, core.pipes.promise(source_of(hard_event)), 0, {}};
}

void wait_flag(const Call& call, AscendC::HardEvent hard_event, int32_t id) {
    Core& core = this_core(call);
    Events::Event* event = event_with_id(core, call, hard_event, id);
    if (!event) return;
    const Pipe from = source_of(hard_event), to = target_of(hard_event);
    if (is_barrier(hard_event)) return core.pipes.order(from, to);
    if (!(event->set >> id & 1)) {
        core.stop(Kind::deadlock, call,
                  {" would wait for ever: nothing has set event ", id, " of ", kPipeNames[from], "_", kPipeNames[to],
                   ". Call SetFlag with the same event and id first."});
    }
    Events::Flag& flag = event->flags[id];
    core.pipes.wait(to, flag.promised);
    if (flag.repeats == 0) {
        event->set &= ~(1 << id);
    } else if (--flag.repeats == 0) {
        flag.promised = flag.repeated;
    }
}

void pipe_barrier(const Call& call, pipe_t which) {
    Pipes& pipes = this_core(call).pipes;
    if (which == PIPE_ALL) return pipes.drain();
    if (this_core(call).has(pipe_of(which))) pipes.order(pipe_of(which), pipe_of(which));
}

AscendC::TEventID free_event_id(const Call& call, AscendC::HardEvent hard_event, bool takes_it) {
    Core& core = this_core(call);
    Events::Event* event = event_with_id(core, call, hard_event, 0);
    if (!event) return 0;
    const int id = __builtin_ctz(~event->taken);
    if (id == Events::kIds) {
        core.stop(Kind::flag, call, {" finds all 8 ids of this event taken. Give some back with ReleaseEventID."});
    }
    event->taken |= takes_it << id;
    return id;
}

void release_event_id(const Call& call, AscendC::HardEvent hard_event, int32_t id) {
    if (Events::Event* event = event_with_id(this_core(call), call, hard_event, id)) event->taken &= ~(1 << id);
}

}  // namespace ascendc
