// Tests that need a process to themselves: settings are read once, and a process exits once.
#include <ctime>

#include "fixtures.h"

constexpr size_t kBeyond32Bits = (size_t{4} << 30) + 4096;

TEST(bad_settings) {
    for (const char* name : {"HOSTACL_THREADS", "HOSTACL_DEVICES", "HOSTACL_MEMORY_MB"}) {
        for (const char* value : {"0", "-1", "two", "3x", "99999999999999999999"}) {
            setenv(name, value, 1);
            CHECK_REFUSED(aclInit(nullptr), ACL_ERROR_INVALID_PARAM, name);
        }
        unsetenv(name);
    }
    CHECK_OK(aclInit(nullptr));
}

TEST(hidden_devices) {
    setenv("HOSTACL_DEVICES", "8", 1);
    setenv("ASCEND_RT_VISIBLE_DEVICES", "2,5,7", 1);
    const OpenDevice device;
    CHECK_OK(aclrtSetDevice(2));
    CHECK_EQ(aclrtSetDevice(3), ACL_ERROR_RT_INVALID_DEVICEID);
}

// A thread that spun on would use all of the pause, not a quarter.
TEST(idle_threads_sleep_and_wake) {
    const OpenDevice device;
    std::atomic<int> done{0};
    CHECK_OK(launch(device.stream, 64, [](uint32_t) {}));
    CHECK_OK(aclrtSynchronizeStream(device.stream));
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(1500ms);
    CHECK(std::clock() - before < CLOCKS_PER_SEC * 1.5 / 4);
    CHECK_OK(launch(device.stream, 1, [&](uint32_t) { ++done; }));
    CHECK(eventually([&] { return done == 1; }));
}

TEST(exit_while_busy) {
    static std::atomic<bool> is_hung{false};
    CHECK_OK(aclInit(nullptr));
    CHECK_OK(aclrtSetDevice(0));
    CHECK_OK(launch(new_stream(), 1, [](uint32_t) {
        is_hung = true;
        std::this_thread::sleep_for(1h);
    }));
    CHECK(eventually([] { return is_hung.load(); }));
    const size_t size = 8 << 20;
    uint8_t* const buffer = new_buffer(size);
    for (int fill = 0; fill < 10000; ++fill) CHECK_OK(aclrtMemsetAsync(buffer, size, fill, size, nullptr));
}

// Needs over 8 GiB, so it is run by hand: test_process sizes_beyond_32_bits
TEST(sizes_beyond_32_bits) {
    const OpenDevice device;
    uint8_t* const first = new_buffer(kBeyond32Bits);
    uint8_t* const second = new_buffer(kBeyond32Bits);
    CHECK_OK(aclrtMemsetAsync(first, kBeyond32Bits, 5, kBeyond32Bits, nullptr));
    CHECK_OK(aclrtMemcpyAsync(second, kBeyond32Bits, first, kBeyond32Bits, ACL_MEMCPY_DEFAULT, nullptr));
    CHECK_OK(aclrtSynchronizeDevice());
    CHECK(std::all_of(second, second + kBeyond32Bits, [](uint8_t byte) { return byte == 5; }));
}

int main(int argc, char** argv) { return testing::run_all(argc, argv); }
