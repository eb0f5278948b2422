// Barriers and flags between cores. Each passes on what its setters know to be done.
#include "ascendc/cross_core.h"

#include <cstring>
#include <numeric>

#include "acl/acl.h"
#include "ascendc/system.h"
#include "instruction.h"

namespace ascendc {
namespace {

using Channel = Launch::Channel;

enum Means : uint64_t { barrier, mixed_barrier, software_barrier, cross_core_flag, block_event, next_block };

constexpr uint32_t kAnyCore = UINT32_MAX;
constexpr uint16_t kLastFlagId = 15;
constexpr uint16_t kFirstIdOfSyncAll = 11, kLastIdOfSyncAll = 14;
constexpr size_t kMostFlagCount = 15;

Signal signal_of(Core& core, Pipe pipe) {
    loops.fence();
    return core.gm.signal(core.index, core.pipes.promise(pipe));
}

void expect_room_for_all(Core& core, const Call& call) {
    const Launch& launch = *core.launch;
    if (launch.blocks <= launch.blocks_at_once()) return;
    const uint32_t each = launch.cubes ? launch.cubes : launch.vectors;
    core.stop(Kind::deadlock, call,
              {" would wait for ever: it needs ", launch.blocks * each, launch.cubes ? " cube" : "", " cores at once, and the ",
               core.settings->chip->name, " has ", launch.blocks_at_once() * each, ". Launch fewer blocks."});
}

// The chip counts a flag to 15, so a set must come after the wait for the 15th before it.
bool may_overflow(const Launch::Inbox& inbox, uint32_t receiver, const Knowledge& knowledge) {
    const size_t sets = inbox.taken.size() + inbox.messages.size();
    if (sets <= kMostFlagCount) return false;
    const size_t needed = sets - kMostFlagCount - 1;
    const auto known = knowledge.find(receiver);
    if (needed >= inbox.taken.size() || known == knowledge.end()) return true;
    return *std::max_element(known->second.begin(), known->second.end()) < inbox.taken[needed];
}

using Indices = std::vector<uint32_t>;

// When `senders` cores have arrived at `meeting` as often as this one, each receiver gets a message in `inbox`.
void arrive(Core& core, const Call& call, Pipe pipe, Channel meeting, size_t senders, Channel inbox, const Indices& receivers) {
    const Signal signal = signal_of(core, pipe);
    Launch& launch = *core.launch;
    const Launch::Lock lock(launch.mutex);
    auto& rounds = launch.meetings[meeting];
    const uint32_t round = core.arrivals[meeting]++;
    if (round == rounds.size()) rounds.emplace_back();
    if (core.is_checked) signal.add_to(rounds[round].knowledge);
    if (++rounds[round].arrived < senders) return;
    const auto knowledge = std::make_shared<const Knowledge>(std::move(rounds[round].knowledge));
    for (const uint32_t receiver : receivers) {
        Launch::Inbox& box = launch.inboxes[{inbox, receiver}];
        box.messages.push_back(knowledge);
        if (inbox[0] == cross_core_flag && core.is_checked) box.setter = {call, core.block()};
        if (!core.is_checked || !may_overflow(box, receiver, *knowledge)) continue;
        core.fail(Kind::flag, call, {" may count its flag past 15. Wait for it with CrossCoreWaitFlag more often, "
                                     "or wait here for a flag that the other core sets in return."});
    }
    launch.notify();
}

void post(Core& core, Channel inbox, uint32_t receiver) {
    core.pipes.drain();
    auto knowledge = std::make_shared<Knowledge>();
    signal_of(core, Pipe::s).add_to(*knowledge);
    const Launch::Lock lock(core.launch->mutex);
    core.launch->inboxes[{inbox, receiver}].messages.push_back(std::move(knowledge));
    core.launch->notify();
}

void receive(Core& core, const Call& call, Channel inbox, uint32_t receiver) {
    Launch::Lock lock(core.launch->mutex);
    Launch::Inbox& box = core.launch->inboxes[{inbox, receiver}];
    core.launch->wait_until(core, lock, call, [&] { return !box.messages.empty(); });
    core.gm.learn(*box.messages.front());
    box.messages.pop_front();
    box.taken.push_back(core.pipes.issue(call, Pipe::s));
}

Indices vectors_of(const Launch& launch, uint32_t first_block, uint32_t blocks) {
    Indices indices;
    for (uint32_t block = first_block; block < first_block + blocks; ++block) {
        for (uint32_t seat = 0; seat < launch.vectors; ++seat) indices.push_back(launch.index_of(block, seat));
    }
    return indices;
}

Indices cubes_of(const Launch& launch, uint32_t first_block, uint32_t blocks) {
    Indices indices(launch.cubes * blocks);
    std::iota(indices.begin(), indices.end(), launch.index_of(first_block, Launch::kCubeSeat));
    return indices;
}

// In the order of GetBlockIdx.
Indices all_of_its_kind(const Core& core) { return (core.is_cube ? cubes_of : vectors_of)(*core.launch, 0, core.launch->blocks); }

void meet(Core& core, const Call& call, Channel channel, const Indices& members) {
    core.pipes.drain();
    arrive(core, call, Pipe::s, channel, members.size(), channel, members);
    receive(core, call, channel, core.index);
}

const char* how_to_mix(const Core& core) {
    return core.is_cube ? "Mark it __mix__(1, 0) or KERNEL_TYPE_MIX_AIC_1_0, and not __cube__ or KERNEL_TYPE_AIC_ONLY."
                        : "Mark it __mix__(0, 1) or KERNEL_TYPE_MIX_AIV_1_0, and not __vector__ or KERNEL_TYPE_AIV_ONLY.";
}

void expect_usable_flag(Core& core, const Call& call, uint16_t id) {
    if (core.is_unmixed) core.fail(Kind::flag, call, {" works only in a mixed kernel. ", how_to_mix(core)});
    if (id > kLastFlagId) core.fail(Kind::flag, call, {" has the flag id ", id, ". Ids are 0 to 15."});
    if (const int taken = core.registers.flags_of_matmul; id < taken) {
        core.warn(Kind::flag, call, {" has the flag id ", id, ", which a Matmul object uses too. Use ", taken, " to 10."});
    }
    if (id < kFirstIdOfSyncAll || id > kLastIdOfSyncAll) return;
    core.warn(Kind::flag, call, {" has the flag id ", id, ", which SyncAll uses too. Use 0 to 10."});
}

}  // namespace

// Like CANN's, the form for vector cores makes cube cores that call it wait for each other.
void sync_all(const Call& call, bool is_vector_only) {
    Core& core = this_core(call);
    const Launch& launch = *core.launch;
    if (!is_vector_only) core.takes_cube_work();
    if (launch.is_on_trial()) return;
    // Huawei's page forbids it, but three of their examples do it.
    if (core.is_unmixed) core.warn(Kind::flag, call, {" is documented only for a mixed kernel. ", how_to_mix(core)});
    expect_room_for_all(core, call);
    if (is_vector_only) return meet(core, call, {barrier, core.is_cube}, all_of_its_kind(core));
    Indices all = vectors_of(launch, 0, launch.blocks);
    for (const uint32_t cube : cubes_of(launch, 0, launch.blocks)) all.push_back(cube);
    meet(core, call, {mixed_barrier}, all);
}

void sync_all_in_software(const Call& call, const Global& counters, const Local& scratch, int32_t used) {
    const Instruction instruction(call, Pipe::s);
    Core& core = instruction.core;
    if (core.is_cube) return;
    Indices members = all_of_its_kind(core);
    const uint32_t cores = used > 0 ? used : members.size();
    expect_room_for_all(core, call);
    if (cores > members.size() || core.block() >= cores) {
        core.stop(Kind::deadlock, call, {" is for ", cores, " cores, but block ", core.block(), " of ",
                                         members.size(), " calls it."});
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
    members.resize(cores);
    meet(core, call, {software_barrier, uintptr_t(counters.address)}, members);
}

void set_cross_core_flag(const Call& call, uint8_t mode, pipe_t which, uint16_t id) {
    Core& core = this_core(call);
    const Launch& launch = *core.launch;
    core.takes_cube_work();
    expect_usable_flag(core, call, id);
    if (which == PIPE_ALL || !core.has(pipe_of(which))) {
        core.stop(Kind::argument, call, {" names a pipe that a ", core.is_cube ? "cube" : "vector", " core lacks."});
    }
    if (which == PIPE_S) core.warn(Kind::argument, call, {" names PIPE_S, which the 910B does not support here. Name the pipe of the work."});
    if (mode == 0) expect_room_for_all(core, call);
    if (mode == 1 && (core.is_cube || launch.cubes + launch.vectors < 2)) {
        core.stop(Kind::deadlock, call, {" in mode 1 needs two vector cores in a block. Mark the kernel __mix__(1, 2), "
                                         "and call it only on those."});
    }
    if (mode == 2 && (launch.cubes == 0 || launch.vectors == 0)) {
        core.stop(Kind::deadlock, call, {" in mode 2 needs cube and vector cores in a block. Mark the kernel __mix__(1, 2)."});
    }
    const uint32_t block = core.index % launch.blocks;
    const Indices cubes = cubes_of(launch, block, 1), vectors = vectors_of(launch, block, 1);
    const Indices senders = mode == 0 ? all_of_its_kind(core) : core.is_cube ? cubes : vectors;
    const Channel meeting{cross_core_flag, id, uint64_t{senders.front()} << 8 | mode};
    arrive(core, call, pipe_of(which), meeting, senders.size(), {cross_core_flag, id}, mode < 2 ? senders : core.is_cube ? vectors : cubes);
}

void wait_cross_core_flag(const Call& call, uint16_t id) {
    Core& core = this_core(call);
    core.takes_cube_work();
    expect_usable_flag(core, call, id);
    receive(core, call, {cross_core_flag, id}, core.index);
    if (!core.is_checked) return;
    const Knowledge& known = *core.gm.log.epochs.back();  // the setters may have waited for this core's own work
    if (const auto own = known.find(core.index); own != known.end()) core.pipes.wait(Pipe::s, own->second);
}

void set_block_event(const Call& call, const Global& flags, int32_t block, int32_t id) {
    if (is_cube_core()) return;
    post(this_core(call), {block_event, uintptr_t(flags.address), uint64_t(block) << 32 | id}, kAnyCore);
}

void wait_block_event(const Call& call, const Global& flags, int32_t block, int32_t id) {
    Core& core = this_core(call);
    if (core.is_cube) return;
    core.pipes.drain();
    receive(core, call, {block_event, uintptr_t(flags.address), uint64_t(block) << 32 | id}, kAnyCore);
}

void notify_next_block(const Call& call) {
    Core& core = this_core(call);
    if (!core.is_cube) post(core, {next_block}, core.block() + 1);
}

void wait_previous_block(const Call& call) {
    Core& core = this_core(call);
    core.pipes.drain();
    if (!core.is_cube && core.block() > 0) receive(core, call, {next_block}, core.block());
}

}  // namespace ascendc

// The older name, from CANN's libruntime. Programs declare it themselves.
extern "C" ASCENDC_EXPORT int rtGetC2cCtrlAddr(uint64_t* address, uint32_t* bytes) {
    if (bytes) *bytes = sizeof(uint64_t);
    return aclrtGetHardwareSyncAddr(reinterpret_cast<void**>(address));
}
