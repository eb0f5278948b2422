// Events. An event is a mark in a stream's work, and queues nothing itself.
#include "capture.h"
#include "hostacl/inspect.h"

using namespace hostacl;

namespace {

constexpr uint32_t kSupportedFlags = ACL_EVENT_SYNC | ACL_EVENT_CAPTURE_STREAM_PROGRESS | ACL_EVENT_TIME_LINE;

struct MarkGate : Gate {
    explicit MarkGate(const Mark& mark) : mark(mark) {}
    bool is_open() override { return mark.is_reached(); }
    const Mark mark;
};

void create(aclrtEvent* handle, uint32_t flags, Event::Maker maker) {
    not_null(handle, "event");
    if (flags == 0) fail(ACL_ERROR_RT_PARAM_INVALID, "flag is 0; give ACL_EVENT_SYNC or ACL_EVENT_TIME_LINE");
    if (flags & ~kSupportedFlags) {
        fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "flag is ", flags,
             "; only SYNC, CAPTURE_STREAM_PROGRESS and TIME_LINE are supported");
    }
    Device* const device = current_context().device;
    const auto created = objects().events.add([&](Event& event) {
        event.device = device;
        event.flags = flags;
        event.maker = maker;
        event.set_mark({});
    });
    ++objects().undestroyed_events;
    *handle = created.first;
}

// The stream, which has to be on the event's device.
Stream& stream_for(const Event& event, aclrtStream handle) {
    Stream& stream = stream_of(handle);
    const Device& device = *event.device;
    if (stream.faults != &device.faults) {
        fail(ACL_ERROR_RT_STREAM_CONTEXT, "the event was created on device ", device.id,
             ", the stream on another");
    }
    return stream;
}

void synchronize(aclrtEvent event, int32_t timeout_ms) {
    const Mark mark = event_of(event).mark();
    refuse_if_captured(mark, "synchronizing an event");
    const Clock::time_point deadline = deadline_after(timeout_ms);
    const bool is_done = mark.is_reached() || pool().wait(*mark.queue, mark.ticket, deadline);
    if (mark.faults) mark.faults->throw_if_any();
    if (!is_done) fail(ACL_ERROR_RT_EVENT_SYNC_TIMEOUT, "the event is not reached after ", timeout_ms, " ms");
}

Clock::time_point time_of(aclrtEvent handle, const char* name) {
    Event& event = event_of(handle);
    if (!(event.flags & ACL_EVENT_TIME_LINE)) {
        fail(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, name, " has no time; create it with ACL_EVENT_TIME_LINE");
    }
    const Mark mark = event.mark();
    refuse_if_captured(mark, "reading an event's time");
    if (!mark.queue) fail(ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID, name, " has no time; record it first");
    return mark.time;
}

}  // namespace

aclError aclrtCreateEvent(aclrtEvent* event) {
    return guarded(__func__,
                   [&] { create(event, ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE, Event::Maker::plain); });
}

aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t flag) {
    return guarded(__func__, [&] { create(event, flag, Event::Maker::with_flag); });
}

aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t flag) {
    return guarded(__func__, [&] { create(event, flag, Event::Maker::ex_with_flag); });
}

aclError aclrtDestroyEvent(aclrtEvent event) {
    return guarded(__func__, [&] {
        event_of(event);
        if (objects().events.remove(event)) --objects().undestroyed_events;
    });
}

// A timing event is stamped by the caller, after the stream's pending work. Stamped in the queue, a pair
// behind earlier work would miss a launcher that computes inside its call.
aclError aclrtRecordEvent(aclrtEvent handle, aclrtStream stream_handle) {
    return guarded(__func__, [&] {
        Event& event = event_of(handle);
        Stream& stream = stream_for(event, stream_handle);
        if (stream.is_capturing) return event.set_mark({nullptr, nullptr, 0, {}, capture_mark(stream)});
        Mark mark{&stream, stream.faults, stream.submitted, {}};
        if (event.flags & ACL_EVENT_TIME_LINE) {
            pool().wait(stream, mark.ticket);
            warm_launch_path(stream_handle, stream);
            mark.time = Clock::now();
        }
        event.set_mark(mark);
    });
}

aclError aclrtResetEvent(aclrtEvent handle, aclrtStream stream) {
    return guarded(__func__, [&] {
        Event& event = event_of(handle);
        stream_for(event, stream);
        if (event.maker != Event::Maker::with_flag || !(event.flags & ACL_EVENT_SYNC)) {
            fail(ACL_ERROR_RT_PARAM_INVALID,
                 "only an event of aclrtCreateEventWithFlag and ACL_EVENT_SYNC is reset");
        }
        event.set_mark({});
    });
}

aclError aclrtStreamWaitEvent(aclrtStream stream_handle, aclrtEvent handle) {
    return guarded(__func__, [&] {
        Stream& stream = stream_of(stream_handle);
        Event& event = event_of(handle);
        if (!(event.flags & ACL_EVENT_SYNC)) {
            fail(ACL_ERROR_RT_PARAM_INVALID,
                 "a stream cannot wait for this event; create it with ACL_EVENT_SYNC");
        }
        const Mark mark = event.mark();
        if (mark.captured) return capture_wait(stream, *mark.captured);
        if (mark.queue) {
            refuse_if_capturing(stream, ACL_ERROR_RT_CAPTURE_DEPENDENCY, "waiting for work outside the capture");
        }
        if (!mark.queue && event.maker != Event::Maker::ex_with_flag) {
            fail(ACL_ERROR_RT_PARAM_INVALID, "the event is not recorded; call aclrtRecordEvent first");
        }
        if (mark.is_reached()) return;
        pool().scheduler.submit(stream, std::make_unique<MarkGate>(mark));
        pool().send_stand_in(*mark.queue);
    });
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus* status) {
    return guarded(__func__, [&] {
        const Mark mark = event_of(event).mark();
        refuse_if_captured(mark, "querying an event");
        const bool is_reached = mark.is_reached();
        *not_null(status, "status") =
            is_reached ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
    });
}

aclError aclrtSynchronizeEvent(aclrtEvent event) {
    return guarded(__func__, [&] { synchronize(event, -1); });
}

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout) {
    return guarded(__func__, [&] { synchronize(event, timeout); });
}

aclError aclrtEventElapsedTime(float* ms, aclrtEvent startEvent, aclrtEvent endEvent) {
    return guarded(__func__, [&] {
        const Clock::time_point start = time_of(startEvent, "startEvent");
        const Clock::time_point end = time_of(endEvent, "endEvent");
        if (end < start)
            fail(ACL_ERROR_RT_EVENT_TIMESTAMP_REVERSAL, "endEvent was recorded before startEvent");
        *not_null(ms, "ms") = std::chrono::duration<float, std::milli>(end - start).count();
    });
}

uint64_t hostaclLiveEvents() { return objects().undestroyed_events; }
