// What TPipe has handed out: pools, their buffers, and the queues that pass buffers round.
#pragma once

#include <vector>

#include "ascendc/pipe.h"
#include "pipes.h"

namespace ascendc {

struct Buffers {
    // A flag that a queue has set, and that DeQue or AllocTensor will wait for.
    struct Handover {
        AscendC::HardEvent event;
        int id;
        Clock promised;
    };

    enum class State : uint8_t { free, held, queued, plain };  // a TBuf's is plain

    struct Buffer {
        Local tensor;
        int32_t pool;
        State state;
        Call changed;  // what put it in this state
        int32_t tag = -1;
        std::optional<Handover> filled{}, freed{};
    };

    struct Queue {
        QueueKind kind;
        int32_t first, count;  // of buffers
        int32_t cursor = 0;
        std::vector<int32_t> queued{};
    };

    struct Pool {
        AscendC::Hardware memory;
        uint32_t begin, end, next;
        uint32_t most_buffers;
        std::vector<int32_t> buffers{};
    };

    void clear();
    void report_leaks(int32_t pool);

    AscendC::TPipe* pipe = nullptr;
    std::vector<Pool> pools;  // the TPipe has the first, one for each memory, and lists all its buffers in UB's
    std::vector<Queue> queues;
    std::vector<Buffer> buffers;
    uint32_t placed_end = 0;  // of the tensors that chose their own address
};

// Waits for the flag, if it is set, and gives its id back.
void take_over(class Core& core, std::optional<Buffers::Handover>& handover);

}  // namespace ascendc
