// A reduction's result so far, and the binary tree in which the chip combines such results.
#pragma once

#include <cmath>

#include "ascendc/reduce.h"
#include "lanes.h"

namespace ascendc {

struct Partial {
    float value = 0;
    uint32_t index = 0;
    Junk junk = kDefined;
    bool is_present = false;  // a masked lane is not
};

class Reducer {
public:
    Reducer(const Instruction& instruction, AscendC::ReduceType kind, Type type)
        : instruction_(instruction), kind_(kind), type_(type) {}

    // A sum is rounded to the element type. Of equal extremes the first wins, and a NaN beats a number.
    Partial combine(const Partial& a, const Partial& b) const {
        if (!a.is_present || !b.is_present) return a.is_present ? a : b;
        const Junk junk = a.junk ? a.junk : b.junk;
        if (kind_ == AscendC::ReduceType::SUM) return {rounded(a.value + b.value), a.index, junk, true};
        const bool is_better = kind_ == AscendC::ReduceType::MAX ? b.value > a.value : b.value < a.value;
        const Partial& winner = is_better || (std::isnan(b.value) && !std::isnan(a.value)) ? b : a;
        return {winner.value, winner.index, junk, true};
    }

    // Combines neighbours, level by level, in place.
    Partial tree(Partial* parts, size_t count) const {
        for (size_t step = 1; step < count; step *= 2) {
            for (size_t at = 0; at + step < count; at += 2 * step) parts[at] = combine(parts[at], parts[at + step]);
        }
        return count ? parts[0] : Partial{};
    }

    // Neighbouring elements, whose indices count from `index`.
    void load(Partial* to, Tensor source, uint64_t address, uint32_t count, uint32_t index) const {
        const uint32_t size = bytes_of(type_);
        const uint8_t* const values = instruction_.read(source, address, uint64_t{count} * size);
        const bool has_junk = instruction_.junk_in(source, address, count * size);
        for (uint32_t at = 0; at < count; ++at) {
            to[at] = {size == 4 ? load_as<float>(values, at) : float(load_as<half>(values, at)), index + at,
                      has_junk ? instruction_.junk_in(source, address + at * size, size) : kDefined, true};
        }
    }

    void store_value(Tensor target, uint64_t address, const Partial& result) const {
        store_number(type_, instruction_.write(target, address, bytes_of(type_)), 0, result.value);
        instruction_.set_junk(address, bytes_of(type_), result.junk);
    }
    void store_index(Tensor target, uint64_t address, const Partial& result, uint32_t bytes) const {
        std::memcpy(instruction_.write(target, address, bytes), &result.index, bytes);
        instruction_.set_junk(address, bytes, result.junk);
    }

private:
    float rounded(float value) const {
        if (type_ == Type::float32) return value;
        half result = value;
        if (instruction_.core.registers.saturates) saturate(type_, &result, 1);
        return result;
    }

    const Instruction& instruction_;
    const AscendC::ReduceType kind_;
    const Type type_;
};

}  // namespace ascendc
