#include "launch.h"

#include <algorithm>
#include <utility>

#include "core/core.h"
#include "hostacl/extend.h"
#include "races.h"

namespace ascendc {
namespace {

constexpr int64_t kMostBlocks = 65535;

// A core's memory takes long to map, so cores are kept for the next launch.
class SpareCores {
public:
    std::unique_ptr<Core> take() {
        const std::lock_guard lock(mutex_);
        if (cores_.empty()) return std::make_unique<Core>();
        auto core = std::move(cores_.back());
        cores_.pop_back();
        return core;
    }
    void keep(std::unique_ptr<Core> core) {
        const std::lock_guard lock(mutex_);
        cores_.push_back(std::move(core));
    }

private:
    std::mutex mutex_;
    std::vector<std::unique_ptr<Core>> cores_;
};

SpareCores& spare_cores = *new SpareCores;  // never destroyed: launches may outlive main

}  // namespace

Launch::Launch(const Grid& grid, std::shared_ptr<void> kernel, void (*run)(void*))
    : call(grid.call),
      blocks(grid.blocks >= 1 && grid.blocks <= kMostBlocks ? grid.blocks : 0),
      kernel_(std::move(kernel)),
      run_(run) {
    if (blocks == 0) {
        outcome_.findings.add(Kind::argument, true, 0, call,
                              {" is launched with ", grid.blocks, " blocks. Use 1 to ", kMostBlocks, "."});
    }
}

int Launch::queue(void* stream) {
    const uint32_t workers = workers_ = std::clamp(blocks, 1u, hostaclThreadCount());
    Launch* const self = this;
    const aclError status = hostaclLaunchNamed(call.name, stream, workers, run_worker, &self, sizeof self);
    if (status != ACL_SUCCESS) delete this;
    return status;
}

void Launch::run_worker(uint32_t, uint32_t, const void* argument) {
    Launch* const launch = *static_cast<Launch* const*>(argument);
    {
        const Lock lock(launch->mutex);
        ++launch->running_;
    }
    launch->run_cores();
    if (--launch->workers_ > 0) return;
    launch->finish();
    delete launch;
}

// That of the lowest block with a core left to begin. As on the chip, it begins only when a core is free for it.
std::optional<uint32_t> Launch::next_seat() const {
    std::optional<uint32_t> next;
    for (uint32_t seat = 0; seat < kSeats; ++seat) {
        const bool is_used = seat == kCubeSeat ? cubes > 0 : seat < vectors && !is_on_trial();
        if (!is_used || begun_[seat] == blocks || alive_[seat] >= blocks_at_once()) continue;
        if (!next || begun_[seat] < begun_[*next]) next = seat;
    }
    return next;
}

void Launch::run_cores() {
    std::unique_ptr<Core> core = spare_cores.take();
    Lock lock(mutex);
    while (const std::optional<uint32_t> seat = next_seat()) {
        const uint32_t index = index_of(begun_[*seat]++, *seat);
        ++alive_[*seat];
        lock.unlock();
        core->run(*this, index, run_, kernel_.get());
        lock.lock();
        --alive_[*seat];
        collect(*core);
        if (is_on_trial() && begun_[kCubeSeat] == blocks && alive_[kCubeSeat] == 0) {  // no cube core had work
            records_.clear();
            for (; !before_trial_.empty(); before_trial_.pop_back()) {
                const auto& [address, bytes] = before_trial_.back();
                bytes.copy(static_cast<char*>(address), bytes.size());
            }
            outcome_ = {};
            traffic_ = {};
            has_stopped_core_ = false;
            settle_cores(0, 1);
        }
    }
    --running_;
    notify();
    lock.unlock();
    for (std::thread& thread : std::exchange(core->threads, {})) thread.join();
    spare_cores.keep(std::move(core));
}

void Launch::collect(Core& core) {
    end_giving_way(core);
    if (core.is_withdrawn) return;
    has_stopped_core_ |= core.is_stopped;
    outcome_.gm_read_bytes += core.gm.read_bytes;
    outcome_.gm_write_bytes += core.gm.write_bytes;
    outcome_.ub_peak_bytes = std::max<uint64_t>(outcome_.ub_peak_bytes, core.ub.peak_bytes);
    Traffic& traffic = traffic_[core.is_cube];
    traffic.bytes += core.gm.read_bytes + core.gm.write_bytes;
    traffic.busiest = std::max(traffic.busiest, core.gm.read_bytes + core.gm.write_bytes);
    if (core.is_checked || !core.findings.all.empty()) {
        records_.push_back({core.index, core.block(), core.is_cube, std::move(core.findings), std::move(core.output),
                            std::move(core.gm.log)});
    }
}

void Launch::settle_cores(uint32_t new_cubes, uint32_t new_vectors) {
    cubes = new_cubes;
    vectors = new_vectors;
    cores_ = Cores::known;
    notify();
}

void Launch::declare_cores(Core& core, uint32_t new_cubes, uint32_t new_vectors) {
    if (cores_ != Cores::known) {
        const Lock lock(mutex);
        if (cores_ != Cores::known) settle_cores(new_cubes, new_vectors);
    }
    if (core.is_cube ? cubes == 0 : vectors == 0) core.withdraw();
}

void Launch::infer_cores(Core& core, const Call& call) {
    if (core.is_cube) return;
    Lock lock(mutex);
    if (cores_ == Cores::assumed) {
        cubes = 1;
        cores_ = Cores::on_trial;
    }
    wait_until(core, lock, call, [&] { return cores_ == Cores::known; });
    if (vectors == 0) core.withdraw();
}

void Launch::note_cube_work(Core& core) {
    core.has_cube_work = true;
    const Lock lock(mutex);
    if (is_on_trial()) settle_cores(1, 2);
}

void Launch::note_trial_store(void* address, uint32_t bytes) {
    const Lock lock(mutex);
    before_trial_.emplace_back(address, std::string(static_cast<const char*>(address), bytes));
}

bool Launch::start_thread(Core& core) {
    if (!next_seat()) return false;
    core.threads.emplace_back(&Launch::run_cores, this);
    ++running_;
    return true;
}

uint32_t Launch::waiters_that_can_go_on() const {
    return std::count_if(waiters_.begin(), waiters_.end(), [](const Waiter* waiter) { return waiter->is_true(); });
}

// If no core is left to run, one waiter wakes to report the deadlock.
void Launch::notify() {
    for (Waiter* waiter : waiters_) {
        if (waiter->is_true()) waiter->woken.notify_one();
    }
    if (running_ == 0 && !waiters_.empty()) waiters_.front()->woken.notify_one();
}

void Launch::wait_until(Core& core, Lock& lock, const Call& call, const std::function<bool()>& is_true) {
    if (is_true()) return;
    if (core.is_stopped) core.stop_quietly();
    end_giving_way(core);
    --running_;
    if (running_ - polling_ + waiters_that_can_go_on() < hostaclThreadCount()) start_thread(core);
    Waiter waiter{is_true};
    waiters_.push_back(&waiter);
    waiter.woken.wait(lock, [&] { return is_true() || (running_ == 0 && waiters_that_can_go_on() == 0); });
    ++running_;
    waiters_.erase(std::find(waiters_.begin(), waiters_.end(), &waiter));
    if (is_true()) return;
    if (std::exchange(has_stopped_core_, true)) core.stop_quietly();  // the cause is reported already
    core.stop(Kind::deadlock, call,
              {" would wait for ever in ", core.is_cube ? "cube " : "", "block ", core.block(),
               ": every other block has ended or waits too. Make every block that it waits for reach the matching call."});
}

bool Launch::give_way(Core& core) {
    const Lock lock(mutex);
    if (!std::exchange(core.is_polling, true)) ++polling_;
    if (running_ > polling_ || start_thread(core) || waiters_that_can_go_on() > 0) return true;
    if (has_stopped_core_) core.stop_quietly();
    return false;
}

void Launch::end_giving_way(Core& core) {
    if (std::exchange(core.is_polling, false)) --polling_;
}

void Launch::finish() {
    std::sort(records_.begin(), records_.end(), [](const CoreRecord& a, const CoreRecord& b) {
        return std::pair(a.block, a.index) < std::pair(b.block, b.index);
    });
    for (CoreRecord& record : records_) {
        for (Finding& finding : record.findings.all) outcome_.findings.add(std::move(finding));
        outcome_.output += record.output;
    }
    if (!has_stopped_core_) find_races(records_, *settings, outcome_.findings);
    for (const auto& [name, inbox] : inboxes) {
        if (has_stopped_core_ || !inbox.setter || inbox.messages.empty()) continue;
        outcome_.findings.add(Kind::flag, false, inbox.setter->second, inbox.setter->first,
                              {" sets flag ", name.first[1], " more often than a core waits for it, which may let a wait of the next "
                               "kernel pass too early. Add the matching CrossCoreWaitFlag."});
    }
    find_stored_junk(records_, *settings, outcome_.findings);
    for (const bool is_cube : {false, true}) {
        const Traffic& traffic = traffic_[is_cube];
        const double cores = blocks * (is_cube ? cubes : vectors);
        if (traffic.bytes) outcome_.block_imbalance = std::max(outcome_.block_imbalance, traffic.busiest * cores / traffic.bytes);
    }
    deliver(outcome_, *settings);
}

int queue_launch(const Grid& grid, void* kernel, void (*run)(void*), void (*release)(void*)) {
    struct Request {  // a Launch runs once, and a captured graph again and again
        Grid grid;
        std::shared_ptr<void> kernel;
        void (*run)(void*);
    };
    const auto queue = [](void* state, aclrtStream stream) {
        const Request& request = *static_cast<Request*>(state);
        return (new Launch(request.grid, request.kernel, request.run))->queue(stream);
    };
    const auto drop = [](void* state) { delete static_cast<Request*>(state); };
    return hostaclQueue(grid.stream, queue, drop, new Request{grid, {kernel, release}, run});
}

void declare_cores(const Call& call, int cubes, int vectors, bool is_unmixed) {
    Core& core = this_core(call);
    core.is_unmixed = is_unmixed;
    core.launch->declare_cores(core, cubes, vectors);
}

void infer_cores(Call call) {
    Core& core = this_core(call);
    core.launch->infer_cores(core, call);
}

BlockPlace block_place() {
    const Core& core = this_core(Call("GetBlockIdx", nullptr));
    const Launch& launch = *core.launch;
    if (core.is_cube) return {core.index % launch.blocks, launch.blocks, 0, 1};
    return {core.index % launch.blocks, launch.blocks, core.index / launch.blocks, launch.vectors};
}

}  // namespace ascendc
