#include "ascendc/sort.h"

#include <cmath>
#include <numeric>

#include "moves.h"

namespace ascendc {
namespace {

constexpr uint32_t kRecordBytes = 8, kSortedAtOnce = 32;

bool ranks_higher(double a, double b) { return a > b || (std::isnan(a) && !std::isnan(b)); }

}  // namespace

void sort_scores(const Call& call, const Local& dst, const Operand& scores, const Local& indices, int32_t repeats,
                 const Local* scratch) {
    const Instruction instruction(call, Pipe::v);
    const Tensor records{dst, 0}, values{scores.tensor, 1}, labels{indices, 2};
    const uint32_t count = kSortedAtOnce * checked_repeats(instruction, repeats), size = bytes_of(scores.type);
    for (const Tensor tensor : {records, values, labels}) instruction.expect_aligned(tensor);
    instruction.write(records, dst.address, count * kRecordBytes);
    const uint8_t* const keys = instruction.read(values, scores.tensor.address, count * size);
    std::vector<uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](uint32_t a, uint32_t b) {
        if (!scratch && a / kSortedAtOnce != b / kSortedAtOnce) return a < b;
        return ranks_higher(load_number(scores.type, keys, a), load_number(scores.type, keys, b));
    });
    Moves moves(instruction);
    for (uint32_t rank = 0; rank < count; ++rank) {
        moves.add(records, dst.address + rank * kRecordBytes, values, scores.tensor.address + order[rank] * size, size);
        moves.add(records, dst.address + rank * kRecordBytes + 4, labels, indices.address + order[rank] * 4, 4);
    }
    if (scratch && repeats > 1) instruction.write({*scratch, 3}, scratch->address, count * kRecordBytes);
    std::memset(instruction.core.ub.at(dst.address), 0, count * kRecordBytes);
    instruction.set_junk(dst.address, count * kRecordBytes, kDefined);
    moves.finish();
}

void merge_records(const Call& call, const Operand& dst, const Local (&lists)[4], const AscendC::MrgSort4Info& params) {
    const Instruction instruction(call, Pipe::v);
    if (params.validBit != 3 && params.validBit != 7 && params.validBit != 15) {
        instruction.core.stop(Kind::argument, call, {" has a validBit of ", params.validBit, ". Use 3, 7 or 15."});
    }
    const int used = __builtin_popcount(params.validBit);
    const uint16_t* const lengths = params.elementLengths;
    const uint32_t total = std::accumulate(lengths, lengths + used, 0u);
    auto& taken = instruction.core.registers.records_merged;
    instruction.expect_aligned({dst.tensor, 0});
    for (uint32_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
        const uint64_t start = uint64_t{repeat} * total * kRecordBytes;
        const auto head_of = [&](int list) { return lists[list].address + start + taken[list] * kRecordBytes; };
        std::fill_n(taken, 4, 0);
        for (uint32_t rank = 0; rank < total; ++rank) {
            int best = -1;
            double best_score = 0;
            for (int list = 0; list < used; ++list) {
                if (taken[list] == lengths[list]) continue;
                const double score = load_number(dst.type, instruction.read({lists[list], 1}, head_of(list), kRecordBytes));
                if (best < 0 || ranks_higher(score, best_score)) best = list, best_score = score;
            }
            instruction.copy({dst.tensor, 0}, dst.tensor.address + start + rank * kRecordBytes, {lists[best], 1},
                             head_of(best), kRecordBytes);
            if (++taken[best] == lengths[best] && params.ifExhaustedSuspension) break;
        }
    }
}

void split_records(const Call& call, const Operand& scores, const Local& indices, const Local& sorted, int32_t repeats) {
    const Instruction instruction(call, Pipe::v);
    const Tensor values{scores.tensor, 0}, labels{indices, 1}, records{sorted, 2};
    const uint32_t count = kSortedAtOnce * checked_repeats(instruction, repeats), size = bytes_of(scores.type);
    for (const Tensor tensor : {values, labels, records}) instruction.expect_aligned(tensor);
    Moves moves(instruction);
    for (uint32_t rank = 0; rank < count; ++rank) {
        moves.add(values, scores.tensor.address + rank * size, records, sorted.address + rank * kRecordBytes, size);
        moves.add(labels, indices.address + rank * 4, records, sorted.address + rank * kRecordBytes + 4, 4);
    }
    moves.finish();
}

uint16_t records_merged(const Call& call, int list) { return this_core(call).registers.records_merged[list]; }

}  // namespace ascendc
