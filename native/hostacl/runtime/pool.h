// The threads that run queued work, shared by all devices.
//
//   the waiter   A thread that waits for a queue runs that queue's blocks, and no other's.
//   workers      One fewer than the cores, so that with the waiter they fill the machine.
//   stand-ins    Take the waiter's part for a queue that has none. Started when needed, so a block that
//                sleeps or hangs holds up no other queue.
//   the watcher  Looks for such queues every few milliseconds, and lets gates see time pass.
#pragma once

#include <deque>

#include "handle_table.h"
#include "scheduler.h"

namespace hostacl {

class Pool {
public:
    Scheduler scheduler;

    void wait(Queue& queue, Ticket ticket) {
        if (queue.completed < ticket) help_until_done(queue, ticket);
    }

    // Returns whether the ticket was done in time. With a deadline the caller runs no block, as one may hang.
    bool wait(Queue& queue, Ticket ticket, Clock::time_point deadline);

    // For a queue that somebody depends on but cannot help.
    void send_stand_in(Queue& queue);

    // Runs the blocks now, behind no stream.
    void run_now(const Launch& launch);

private:
    friend Pool& pool();
    explicit Pool(uint32_t threads);

    void help_until_done(Queue& queue, Ticket ticket);
    [[noreturn]] void work();
    [[noreturn]] void stand_in();
    [[noreturn]] void watch();
    void start_thread(const char* name, void (Pool::*loop)());

    std::mutex stand_in_mutex_;
    std::deque<Queue*> stand_in_requests_;
    size_t free_stand_ins_ = 0;
    Signal stand_in_requested_;
    HandleTable<Queue, 4096> private_queues_{'q', "blocking copies", ACL_ERROR_RT_RESOURCE_ALLOC_FAIL};
    Faults private_faults_;
};

// Starts on first use, and is never destroyed: its threads run until the process ends.
Pool& pool();

}  // namespace hostacl
