// The order among a core's pipes. The model runs instructions in program order, and keeps for each pipe a
// vector clock: up to which tick the work of every pipe is sure to be done before its next instruction.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "ascendc/sync.h"

namespace ascendc {

enum Pipe : uint8_t { s, v, mte2, mte3, m, mte1, fix };
constexpr int kPipes = 7;

using Tick = uint32_t;  // counts a core's instructions
using Clock = std::array<Tick, kPipes>;

inline void join(Clock& clock, const Clock& other) {
    for (int pipe = 0; pipe < kPipes; ++pipe) clock[pipe] = std::max(clock[pipe], other[pipe]);
}

constexpr Pipe pipe_of(pipe_t pipe) {
    constexpr Pipe pipes[] = {Pipe::s, Pipe::v, Pipe::m, Pipe::mte1, Pipe::mte2, Pipe::mte3, Pipe::fix};
    return pipes[pipe];
}

inline Pipe source_of(AscendC::HardEvent event) { return pipe_of(pipe_t(int(event) / 8)); }
inline Pipe target_of(AscendC::HardEvent event) { return pipe_of(pipe_t(int(event) % 8)); }

// What to write in a kernel so that `later` waits for `earlier`.
std::string advice_to_order(Pipe earlier, Pipe later);

class Pipes {
public:
    Tick issue(const Call& call, Pipe pipe) {
        recent_[++now_ % kRecent] = call;
        return last_[pipe] = now_;
    }
    Tick now() const { return now_; }
    Call call_at(Tick tick) const;

    Tick done_before(Pipe waiter, Pipe other) const { return clocks_[waiter][other]; }
    bool may_overlap(Pipe waiter, Pipe other) const { return last_[other] > clocks_[waiter][other]; }

    // What a flag that this pipe sets now will promise.
    Clock promise(Pipe pipe) const {
        Clock clock = clocks_[pipe];
        clock[pipe] = now_;
        return clock;
    }
    void wait(Pipe pipe, Clock promised) {
        join(clocks_[pipe], promised);
        if (pipe != Pipe::s) return;
        promised[Pipe::s] = 0;  // S issues all later work, but its own stores may lag
        for (Clock& clock : clocks_) join(clock, promised);
    }
    void order(Pipe earlier, Pipe later) { wait(later, promise(earlier)); }
    void drain() {
        for (Clock& clock : clocks_) std::fill_n(clock.begin(), own_, now_);
    }
    // On a vector core, MTE1 and FIX stand for its cube core's work on a Matmul, which no barrier waits for.
    void begin_block(bool is_cube) {
        for (Clock& clock : clocks_) clock.fill(now_);
        own_ = is_cube ? kPipes : Pipe::m;
    }
    void restart() {
        now_ = 0;
        last_ = {};
    }

private:
    static constexpr Tick kRecent = 4096;

    int own_ = kPipes;
    Tick now_ = 0;
    Clock last_{};
    std::array<Clock, kPipes> clocks_{};
    Call recent_[kRecent];
};

// SetFlag and WaitFlag, and the event ids that TPipe hands out.
class Events {
public:
    static constexpr int kIds = 8;

    struct Flag {
        Call call;
        Clock promised;
        uint32_t repeats;  // sets that came before a wait. Each lets one more pass, so that the block can run on
        Clock repeated;
    };

    struct Event {
        uint8_t taken = 0, queued = 0, set = 0;  // a bit for each id; `queued` are those that queues took
        Flag flags[kIds];
    };

    // On a cube core, a TPipe keeps the first ids of M_MTE1 set for the Matmul class, from its start to its end.
    void lend_to_pipe(const Call& call);
    void take_from_pipe(const Call& call);

    Event& of(Pipe from, Pipe to) { return events_[from][to]; }
    void clear();
    void report_leftovers();

private:
    bool is_lent_ = false;
    Event events_[kPipes][kPipes];
};

}  // namespace ascendc
