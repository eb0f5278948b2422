// L0A holds A's fractals row by row, and L0B holds B's row by row, each with a column of B in a block. L0C holds columns of fractals.
// The cube works on whole fractals, so what lies beyond m and n is computed too. What lies beyond k is left out.
#include "ascendc/mmad.h"

#include "core/instruction.h"
#include "numbers.h"

namespace ascendc {
namespace {

constexpr uint32_t kLongestSide = 4095;
constexpr uint32_t kFractalsInFlight = 10;  // a later Mmad may begin on as many of the last that the pipe wrote
constexpr uint32_t kExactSteps = 1024;      // float holds a sum of so many products of int8_t

class Product {
public:
    Product(const Instruction& instruction, Tensor sums, Tensor left, Tensor right, Type type, const AscendC::MmadParams& params)
        : instruction_(instruction), cube_(*instruction.core.cube), sums_(sums), left_(left), right_(right), type_(type),
          k_(params.k), per_block_(256 / bits_of(type)), rows_(round_up(params.m, kFractalRows)),
          panels_(units_in(params.n, kFractalRows)), steps_(units_in(k_, per_block_)),
          left_pitch_(type == Type::float32 && params.kDirectionAlign ? round_up(steps_, 2) : steps_), is_vector_(params.m == 1) {}

    uint32_t fractals() const { return rows_ / kFractalRows * panels_; }
    uint32_t bytes() const { return fractals() * kSumFractalBytes; }

    // With no bias, the sums start from zero.
    void start(const Tensor* bias) const {
        uint8_t* const to = instruction_.memory_of(sums_).at(sums_.local.address);
        instruction_.set_junk(sums_, sums_.local.address, bytes(), kDefined);
        if (!bias) return void(std::memset(to, 0, bytes()));
        const uint8_t* const from = instruction_.read(*bias, bias->local.address, panels_ * kSumRowBytes);
        for (uint32_t row = 0; row < panels_ * rows_; ++row) std::memcpy(to + row * kSumRowBytes, from + row / rows_ * kSumRowBytes, kSumRowBytes);
        for (uint32_t column = 0; column < panels_ * kFractalRows; ++column) {
            spoil_column(column, instruction_.junk_in(*bias, bias->local.address + column * sizeof(float), sizeof(float)));
        }
    }

    void add() const {
        widen_left();
        const uint8_t* const right = instruction_.read(right_, right_.local.address, steps_ * panels_ * kFractalBytes);
        const uint32_t rows = is_vector_ ? 1 : rows_, pitch = steps_ * per_block_;
        for (uint32_t panel = 0; panel < panels_; ++panel) {
            widen_right(right + panel * kFractalBytes);
            uint8_t* const sums = instruction_.memory_of(sums_).at(sums_.local.address + panel * rows_ * kSumRowBytes);
            if (is_float(type_)) {
                loops.multiply(reinterpret_cast<float*>(sums), 16, cube_.left.data(), pitch, cube_.right.data(), 16, rows, 16, k_);
                continue;
            }
            for (uint32_t done = 0; done < k_; done += kExactSteps) {
                cube_.sums.assign(rows * 16, 0);
                loops.multiply(cube_.sums.data(), 16, &cube_.left[done], pitch, &cube_.right[done * 16], 16, rows, 16, std::min(k_ - done, kExactSteps));
                for (uint32_t at = 0; at < rows * 16; ++at) {
                    store_as<int32_t>(sums, at, std::clamp<int64_t>(load_as<int32_t>(sums, at) + int64_t(cube_.sums[at]), INT32_MIN, INT32_MAX));
                }
            }
        }
        if (instruction_.core.is_checked) spread_junk();
    }

private:
    // With one row, A is a plain vector.
    uint32_t left_block(uint32_t row, uint32_t step) const {
        if (is_vector_) return left_.local.address + step * kBlockBytes;
        return left_.local.address + (row / kFractalRows * left_pitch_ + step) * kFractalBytes + row % kFractalRows * kBlockBytes;
    }
    uint32_t right_block(uint32_t column, uint32_t step) const {
        return right_.local.address + step * panels_ * kFractalBytes + column * kBlockBytes;
    }
    uint32_t left_bytes() const { return left_block(rows_ - 1, steps_ - 1) + kBlockBytes - left_.local.address; }

