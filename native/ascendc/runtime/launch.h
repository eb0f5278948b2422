// One launch: hands the cores of its blocks to threads, and lets them wait for each other.
//
// hostacl's threads run one core after another. A core that waits starts a thread for the cores that have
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
    bool is_cube;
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

    // The messages that one core has yet to take from one channel, and the ticks at which it took the others.
    struct Inbox {
        std::deque<std::shared_ptr<const Knowledge>> messages;
        std::vector<Tick> taken;
        std::optional<std::pair<Call, uint32_t>> setter;  // the last CrossCoreSetFlag, and its block
    };

    Launch(const Grid& grid, std::shared_ptr<void> kernel, void (*run)(void*));
    int queue(void* stream);

    const std::shared_ptr<const Settings> settings = current_settings();
    const Call call;
    const uint32_t blocks;

    // A block has up to three cores. A kernel says which as it begins, and until then is taken for a vector kernel.
    static constexpr uint32_t kCubeSeat = 2, kSeats = 3;
    std::atomic<uint32_t> cubes{0}, vectors{1};  // in each block
    void declare_cores(Core& core, uint32_t cubes, uint32_t vectors);

    // An unmarked kernel is mixed if a cube core finds work in it. Its vector cores wait until that is known.
    void infer_cores(Core& core, const Call& call);
    void note_cube_work(Core& core);
    void note_trial_store(void* address, uint32_t bytes);  // to be undone if no cube core finds work
    bool is_on_trial() const { return cores_ == Cores::on_trial; }

    uint32_t index_of(uint32_t block, uint32_t seat) const { return seat * blocks + block; }
    bool is_cube(uint32_t index) const { return index / blocks == kCubeSeat; }
    uint32_t block_of(uint32_t index) const { return is_cube(index) ? index % blocks : index % blocks * vectors + index / blocks; }
    uint32_t blocks_at_once() const { return cubes ? settings->chip->cubeCores : settings->chip->vectorCores / vectors; }

    // Guards all that follows.
    std::mutex mutex;

    // Stops the core if no other can make it come true.
    void wait_until(Core& core, Lock& lock, const Call& call, const std::function<bool()>& is_true);
    void notify();

    // For a core that keeps reading one address. Returns whether another core may still write it.
    bool give_way(Core& core);
    void end_giving_way(Core& core);

    std::map<Channel, std::deque<Meeting>> meetings;
    std::map<std::pair<Channel, uint32_t>, Inbox> inboxes;
    std::map<uintptr_t, PolledLine> polled_lines;

private:
    struct Waiter {
        const std::function<bool()>& is_true;
        std::condition_variable woken{};
    };

    static void run_worker(uint32_t, uint32_t, const void* launch);
    void run_cores();
    void collect(Core& core);
    void settle_cores(uint32_t cubes, uint32_t vectors);
    std::optional<uint32_t> next_seat() const;
    bool start_thread(Core& core);
    uint32_t waiters_that_can_go_on() const;
    void finish();

    const std::shared_ptr<void> kernel_;
    void (*const run_)(void*);
    std::atomic<uint32_t> workers_{0};

    enum class Cores { assumed, on_trial, known };
    std::atomic<Cores> cores_{Cores::assumed};
    std::vector<std::pair<void*, std::string>> before_trial_;
    uint32_t begun_[kSeats] = {}, alive_[kSeats] = {};
    uint32_t running_ = 0;  // threads that are not waiting
    uint32_t polling_ = 0;  // of those
    std::vector<Waiter*> waiters_;
    bool has_stopped_core_ = false;

    Outcome outcome_;
    struct Traffic {
        uint64_t bytes = 0, busiest = 0;
    };
    std::array<Traffic, 2> traffic_;  // of the vector cores, and of the cube cores
    std::vector<CoreRecord> records_;
};

}  // namespace ascendc
