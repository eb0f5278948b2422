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

void Launch::run_cores() {
    std::unique_ptr<Core> core = spare_cores.take();
    Lock lock(mutex);
    while (next_core_ < cores()) {
        const uint32_t index = next_core_++;
        lock.unlock();
        core->run(*this, index, run_, kernel_.get());
        lock.lock();
        collect(*core);
    }
    --running_;
    if (!waiters_.empty()) notify();
    lock.unlock();
    for (std::thread& thread : std::exchange(core->threads, {})) thread.join();
    spare_cores.keep(std::move(core));
}

void Launch::collect(Core& core) {
    end_giving_way(core);
    has_stopped_core_ |= core.is_stopped;
    outcome_.gm_read_bytes += core.gm.read_bytes;
    outcome_.gm_write_bytes += core.gm.write_bytes;
    outcome_.ub_peak_bytes = std::max<uint64_t>(outcome_.ub_peak_bytes, core.ub.peak_bytes);
    busiest_bytes_ = std::max(busiest_bytes_, core.gm.read_bytes + core.gm.write_bytes);
    if (core.is_checked || !core.findings.all.empty()) {
        records_.push_back({core.index, core.block(), std::move(core.findings), std::move(core.output),
                            std::move(core.gm.log)});
    }
}

// As on the chip, a block begins only when a core is free for it.
bool Launch::start_thread(Core& core) {
    if (next_core_ == cores() || running_ + waiters_.size() >= settings->chip->vectorCores) return false;
    core.threads.emplace_back(&Launch::run_cores, this);
    ++running_;
    return true;
}

bool Launch::can_any_waiter_go_on() const {
    return std::any_of(waiters_.begin(), waiters_.end(), [](const auto* is_true) { return (*is_true)(); });
}

void Launch::wait_until(Core& core, Lock& lock, const Call& call, const std::function<bool()>& is_true) {
    if (is_true()) return;
    end_giving_way(core);
    start_thread(core);
    waiters_.push_back(&is_true);
    --running_;
    changed_.wait(lock, [&] { return is_true() || (running_ == 0 && !can_any_waiter_go_on()); });
    ++running_;
    waiters_.erase(std::find(waiters_.begin(), waiters_.end(), &is_true));
    if (is_true()) return;
    if (std::exchange(has_stopped_core_, true)) core.stop_quietly();  // the cause is reported already
    core.stop(Kind::deadlock, call,
              {" would wait for ever in block ", core.block(), ": every other block has ended or waits too. "
               "Make every block that it waits for reach the matching call."});
}

bool Launch::give_way(Core& core) {
    const Lock lock(mutex);
    if (!std::exchange(core.is_polling, true)) ++polling_;
    if (running_ > polling_ || start_thread(core) || can_any_waiter_go_on()) return true;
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
    find_stored_junk(records_, *settings, outcome_.findings);
    if (const uint64_t bytes = outcome_.gm_read_bytes + outcome_.gm_write_bytes) {
        outcome_.block_imbalance = double(busiest_bytes_) * cores() / bytes;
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

void declare_cores(const Call& call, int cubes, int vectors) {
    Core& core = this_core(call);
    core.launch->cores_per_block = vectors;
    if (cubes > 0) {
        core.warn(Kind::unsupported, call,
                  {" asks for cube cores, which the model lacks. Only its vector cores' part has run."});
    }
}

BlockPlace block_place() {
    const Core& core = this_core(Call("GetBlockIdx", nullptr));
    const Launch& launch = *core.launch;
    return {core.index % launch.blocks, launch.blocks, core.index / launch.blocks, launch.cores_per_block};
}

}  // namespace ascendc