    void widen_left() const {
        const uint32_t rows = is_vector_ ? 1 : rows_;
        const uint8_t* const memory = instruction_.read(left_, left_.local.address, left_bytes()) - left_.local.address;
        cube_.left.resize(rows * steps_ * per_block_);
        cube_.sums.resize(steps_ * kBlockBytes / sizeof(float));
        auto* const gathered = reinterpret_cast<uint8_t*>(cube_.sums.data());
        for (uint32_t row = 0; row < rows; ++row) {
            for (uint32_t step = 0; step < steps_; ++step) std::memcpy(gathered + step * kBlockBytes, memory + left_block(row, step), kBlockBytes);
            widen(type_, &cube_.left[row * steps_ * per_block_], gathered, steps_ * per_block_);
        }
        round(cube_.left);
    }

    // 16 columns of B, as rows.
    void widen_right(const uint8_t* fractal) const {
        const uint32_t count = kFractalRows * per_block_;
        cube_.right.resize(steps_ * count);
        for (uint32_t step = 0; step < steps_; ++step, fractal += panels_ * kFractalBytes) {
            float* const to = &cube_.right[step * count];
            if (bits_of(type_) == 16) {
                uint8_t rows[kFractalBytes];
                loops.transpose_16_bits(rows, fractal);
                widen(type_, to, rows, count);
                continue;
            }
            float columns[2 * kFractalBytes];
            widen(type_, columns, fractal, count);
            for (uint32_t at = 0; at < count; ++at) to[at] = columns[at % kFractalRows * per_block_ + at / kFractalRows];
        }
        round(cube_.right);
    }

    void round(std::vector<float>& values) const {
        if (type_ == Type::float32 && cube_.registers.rounds_to_hf32) round_to_hf32(values, cube_.registers.hf32_ties_to_even);
    }

    // Junk among the first k elements of a row of A, or a column of B.
    template <class Block>
    Junk junk_of_line(Tensor tensor, Block block_at) const {
        const uint32_t bytes = units_in(k_ * bits_of(type_), 8);
        for (uint32_t step = 0; step < steps_; ++step) {
            if (const Junk junk = instruction_.junk_in(tensor, block_at(step), std::min(kBlockBytes, bytes - step * kBlockBytes))) return junk;
        }
        return kDefined;
    }

    uint32_t sum_at(uint32_t row, uint32_t column) const {
        return sums_.local.address + (column / kFractalRows * rows_ + row) * kSumRowBytes + column % kFractalRows * sizeof(float);
    }
    void spoil_row(uint32_t row, Junk junk) const {
        for (uint32_t panel = 0; junk && panel < panels_; ++panel) instruction_.set_junk(sums_, sum_at(row, panel * kFractalRows), kSumRowBytes, junk);
    }
    void spoil_column(uint32_t column, Junk junk) const {
        for (uint32_t row = 0; junk && row < rows_; ++row) instruction_.set_junk(sums_, sum_at(row, column), sizeof(float), junk);
    }

    void spread_junk() const {
        if (instruction_.junk_in(right_, right_.local.address, steps_ * panels_ * kFractalBytes)) {
            for (uint32_t column = 0; column < panels_ * kFractalRows; ++column) {
                spoil_column(column, junk_of_line(right_, [&](uint32_t step) { return right_block(column, step); }));
            }
        }
        if (!is_vector_ && !instruction_.junk_in(left_, left_.local.address, left_bytes())) return;
        for (uint32_t row = 0; row < rows_; ++row) {
            spoil_row(row, is_vector_ && row > 0 ? instruction_.core.ub.junk.name({Cause::past_extent, instruction_.call, 0})
                                                 : junk_of_line(left_, [&](uint32_t step) { return left_block(row, step); }));
        }
    }

