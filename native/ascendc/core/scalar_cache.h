// The write-back cache behind a GlobalTensor's GetValue and SetValue. Values go straight to memory here; the
// lines are tracked only to find where the chip's cache would lose or hide one.
#pragma once

#include "global_memory.h"

namespace ascendc {

class Core;

class ScalarCache {
public:
    void begin_block();
    void end_block(Core& core);

    // Returns where the value is.
    void* access(const Instruction& instruction, size_t region, uintptr_t address, uint32_t bytes, Use use);
    void clean(const Instruction& instruction, uintptr_t address, bool is_entire, bool writes_whole_lines);
    void note_copy(const Instruction& instruction, int argument, GlobalMemory::Span bytes, Touch touch) {
        if (!lines_.empty()) check_copy(instruction, argument, bytes, touch);
    }

    // Whether this read is the first since its line was cleaned: the way to poll a flag.
    bool takes_fresh_line(uintptr_t address);

    void* poll(const Instruction& instruction, size_t region, uintptr_t address, uint32_t bytes);

private:
    struct Line {
        size_t region;
        uint32_t fetched;  // an epoch
        uint64_t dirty = 0, stale = 0, lent = 0;  // a bit for each byte
        uint32_t dirtied = 0;
        Call writer = kNowhere, copier = kNowhere;
        uint8_t before_lending[kLineBytes] = {};
    };
    using Lines = std::map<uintptr_t, Line>;

    struct Poll {
        uint32_t count = 0;
        size_t region;
        GlobalAccess first;
    };

    Lines::value_type& fetch(Core& core, size_t region, uintptr_t address);
    void settle_loans(Lines::value_type& entry);
    void write_back(Core& core, Lines::value_type& entry, Tick tick, bool is_whole_line, bool is_signal);
    void check_copy(const Instruction& instruction, int argument, GlobalMemory::Span bytes, Touch touch);

    static constexpr uintptr_t kNoLine = 1, kEveryLine = 2;

    Lines lines_;
    Lines::value_type* last_ = nullptr;
    uintptr_t cleaned_ = kNoLine;
    std::map<uintptr_t, Poll> polls_;
    alignas(8) uint8_t polled_value_[kLineBytes];
};

}  // namespace ascendc
