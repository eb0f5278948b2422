// Who owns which bytes, and how many more there is room for.
#pragma once

#include <array>
#include <map>
#include <mutex>

#include "heap.h"
#include "settings.h"
#include "waiting.h"

namespace hostacl {

enum class Place { device, pinned, pageable };

class Memory {
public:
    // `device` is ignored for pinned memory. The bytes come back dirty.
    void* allocate(size_t size, Place place, uint32_t device);
    void release(void* start, Place place);
    void release_device(uint32_t device);

    // Throws if the range starts in our memory but is not inside one live allocation.
    Place place_of(const void* start, size_t size, const char* name);
    bool is_device_range(const void* start, size_t size);
    bool find_on_device(const void* address, void*& start, size_t& size);

    size_t free_bytes(uint32_t device);

    // Allocations that were never passed to release().
    uint64_t unreleased() const { return unreleased_; }

private:
    struct Allocation {
        size_t size;
        Place place;
        uint32_t device;
    };
    using Allocations = std::map<const char*, Allocation>;

    char* reserve(const Allocation& allocation);
    Allocations::iterator erase(Allocations::iterator allocation);
    Allocations::iterator find(const void* address);
    size_t host_room(Clock::duration max_age);

    std::mutex mutex_;
    Heap heap_;
    Allocations allocations_;
    std::array<size_t, kMostDevices> device_bytes_{};
    size_t used_bytes_ = 0;  // by all devices, and pinned
    size_t ceiling_bytes_ = 0;
    Clock::time_point ceiling_time_;
    std::atomic<uint64_t> unreleased_{0};
};

Memory& memory();

}  // namespace hostacl
