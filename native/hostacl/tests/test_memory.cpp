#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <random>

#include "fixtures.h"
#include "hostacl/extend.h"

namespace {

constexpr size_t kMiB = 1 << 20;

bool is_all(const uint8_t* bytes, size_t size, uint8_t value) {
    return bytes[0] == value && std::memcmp(bytes, bytes + 1, size - 1) == 0;
}

size_t resident_bytes(uint8_t* start, size_t size) {
    const size_t page = sysconf(_SC_PAGESIZE);
    std::vector<unsigned char> flags(size / page);
    CHECK_OK(mincore(start - reinterpret_cast<uintptr_t>(start) % page, size, flags.data()));
    return page * std::count_if(flags.begin(), flags.end(), [](unsigned char flag) { return flag & 1; });
}

}  // namespace

TEST(memory_is_aligned_and_dirty_even_when_reused) {
    const OpenDevice device;
    for (const size_t size : {size_t{1}, size_t{1000}, 5 * kMiB + 3, 5 * kMiB + 3, 3 * kMiB}) {
        uint8_t* const buffer = new_buffer(size);
        CHECK_EQ(reinterpret_cast<uintptr_t>(buffer) % 512, 0u);
        for (const int clean : {0x00, 0xFF, 0xAA}) CHECK(std::memchr(buffer, clean, size) == nullptr);
        std::memset(buffer, 0, size);
        CHECK_OK(aclrtFree(buffer));
    }
}

TEST(live_buffers_never_overlap_or_lose_their_bytes) {
    const OpenDevice device;
    std::mt19937 random(1);
    std::vector<std::pair<uint8_t*, size_t>> buffers(16);
    for (int step = 0; step < 300; ++step) {
        const size_t slot = random() % buffers.size();
        auto& [start, size] = buffers[slot];
        if (start) {
            CHECK(is_all(start, size, slot + 1));
            CHECK_OK(aclrtFree(start));
        }
        size = 1 + random() % (size_t{1} << random() % 23);
        start = new_buffer(size);
        CHECK_OK(aclrtMemset(start, size, slot + 1, size));
    }
}

TEST(freed_pages_are_kept_up_to_a_bound) {
    const OpenDevice device;
    uint8_t* const first = new_buffer(160 * kMiB);
    uint8_t* const neighbour = new_buffer(1);
    *neighbour = 7;
    CHECK_OK(aclrtFree(first));
    const size_t kept = resident_bytes(first, 160 * kMiB);
    CHECK(kept >= 120 * kMiB && kept <= 132 * kMiB);
    CHECK_EQ(int(*neighbour), 7);
    CHECK(new_buffer(3 * kMiB) == first);
}

TEST(the_limit_is_per_device_and_reported_truly) {
    const OpenDevice device;
    size_t free = 0;
    size_t total = 0;
    void* refused = nullptr;
    new_buffer(12 * kMiB);
    CHECK_OK(aclrtGetMemInfo(ACL_HBM_MEM, &free, &total));
    CHECK_EQ(total, 512 * kMiB);
    CHECK_EQ(free, 500 * kMiB);
    for (const size_t size : {free + 1, SIZE_MAX}) {
        CHECK_REFUSED(aclrtMalloc(&refused, size, ACL_MEM_MALLOC_HUGE_FIRST), 207001, "HOSTACL_MEMORY_MB");
        CHECK(refused == nullptr);
    }
    CHECK_REFUSED(aclrtMallocHost(&refused, SIZE_MAX), 207001, "the host can spare");
    CHECK_OK(aclrtSetDevice(1));
    CHECK_OK(aclrtGetMemInfo(ACL_HBM_MEM, &free, &total));
    CHECK_EQ(free, total);
}

TEST(bad_allocations_and_frees_are_refused) {
    const OpenDevice device;
    void* pinned = nullptr;
    uint8_t* const buffer = new_buffer(64);
    CHECK_REFUSED(aclrtMalloc(&pinned, 0, ACL_MEM_MALLOC_HUGE_FIRST), ACL_ERROR_INVALID_PARAM, "size is 0");
    CHECK_OK(aclrtMallocHost(&pinned, 64));
    CHECK(hostaclIsDeviceRange(buffer + 1, 63) && !hostaclIsDeviceRange(buffer + 1, 64));
    CHECK(!hostaclIsDeviceRange(pinned, 1));
    CHECK_REFUSED(aclrtFree(pinned), ACL_ERROR_RT_PARAM_INVALID, "aclrtFreeHost");
    CHECK_EQ(aclrtFreeHost(buffer), ACL_ERROR_RT_PARAM_INVALID);
    CHECK_EQ(aclrtFree(buffer + 1), ACL_ERROR_RT_PARAM_INVALID);
    CHECK_EQ(aclrtFree(nullptr), ACL_ERROR_INVALID_PARAM);
    CHECK_OK(aclrtFree(buffer));
    CHECK_REFUSED(aclrtFree(buffer), ACL_ERROR_RT_PARAM_INVALID, "freed already");
    CHECK_OK(aclrtFreeHost(pinned));
}

