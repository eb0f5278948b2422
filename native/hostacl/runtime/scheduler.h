// The order of queued work. The scheduler owns no thread: whoever calls run() does the work.
#pragma once

#include <list>
#include <memory>
#include <vector>

#include "faults.h"
#include "hostacl/extend.h"
#include "waiting.h"

namespace hostacl {

// Holds a queue back without occupying a thread. Asked under the scheduler's lock, from the moment it is
// first in its queue, whenever any queue moves and at every poll().
struct Gate {
    virtual ~Gate() = default;
    virtual bool is_open() = 0;
};

struct Launch {
    hostaclKernel kernel;
    uint32_t blocks;
    const void* args;
    size_t args_size;
    bool is_kernel = false;  // and not a copy, or other work of the runtime's own
    const char* name = nullptr;
};

// The blocks of one launch, or a gate.
struct Task {
    struct alignas(kCacheLine) Line {
        char bytes[kCacheLine];
    };

    hostaclKernel kernel = nullptr;
    uint32_t blocks = 0;
    uint32_t runners = 0;
    bool is_cancelled = false;
    bool is_kernel = false;
    const char* name = nullptr;
    uint64_t start_ns = 0;  // only while kernels are traced
    std::atomic<uint64_t> next_block{0};
    std::vector<Line> args;
    std::unique_ptr<Gate> gate;

    uint64_t unclaimed() const { return blocks - std::min<uint64_t>(blocks, next_block); }
};

// A task's place in its queue, from 1. It is done once `completed` has reached it.
using Ticket = uint64_t;

struct Queue {
    std::atomic<Ticket> submitted{0};
    std::atomic<Ticket> completed{0};
    std::atomic<bool> is_held{false};  // by a gate
    std::atomic<bool> has_stand_in{false};
    std::atomic<bool> stops_on_fault{false};
    std::atomic<Faults*> faults{nullptr};
    std::list<Task> tasks;  // under the scheduler's lock
    std::atomic<uint32_t> device_id{0};
    std::atomic<uint32_t> stream_id{0};

    bool is_reusable() const { return completed == submitted; }
};

class Scheduler {
public:
    explicit Scheduler(uint32_t threads) : threads_(threads) {}

    Ticket submit(Queue& queue, const Launch& launch);
    void submit(Queue& queue, std::unique_ptr<Gate> gate);

    // Runs blocks of the queue's first task, unless that comes after `last`. Returns whether it joined one.
    bool run(Queue& queue, Ticket last);
    bool run_any();

    // Drops the blocks that have not started; of every queue if given none.
    void cancel(Queue* queue);

    // Asks the gates again. Returns the queues that are ready while no thread works on them.
    std::vector<Queue*> poll();

    bool is_idle();

    // After `posted`: whether the caller is among the threads that the new blocks can keep busy.
    bool take_invitation() { return invitations_.fetch_sub(1) > 0; }

    // The device whose block or gate this thread is in, if any.
    static Faults* running_faults();

    std::atomic<void (*)(const hostaclKernelRun*)> report_kernel{nullptr};

    Signal submitted;                   // a task was queued
    Signal progressed;                  // a task is done
    alignas(kCacheLine) Signal posted;  // there are blocks for more than one thread

private:
    using Lock = std::unique_lock<SpinLock>;

    Task& spare_task();
    Ticket enqueue(Queue& queue, Lock& lock);
    bool has_room(const Queue& queue) const;
    void join(Queue& queue, Lock& lock);
    bool retire_first(Queue& queue);
    void settle_and_unlock(Lock& lock, bool has_new_work);

    std::atomic<int64_t> invitations_{0};
    alignas(kCacheLine) SpinLock lock_;
    const uint32_t threads_;
    std::vector<Queue*> busy_;
    std::list<Task> spare_tasks_;  // kept with their argument buffers, so that a launch allocates nothing
};

}  // namespace hostacl
