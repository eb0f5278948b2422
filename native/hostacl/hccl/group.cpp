#include "group.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "hostacl/extend.h"
#include "hostacl/launch.h"
#include "runtime/error.h"

namespace hccl {
namespace {

using Clock = std::chrono::steady_clock;
using hostacl::fail;

constexpr uint64_t kShareMultiple = 64;     // elements: two ranks never write to one cache line
constexpr uint64_t kBlockElements = 65536;  // tens of microseconds of work

uint64_t divide_up(uint64_t count, uint64_t by) { return (count + by - 1) / by; }

std::string describe(const Request& request) {
    if (request.count == 0) return "a barrier";
    return "count " + std::to_string(request.count) + ", dataType " + std::to_string(request.type) + ", op " +
           std::to_string(request.op);
}

std::string list_absent(const std::vector<bool>& has_arrived) {
    std::string list;
    for (size_t rank = 0; rank < has_arrived.size(); ++rank) {
        if (!has_arrived[rank]) list += (list.empty() ? "" : ", ") + std::to_string(rank);
    }
    return list;
}

}  // namespace

struct Group::Collective {
    Request request;
    std::chrono::seconds timeout;
    std::vector<Buffers> buffers;
    std::vector<bool> has_arrived;
    uint32_t called = 0;
    uint32_t arrived = 0;
    uint32_t finished = 0;
    bool is_abandoned = false;
    std::atomic<bool> has_started{false};
};

// One rank's passage through a collective. Its two holds share it.
struct Group::Visit {
    Visit(std::shared_ptr<Group> group, std::shared_ptr<Collective> collective, uint32_t rank)
        : group(std::move(group)), collective(std::move(collective)), rank(rank) {}
    ~Visit() { group->end_visit(*this); }

    const std::shared_ptr<Group> group;
    const std::shared_ptr<Collective> collective;
    const uint32_t rank;
    Clock::time_point arrival;
    std::atomic<uint32_t> blocks_done{0};
    bool has_finished = false;

    // The elements that this rank reduces.
    uint64_t share_edge(uint32_t of_rank) const {
        const uint64_t count = collective->request.count;
        return std::min(count, of_rank * divide_up(count, group->ranks_ * kShareMultiple) * kShareMultiple);
    }
    uint64_t begin() const { return share_edge(rank); }
    uint64_t end() const { return share_edge(rank + 1); }
    uint32_t blocks() const { return divide_up(end() - begin(), kBlockElements); }

