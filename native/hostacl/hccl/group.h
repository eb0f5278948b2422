// The ranks of a communicator, and how their calls meet.
//
// Each rank queues three things on its own stream: a hold until all ranks have arrived, the reduction of
// its share of the elements for everybody, and a hold until all have done theirs. Holds occupy no thread,
// so there may be more ranks than cores.
#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "hccl/hccl.h"
#include "reduce.h"

namespace hccl {

// What all ranks have to agree on. A barrier has a count of 0.
struct Request {
    uint64_t count = 0;
    HcclDataType type = HCCL_DATA_TYPE_RESERVED;
    HcclReduceOp op = HCCL_REDUCE_RESERVED;
};

// Throws an ACL call's failure as HCCL_E_RUNTIME, with its text.
void check_runtime(aclError status);

// 0 for a type that AllReduce does not take.
size_t element_bytes(HcclDataType type);

struct Timeouts {
    std::chrono::seconds connect;  // for the first collective
    std::chrono::seconds execute;  // for every one
};

class Group : public std::enable_shared_from_this<Group> {
public:
    Group(uint32_t ranks, const Timeouts& timeouts);

    uint32_t ranks() const { return ranks_; }

    // Queues the rank's part in its next collective.
    void join(uint32_t rank, const Request& request, const Buffers& buffers, aclrtStream stream);

    // The first failure. It ends the group for good.
    HcclResult async_error();

private:
    struct Collective;
    struct Visit;

    struct Failure {
        HcclResult result;
        aclError fault;  // for the devices that were waiting
        std::string text;
    };

    std::shared_ptr<Collective> match(uint32_t rank, const Request& request, const Buffers& buffers);
    void break_down(const Failure& failure);
    bool may_start(Visit& visit);
    bool may_leave(Visit& visit);
    void end_visit(Visit& visit);
    void finish(Visit& visit, bool has_done_share);
    static void reduce_block(uint32_t block, uint32_t blocks, const void* args);

    const uint32_t ranks_;
    const Timeouts timeouts_;
    std::mutex mutex_;             // never held during a call that queues work
    std::vector<uint64_t> calls_;  // by rank
    uint64_t matched_ = 0;         // collectives that every rank has called
    std::deque<std::shared_ptr<Collective>> unmatched_;
    std::optional<Failure> failure_;
};

}  // namespace hccl
