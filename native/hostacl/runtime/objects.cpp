#include "objects.h"

#include "capture.h"

namespace hostacl {
namespace {

constexpr Ticket kMostQueuedTasks = 1 << 16;  // bounds the memory of a loop that never syncs

}  // namespace

Objects::Objects() {
    for (uint32_t id = 0; id < kMostDevices; ++id) devices[id].id = id;
}

Objects& objects() {
    static Objects* const instance = new Objects;  // never destroyed: other threads may use it at exit
    return *instance;
}

aclrtContext& current_context_handle() {
    thread_local aclrtContext handle = nullptr;
    return handle;
}

Device& device_with_id(int64_t id) {
    if (id < 0 || id >= settings().devices) {
        fail(ACL_ERROR_RT_INVALID_DEVICEID, "there is no device ", id, ": ", settings().devices,
             " are visible, numbered from 0; see HOSTACL_DEVICES and ASCEND_RT_VISIBLE_DEVICES");
    }
    return objects().devices[id];
}

Context& current_context() {
    Context* const context = objects().contexts.find(current_context_handle());
    if (!context)
        fail(ACL_ERROR_RT_CONTEXT_NULL, "this thread has no device; call aclrtSetDevice on it first");
    return *context;
}

Stream& stream_of(aclrtStream handle) {
    const Context& context = current_context();
    if (handle == nullptr) return *context.default_stream;
    Stream* const stream = objects().streams.find(handle);
    if (!stream) fail(ACL_ERROR_RT_INVALID_HANDLE, handle, " is not a live stream; check the argument order");
    if (stream->context != current_context_handle()) {
        fail(ACL_ERROR_RT_STREAM_CONTEXT,
             "the stream belongs to another context than this thread's (on device ", context.device->id,
             "); call aclrtSetDevice or aclrtSetCurrentContext first");
    }
    return *stream;
}

Event& event_of(aclrtEvent handle) {
    Event* const event = objects().events.find(not_null(handle, "event"));
    if (!event) fail(ACL_ERROR_RT_INVALID_HANDLE, handle, " is not a live event; check the argument order");
    return *event;
}

std::pair<aclrtStream, Stream&> create_stream(aclrtContext context, Device& device) {
    static std::atomic<uint32_t> created{0};
    return objects().streams.add([&](Stream& stream) {
        stream.device_id = device.id;
        stream.stream_id = created++;
        stream.context = context;
        stream.faults = &device.faults;
        stream.stops_on_fault = false;
    });
}

Ticket submit(Stream& stream, const Launch& launch) {
    if (stream.is_capturing) {
        const char* const bytes = static_cast<const char*>(launch.args);
        const std::string args(bytes, bytes + launch.args_size);
        capture_node(stream, [launch, args](aclrtStream, Stream& replaying) {
            Launch again = launch;
            again.args = args.data();
            submit(replaying, again);
        });
        return stream.submitted;
    }
    if (stream.stops_on_fault && stream.faults.load()->has_fault()) stream.faults.load()->throw_if_any();
    Pool& threads = pool();
    const Ticket ticket = threads.scheduler.submit(stream, launch);
    if (ticket > kMostQueuedTasks) threads.wait(stream, ticket - kMostQueuedTasks);
    return ticket;
}

void warm_launch_path(aclrtStream handle, Stream& stream) {
    if (!stream.has_evicted || !stream.is_reusable() || stream.faults.load()->has_fault()) return;
    stream.has_evicted = false;
    const Ticket ticket = stream.submitted + 1;
    const hostaclKernel nothing = [](uint32_t, uint32_t, const void*) {};
    if (pool().scheduler.report_kernel) {  // it must not count as a kernel
        pool().wait(stream, submit(stream, {nothing, 1, &ticket, sizeof ticket}));
    } else if (hostaclLaunch(handle, 1, nothing, &ticket, sizeof ticket) == ACL_SUCCESS) {
        pool().wait(stream, ticket);
    }
}

Clock::time_point deadline_after(int32_t timeout_ms) {
    if (timeout_ms == -1) return kNever;
    if (timeout_ms <= 0) {
        fail(ACL_ERROR_RT_PARAM_INVALID, "timeout is ", timeout_ms,
             "; give milliseconds above 0, or -1 for none");
    }
    return Clock::now() + std::chrono::milliseconds(timeout_ms);
}

}  // namespace hostacl
