// Elements on their way within UB.
#pragma once

#include "lanes.h"

namespace ascendc {

// For an instruction that may write bytes before it reads them, though the chip reads first.
class Moves {
public:
    explicit Moves(const Instruction& instruction) : instruction_(instruction) {}

    void add(Tensor target, uint64_t to, Tensor source, uint64_t from, uint32_t bytes) {
        instruction_.write(target, to, bytes);
        const uint8_t* const value = instruction_.read(source, from, bytes);
        moves_.push_back({uint32_t(to), bytes, load_as<uint32_t>(value), instruction_.junk_in(source, from, bytes)});
    }
    void finish() {
        for (const Move& move : moves_) {
            std::memcpy(instruction_.core.ub.at(move.to), &move.value, move.bytes);
            instruction_.set_junk(move.to, move.bytes, move.junk);
        }
        moves_.clear();
    }

private:
    struct Move {
        uint32_t to, bytes, value;
        Junk junk;
    };

    const Instruction& instruction_;
    std::vector<Move> moves_;
};

}  // namespace ascendc
