// Devices, and the contexts, streams and events behind the API's handles.
#pragma once

#include "handle_table.h"
#include "pool.h"
#include "settings.h"

namespace hostacl {

struct Device {
    uint32_t id = 0;
    Faults faults;
    // Under Objects::lifecycle.
    aclrtContext default_context = nullptr;
    uint32_t times_set = 0;
    uint32_t contexts = 0;
};

struct Stream : Queue {
    std::atomic<aclrtContext> context{nullptr};
    std::atomic<bool> has_evicted{false};  // a large fill was queued; see warm_launch_path
    std::atomic<bool> is_capturing{false};
};

struct Context {
    Device* device = nullptr;
    Stream* default_stream = nullptr;

    bool is_reusable() const { return true; }
};

struct Capture;
struct CapturedMark;

// A point in a stream's work.
struct Mark {
    Queue* queue = nullptr;  // null until the event is recorded
    Faults* faults = nullptr;
    Ticket ticket = 0;
    Clock::time_point time;  // of timing events only
    std::shared_ptr<const CapturedMark> captured{};  // in place of all that, if it was recorded in a capture

    bool is_reached() const { return queue == nullptr || queue->completed >= ticket; }
};

struct Event {
    enum class Maker { plain, with_flag, ex_with_flag };

    std::atomic<Device*> device{nullptr};
    uint32_t flags = 0;
    Maker maker = Maker::plain;

    Mark mark() {
        const std::lock_guard lock(lock_);
        return mark_;
    }
    void set_mark(const Mark& mark) {
        const std::lock_guard lock(lock_);
        mark_ = mark;
    }
    bool is_reusable() const { return true; }

private:
    SpinLock lock_;
    Mark mark_;
};

struct Objects {
    Objects();

    std::mutex lifecycle;  // held to initialise, and to create or destroy contexts
    bool is_initialized = false;
    std::array<Device, kMostDevices> devices;
    std::atomic<uint64_t> undestroyed_streams{0};
    std::atomic<uint64_t> undestroyed_events{0};
    // The limits are about those of a real device.
    HandleTable<Context, 1024> contexts{'c', "contexts", ACL_ERROR_RT_RESOURCE_ALLOC_FAIL};
    HandleTable<Stream, 2048> streams{'s', "streams", ACL_ERROR_RT_NO_STREAM_RESOURCE};
    HandleTable<Event, 65536> events{'e', "events", ACL_ERROR_RT_NO_EVENT_RESOURCE};
};

Objects& objects();

// This thread's context; it may have been destroyed since.
aclrtContext& current_context_handle();

// These throw, with CANN's codes, unless the object is live and this thread may use it.
Device& device_with_id(int64_t id);
Context& current_context();
Stream& stream_of(aclrtStream handle);
Event& event_of(aclrtEvent handle);

// In the given context.
std::pair<aclrtStream, Stream&> create_stream(aclrtContext context, Device& device);

// Queues work for a caller of the API, and makes it wait if the stream is very far behind.
// A capturing stream notes the work instead.
Ticket submit(Stream& stream, const Launch& launch);

// For a stream that was just waited for. A large fill evicts the runtime's own code and data too, and the
// launch timed next would pay microseconds for that. So an empty launch brings them back first.
void warm_launch_path(aclrtStream handle, Stream& stream);

// For the API's timeouts: milliseconds, or -1 for none.
Clock::time_point deadline_after(int32_t timeout_ms);

}  // namespace hostacl