TEST(copies_and_fills_verify_kind_and_bounds) {
    const OpenDevice device;
    const aclError invalid = ACL_ERROR_RT_PARAM_INVALID;
    uint8_t host[128] = {};
    uint8_t* const buffer = new_buffer(64);
    CHECK_REFUSED(aclrtMemcpy(buffer, 64, host, 64, ACL_MEMCPY_DEVICE_TO_HOST), invalid,
                  "src is host memory");
    CHECK_REFUSED(aclrtMemcpy(buffer, 32, host, 64, ACL_MEMCPY_HOST_TO_DEVICE), invalid, "destMax");
    CHECK_REFUSED(aclrtMemcpy(buffer + 1, 64, host, 64, ACL_MEMCPY_HOST_TO_DEVICE), invalid, "dst is out of");
    CHECK_REFUSED(aclrtMemcpy(host, 128, buffer, 65, ACL_MEMCPY_DEFAULT), invalid, "src is out of");
    CHECK_REFUSED(aclrtMemcpy(buffer, 32, buffer + 31, 32, ACL_MEMCPY_DEVICE_TO_DEVICE), invalid, "overlap");
    CHECK_REFUSED(aclrtMemset(buffer, 128, 0, 65), invalid, "out of bounds");
    CHECK_REFUSED(aclrtMemsetAsync(host, 128, 0, 1, device.stream), invalid, "aclrtMallocHost");
    CHECK_EQ(aclrtMemcpyAsync(host, 8, host + 8, 8, ACL_MEMCPY_HOST_TO_HOST, device.stream), 207000);
    CHECK_OK(aclrtMemcpy(nullptr, 0, nullptr, 0, ACL_MEMCPY_HOST_TO_DEVICE));
    CHECK_OK(aclrtFree(buffer));
    CHECK_REFUSED(aclrtMemcpy(host, 128, buffer, 1, ACL_MEMCPY_DEVICE_TO_HOST), invalid, "freed");
}

TEST(copies_and_fills_touch_exactly_their_bytes) {
    const OpenDevice device;
    for (const size_t size : {size_t{2}, size_t{77}, kMiB + 1, 33 * kMiB + 5}) {
        std::vector<uint8_t> data(size);
        for (size_t i = 0; i < size; i += 61) data[i] = i % 251;
        uint8_t* const first = new_buffer(size + 3) + 3;
        uint8_t* const second = new_buffer(size + 2) + 1;
        second[-1] = second[size] = 9;
        CHECK_OK(aclrtMemcpy(first, size, data.data(), size, ACL_MEMCPY_HOST_TO_DEVICE));
        CHECK_OK(aclrtMemcpyAsync(second, size, first, size, ACL_MEMCPY_DEVICE_TO_DEVICE, device.stream));
        CHECK_OK(aclrtMemsetAsync(first, size, 0x142, size - 1, device.stream));
        CHECK_OK(aclrtSynchronizeStream(device.stream));
        CHECK(std::memcmp(second, data.data(), size) == 0 && second[-1] == 9 && second[size] == 9);
        CHECK(is_all(first, size - 1, 0x42) && first[size - 1] == data.back());
    }
}

TEST(only_a_pageable_async_copy_waits_for_the_stream) {
    const OpenDevice device;
    const size_t size = 2 * kMiB;
    std::vector<uint8_t> host(size);
    uint8_t* const buffer = new_buffer(size);
    void* pinned = nullptr;
    CHECK_OK(aclrtMallocHost(&pinned, size));
    CHECK_OK(aclrtMemset(buffer, size, 1, size));

    Blocker blocker(device.stream);
    CHECK_OK(aclrtMemsetAsync(buffer, size, 2, size, device.stream));
    CHECK_OK(aclrtMemcpyAsync(pinned, size, buffer, size, ACL_MEMCPY_DEVICE_TO_HOST, device.stream));
    CHECK_OK(aclrtMemcpy(host.data(), size, buffer, size, ACL_MEMCPY_DEVICE_TO_HOST));
    CHECK_OK(aclrtFree(new_buffer(size)));
    CHECK(blocker.is_blocking() && is_all(host.data(), size, 1));

    blocker.open();
    CHECK_OK(aclrtMemcpyAsync(host.data(), size, buffer, size, ACL_MEMCPY_DEVICE_TO_HOST, device.stream));
    CHECK(is_all(host.data(), size, 2) && is_all(static_cast<uint8_t*>(pinned), size, 2));
    CHECK_OK(aclrtFreeHost(pinned));
}