    template <bool (Group::*kIsOpen)(Visit&)>
    static void hold(const std::shared_ptr<Visit>& visit, aclrtStream stream) {
        using Owner = std::shared_ptr<Visit>;
        const auto is_open = [](void* state) -> int {
            Visit& held = **static_cast<Owner*>(state);
            return (*held.group.*kIsOpen)(held);
        };
        const auto release = [](void* state) { delete static_cast<Owner*>(state); };
        check_runtime(hostaclHold(stream, is_open, release, new Owner(visit)));
    }
};

void check_runtime(aclError status) {
    if (status == ACL_SUCCESS) return;
    const char* const text = aclGetRecentErrMsg();
    fail(HCCL_E_RUNTIME, text ? text : "the runtime refused a call");
}

size_t element_bytes(HcclDataType type) {
    switch (type) {
        case HCCL_DATA_TYPE_INT8:
            return 1;
        case HCCL_DATA_TYPE_INT16:
        case HCCL_DATA_TYPE_FP16:
        case HCCL_DATA_TYPE_BFP16:
            return 2;
        case HCCL_DATA_TYPE_INT32:
        case HCCL_DATA_TYPE_FP32:
            return 4;
        case HCCL_DATA_TYPE_INT64:
            return 8;
        default:
            return 0;
    }
}

Group::Group(uint32_t ranks, const Timeouts& timeouts) : ranks_(ranks), timeouts_(timeouts), calls_(ranks) {}

void Group::join(uint32_t rank, const Request& request, const Buffers& buffers, aclrtStream stream) {
    const auto visit = std::make_shared<Visit>(shared_from_this(), match(rank, request, buffers), rank);
    Visit::hold<&Group::may_start>(visit, stream);
    Visit* const args = visit.get();  // the second hold keeps it alive
    const uint32_t blocks = visit->blocks();
    if (blocks > 0) check_runtime(hostaclLaunchNamed("AllReduce", stream, blocks, reduce_block, &args, sizeof args));
    Visit::hold<&Group::may_leave>(visit, stream);
}

HcclResult Group::async_error() {
    const std::lock_guard lock(mutex_);
    return failure_ ? failure_->result : HCCL_SUCCESS;
}

std::shared_ptr<Group::Collective> Group::match(uint32_t rank, const Request& request,
                                                const Buffers& buffers) {
    const std::lock_guard lock(mutex_);
    if (failure_) fail(failure_->result, "the communicator has failed, so make a new one: ", failure_->text);
    const uint64_t position = calls_[rank] - matched_;
    if (position == unmatched_.size()) {
        const auto timeout =
            calls_[rank] == 0 ? std::min(timeouts_.connect, timeouts_.execute) : timeouts_.execute;
        unmatched_.emplace_back(
            new Collective{request, timeout, std::vector<Buffers>(ranks_), std::vector<bool>(ranks_)});
    }
    const std::shared_ptr<Collective> collective = unmatched_[position];
    const Request& first = collective->request;
    if (request.count != first.count || request.type != first.type || request.op != first.op) {
        break_down({HCCL_E_PARA, ACL_ERROR_RT_SUSPECT_REMOTE_ERROR,
                    "the ranks disagree: rank " + std::to_string(rank) + " asked for " + describe(request) +
                        ", an earlier one for " + describe(first)});
        fail(failure_->result, failure_->text);
    }
    collective->buffers[rank] = buffers;
    ++calls_[rank];
    if (++collective->called == ranks_) {
        unmatched_.pop_front();
        ++matched_;
    }
    return collective;
}

void Group::break_down(const Failure& failure) {
    if (!failure_) failure_ = failure;
}

bool Group::may_start(Visit& visit) {
    const std::lock_guard lock(mutex_);
    Collective& collective = *visit.collective;
    if (!collective.has_arrived[visit.rank]) {
        collective.has_arrived[visit.rank] = true;
        visit.arrival = Clock::now();
        if (++collective.arrived == ranks_ && !failure_) collective.has_started = true;
    }
    if (collective.has_started) return true;
    if (Clock::now() - visit.arrival > collective.timeout) {
        break_down({HCCL_E_TIMEOUT, ACL_ERROR_RT_FFTS_PLUS_TIMEOUT,
                    "a collective timed out after " + std::to_string(collective.timeout.count()) +
                        " s, waiting for rank " + list_absent(collective.has_arrived) +
                        "; every rank must call it within HCCL_CONNECT_TIMEOUT and HCCL_EXEC_TIMEOUT"});
    }
    return failure_.has_value();
}

// Once started, a rank stays until all have finished, whatever fails: they write to its buffer.
bool Group::may_leave(Visit& visit) {
    const std::lock_guard lock(mutex_);
    Collective& collective = *visit.collective;
    finish(visit, visit.blocks_done == visit.blocks());
    if (collective.has_started && collective.finished < ranks_) return false;
    if (!collective.has_started || collective.is_abandoned)
        hostaclFault(failure_->fault, failure_->text.c_str());
    return true;
}

void Group::end_visit(Visit& visit) {
    const std::lock_guard lock(mutex_);
    finish(visit, false);
}

void Group::finish(Visit& visit, bool has_done_share) {
    if (std::exchange(visit.has_finished, true)) return;
    ++visit.collective->finished;
    if (has_done_share) return;
    visit.collective->is_abandoned = true;
    break_down(
        {HCCL_E_REMOTE, ACL_ERROR_RT_SUSPECT_REMOTE_ERROR,
         "rank " + std::to_string(visit.rank) + " left a collective: its stream was destroyed or stopped"});
}

void Group::reduce_block(uint32_t block, uint32_t, const void* args) {
    Visit& visit = **static_cast<Visit* const*>(args);
    const Collective& collective = *visit.collective;
    if (!collective.has_started) return;
    const uint64_t begin = visit.begin() + block * kBlockElements;
    const uint64_t end = std::min(visit.end(), begin + kBlockElements);
    const Request& request = collective.request;
    SIMD_DISPATCH(reduce)(collective.buffers.data(), visit.group->ranks_, begin, end, request.type,
                          request.op);
    ++visit.blocks_done;
}

}  // namespace hccl
