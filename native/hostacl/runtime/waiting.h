// Ways to wait. A sleep and a wake-up cost tens of microseconds, more than many kernels take.
#pragma once

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <climits>
#include <cstdint>

namespace hostacl {

using Clock = std::chrono::steady_clock;
constexpr Clock::time_point kNever = Clock::time_point::max();
constexpr size_t kCacheLine = 64;

inline void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

// Returns whether `done` came true in time. Offers the core to other threads once per `turn`.
template <typename Done>
bool spin_until(Done done, Clock::duration limit, Clock::duration turn) {
    const auto start = Clock::now();
    auto turn_start = start;
    while (!done()) {
        relax();
        const auto now = Clock::now();
        if (now - start > limit) return false;
        if (now - turn_start < turn) continue;
        sched_yield();
        turn_start = Clock::now();
    }
    return true;
}

// For sections of a few dozen instructions.
class SpinLock {
public:
    void lock() {
        while (is_held_.exchange(true, std::memory_order_acquire)) {
            for (int tries = 0; is_held_.load(std::memory_order_relaxed); ++tries) {
                tries < kTriesBeforeYield ? relax() : void(sched_yield());
            }
        }
    }

    void unlock() { is_held_.store(false, std::memory_order_release); }

private:
    static constexpr int kTriesBeforeYield = 256;  // by then the holder has lost its core
    std::atomic<bool> is_held_{false};
};

// Read count(), test a condition, then sleep(count): no notify() in between is lost.
// notify() makes a system call only if a thread is asleep.
class Signal {
public:
    uint32_t count() const { return count_.load(); }

    void notify(int threads = INT_MAX) {
        ++count_;
        if (sleepers_.load() > 0)
            syscall(SYS_futex, &count_, FUTEX_WAKE_PRIVATE, threads, nullptr, nullptr, 0);
    }

    // May return early.
    void sleep(uint32_t seen, Clock::time_point deadline = kNever) {
        const auto left = std::max(std::chrono::nanoseconds(deadline - Clock::now()), {});
        const auto seconds = std::chrono::duration_cast<std::chrono::seconds>(left);
        const timespec timeout{seconds.count(), (left - seconds).count()};
        const timespec* limit = deadline == kNever ? nullptr : &timeout;
        ++sleepers_;
        syscall(SYS_futex, &count_, FUTEX_WAIT_PRIVATE, seen, limit, nullptr, 0);
        --sleepers_;
    }

private:
    std::atomic<uint32_t> count_{0};
    std::atomic<int> sleepers_{0};
};

}  // namespace hostacl
