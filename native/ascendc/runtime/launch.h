// One launch: hands its blocks to threads, and lets them wait for each other.
//
// hostacl's threads run one block after another. A block that waits starts a thread for the blocks that have
// not begun, so all are alive at once only in the kernels that need it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "core/global_log.h"
#include "report.h"

namespace ascendc {

class Core;

// What a core leaves behind, if it is more than counts.
struct CoreRecord {
    uint32_t index, block;
    Findings findings;
    std::string output;
    GlobalLog log;
};

// A cache line that SetValue has written, as a core that polls it finds it.
struct PolledLine {
    uint8_t old_bytes[kLineBytes];
    uint32_t writer;
    bool is_dirty;
    std::optional<Signal> cleaned;
};

class Launch {
public:
    using Lock = std::unique_lock<std::mutex>;
    using Channel = std::array<uint64_t, 3>;  // the means of sync, and two numbers that tell its instances apart

    struct Meeting {
        uint32_t arrived = 0;
        Knowledge knowledge;
    };

    Launch(const Grid& grid, std::shared_ptr<void> kernel, void (*run)(void*));
    int queue(void* stream);

    const std::shared_ptr<const Settings> settings = current_settings();
    const Call call;
    const uint32_t blocks;
    std::atomic<uint32_t> cores_per_block{1};

    // Cores are indexed with the first core of every block first.
    uint32_t cores() const { return blocks * cores_per_block; }

    // Guards all that follows.
    std::mutex mutex;

    // Stops the core if no other can make it come true.
    void wait_until(Core& core, Lock& lock, const Call& call, const std::function<bool()>& is_true);
    void notify() { changed_.notify_all(); }

    // For a core that keeps reading one address. Returns whether another core may still write it.
    bool give_way(Core& core);
    void end_giving_way(Core& core);

    std::map<Channel, std::deque<Meeting>> meetings;
    std::map<std::pair<Channel, uint32_t>, std::deque<std::shared_ptr<const Knowledge>>> inboxes;
    std::map<uintptr_t, PolledLine> polled_lines;

private:
    static void run_worker(uint32_t, uint32_t, const void* launch);
    void run_cores();
    void collect(Core& core);
    bool start_thread(Core& core);
    bool can_any_waiter_go_on() const;
    void finish();

    const std::shared_ptr<void> kernel_;
    void (*const run_)(void*);
    std::atomic<uint32_t> workers_{0};

    std::condition_variable changed_;
    uint32_t next_core_ = 0;
    uint32_t running_ = 0;  // threads that are not waiting
    uint32_t polling_ = 0;  // of those
    std::vector<const std::function<bool()>*> waiters_;
    bool has_stopped_core_ = false;

    Outcome outcome_;
    uint64_t busiest_bytes_ = 0;
    std::vector<CoreRecord> records_;
};

}  // namespace ascendc
