#include "lanes.h"

namespace ascendc {
namespace {

using AscendC::FULL_MASK;
using AscendC::MaskMode;

void set_first_lanes(Core& core, const Call& call, uint64_t lanes, uint32_t per_repeat) {
    if (lanes > per_repeat) {
        core.stop(Kind::argument, call,
                  {" has a mask of ", lanes, " lanes, but a repeat of this type has ", per_repeat, ". Use more repeats."});
    }
    const auto first = [](uint64_t count) { return count >= 64 ? FULL_MASK : (uint64_t{1} << count) - 1; };
    core.registers.mask[0] = first(lanes);
    core.registers.mask[1] = lanes > 64 ? first(lanes - 64) : 0;
}

uint64_t end_of(const Vector& vector, const Lanes& lanes) {
    if (lanes.is_count_form) return vector.tensor.address + vector.bytes(lanes.count);
    return vector.address(lanes.repeats - 1, lanes.per_repeat - 1) + vector.bytes(1);
}

// Whether the order of the lanes could show in the result.
bool is_entangled(const Vector& dst, const Vector& source, const Lanes& lanes) {
    if (source.tensor.address >= end_of(dst, lanes) || dst.tensor.address >= end_of(source, lanes)) return false;
    return dst.tensor.address != source.tensor.address || bits_of(dst.type) != bits_of(source.type) ||
           dst.block_stride != 1 || source.block_stride != 1 || dst.repeat_stride != source.repeat_stride ||
           dst.repeat_stride < 8;
}

Junk junk_of_lanes(const Instruction& instruction, const LaneMap& map, Run run) {
    const auto junk_of = [&](const Vector& vector) {
        return instruction.junk_in(vector, vector.address(run), vector.bytes(run.count));
    };
    Junk junk = map.reuse == LaneMap::Reuse::reads_dst ? junk_of(map.dst) : kDefined;
    for (const auto& source : map.sources) junk = junk || !source ? junk : junk_of(*source);
    return junk;
}

void spread_junk(const Instruction& instruction, const LaneMap& map, Run run) {
    const Junk junk = junk_of_lanes(instruction, map, run);
    if (!junk || run.count == 1) return instruction.set_junk(map.dst.address(run), map.dst.bytes(run.count), junk);
    const uint32_t first = run.count > 64 ? run.count / 64 * 32 : run.count / 2;
    spread_junk(instruction, map, {run.repeat, run.lane, first});
    spread_junk(instruction, map, {run.repeat, run.lane + first, run.count - first});
}

// The repeats of an instruction overlap in time, like those of a pipeline.
void check_reuse(const Instruction& instruction, const LaneMap& map, int index, Run run) {
    const Vector& source = *map.sources[index];
    const Tick* written = instruction.core.ub.written(Pipe::v);
    const uint64_t begin = source.address(run), end = begin + source.bytes(run.count);
    if (std::count(written + begin / kBlockBytes, written + (end - 1) / kBlockBytes + 1, instruction.tick) == 0) return;
    const bool accumulates = map.dst.repeat_stride == 0 || source.repeat_stride == 0;
    if (accumulates && index == 1 && map.reuse == LaneMap::Reuse::through_src1) return;
    const Call& call = instruction.call;
    const Parts why = {" reads bytes of ", Argument{call, source.argument}, " that an earlier repeat of the same call writes. ",
                       accumulates ? "Only the second source of Add, Sub, Mul, Max and Min may accumulate."
                                   : "Give the result memory of its own."};
    accumulates ? instruction.core.warn(Kind::argument, call, why) : instruction.core.fail(Kind::argument, call, why);
}

// Huawei rules these out, though the chip may get them right. Narrowing in place is common, and so is widening
// from the upper half of the result.
void check_overlap(const Instruction& instruction, const Vector& dst, const Vector& source, Run run) {
    const uint64_t to = dst.address(run), from = source.address(run);
    const Call& call = instruction.call;
    if (bits_of(dst.type) > bits_of(source.type) && to == from) {
        instruction.core.warn(Kind::argument, call,
                              {" widens ", Argument{call, source.argument}, " in place, which can go wrong on the chip. "
                               "Give the result memory of its own."});
    } else if (bits_of(dst.type) == bits_of(source.type) && to != from &&
               std::max(to, from) - std::min(to, from) < dst.bytes(run.count)) {
        instruction.core.warn(Kind::argument, call,
                              {" writes over a part of ", Argument{call, source.argument}, ". Within a repeat, a source "
                               "and the result must be the same bytes, or lie apart."});
    }
}

}  // namespace

uint32_t checked_repeats(const Instruction& instruction, int64_t repeats) {
    if (repeats != uint8_t(repeats)) {
        instruction.core.fail(Kind::argument, instruction.call,
                              {" is given ", repeats, " repeats, which wrap round to ", uint8_t(repeats),
                               ". Use at most 255 in a call."});
    }
    return uint8_t(repeats);
}

Lanes::Lanes(const Instruction& instruction, const Extent& extent, uint32_t bits)
    : per_repeat(std::min(kRepeatBytes * 8 / bits, kMostLanes)), is_count_form(extent.form == Extent::Form::count) {
    Core& core = instruction.core;
    Registers& registers = core.registers;
    if (extent.form == Extent::Form::mask) {
        if (extent.mask.is_bits || registers.mask_mode == MaskMode::COUNTER) {
            set_mask_words(instruction.call, extent.mask.high, extent.mask.low);
        } else {
            set_first_lanes(core, instruction.call, extent.mask.low, per_repeat);
        }
    }
    if (is_count_form || registers.mask_mode == MaskMode::COUNTER) {
        const int64_t wanted = is_count_form ? extent.mask.low : registers.mask[0];
        if (wanted < 0 || wanted > INT32_MAX) core.stop(Kind::argument, instruction.call, {" is given a count of ", wanted, "."});
        count = wanted;
        repeats = (count + per_repeat - 1) / per_repeat;
        if (is_count_form) reset_mask(core);
        return;
    }
    repeats = checked_repeats(instruction, extent.repeats);
    const uint64_t low = per_repeat < 64 ? (uint64_t{1} << per_repeat) - 1 : FULL_MASK, high = per_repeat > 64 ? FULL_MASK : 0;
    mask_[0] = registers.mask[0] & low;
    mask_[1] = registers.mask[1] & high;
    if (mask_[0] == low && mask_[1] == high) count = repeats * per_repeat;
}

void Lanes::each_run(uint32_t repeat, bool by_block, const std::function<void(Run)>& visit) const {
    const uint32_t end = count ? std::min(per_repeat, count - repeat * per_repeat) : per_repeat;
    const uint32_t step = by_block ? per_repeat / 8 : per_repeat;
    const auto is_on = [&](uint32_t lane) { return mask_[lane / 64] >> lane % 64 & 1; };
    for (uint32_t lane = 0, next; lane < end; lane = next) {
        next = lane + 1;
        if (!is_on(lane)) continue;
        const uint32_t limit = std::min(end, (lane / step + 1) * step);
        for (next = count ? limit : next; next < limit && is_on(next);) ++next;
        visit({repeat, lane, next - lane});
    }
}

void LaneMap::run(const Instruction& instruction, const Extent& extent, const Work& work) {
    Core& core = instruction.core;
    Vector* const all[] = {&dst, sources[0] ? &*sources[0] : &dst, sources[1] ? &*sources[1] : &dst};
    const Lanes lanes(instruction, extent, std::max(bits_of(dst.type), bits_of(all[1]->type)));
    if (lanes.repeats == 0) return;
    bool is_dense = lanes.count > 0, by_block = false, has_overlap = false;
    for (Vector* vector : all) {
        const uint32_t dense_stride = vector->bytes(lanes.per_repeat) / kBlockBytes;
        if (lanes.is_count_form) vector->repeat_stride = dense_stride;
        instruction.expect_aligned(*vector);
        by_block |= vector->block_stride != 1;
        is_dense &= vector->repeat_stride == dense_stride || lanes.repeats == 1;
        has_overlap |= vector != &dst && is_entangled(dst, *vector, lanes);
    }

    uint8_t copies[2][kRepeatBytes];  // a repeat reads all its lanes before it writes any
    const auto copy_sources = [&](Run run) {
        for (int index = 0; index < 2 && sources[index]; ++index) {
            const Vector& source = *sources[index];
            instruction.expect_in_memory(source, source.address(run), source.bytes(run.count));
            if (core.is_checked) {
                core.ub.reach(source.address(run) + source.bytes(run.count));
                check_reuse(instruction, *this, index, run);
                check_overlap(instruction, dst, source, run);
            }
            std::memcpy(copies[index] + source.bytes(run.lane), core.ub.at(source.address(run)), source.bytes(run.count));
        }
    };
    const auto work_on = [&](Run run) {
        if (run.lane % 2 && (dst.type == Type::int4 || all[1]->type == Type::int4)) {
            core.stop(Kind::argument, instruction.call, {" has a mask that splits a pair of int4b_t. Mask both or neither."});
        }
        if (dst.block_stride == 0 && dst.bytes(run.lane) >= kBlockBytes) {
            core.warn(Kind::argument, instruction.call,
                      {" has a dstBlkStride of 0, so its blocks land on one another, in no known order. Use 1 or more."});
        }
        uint8_t* const to = instruction.write(dst, dst.address(run), dst.bytes(run.count));
        const uint8_t* from[2] = {};
        for (int index = 0; index < 2 && sources[index]; ++index) {
            const Vector& source = *sources[index];
            from[index] = instruction.read(source, source.address(run), source.bytes(run.count));
            if (has_overlap) from[index] = copies[index] + source.bytes(run.lane);
        }
        if (core.is_checked && spreads_junk) spread_junk(instruction, *this, run);
        work(to, from[0], from[1], run.count, run.repeat * lanes.per_repeat + run.lane);
    };
    if (is_dense && !by_block && !has_overlap) return work_on({0, 0, lanes.count});
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        if (has_overlap) lanes.each_run(repeat, by_block, std::ref(copy_sources));
        lanes.each_run(repeat, by_block, std::ref(work_on));
    }
}

void set_mask_mode(const Call& call, MaskMode mode) { this_core(call).registers.mask_mode = mode; }

void set_mask_words(const Call& call, uint64_t high, uint64_t low) {
    Registers& registers = this_core(call).registers;
    registers.mask[0] = low;
    registers.mask[1] = high;
}

void set_mask_lanes(const Call& call, int64_t lanes, Type type) {
    Core& core = this_core(call);
    if (core.registers.mask_mode == MaskMode::COUNTER) return set_mask_words(call, 0, lanes);
    set_first_lanes(core, call, lanes, std::min(kRepeatBytes * 8 / bits_of(type), kMostLanes));
}

}  // namespace ascendc
