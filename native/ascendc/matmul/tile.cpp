#include "tile.h"

#include "instructions/numbers.h"
#include "instructions/quantise.h"
#include "instructions/rows_in_gm.h"

namespace ascendc {
namespace {

constexpr int64_t kSteps = 256;  // of k at a time: they stay in the host's cache, and float holds their sum of int8_t
constexpr int64_t kWidestFractal = 32;

}  // namespace

void Panel::load(const Instruction& instruction, const Factor& factor, Range lines, Range depth, Hf32 hf32) {
    if (lines == lines_ && depth == depth_) return;
    lines_ = lines;
    depth_ = depth;
    values_.resize(round_up(lines.count, group_) * depth.count);
    if (lines.count % group_) std::fill(values_.end() - group_ * depth.count, values_.end(), 0.f);
    junk.assign(lines.count, kDefined);

    const Range rows = factor.has_lines_as_rows ? lines : depth, columns = factor.has_lines_as_rows ? depth : lines;
    const int64_t bits = bits_of(factor.type);
    Fetched fetched;
    std::vector<float> wide;
    // From `element` on, memory holds these rows and columns. In NZ, they may be more columns than are wanted.
    const auto take = [&](int64_t element, Range some_rows, Range some_columns) {
        const int64_t count = some_rows.count * some_columns.count;
        factor.input.fetch(instruction, element * bits / 8, ceil_div(count * bits, 8), fetched);
        wide.resize(count);
        widen(factor.type, wide.data(), fetched.bytes.data(), count);
        const int64_t first = std::max(some_columns.first, columns.first), wanted = std::min(some_columns.end(), columns.end()) - first;
        for (int64_t row = some_rows.first; row < some_rows.end(); ++row) {
            const int64_t start = (row - some_rows.first) * some_columns.count + first - some_columns.first;
            const int64_t down = row - rows.first, across = first - columns.first;
            const bool is_along_k = factor.has_lines_as_rows;
            place(&wide[start], is_along_k ? down : across, is_along_k ? across : down, wanted, is_along_k);
            for (int64_t at = 0; !fetched.junk.empty() && at < wanted; ++at) {
                if (const Junk found = fetched.junk[(start + at) * bits / 8]) junk[is_along_k ? down : across + at] = found;
            }
        }
    };
    if (factor.is_nz) {
        const int64_t width = 8 * kBlockBytes / bits;
        for (int64_t column = columns.first / width * width; column < columns.end(); column += width) {
            take(column * factor.pitch + rows.first * width, rows, {column, width});
        }
    } else {
        for (int64_t row = rows.first; row < rows.end(); ++row) take(row * factor.pitch + columns.first, {row, 1}, columns);
    }
    if (factor.type == Type::float32 && hf32 != Hf32::off) round_to_hf32(values_, hf32 == Hf32::ties_to_even);
}

void Panel::place(const float* from, int64_t line, int64_t k, int64_t count, bool is_along_k) {
    if (is_along_k || group_ == 1) {
        float* const to = &values_[index_of(line, k)];
        const int64_t step = is_along_k ? group_ : depth_.count;
        if (step == 1) return void(std::copy_n(from, count, to));
        for (int64_t at = 0; at < count; ++at) to[at * step] = from[at];
        return;
    }
    for (int64_t done = 0, some; done < count; done += some) {
        some = std::min(group_ - (line + done) % group_, count - done);
        std::copy_n(from + done, some, &values_[index_of(line + done, k)]);
    }
}

void Sums::start(Type type, int64_t rows, int64_t columns) {
    type_ = type;
    rows_ = rows;
    columns_ = columns;
    pitch_ = round_up(columns, kWidestFractal) + kFractal;  // rows a power of two apart would crowd the host's cache
    values_.assign(rows * pitch_, 0);
    row_junk_.assign(rows, kDefined);
    column_junk_.assign(pitch_, kDefined);
    has_junk_ = false;
}

void Sums::add_bias(const Instruction& instruction, const MatmulInput& bias, Type type) {
    Fetched fetched;
    bias.fetch(instruction, 0, columns_ * bytes_of(type), fetched);
    for (int64_t column = 0; column < columns_; ++column) {
        store_number(type_, values_.data(), column, load_number(type, fetched.bytes.data(), column));
        if (!fetched.junk.empty()) column_junk_[column] = fetched.junk[column * bytes_of(type)];
    }
    has_junk_ = !fetched.junk.empty();
    for (int64_t row = 1; row < rows_; ++row) std::copy_n(values_.data(), columns_, &values_[row * pitch_]);
}

void Sums::add(const Panel& left, const Panel& right) {
    std::vector<float> part;
    for (int64_t k = 0; k < left.depth(); k += kSteps) {
        if (type_ == Type::int32) part.assign(values_.size(), 0);
        float* const sums = type_ == Type::int32 ? part.data() : values_.data();
        for (int64_t column = 0; column < columns_; column += kFractal) {
            loops.multiply(sums + column, pitch_, left.at(0, k), left.depth(), right.at(column, k), kFractal, rows_, kFractal,
                           std::min(kSteps, left.depth() - k));
        }
        for (size_t at = 0; at < part.size(); ++at) {
            store_as<int32_t>(values_.data(), at, std::clamp<int64_t>(load_as<int32_t>(values_.data(), at) + int64_t(part[at]), INT32_MIN, INT32_MAX));
        }
    }
    for (const auto& [from, to] : {std::pair(&left.junk, &row_junk_), std::pair(&right.junk, &column_junk_)}) {
        for (size_t line = 0; line < from->size(); ++line) {
            if ((*from)[line]) (*to)[line] = (*from)[line], has_junk_ = true;
        }
    }
}

void Sums::convert(uint8_t* to, int64_t row, Range columns, const Conversion& conversion) const {
    const float* const from = &values_[row * pitch_ + columns.first];
    const QuantMode_t mode = mode_between(type_, conversion.to);
    if (mode == NoQuant) return void(std::memcpy(to, from, columns.count * sizeof(float)));
    if (!is_scaled(mode)) return loops.cast(conversion.to, type_, false)(to, from, nullptr, 0, columns.count);
    for (int64_t at = 0; at < columns.count; ++at) {
        const uint64_t scale = conversion.scale ? *conversion.scale : conversion.scales[std::min(columns.first + at, columns_ - 1)];
        quantise(mode, false, scale, from + at, to + at * bytes_of(conversion.to));
    }
}

template <class Store>
void Sums::each_run(const Core& core, Placement place, const Conversion& conversion, Store store) const {
    const int64_t size = bytes_of(conversion.to);
    std::vector<uint8_t> staged;
    const auto run = [&](int64_t element, Range rows, Range columns) {
        staged.resize(rows.count * columns.count * size);
        for (int64_t row = 0; row < rows.count; ++row) convert(&staged[row * columns.count * size], rows.first + row, columns, conversion);
        if (core.registers.saturates) saturate(conversion.to, staged.data(), rows.count * columns.count);
        store((place.first + element) * size, staged, [&](int64_t at) {
            const Junk junk = row_junk_[rows.first + at / columns.count];
            return junk ? junk : column_junk_[columns.first + at % columns.count];
        });
    };
    if (place.width == 0) {
        for (int64_t row = 0; row < rows_; ++row) run(row * place.pitch, {row, 1}, {0, columns_});
        return;
    }
    for (int64_t column = 0; column < columns_; column += place.width) run(column / place.width * place.pitch, {0, rows_}, {column, place.width});
}

void Sums::store(const Instruction& instruction, const Global& target, int argument, Placement place, const Conversion& conversion) const {
    const size_t region = instruction.core.gm.region_of(instruction, target, argument);
    const uint32_t size = bytes_of(conversion.to);
    instruction.core.gm.note_store(instruction);
    each_run(instruction.core, place, conversion, [&](int64_t offset, const std::vector<uint8_t>& bytes, const auto& junk_of) {
        const uintptr_t to = uintptr_t(target.address) + offset;
        const GlobalMemory::Span inside = store_bytes(instruction, region, to, bytes.data(), bytes.size(), argument);
        for (uintptr_t address = inside.begin; has_junk_ && address + size <= inside.end; address += size) {
            if (const Junk junk = junk_of((address - to) / size)) return note_stored_junk(instruction, region, address, size, junk);
        }
    });
}

void Sums::store(const Instruction& instruction, Tensor target, Placement place, const Conversion& conversion) const {
    const uint32_t size = bytes_of(conversion.to);
    each_run(instruction.core, place, conversion, [&](int64_t offset, const std::vector<uint8_t>& bytes, const auto& junk_of) {
        const uint64_t to = target.local.address + offset;
        std::memcpy(instruction.write(target, to, bytes.size()), bytes.data(), bytes.size());
        instruction.set_junk(target, to, bytes.size(), kDefined);
        for (size_t at = 0; has_junk_ && at < bytes.size(); at += size) instruction.set_junk(target, to + at, size, junk_of(at / size));
    });
}

}  // namespace ascendc
