// The life of the runtime, its devices and their contexts.
#include "capture.h"
#include "memory.h"
#include "objects.h"

using namespace hostacl;

namespace {

aclrtContext create_context(Device& device) {
    pool();  // starts its threads now, not inside the first launch
    const auto [handle, context] = objects().contexts.add([&](Context& fresh) { fresh.device = &device; });
    try {
        context.default_stream = &create_stream(handle, device).second;
    } catch (...) {
        objects().contexts.remove(handle);
        throw;
    }
    ++device.contexts;
    return handle;
}

// Once its last context is gone, a device is as new.
void wipe(Device& device) {
    objects().events.for_each([&](aclrtEvent handle, Event& event) {
        if (event.device == &device) objects().events.remove(handle);
    });
    memory().release_device(device.id);
    device.faults.clear();
}

template <typename Visit>
void for_streams_of(aclrtContext context, Visit visit) {
    objects().streams.for_each([&](aclrtStream handle, Stream& stream) {
        if (stream.context == context) visit(handle, stream);
    });
}

// Called without the lifecycle lock: a collective may be waiting for a thread that has yet to set its device.
void finish_work(aclrtContext context) {
    for_streams_of(context, [](aclrtStream, Stream& stream) { pool().wait(stream, stream.submitted); });
}

// Drops the work that has not started.
void destroy_context(aclrtContext handle, Device& device) {
    for_streams_of(handle, [](aclrtStream, Stream& stream) { pool().scheduler.cancel(&stream); });
    for_streams_of(handle, [](aclrtStream stream_handle, Stream& stream) {
        pool().wait(stream, stream.submitted);
        abandon_capture(stream);
        objects().streams.remove(stream_handle);
    });
    objects().contexts.remove(handle);
    if (handle == device.default_context) device.default_context = nullptr;
    if (--device.contexts == 0) wipe(device);
}

void force_reset(Device& device) {
    objects().contexts.for_each([&](aclrtContext handle, const Context& context) {
        if (handle && context.device == &device) destroy_context(handle, device);
    });
    device.times_set = 0;
}

Context& context_of(aclrtContext handle) {
    Context* const context = objects().contexts.find(not_null(handle, "context"));
    if (!context) fail(ACL_ERROR_RT_CONTEXT_NULL, handle, " is not a live context");
    return *context;
}

template <typename Body>
aclError in_lifecycle(const char* function, Body body) {
    return guarded(function, [&] {
        const std::lock_guard lock(objects().lifecycle);
        body();
    });
}

}  // namespace

aclError aclInit(const char* configPath) {
    return in_lifecycle(__func__, [&] {
        if (objects().is_initialized) fail(ACL_ERROR_REPEAT_INITIALIZE, "ACL is initialised already");
        if (configPath && *configPath && access(configPath, R_OK) != 0) {
            fail(ACL_ERROR_INVALID_FILE, "cannot read the config file ", configPath, "; pass NULL for none");
        }
        settings();
        objects().is_initialized = true;
    });
}

aclError aclFinalize() {
    return in_lifecycle(__func__, [] {
        if (!objects().is_initialized) fail(ACL_ERROR_REPEAT_FINALIZE, "ACL is not initialised");
        for (Device& device : objects().devices) force_reset(device);
        objects().is_initialized = false;
    });
}

aclError aclrtSetDevice(int32_t deviceId) {
    return in_lifecycle(__func__, [&] {
        Device& device = device_with_id(deviceId);
        if (!device.default_context) device.default_context = create_context(device);
        ++device.times_set;
        current_context_handle() = device.default_context;
    });
}

aclError aclrtGetDevice(int32_t* deviceId) {
    return guarded(__func__, [&] { *not_null(deviceId, "deviceId") = current_context().device->id; });
}

aclError aclrtResetDevice(int32_t deviceId) {
    return guarded(__func__, [&] {
        Device& device = device_with_id(deviceId);
        std::unique_lock lock(objects().lifecycle);
        if (device.times_set == 1) {
            const aclrtContext context = device.default_context;
            lock.unlock();
            finish_work(context);
            lock.lock();
        }
        if (device.times_set == 0) {
            fail(ACL_ERROR_RT_CONTEXT_NULL, "device ", deviceId,
                 " is not set; reset it once per aclrtSetDevice");
        }
        if (--device.times_set == 0) destroy_context(device.default_context, device);
    });
}

aclError aclrtResetDeviceForce(int32_t deviceId) {
    return in_lifecycle(__func__, [&] { force_reset(device_with_id(deviceId)); });
}

aclError aclrtCreateContext(aclrtContext* context, int32_t deviceId) {
    return in_lifecycle(__func__, [&] {
        not_null(context, "context");
        *context = current_context_handle() = create_context(device_with_id(deviceId));
    });
}

aclError aclrtDestroyContext(aclrtContext context) {
    return guarded(__func__, [&] {
        finish_work(not_null(context, "context"));
        const std::lock_guard lock(objects().lifecycle);
        Device& device = *context_of(context).device;
        if (context == device.default_context) {
            fail(ACL_ERROR_RT_PARAM_INVALID, "this is a default context; aclrtResetDevice destroys it");
        }
        destroy_context(context, device);
    });
}

aclError aclrtSetCurrentContext(aclrtContext context) {
    return guarded(__func__, [&] {
        context_of(context);
        current_context_handle() = context;
    });
}

aclError aclrtGetCurrentContext(aclrtContext* context) {
    return guarded(__func__, [&] {
        current_context();
        *not_null(context, "context") = current_context_handle();
    });
}
