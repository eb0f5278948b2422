// Allocations, copies and fills.
#include "bulk.h"
#include "capture.h"
#include "hostacl/extend.h"
#include "hostacl/inspect.h"
#include "memory.h"
#include "objects.h"

using namespace hostacl;

namespace {

void allocate(void** pointer, size_t size, Place place) {
    *not_null(pointer, "the pointer to fill") = nullptr;
    *pointer = memory().allocate(size, place, current_context().device->id);
}

void allocate_on_device(void** pointer, size_t size, aclrtMemMallocPolicy policy) {
    const int pages = policy & ~(ACL_MEM_TYPE_LOW_BAND_WIDTH | ACL_MEM_TYPE_HIGH_BAND_WIDTH);
    if (pages < 0 || pages > ACL_MEM_MALLOC_HUGE1G_ONLY_P2P) {
        fail(ACL_ERROR_INVALID_PARAM, int(policy), " is not an aclrtMemMallocPolicy");
    }
    allocate(pointer, size, Place::device);
}

struct Route {
    Place to;
    Place from;
};

const char* side(bool is_device) { return is_device ? "device" : "host"; }

void check_kind(const Route& route, aclrtMemcpyKind kind) {
    const bool to_device = route.to == Place::device;
    const bool from_device = route.from == Place::device;
    const auto expect = [&](bool from, bool to) {
        if (from == from_device && to == to_device) return;
        fail(ACL_ERROR_RT_PARAM_INVALID, "kind says ", side(from), " to ", side(to), ", but src is ",
             side(from_device), " memory and dst is ", side(to_device), " memory");
    };
    switch (kind) {
        case ACL_MEMCPY_DEFAULT:
            return;
        case ACL_MEMCPY_HOST_TO_HOST:
            return expect(false, false);
        case ACL_MEMCPY_HOST_TO_DEVICE:
        case ACL_MEMCPY_HOST_TO_BUF_TO_DEVICE:
            return expect(false, true);
        case ACL_MEMCPY_DEVICE_TO_HOST:
            return expect(true, false);
        case ACL_MEMCPY_DEVICE_TO_DEVICE:
        case ACL_MEMCPY_INNER_DEVICE_TO_DEVICE:
        case ACL_MEMCPY_INTER_DEVICE_TO_DEVICE:
            return expect(true, true);
    }
    fail(ACL_ERROR_INVALID_PARAM, int(kind), " is not an aclrtMemcpyKind");
}

Route check_copy(void* dst, size_t dest_max, const void* src, size_t count, aclrtMemcpyKind kind) {
    if (count > dest_max)
        fail(ACL_ERROR_RT_PARAM_INVALID, "count (", count, ") exceeds destMax (", dest_max, ")");
    const Route route{memory().place_of(not_null(dst, "dst"), count, "dst"),
                      memory().place_of(not_null(src, "src"), count, "src")};
    check_kind(route, kind);
    const auto to = reinterpret_cast<uintptr_t>(dst);
    const auto from = reinterpret_cast<uintptr_t>(src);
    if (std::max(to, from) - std::min(to, from) < count)
        fail(ACL_ERROR_RT_PARAM_INVALID, "dst and src overlap");
    return route;
}

Bulk checked_fill(void* start, size_t max_count, int32_t value, size_t count) {
    if (count > max_count) {
        fail(ACL_ERROR_RT_PARAM_INVALID, "count (", count, ") exceeds maxCount (", max_count, ")");
    }
    if (memory().place_of(not_null(start, "devPtr"), count, "devPtr") == Place::pageable) {
        fail(ACL_ERROR_RT_PARAM_INVALID, "devPtr comes from neither aclrtMalloc nor aclrtMallocHost");
    }
    return Bulk::fill(start, static_cast<uint8_t>(value), count);
}

}  // namespace

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy policy) {
    return guarded(__func__, [&] { allocate_on_device(devPtr, size, policy); });
}

aclError aclrtMallocAlign32(void** devPtr, size_t size, aclrtMemMallocPolicy policy) {
    return guarded(__func__, [&] { allocate_on_device(devPtr, size, policy); });
}

aclError aclrtMallocHost(void** hostPtr, size_t size) {
    return guarded(__func__, [&] { allocate(hostPtr, size, Place::pinned); });
}

aclError aclrtFree(void* devPtr) {
    return guarded(__func__, [&] { memory().release(not_null(devPtr, "devPtr"), Place::device); });
}

aclError aclrtFreeHost(void* hostPtr) {
    return guarded(__func__, [&] { memory().release(not_null(hostPtr, "hostPtr"), Place::pinned); });
}

aclError aclrtGetMemInfo(aclrtMemAttr attr, size_t* free, size_t* total) {
    return guarded(__func__, [&] {
        if (uint32_t(attr) > ACL_HBM_MEM_NORMAL) {
            fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "a host device has no memory of kind ", int(attr));
        }
        *not_null(free, "free") = memory().free_bytes(current_context().device->id);
        *not_null(total, "total") = settings().memory_bytes;
    });
}

aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind) {
    return guarded(__func__, [&] {
        current_context();
        if (count == 0) return;
        refuse_blocking_call("a blocking copy");
        check_copy(dst, destMax, src, count, kind);
        Bulk::copy(dst, src, count).run_now();
    });
}

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count, aclrtMemcpyKind kind,
                          aclrtStream handle) {
    return guarded(__func__, [&] {
        Stream& stream = stream_of(handle);
        if (count == 0) return;
        const Route route = check_copy(dst, destMax, src, count, kind);
        if (route.to != Place::device && route.from != Place::device) {
            fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "a stream cannot copy from host to host; use aclrtMemcpy");
        }
        const bool blocks = route.to == Place::pageable || route.from == Place::pageable;
        if (blocks) refuse_if_capturing(stream, ACL_ERROR_RT_CAPTURE_MODE_BLOCK_ASYNC, "a copy of pageable memory");
        const Ticket ticket = submit(stream, Bulk::copy(dst, src, count).launch());
        if (blocks) pool().wait(stream, ticket);
    });
}

aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) {
    return guarded(__func__, [&] {
        current_context();
        refuse_blocking_call("a blocking fill");
        if (count > 0) checked_fill(devPtr, maxCount, value, count).run_now();
    });
}

aclError aclrtMemsetAsync(void* devPtr, size_t maxCount, int32_t value, size_t count, aclrtStream handle) {
    return guarded(__func__, [&] {
        Stream& stream = stream_of(handle);
        if (count > 0) submit(stream, checked_fill(devPtr, maxCount, value, count).launch());
        if (count >= settings().cache_bytes) stream.has_evicted = true;
    });
}

aclError aclrtCmoAsync(void* src, size_t size, aclrtCmoType cmoType, aclrtStream handle) {
    return guarded(__func__, [&] {
        Stream& stream = stream_of(handle);
        if (cmoType != ACL_RT_CMO_TYPE_PREFETCH) fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "only PREFETCH is supported");
        if (size == 0 || !memory().is_device_range(not_null(src, "src"), size)) {
            fail(ACL_ERROR_RT_PARAM_INVALID, "the range is empty, or not inside a live aclrtMalloc block");
        }
        submit(stream, Bulk::prefetch(src, size).launch());
    });
}

int hostaclIsDeviceRange(const void* start, size_t size) { return memory().is_device_range(start, size); }

int hostaclFindAllocation(const void* address, void** start, size_t* size) {
    return memory().find_on_device(address, *start, *size);
}

uint64_t hostaclLiveAllocations() { return memory().unreleased(); }
