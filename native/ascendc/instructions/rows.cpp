// The library calls that work along an axis of a matrix.
#include "ascendc/axis_reduce.h"
#include "ascendc/softmax.h"
#include "partial.h"

namespace ascendc {
namespace {

uint32_t rounded_up(uint32_t count, uint32_t step) { return (count + step - 1) / step * step; }

// A row's statistic fills a block.
void store_statistic(const Instruction& instruction, const Vector& target, uint32_t row, const Partial& value) {
    const Reducer writer(instruction, AscendC::ReduceType::SUM, target.type);
    for (uint32_t byte = 0; byte < kBlockBytes; byte += bytes_of(target.type)) {
        writer.store_value(target, target.tensor.address + row * kBlockBytes + byte, value);
    }
}

Partial load_statistic(const Instruction& instruction, const Vector& source, uint32_t row) {
    Partial value;
    Reducer(instruction, AscendC::ReduceType::SUM, source.type).load(&value, source, source.tensor.address + row * kBlockBytes, 1, 0);
    return value;
}

}  // namespace

void reduce_axis(const Call& call, const AxisReduction& shape, const UnaryOperands& operands, const Local* scratch) {
    const Instruction instruction(call, Pipe::v);
    const Vector dst(operands.dst, 0), src(operands.src, 1);
    const Reducer reducer(instruction, shape.type, src.type), combiner(instruction, shape.type, shape.sums_in_float ? Type::float32 : src.type);
    const uint32_t size = bytes_of(src.type), terms = shape.is_along_rows ? shape.columns : shape.rows;
    const uint64_t pitch = uint64_t{rounded_up(shape.pitch, shape.is_padded ? kBlockBytes / size : 1)} * size;
    instruction.expect_aligned(dst);
    instruction.expect_aligned(src);
    instruction.expect_in_memory(src, src.tensor.address, uint64_t{terms} * size);
    if (scratch) use_scratch(instruction, scratch, 2);
    std::vector<Partial> parts(terms);
    for (uint32_t output = 0; output < (shape.is_along_rows ? shape.rows : shape.columns); ++output) {
        if (shape.is_along_rows) reducer.load(parts.data(), src, src.tensor.address + output * pitch, terms, 0);
        for (uint32_t row = 0; !shape.is_along_rows && row < terms; ++row) {
            reducer.load(&parts[row], src, src.tensor.address + row * pitch + output * size, 1, 0);
        }
        Partial result = combiner.tree(parts.data(), terms);
        if (shape.is_mean) result.value /= terms;
        reducer.store_value(dst, dst.tensor.address + output * size, result);
    }
    reset_mask(instruction.core);
}

void softmax(const Call& call, const UnaryOperands& operands, const Statistics* statistics, const Local* scratch,
             const AscendC::SoftMaxShapeInfo& shape) {
    using AscendC::ReduceType;
    const Instruction instruction(call, Pipe::v);
    const Vector dst(operands.dst, 0), src(operands.src, statistics ? 3 : 1);
    const uint32_t size = bytes_of(src.type), columns = shape.oriSrcK ? shape.oriSrcK : shape.srcK;
    if (shape.srcK == 0 || shape.srcK * size % kBlockBytes || columns > shape.srcK) {
        instruction.core.stop(Kind::argument, call,
                              {" is given rows of ", shape.srcK, " elements. Give a SoftMaxShapeInfo whose srcK makes "
                               "whole blocks of 32 bytes, and is at least oriSrcK."});
    }
    instruction.expect_aligned(dst);
    instruction.expect_aligned(src);
    instruction.expect_in_memory(src, src.tensor.address, uint64_t{columns} * size);
    use_scratch(instruction, scratch, src.argument + 1);
    const Reducer elements(instruction, ReduceType::MAX, src.type), sums(instruction, ReduceType::SUM, Type::float32);
    const bool are_given = statistics && statistics->are_given;
    std::vector<Partial> values(columns), parts;
    for (uint32_t row = 0; row < shape.srcM; ++row) {
        const uint64_t start = uint64_t{row} * shape.srcK * size;
        elements.load(values.data(), src, src.tensor.address + start, columns, 0);
        const Partial most = are_given ? load_statistic(instruction, {statistics->max, 2}, row)
                                       : elements.tree((parts = values).data(), columns);
        for (Partial& each : values) each = {std::exp(each.value - most.value), 0, each.junk ? each.junk : most.junk, true};
        const Partial sum = are_given ? load_statistic(instruction, {statistics->sum, 1}, row)
                                      : sums.tree((parts = values).data(), columns);
        for (uint32_t column = 0; column < columns; ++column) {
            values[column].value /= sum.value;
            elements.store_value(dst, dst.tensor.address + start + column * size, values[column]);
        }
        if (!statistics || are_given) continue;
        store_statistic(instruction, {statistics->sum, 1}, row, sum);
        store_statistic(instruction, {statistics->max, 2}, row, most);
    }
    reset_mask(instruction.core);
}

bool replace_rows(const Call& call, const Operand& result, const Operand& maxima, uint32_t bits, double value,
                  const AscendC::SoftMaxShapeInfo& shape) {
    const Instruction instruction(call, Pipe::v);
    const Reducer writer(instruction, AscendC::ReduceType::SUM, result.type);
    bool has_replaced = false;
    for (uint32_t row = 0; row < shape.srcM; ++row) {
        const uint8_t* const most = instruction.read({maxima.tensor, 1}, maxima.tensor.address + row * kBlockBytes, kBlockBytes);
        if (std::memcmp(most, &bits, bytes_of(maxima.type)) != 0) continue;
        has_replaced = true;
        for (uint64_t at = uint64_t{row} * shape.srcK; at < uint64_t{row + 1} * shape.srcK; ++at) {
            writer.store_value({result.tensor, 0}, result.tensor.address + at * bytes_of(result.type), {float(value)});
        }
    }
    instruction.core.pipes.order(Pipe::v, Pipe::s);  // the answer is a scalar
    return has_replaced;
}

}  // namespace ascendc
