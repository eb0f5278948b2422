#include "memory.h"

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#endif

#include "bulk.h"
#include "error.h"
#include "machine.h"

namespace hostacl {
namespace {

using namespace std::chrono_literals;

// Not zero, and no value that a test would choose as its poison (0xFF, 0xAA). A finite float in every width.
constexpr uint8_t kDirt = 0xCD;
constexpr size_t kPadding = 32;  // CANN pads too, and kernels rely on it to store whole 32-byte blocks

// Other processes take memory too, so the host is asked again: always before a large request.
constexpr auto kRoomMaxAge = 250ms;
constexpr size_t kLargeBytes = 64 << 20;
constexpr double kShareOfAvailable = 0.9;  // the kernel's figure is an estimate

size_t padded(size_t size) {
    return (size + kPadding + Heap::kAlignment - 1) / Heap::kAlignment * Heap::kAlignment;
}

// Lets AddressSanitizer catch a kernel that runs past the end of a buffer.
void guard_padding([[maybe_unused]] const char* start, [[maybe_unused]] size_t size,
                   [[maybe_unused]] bool is_guarded) {
#if defined(__SANITIZE_ADDRESS__)
    (is_guarded ? __asan_poison_memory_region : __asan_unpoison_memory_region)(start + size,
                                                                               padded(size) - size);
#endif
}

}  // namespace

Memory& memory() {
    static Memory* const instance = new Memory;  // never destroyed: kernels may still run at exit
    return *instance;
}

void* Memory::allocate(size_t size, Place place, uint32_t device) {
    if (size == 0) fail(ACL_ERROR_INVALID_PARAM, "size is 0; allocate at least one byte");
    char* const start = reserve({size, place, device});
    Bulk::overwrite(start, kDirt, padded(size)).run_now();
    guard_padding(start, size, true);
    return start;
}

char* Memory::reserve(const Allocation& wanted) {
    const std::lock_guard lock(mutex_);
    const size_t limit = settings().memory_bytes;
    if (wanted.place == Place::device && wanted.size > limit - device_bytes_[wanted.device]) {
        fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "out of memory: ", wanted.size, " bytes wanted, and device ",
             wanted.device, " has ", limit - device_bytes_[wanted.device], " of ", limit,
             " free; use smaller tensors, or raise HOSTACL_MEMORY_MB");
    }
    const size_t room = host_room(wanted.size < kLargeBytes ? kRoomMaxAge : 0ms);
    char* const start = wanted.size <= room ? heap_.allocate(padded(wanted.size)) : nullptr;
    if (start == nullptr) {
        fail(ACL_ERROR_RT_MEMORY_ALLOCATION, "out of memory: ", wanted.size,
             " bytes wanted, and the host can spare ", room,
             " at most; use smaller tensors, or raise the job's memory limit");
    }
    allocations_.emplace(start, wanted);
    if (wanted.place == Place::device) device_bytes_[wanted.device] += wanted.size;
    used_bytes_ += padded(wanted.size);
    ++unreleased_;
    return start;
}

size_t Memory::host_room(Clock::duration max_age) {
    const auto now = Clock::now();
    if (now - ceiling_time_ >= max_age) {
        ceiling_bytes_ = (available_memory_bytes() + heap_.resident_bytes()) * kShareOfAvailable;
        ceiling_time_ = now;
    }
    return ceiling_bytes_ - std::min(ceiling_bytes_, used_bytes_);
}

size_t Memory::free_bytes(uint32_t device) {
    const std::lock_guard lock(mutex_);
    return std::min<size_t>(settings().memory_bytes - device_bytes_[device], host_room(kRoomMaxAge));
}

void Memory::release(void* start, Place place) {
    const std::lock_guard lock(mutex_);
    const auto allocation = allocations_.find(static_cast<char*>(start));
    if (allocation == allocations_.end()) {
        fail(ACL_ERROR_RT_PARAM_INVALID, start,
             " is not the start of a live allocation; was it freed already?");
    }
    if (allocation->second.place != place) {
        fail(ACL_ERROR_RT_PARAM_INVALID, start,
             place == Place::device ? " is host memory; use aclrtFreeHost"
                                    : " is device memory; use aclrtFree");
    }
    erase(allocation);
    --unreleased_;
}

void Memory::release_device(uint32_t device) {
    const std::lock_guard lock(mutex_);
    for (auto entry = allocations_.begin(); entry != allocations_.end();) {
        const bool is_its = entry->second.place == Place::device && entry->second.device == device;
        entry = is_its ? erase(entry) : std::next(entry);
    }
}

Memory::Allocations::iterator Memory::erase(Allocations::iterator entry) {
    const auto& [start, allocation] = *entry;
    guard_padding(start, allocation.size, false);
    heap_.release(const_cast<char*>(start), padded(allocation.size));
    if (allocation.place == Place::device) device_bytes_[allocation.device] -= allocation.size;
    used_bytes_ -= padded(allocation.size);
    return allocations_.erase(entry);
}

// The allocation that the address is in, or at the very end of.
Memory::Allocations::iterator Memory::find(const void* address) {
    const char* const byte = static_cast<const char*>(address);
    auto entry = allocations_.upper_bound(byte);
    if (entry == allocations_.begin()) return allocations_.end();
    --entry;
    return byte <= entry->first + entry->second.size ? entry : allocations_.end();
}

Place Memory::place_of(const void* start, size_t size, const char* name) {
    const std::lock_guard lock(mutex_);
    const auto entry = find(start);
    if (entry == allocations_.end()) {
        if (!heap_.contains(start)) return Place::pageable;
        fail(ACL_ERROR_RT_PARAM_INVALID, name, " (", start, ") is in no live allocation; was it freed?");
    }
    const size_t offset = static_cast<const char*>(start) - entry->first;
    if (size > entry->second.size - offset) {
        fail(ACL_ERROR_RT_PARAM_INVALID, name, " is out of bounds: ", size, " bytes at offset ", offset,
             " of an allocation of ", entry->second.size);
    }
    return entry->second.place;
}

bool Memory::find_on_device(const void* address, void*& start, size_t& size) {
    const std::lock_guard lock(mutex_);
    const auto entry = find(address);
    if (entry == allocations_.end() || entry->second.place != Place::device) return false;
    start = const_cast<char*>(entry->first);
    size = entry->second.size;
    return true;
}

bool Memory::is_device_range(const void* start, size_t size) {
    const std::lock_guard lock(mutex_);
    const auto entry = find(start);
    if (entry == allocations_.end() || entry->second.place != Place::device) return false;
    return size <= entry->second.size - (static_cast<const char*>(start) - entry->first);
}

}  // namespace hostacl
