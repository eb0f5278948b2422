#include "scheduler.h"

#include <cstring>

namespace hostacl {
namespace {

thread_local Faults* running = nullptr;

// Runs code that is not the runtime's. What it throws is a fault of the queue's device.
template <typename Body>
void run_foreign(Queue& queue, Body body) {
    Faults* const faults = queue.faults;
    Faults* const outer = std::exchange(running, faults);
    try {
        body();
    } catch (const std::exception& error) {
        faults->add_fault({ACL_ERROR_RT_AICORE_EXCEPTION, std::string("a kernel threw: ") + error.what()});
    } catch (...) {
        faults->add_fault({ACL_ERROR_RT_AICORE_EXCEPTION, "a kernel threw an exception of unknown type"});
    }
    running = outer;
}

void run_blocks(Queue& queue, Task& task) {
    const void* const args = task.args.empty() ? nullptr : task.args.data();
    for (uint64_t block; (block = task.next_block++) < task.blocks;) {
        if (queue.stops_on_fault && queue.faults.load()->has_fault()) continue;
        run_foreign(queue, [&] { task.kernel(block, task.blocks, args); });
    }
}

uint64_t now_ns() { return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count(); }

bool is_finished(Queue& queue, Task& task) {
    if (!task.gate || task.is_cancelled) return task.runners == 0 && task.unclaimed() == 0;
    bool is_open = true;
    run_foreign(queue, [&] { is_open = task.gate->is_open(); });
    queue.is_held = !is_open;
    return is_open;
}

}  // namespace

Faults* Scheduler::running_faults() { return running; }

Ticket Scheduler::submit(Queue& queue, const Launch& launch) {
    Lock lock(lock_);
    Task& task = spare_task();
    task.args.resize(launch.args_size / kCacheLine + (launch.args_size % kCacheLine != 0));
    if (launch.args_size > 0) std::memcpy(task.args.data(), launch.args, launch.args_size);
    task.kernel = launch.kernel;
    task.blocks = launch.blocks;
    task.is_kernel = launch.is_kernel;
    task.name = launch.name;
    task.next_block.store(0, std::memory_order_relaxed);
    return enqueue(queue, lock);
}

void Scheduler::submit(Queue& queue, std::unique_ptr<Gate> gate) {
    Lock lock(lock_);
    Task& task = spare_task();
    task.blocks = 0;
    task.gate = std::move(gate);
    enqueue(queue, lock);
}

// Allocates all that enqueue() needs, so that it cannot fail half-way.
Task& Scheduler::spare_task() {
    busy_.reserve(busy_.size() + 1);
    if (spare_tasks_.empty()) spare_tasks_.emplace_front();
    spare_tasks_.front().is_cancelled = false;
    spare_tasks_.front().start_ns = 0;
    return spare_tasks_.front();
}

Ticket Scheduler::enqueue(Queue& queue, Lock& lock) {
    const bool is_first = queue.tasks.empty();
    if (is_first) busy_.push_back(&queue);
    queue.tasks.splice(queue.tasks.end(), spare_tasks_, spare_tasks_.begin());
    const Ticket ticket = ++queue.submitted;
    settle_and_unlock(lock, is_first);
    submitted.notify();
    return ticket;
}

bool Scheduler::run(Queue& queue, Ticket last) {
    Lock lock(lock_);
    if (queue.completed >= last || !has_room(queue)) return false;
    join(queue, lock);
    return true;
}

bool Scheduler::run_any() {
    Lock lock(lock_);
    Queue* neediest = nullptr;
    for (Queue* queue : busy_) {
        if (!has_room(*queue)) continue;
        if (!neediest || queue->tasks.front().runners < neediest->tasks.front().runners) neediest = queue;
    }
    if (neediest) join(*neediest, lock);
    return neediest != nullptr;
}

bool Scheduler::has_room(const Queue& queue) const {
    return !queue.tasks.empty() && queue.tasks.front().unclaimed() > 0 &&
           queue.tasks.front().runners < threads_;
}

void Scheduler::join(Queue& queue, Lock& lock) {
    Task& task = queue.tasks.front();
    ++task.runners;
    if (report_kernel && task.is_kernel && task.start_ns == 0) task.start_ns = now_ns();
    lock.unlock();
    run_blocks(queue, task);
    lock.lock();
    --task.runners;
    if (const auto report = report_kernel.load(); report && task.start_ns != 0 && task.runners == 0) {
        const hostaclKernelRun run{task.name,       task.kernel,   queue.device_id,
                                   queue.stream_id, task.start_ns, now_ns()};
        run_foreign(queue, [&] { report(&run); });
    }
    settle_and_unlock(lock, false);
}

void Scheduler::cancel(Queue* only) {
    Lock lock(lock_);
    for (Queue* queue : busy_) {
        if (only && queue != only) continue;
        queue->is_held = false;
        for (Task& task : queue->tasks) {
            task.next_block = task.blocks;
            task.is_cancelled =
                true;  // its gate lives on until its turn: running blocks may use what it owns
        }
    }
    settle_and_unlock(lock, false);
}

std::vector<Queue*> Scheduler::poll() {
    Lock lock(lock_);
    std::vector<Queue*> unattended;
    for (Queue* queue : busy_) {
        if (has_room(*queue) && queue->tasks.front().runners == 0) unattended.push_back(queue);
    }
    settle_and_unlock(lock, false);
    return unattended;
}

bool Scheduler::is_idle() {
    const Lock lock(lock_);
    return busy_.empty();
}

bool Scheduler::retire_first(Queue& queue) {
    if (queue.tasks.empty() || !is_finished(queue, queue.tasks.front())) return false;
    queue.tasks.front().gate.reset();
    spare_tasks_.splice(spare_tasks_.begin(), queue.tasks, queue.tasks.begin());
    ++queue.completed;
    return true;
}

// Retires all that is finished, then tells the threads that this concerns.
void Scheduler::settle_and_unlock(Lock& lock, bool has_new_work) {
    bool has_progressed = false;
    for (bool moved = true; moved; has_progressed |= moved) {  // one queue's move may open another's gate
        moved = false;
        for (Queue* queue : busy_) moved |= retire_first(*queue);
    }
    const auto is_empty = [](const Queue* queue) { return queue->tasks.empty(); };
    busy_.erase(std::remove_if(busy_.begin(), busy_.end(), is_empty), busy_.end());
    uint64_t ready = 0;
    for (const Queue* queue : busy_) ready += queue->tasks.front().unclaimed();
    lock.unlock();

    // A lone block is left to the thread that is about to wait for it, which spares a hand-over.
    if (ready > 1 && (has_new_work || has_progressed)) {
        const int wanted = std::min<uint64_t>(ready - 1, threads_);
        invitations_ = wanted;
        posted.notify(wanted);
    }
    if (has_progressed) progressed.notify();
}

}  // namespace hostacl
