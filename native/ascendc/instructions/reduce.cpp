#include "partial.h"

namespace ascendc {
namespace {

using AscendC::ReduceOrder;
using AscendC::ReduceType;
using Repeat = std::array<Partial, kMostLanes>;

Repeat load_repeat(const Reducer& reducer, const Lanes& lanes, const Vector& src, uint32_t repeat) {
    Repeat parts;
    const auto load = [&](Run run) { reducer.load(&parts[run.lane], src, src.address(run), run.count, run.lane); };
    lanes.each_run(repeat, src.block_stride != 1, std::ref(load));
    return parts;
}

void remember(Core& core, ReduceType kind, Type type, const Partial& result) {
    LastReduction& last = core.registers.reduction;
    store_number(type, &(kind == ReduceType::SUM ? last.sum : last.extreme).bits, 0, result.value);
    if (kind != ReduceType::SUM) last.index.bits = result.index;
}

}  // namespace

void reduce_groups(const Call& call, const Reduction& reduction, const Local& target, uint32_t dst_stride,
                   const Operand& source, const Extent& extent) {
    const Instruction instruction(call, Pipe::v);
    const Vector src(source, 1);
    const Tensor dst{target, 0};
    const Reducer reducer(instruction, reduction.type, src.type);
    const Lanes lanes(instruction, extent, bits_of(src.type));
    const uint32_t size = bytes_of(src.type);
    const ReduceOrder order = reduction.order;
    const uint32_t result_bytes = order == ReduceOrder::ORDER_ONLY_VALUE ? size : order == ReduceOrder::ORDER_ONLY_INDEX ? 4 : 2 * size;
    const uint32_t groups = reduction.group == Group::repeat ? 1 : reduction.group == Group::block ? 8 : lanes.per_repeat / 2;
    const uint32_t group_lanes = lanes.per_repeat / groups;
    instruction.expect_aligned(src);
    instruction.expect_aligned(dst, size);
    Partial whole;
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        Repeat parts = load_repeat(reducer, lanes, src, repeat);
        for (uint32_t group = 0; group < groups; ++group) {
            Partial result = reducer.tree(&parts[group * group_lanes], group_lanes);
            if (!result.is_present && reduction.group != Group::pair) continue;
            const uint64_t to = target.address + (uint64_t{repeat} * dst_stride * groups + group) * result_bytes;
            if (order != ReduceOrder::ORDER_ONLY_INDEX) {
                reducer.store_value(dst, to + (order == ReduceOrder::ORDER_INDEX_VALUE ? size : 0), result);
            }
            if (order != ReduceOrder::ORDER_ONLY_VALUE) {
                reducer.store_index(dst, to + (order == ReduceOrder::ORDER_VALUE_INDEX ? size : 0), result,
                                    order == ReduceOrder::ORDER_ONLY_INDEX ? 4 : size);
            }
            result.index += repeat * lanes.per_repeat;
            whole = reducer.combine(whole, result);
        }
    }
    if (reduction.group == Group::repeat) remember(instruction.core, reduction.type, src.type, whole);
}

void reduce_tensor(const Call& call, ReduceType kind, const Local& target, const Operand& source, const Local& scratch,
                   const Extent& extent, bool wants_index) {
    const Instruction instruction(call, Pipe::v);
    const Vector src(source, 1);
    const Reducer reducer(instruction, kind, src.type);
    const Lanes lanes(instruction, extent, bits_of(src.type));
    if (lanes.repeats == 0) return;
    const uint32_t size = bytes_of(src.type);
    instruction.expect_aligned(src);
    instruction.expect_aligned({target, 0}, size);
    std::vector<Partial> results;
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        results.push_back(reducer.tree(load_repeat(reducer, lanes, src, repeat).data(), lanes.per_repeat));
        results.back().index += repeat * src.repeat_stride * (kBlockBytes / size);
    }

    Partial whole;
    if (kind == ReduceType::SUM && extent.form != Extent::Form::mask) {
        for (const Partial& result : results) whole = reducer.combine(whole, result);
    } else {
        instruction.expect_aligned({scratch, 2}, size);
        const uint32_t slots = kind == ReduceType::SUM ? 1 : 2;
        // The tail of a count is reduced afterwards, in the same room.
        const uint32_t kept = lanes.is_count_form ? std::max(lanes.count / lanes.per_repeat, 1u) : lanes.repeats;
        for (uint32_t repeat = 0; repeat < kept; ++repeat) {
            const uint32_t to = scratch.address + repeat * slots * size;
            reducer.store_value({scratch, 2}, to, results[repeat]);
            if (slots == 2) reducer.store_index({scratch, 2}, to + size, results[repeat], size);
        }
        whole = reducer.tree(results.data(), results.size());
        // An index needs every round's pairs, so each round starts on a new block behind the last.
        uint32_t round_start = scratch.address;
        for (uint32_t pairs = kept; wants_index && pairs > 1;) {
            round_start += (2 * pairs * size + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
            pairs = (2 * pairs + lanes.per_repeat - 1) / lanes.per_repeat;
            for (uint32_t slot = 0; slot < 2 * pairs; ++slot) reducer.store_value({scratch, 2}, round_start + slot * size, whole);
        }
    }
    reducer.store_value({target, 0}, target.address, whole);
    if (wants_index) reducer.store_index({target, 0}, target.address + size, whole, size);
    remember(instruction.core, kind, src.type, whole);

    // CANN's code waits for the result, stores it as a scalar, and makes V and MTE3 wait for that.
    Pipes& pipes = instruction.core.pipes;
    pipes.order(Pipe::v, Pipe::s);
    pipes.order(Pipe::s, Pipe::v);
    pipes.order(Pipe::s, Pipe::mte3);
}

LastReduction last_reduction(const Call& call) { return this_core(call).registers.reduction; }

}  // namespace ascendc
