// Streams, and waiting for them.
#include "capture.h"
#include "hostacl/inspect.h"

using namespace hostacl;

namespace {

constexpr uint32_t kLowestPriority = 7;

void create(aclrtStream* stream) {
    not_null(stream, "stream");
    *stream = create_stream(current_context_handle(), *current_context().device).first;
    ++objects().undestroyed_streams;
}

void destroy(aclrtStream stream) {
    abandon_capture(stream_of(stream));
    if (objects().streams.remove(stream)) --objects().undestroyed_streams;
}

// Returns whether the work queued so far was done in time.
bool finish(Stream& stream, Clock::time_point deadline) {
    const Ticket last = stream.submitted;
    return stream.completed >= last || pool().wait(stream, last, deadline);
}

void synchronize_stream(aclrtStream handle, int32_t timeout_ms) {
    Stream& stream = stream_of(handle);
    refuse_if_capturing(stream, ACL_ERROR_RT_STREAM_CAPTURED, "synchronizing the stream");
    const bool is_done = finish(stream, deadline_after(timeout_ms));
    stream.faults.load()->throw_if_any();
    if (!is_done)
        fail(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "the stream is still busy after ", timeout_ms, " ms");
    if (timeout_ms == -1) warm_launch_path(handle, stream);
}

void synchronize_device(int32_t timeout_ms) {
    Faults& faults = current_context().device->faults;
    const Clock::time_point deadline = deadline_after(timeout_ms);
    bool is_done = true;
    objects().streams.for_each([&](aclrtStream, Stream& stream) {
        if (stream.faults != &faults) return;
        refuse_if_capturing(stream, ACL_ERROR_RT_STREAM_CAPTURED, "synchronizing the device");
        is_done &= finish(stream, deadline);
    });
    faults.throw_if_any();
    if (!is_done)
        fail(ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "the device is still busy after ", timeout_ms, " ms");
}

}  // namespace

aclError aclrtCreateStream(aclrtStream* stream) {
    return guarded(__func__, [&] { create(stream); });
}

// The priority and the two flags are hints for a chip; every host stream behaves alike.
aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t priority, uint32_t flag) {
    return guarded(__func__, [&] {
        if (priority > kLowestPriority) {
            fail(ACL_ERROR_RT_PARAM_INVALID, "priority is ", priority, "; give 0 to ", kLowestPriority);
        }
        if (flag & ~(ACL_STREAM_FAST_LAUNCH | ACL_STREAM_FAST_SYNC)) {
            fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "flag is ", flag,
                 "; only FAST_LAUNCH and FAST_SYNC are supported");
        }
        create(stream);
    });
}

aclError aclrtDestroyStream(aclrtStream stream) {
    return guarded(__func__, [&] {
        finish(stream_of(not_null(stream, "stream")), kNever);
        destroy(stream);
    });
}

aclError aclrtDestroyStreamForce(aclrtStream stream) {
    return guarded(__func__, [&] {
        pool().scheduler.cancel(&stream_of(not_null(stream, "stream")));
        destroy(stream);
    });
}

aclError aclrtSynchronizeStream(aclrtStream stream) {
    return guarded(__func__, [&] { synchronize_stream(stream, -1); });
}

aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout) {
    return guarded(__func__, [&] { synchronize_stream(stream, timeout); });
}

aclError aclrtSynchronizeDevice() {
    return guarded(__func__, [] { synchronize_device(-1); });
}

aclError aclrtSynchronizeDeviceWithTimeout(int32_t timeout) {
    return guarded(__func__, [&] { synchronize_device(timeout); });
}

aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus* status) {
    return guarded(__func__, [&] {
        refuse_if_capturing(stream_of(stream), ACL_ERROR_RT_STREAM_CAPTURED, "querying the stream");
        const bool is_done = stream_of(stream).is_reusable();
        *not_null(status, "status") = is_done ? ACL_STREAM_STATUS_COMPLETE : ACL_STREAM_STATUS_NOT_READY;
    });
}

aclError aclrtSetStreamFailureMode(aclrtStream stream, uint64_t mode) {
    return guarded(__func__, [&] {
        if (mode > ACL_STOP_ON_FAILURE) fail(ACL_ERROR_RT_PARAM_INVALID, "mode is ", mode, "; give 0 or 1");
        stream_of(stream).stops_on_fault = mode == ACL_STOP_ON_FAILURE;
    });
}

uint64_t hostaclLiveStreams() { return objects().undestroyed_streams; }
