#include "pool.h"

#include <pthread.h>

#include <csignal>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "settings.h"

namespace hostacl {
namespace {

using namespace std::chrono_literals;

constexpr auto kSpinLimit = 1ms;  // bridges the gap between the samples of a timing loop
constexpr auto kSpinTurn = 25us;  // how long a spinner can keep a runnable thread off its core
constexpr auto kHeldTurn = 1us;   // behind a gate, the thread that opens it may need this very core
constexpr auto kWatchTick = 4ms;  // rare enough not to show in timings
constexpr int kQuietTicks = 250;  // after a second without work the watcher sleeps until the next launch
constexpr auto kExitGrace = 250ms;

// Keeps signals meant for the program away from the threads started in this scope. Crashes still report.
class SignalsBlocked {
public:
    SignalsBlocked() {
        sigset_t blocked;
        sigfillset(&blocked);
        for (const int crash : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGPROF}) {
            sigdelset(&blocked, crash);
        }
        pthread_sigmask(SIG_BLOCK, &blocked, &previous_);
    }
    ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

private:
    sigset_t previous_;
};

pid_t owning_process;

// Kernels must not run on while their libraries' destructors do; but a hung one must not block the exit.
void stop_work_at_exit() {
    if (getpid() != owning_process) return;
    Scheduler& scheduler = pool().scheduler;
    scheduler.cancel(nullptr);
    const auto deadline = Clock::now() + kExitGrace;
    while (!scheduler.is_idle() && Clock::now() < deadline) std::this_thread::sleep_for(1ms);
}

}  // namespace

Pool& pool() {
    static Pool* const instance = new Pool(settings().threads);
    return *instance;
}

Pool::Pool(uint32_t threads) : scheduler(threads) {
    start_thread("hostacl-watch", &Pool::watch);
    try {
        for (uint32_t worker = 1; worker < threads; ++worker) start_thread("hostacl-work", &Pool::work);
    } catch (const std::system_error& error) {  // threads already use this object, so it has to live
        std::fprintf(stderr, "hostacl: running on fewer than %u threads: %s\n", threads, error.what());
    }
    owning_process = getpid();
    std::atexit(stop_work_at_exit);
}

void Pool::start_thread(const char* name, void (Pool::*loop)()) {
    const SignalsBlocked blocked;
    std::thread([this, name, loop] {
        pthread_setname_np(pthread_self(), name);
        (this->*loop)();
    }).detach();
}

void Pool::help_until_done(Queue& queue, Ticket ticket) {
    for (Ticket seen; (seen = queue.completed) < ticket;) {
        if (scheduler.run(queue, ticket)) continue;
        const auto has_moved = [&] { return queue.completed != seen; };
        if (spin_until(has_moved, kSpinLimit, queue.is_held ? kHeldTurn : kSpinTurn)) continue;
        for (uint32_t count; count = scheduler.progressed.count(), !has_moved();)
            scheduler.progressed.sleep(count);
    }
}

bool Pool::wait(Queue& queue, Ticket ticket, Clock::time_point deadline) {
    if (deadline == kNever) wait(queue, ticket);
    while (true) {
        const uint32_t count = scheduler.progressed.count();
        if (queue.completed >= ticket) return true;
        if (Clock::now() >= deadline) return false;
        send_stand_in(queue);
        scheduler.progressed.sleep(count, deadline);
    }
}

void Pool::run_now(const Launch& launch) {
    const auto [handle, queue] = private_queues_.add([&](Queue& fresh) { fresh.faults = &private_faults_; });
    wait(queue, scheduler.submit(queue, launch));
    private_queues_.remove(handle);
}

void Pool::work() {
    while (true) {
        uint32_t seen = scheduler.posted.count();
        if (scheduler.run_any()) continue;
        do {
            const auto is_posted = [&] { return scheduler.posted.count() != seen; };
            if (!spin_until(is_posted, kSpinLimit, kSpinTurn)) {
                while (!is_posted()) scheduler.posted.sleep(seen);
            }
            seen = scheduler.posted.count();
        } while (!scheduler.take_invitation());
    }
}

void Pool::send_stand_in(Queue& queue) {
    if (queue.is_held || queue.has_stand_in) return;
    {
        const std::lock_guard lock(stand_in_mutex_);
        if (free_stand_ins_ == stand_in_requests_.size()) {
            start_thread("hostacl-extra", &Pool::stand_in);
            ++free_stand_ins_;
        }
        stand_in_requests_.push_back(&queue);
        queue.has_stand_in = true;
    }
    stand_in_requested_.notify(1);
}

void Pool::stand_in() {
    std::unique_lock lock(stand_in_mutex_);
    while (true) {
        while (stand_in_requests_.empty()) {
            const uint32_t count = stand_in_requested_.count();
            lock.unlock();
            stand_in_requested_.sleep(count);
            lock.lock();
        }
        Queue& queue = *stand_in_requests_.front();
        stand_in_requests_.pop_front();
        --free_stand_ins_;
        lock.unlock();
        while (scheduler.run(queue, queue.submitted)) continue;
        lock.lock();
        ++free_stand_ins_;
        queue.has_stand_in = false;
    }
}

void Pool::watch() {
    uint32_t seen = 0;
    for (int quiet_ticks = 0;; ++quiet_ticks) {
        if (quiet_ticks > kQuietTicks) scheduler.submitted.sleep(seen);
        std::this_thread::sleep_for(kWatchTick);
        const uint32_t count = scheduler.submitted.count();
        const bool is_idle = scheduler.is_idle();
        if (std::exchange(seen, count) != count || !is_idle) quiet_ticks = 0;
        if (is_idle) continue;
        guarded("watch", [&] {  // if no thread can be started now, the next tick tries again
            for (Queue* queue : scheduler.poll()) send_stand_in(*queue);
        });
    }
}

}  // namespace hostacl