    const Instruction& instruction_;
    CubeUnit& cube_;
    const Tensor sums_, left_, right_;
    const Type type_;
    const uint32_t k_, per_block_, rows_, panels_, steps_, left_pitch_;
    const bool is_vector_;
};

// The chip orders an Mmad after an earlier one by itself, unless that one is among the last few fractals in the pipe.
void note_mmad(const Instruction& instruction, uint32_t fractals) {
    auto& recent = instruction.core.cube->recent_mmads;
    for (CubeUnit::RecentMmad& earlier : recent) earlier.fractals += fractals;
    recent.push_back({instruction.tick, fractals});
    for (; !recent.empty() && recent.front().fractals >= kFractalsInFlight; recent.pop_front()) {
        Clock done{};
        done[Pipe::m] = recent.front().tick;
        instruction.core.pipes.wait(Pipe::m, done);
    }
}

}  // namespace

void multiply_fractals(const Call& call, const Local& sums, const Local& left, const Local& right, const Local* bias, Type type,
                       const AscendC::MmadParams& params) {
    using AscendC::Hardware;
    const Instruction instruction(call, Pipe::m);
    Core& core = instruction.core;
    if (!core.takes_cube_work() || params.m == 0 || params.n == 0 || params.k == 0) return;
    if (const uint32_t side = std::max({params.m, params.n, params.k}); side > kLongestSide) {
        core.stop(Kind::argument, call, {" has a side of ", side, ". Keep m, n and k within 4095."});
    }
    instruction.expect_in(Hardware::L0C, {sums, 0}, kSumFractalBytes);
    instruction.expect_in(Hardware::L0A, {left, 1}, kFractalBytes);
    instruction.expect_in(Hardware::L0B, {right, 2}, kFractalBytes);
    const bool is_bias_in_l0c = bias && GetPhyType(bias->position) == Hardware::L0C;
    if (is_bias_in_l0c && bias->address != sums.address) refuse(call, "a bias in L0C that is not its destination");

    constexpr uint32_t kTableBytes = kind_of(Hardware::BIAS).bytes;
    const Local whole_table{0, kTableBytes, 0, kTableBytes, kNone, AscendC::TPosition::C2};
    const Tensor table{bias ? *bias : whole_table, 3};
    const bool is_from_zero = params.cmatrixInitVal && (bias || !params.isBias);
    const bool is_from_table = !is_from_zero && (bias ? !is_bias_in_l0c : params.cmatrixSource);
    if (is_from_table) instruction.expect_in(Hardware::BIAS, table, kSumRowBytes);
    if (bias && is_from_zero) core.warn(Kind::argument, call, {" starts from zero, and leaves its bias out. Set cmatrixInitVal to false."});

    const Product product(instruction, {sums, 0}, {left, 1}, {right, 2}, type, params);
    instruction.expect_in_memory({sums, 0}, sums.address, product.bytes());
    core.cube->unit_flags.write(instruction, params.unitFlag, sums.address, product.bytes());
    instruction.write({sums, 0}, sums.address, product.bytes());
    if (is_from_zero || is_from_table) product.start(is_from_table ? &table : nullptr);
    product.add();
    note_mmad(instruction, product.fractals());
}

void set_hf32(const Call& call, bool is_on) {
    if (Core& core = this_core(call); core.is_cube) core.cube->registers.rounds_to_hf32 = is_on;
}

void set_hf32_ties(const Call& call, bool to_even) {
    if (Core& core = this_core(call); core.is_cube) core.cube->registers.hf32_ties_to_even = to_even;
}

}  // namespace ascendc
