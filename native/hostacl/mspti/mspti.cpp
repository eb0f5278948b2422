// MSPTI's kernel records, from the times that the scheduler takes.
#include "mspti/mspti.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "hostacl/extend.h"

struct msptiSubscriber_st {
    std::mutex mutex;
    bool is_subscribed = false;
    msptiBuffersCallbackRequestFunc request = nullptr;
    msptiBuffersCallbackCompleteFunc complete = nullptr;
    std::vector<hostaclKernelRun> on_device;
    std::vector<msptiActivityKernel> fetched;
    std::set<std::string> names;  // records point at them
    uint64_t correlation = 0;
};

namespace {

msptiSubscriber_st& subscriber() {
    static auto* const instance = new msptiSubscriber_st;  // never destroyed: kernels may end during exit
    return *instance;
}

// Without a name or an exported symbol, the library and the offset that addr2line takes.
std::string name_of(const hostaclKernelRun& run) {
    if (run.name) return run.name;
    void* const address = reinterpret_cast<void*>(run.kernel);
    Dl_info place{};
    if (!dladdr(address, &place)) return "kernel";
    if (place.dli_saddr == address) return place.dli_sname;
    const std::string file = place.dli_fname;
    std::ostringstream text;
    text << file.substr(file.rfind('/') + 1) << "+0x" << std::hex
         << static_cast<char*>(address) - static_cast<char*>(place.dli_fbase);
    return text.str();
}

void note(const hostaclKernelRun* run) {
    const std::lock_guard lock(subscriber().mutex);
    subscriber().on_device.push_back(*run);
}

template <typename Body>
msptiResult locked(Body body) noexcept {
    try {
        const std::lock_guard lock(subscriber().mutex);
        return body(subscriber());
    } catch (...) {
        return MSPTI_ERROR_INNER;
    }
}

}  // namespace

msptiResult msptiSubscribe(msptiSubscriberHandle* handle, msptiCallbackFunc, void*) {
    return locked([&](msptiSubscriber_st& self) {
        if (!handle) return MSPTI_ERROR_INVALID_PARAMETER;
        if (std::exchange(self.is_subscribed, true)) return MSPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
        *handle = &self;
        return MSPTI_SUCCESS;
    });
}

msptiResult msptiUnsubscribe(msptiSubscriberHandle handle) {
    return locked([&](msptiSubscriber_st& self) {
        if (handle != &self) return MSPTI_ERROR_INVALID_PARAMETER;
        hostaclTraceKernels(nullptr);
        self.is_subscribed = false;
        return MSPTI_SUCCESS;
    });
}

msptiResult msptiActivityRegisterCallbacks(msptiBuffersCallbackRequestFunc request,
                                           msptiBuffersCallbackCompleteFunc complete) {
    return locked([&](msptiSubscriber_st& self) {
        if (!request || !complete) return MSPTI_ERROR_INVALID_PARAMETER;
        self.request = request;
        self.complete = complete;
        return MSPTI_SUCCESS;
    });
}

// With no subscriber CANN's hooks are not installed, so this succeeds and nothing is recorded.
msptiResult msptiActivityEnable(msptiActivityKind kind) {
    return locked([&](msptiSubscriber_st& self) {
        if (kind != MSPTI_ACTIVITY_KIND_KERNEL) return MSPTI_ERROR_INVALID_PARAMETER;
        if (self.is_subscribed) hostaclTraceKernels(note);
        return MSPTI_SUCCESS;
    });
}

msptiResult msptiActivityDisable(msptiActivityKind kind) {
    if (kind != MSPTI_ACTIVITY_KIND_KERNEL) return MSPTI_ERROR_INVALID_PARAMETER;
    hostaclTraceKernels(nullptr);
    return locked([&](msptiSubscriber_st& self) {
        for (const hostaclKernelRun& run : std::exchange(self.on_device, {})) {
            const char* const name = self.names.insert(name_of(run)).first->c_str();
            self.fetched.push_back(
                {kind, run.startNs, run.endNs, {run.device, run.stream}, ++self.correlation, "KERNEL_HOST", name});
        }
        return MSPTI_SUCCESS;
    });
}

msptiResult msptiActivityFlushAll(uint32_t) {
    std::vector<msptiActivityKernel> records;
    msptiBuffersCallbackRequestFunc request = nullptr;
    msptiBuffersCallbackCompleteFunc complete = nullptr;
    locked([&](msptiSubscriber_st& self) {  // the callbacks run outside the lock
        records.swap(self.fetched);
        request = self.request;
        complete = self.complete;
        return MSPTI_SUCCESS;
    });
    for (size_t done = 0; request && done < records.size();) {
        uint8_t* buffer = nullptr;
        size_t size = 0, most = 0;
        request(&buffer, &size, &most);
        const size_t count = std::min(records.size() - done, size / sizeof(msptiActivityKernel));
        if (!buffer || count == 0) return MSPTI_ERROR_INNER;
        std::memcpy(buffer, &records[done], count * sizeof(msptiActivityKernel));
        complete(buffer, size, count * sizeof(msptiActivityKernel));
        done += count;
    }
    return MSPTI_SUCCESS;
}

msptiResult msptiActivityGetNextRecord(uint8_t* buffer, size_t validBufferSizeBytes, msptiActivity** record) {
    thread_local size_t cursor = 0;
    if (!buffer || !record) return MSPTI_ERROR_INVALID_PARAMETER;
    if (cursor >= validBufferSizeBytes) {
        cursor = 0;
        return MSPTI_ERROR_MAX_LIMIT_REACHED;
    }
    *record = reinterpret_cast<msptiActivity*>(buffer + cursor);
    cursor += sizeof(msptiActivityKernel);
    return MSPTI_SUCCESS;
}
