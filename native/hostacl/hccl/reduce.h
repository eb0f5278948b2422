// The arithmetic of AllReduce.
#pragma once

#include "hccl/hccl_types.h"
#include "simd/dispatch.h"

namespace hccl {

struct Buffers {
    const void* send;
    void* receive;
};

// Combines elements [begin, end) in the order of the ranks, and gives every rank the same result.
// Each element is read from all ranks before it is written to any, so `receive` may be `send`.
SIMD_DECLARE(void reduce(const Buffers* buffers, uint32_t ranks, uint64_t begin, uint64_t end,
                         HcclDataType type, HcclReduceOp op))

}  // namespace hccl
