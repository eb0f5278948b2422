// Barriers and flags between cores. Each passes on what its setters know to be done.
#include "ascendc/cross_core.h"

#include <cstring>

#include "instruction.h"

namespace ascendc {
namespace {

using Channel = Launch::Channel;

enum Means : uint64_t { barrier, software_barrier, cross_core_flag, block_event, next_block };

constexpr uint32_t kAnyCore = UINT32_MAX;
constexpr uint16_t kLastFlagId = 10;
constexpr size_t kMostFlagCount = 15;

Signal signal_of(Core& core, Pipe pipe) {
    loops.fence();
    return core.gm.signal(core.index, core.pipes.promise(pipe));
}

void expect_room_for_all(Core& core, const Call& call) {
    const ascendcChip& chip = *core.settings->chip;
    if (core.launch->cores() <= chip.vectorCores) return;
    core.stop(Kind::deadlock, call,
              {" would wait for ever: it needs ", core.launch->cores(), " cores at once, and the ", chip.name, " has ",
               chip.vectorCores, ". Launch fewer blocks."});
}

// When all of `members` have arrived at `meeting` as often as this core, each gets a message in `inbox`.
void arrive(Core& core, const Call& call, Pipe pipe, Channel meeting, Channel inbox, const std::vector<uint32_t>& members) {
    const Signal signal = signal_of(core, pipe);
    Launch& launch = *core.launch;
    const Launch::Lock lock(launch.mutex);
    auto& rounds = launch.meetings[meeting];
    const uint32_t round = core.arrivals[meeting]++;
    if (round == rounds.size()) rounds.emplace_back();
    if (core.is_checked) signal.add_to(rounds[round].knowledge);
    if (++rounds[round].arrived < members.size()) return;
    const auto knowledge = std::make_shared<const Knowledge>(std::move(rounds[round].knowledge));
    for (const uint32_t member : members) {
        auto& messages = launch.inboxes[{inbox, member}];
        messages.push_back(knowledge);
    }
    launch.notify();
    if (launch.inboxes[{inbox, core.index}].size() > kMostFlagCount) {
        core.fail(Kind::flag, call, {" counts its flag past 15. Wait for it with CrossCoreWaitFlag more often."});
    }
}

void post(Core& core, Channel inbox, uint32_t receiver) {
    core.pipes.drain();
    auto knowledge = std::make_shared<Knowledge>();
    signal_of(core, Pipe::s).add_to(*knowledge);
    const Launch::Lock lock(core.launch->mutex);
    core.launch->inboxes[{inbox, receiver}].push_back(std::move(knowledge));
    core.launch->notify();
}

void receive(Core& core, const Call& call, Channel inbox, uint32_t receiver) {
    Launch::Lock lock(core.launch->mutex);
    auto& messages = core.launch->inboxes[{inbox, receiver}];
    core.launch->wait_until(core, lock, call, [&] { return !messages.empty(); });
    core.gm.learn(*messages.front());
    messages.pop_front();
}

// The indices of the cores whose GetBlockIdx is from `first` on.
std::vector<uint32_t> cores_from(const Launch& launch, uint32_t first, uint32_t count) {
    std::vector<uint32_t> indices;
    for (uint32_t block = first; block < first + count; ++block) {
        indices.push_back(block % launch.cores_per_block * launch.blocks + block / launch.cores_per_block);
    }
    return indices;
}

void meet(Core& core, const Call& call, Channel channel, uint32_t cores) {
    core.pipes.drain();
    arrive(core, call, Pipe::s, channel, channel, cores_from(*core.launch, 0, cores));
    receive(core, call, channel, core.index);
}

void expect_flag_id(Core& core, const Call& call, uint16_t id) {
    if (id > kLastFlagId) core.fail(Kind::flag, call, {" has the flag id ", id, ". Use 0 to 10; SyncAll owns the rest."});
}

}  // namespace

void sync_all(const Call& call, bool) {
    Core& core = this_core(call);
    expect_room_for_all(core, call);
    meet(core, call, {barrier}, core.launch->cores());
}

void sync_all_in_software(const Call& call, const Global& counters, const Local& scratch, int32_t used) {
    const Instruction instruction(call, Pipe::s);
    Core& core = instruction.core;
    const uint32_t cores = used > 0 ? used : core.launch->cores();
    expect_room_for_all(core, call);
    if (cores > core.launch->cores() || core.block() >= cores) {
        core.stop(Kind::deadlock, call, {" is for ", cores, " cores, but block ", core.block(), " of ",
                                         core.launch->cores(), " calls it."});
    }
    core.pipes.drain();
    instruction.write({scratch, 1}, scratch.address, cores * kBlockBytes);
    const Region& region = core.gm.log.regions[core.gm.region_of(instruction, counters, 0)].region;
    if (uintptr_t(counters.address) < region.begin || uintptr_t(counters.address) + cores * kBlockBytes > region.end) {
        core.stop(Kind::global_bounds, call, {" needs 32 bytes of ", Argument{call, 0}, " for each of ", cores, " cores."});
    }
    int32_t counter;
    std::memcpy(&counter, counters.address + core.block() * kBlockBytes, sizeof counter);
    if (counter != 0) core.fail(Kind::uninitialised, call, {" counts in ", Argument{call, 0}, ", which is not zero. Zero it first."});
    meet(core, call, {software_barrier, uintptr_t(counters.address)}, cores);
}

void set_cross_core_flag(const Call& call, uint8_t mode, pipe_t pipe, uint16_t id) {
    Core& core = this_core(call);
    const Launch& launch = *core.launch;
    expect_flag_id(core, call, id);
    if (!pipe_of(pipe)) core.stop(Kind::argument, call, {" names a pipe that a vector core lacks."});
    if (mode == 0) expect_room_for_all(core, call);
    if (mode == 1 && launch.cores_per_block != 2) {
        core.stop(Kind::deadlock, call, {" in mode 1 needs two vector cores in a block. Mark the kernel __mix__(1, 2)."});
    }
    const uint32_t first = mode == 0 ? 0 : core.block() / 2 * 2;
    arrive(core, call, *pipe_of(pipe), {cross_core_flag, id, mode == 0 ? kAnyCore : first}, {cross_core_flag, id},
           cores_from(launch, first, mode == 0 ? launch.cores() : 2));
}

void wait_cross_core_flag(const Call& call, uint16_t id) {
    Core& core = this_core(call);
    expect_flag_id(core, call, id);
    receive(core, call, {cross_core_flag, id}, core.index);
    // Its own flag is among those that it waited for.
    if (core.is_checked) core.pipes.wait(Pipe::s, core.gm.log.epochs.back()->at(core.index));
}

void set_block_event(const Call& call, const Global& flags, int32_t block, int32_t id) {
    post(this_core(call), {block_event, uintptr_t(flags.address), uint64_t(block) << 32 | id}, kAnyCore);
}

void wait_block_event(const Call& call, const Global& flags, int32_t block, int32_t id) {
    Core& core = this_core(call);
    core.pipes.drain();
    receive(core, call, {block_event, uintptr_t(flags.address), uint64_t(block) << 32 | id}, kAnyCore);
}

void notify_next_block(const Call& call) {
    Core& core = this_core(call);
    post(core, {next_block}, core.block() + 1);
}

void wait_previous_block(const Call& call) {
    Core& core = this_core(call);
    core.pipes.drain();
    if (core.block() > 0) receive(core, call, {next_block}, core.block());
}

}  // namespace ascendc
