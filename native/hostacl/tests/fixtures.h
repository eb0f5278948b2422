// What the runtime's tests share.
#pragma once

#include <atomic>
#include <chrono>
#include <thread>

#include "hostacl/launch.h"
#include "testing/check.h"

using namespace std::chrono_literals;

#define CHECK_OK(call) CHECK_EQ(int(call), 0)
#define CHECK_REFUSED(call, code, text)             \
    do {                                            \
        CHECK_EQ(int(call), int(code));             \
        CHECK_CONTAINS(aclGetRecentErrMsg(), text); \
    } while (false)

inline aclrtStream new_stream() {
    aclrtStream stream = nullptr;
    CHECK_OK(aclrtCreateStream(&stream));
    return stream;
}

inline aclrtEvent new_event(uint32_t flags) {
    aclrtEvent event = nullptr;
    CHECK_OK(aclrtCreateEventWithFlag(&event, flags));
    return event;
}

template <typename T = uint8_t>
T* new_buffer(size_t count) {
    void* start = nullptr;
    CHECK_OK(aclrtMalloc(&start, count * sizeof(T), ACL_MEM_MALLOC_HUGE_FIRST));
    return static_cast<T*>(start);
}

// ACL with device 0 and a stream. Finalising releases whatever the test made.
struct OpenDevice {
    OpenDevice() {
        CHECK_OK(aclInit(nullptr));
        CHECK_OK(aclrtSetDevice(0));
        stream = new_stream();
    }
    ~OpenDevice() { aclFinalize(); }

    aclrtStream stream;
};

// Launches a lambda, which is copied byte for byte.
template <typename Body>
aclError launch(aclrtStream stream, uint32_t blocks, Body body) {
    const auto kernel = [](uint32_t block, uint32_t, const void* args) {
        (*static_cast<const Body*>(args))(block);
    };
    return hostaclLaunch(stream, blocks, kernel, &body, sizeof body);
}

// Waits without helping any stream. The limit only keeps a failing test from hanging.
template <typename Condition>
bool eventually(Condition is_true) {
    const auto limit = std::chrono::steady_clock::now() + 20s;
    while (!is_true()) {
        if (std::chrono::steady_clock::now() > limit) return false;
        std::this_thread::sleep_for(200us);
    }
    return true;
}

// Keeps a stream busy from construction until open().
class Blocker {
public:
    explicit Blocker(aclrtStream stream, uint32_t blocks = 1) : blocks_(blocks) {
        CHECK_OK(launch(stream, blocks, [this](uint32_t) {
            ++entered_;
            eventually([&] { return is_open_.load(); });
            ++left_;
        }));
        CHECK(eventually([&] { return entered_ > 0; }));
    }
    ~Blocker() {
        open();
        eventually([&] { return left_ == blocks_; });
    }

    void open() { is_open_ = true; }
    bool is_blocking() const { return left_ == 0; }

private:
    const uint32_t blocks_;
    std::atomic<uint32_t> entered_{0};
    std::atomic<uint32_t> left_{0};
    std::atomic<bool> is_open_{false};
};
