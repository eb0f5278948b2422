#include "ascendc/fixpipe.h"

#include "numbers.h"
#include "quantise.h"
#include "rows_in_gm.h"

namespace ascendc {
namespace {

constexpr const char* kQuantModeNames[] = {"NoQuant", "F322F16", "F322BF16", "DEQF16", "VDEQF16", "QF322B8_PRE", "VQF322B8_PRE", "REQ8", "VREQ8"};

class Outflow {
public:
    Outflow(const Instruction& instruction, const SumsMove& move, const AscendC::FixpipeParamsV220& params, bool to_rows, const Tensor* scales)
        : instruction_(instruction), core_(instruction.core), move_(move), params_(params), to_rows_(to_rows), scales_(scales),
          source_{move.source, 1}, element_bytes_(bytes_of(move.to)) {}

    void run() {
        if (params_.mSize == 0 || params_.nSize == 0 || (to_rows_ && params_.ndNum == 0)) return;
        expect_valid();
        if (move_.global) {
            region_ = core_.gm.region_of(instruction_, *move_.global, 0);
            core_.gm.note_store(instruction_);
        }
        if (is_per_column(params_.quantPre)) take_scales();
        for (uint64_t matrix = 0; matrix < (to_rows_ ? params_.ndNum : 1); ++matrix) {
            take_sums(move_.source.address + matrix * params_.srcNdStride * kSumFractalBytes);
            to_rows_ ? store_rows(matrix * params_.dstNdStride) : store_fractals();
        }
    }

private:
    struct Scale {
        uint64_t word;
        Junk junk;
    };

    void expect_valid() const {
        using AscendC::Hardware;
        const Call& call = instruction_.call;
        instruction_.expect_in(Hardware::L0C, source_, kSumRowBytes);
        const QuantMode_t mode = params_.quantPre, needed = mode_between(move_.from, move_.to);
        if (mode - is_per_column(mode) != needed) {
            core_.stop(Kind::argument, call, {" turns ", name_of(move_.from), " into ", name_of(move_.to), ". Set its quantPre to ", kQuantModeNames[needed], "."});
        }
        if (is_per_column(mode) && !scales_) core_.stop(Kind::argument, call, {" needs a tensor of scales for ", kQuantModeNames[mode], "."});
        if (params_.nSize > 4095) core_.fail(Kind::argument, call, {" has an nSize of ", params_.nSize, ". Use at most 4095."});
        if (params_.isChannelSplit && (to_rows_ || move_.to != Type::float32 || move_.local)) {
            core_.stop(Kind::argument, call, {" splits channels only for fractals of float in global memory."});
        }
        if (move_.local) {
            instruction_.expect_in(Hardware::L1, {*move_.local, 0}, kBlockBytes);
            if (to_rows_ || mode == NoQuant) core_.stop(Kind::argument, call, {" writes L1 only as fractals of a narrower type. Use CFG_NZ and a quantPre."});
        }
        if (const uint32_t unit = params_.isChannelSplit ? 8 : kFractalRows; !to_rows_ && params_.nSize % unit) {
            core_.stop(Kind::argument, call, {" has an nSize of ", params_.nSize, ". For fractals, use a multiple of ", unit, "."});
        }
        if (to_rows_ && params_.mSize > 1 && params_.dstStride < params_.nSize) {
            core_.fail(Kind::argument, call, {" writes rows of ", params_.nSize, " elements that start ", params_.dstStride, " apart, in no sure order."});
        }
    }

    // They pass through the fixpipe buffer, so the result may land on them in L1.
    void take_scales() {
        const uint8_t* const from = instruction_.read(*scales_, scales_->local.address, params_.nSize * sizeof(uint64_t));
        for (uint32_t column = 0; column < params_.nSize; ++column) {
            const Junk junk = instruction_.junk_in(*scales_, scales_->local.address + column * sizeof(uint64_t), sizeof(uint64_t));
            column_scales_.push_back({load_as<uint64_t>(from, column), junk});
        }
    }

    void take_sums(uint64_t address) {
        first_ = address;
        has_junk_ = std::any_of(column_scales_.begin(), column_scales_.end(), [](const Scale& scale) { return scale.junk != kDefined; });
        for (uint32_t column = 0; column < params_.nSize; column += kFractalRows) {
            const uint32_t bytes = params_.mSize * kSumRowBytes;
            instruction_.expect_in_memory(source_, sum_at(0, column), bytes);
            core_.cube->unit_flags.read(instruction_, params_.unitFlag, sum_at(0, column), bytes);
            instruction_.read(source_, sum_at(0, column), bytes);
            has_junk_ |= instruction_.junk_in(source_, sum_at(0, column), bytes) != kDefined;
        }
    }

    uint64_t sum_at(uint32_t row, uint32_t column) const {
        return first_ + (uint64_t{column} / kFractalRows * params_.srcStride + row) * kSumRowBytes + column % kFractalRows * sizeof(float);
    }

    void store_rows(uint64_t first_element) {
        for (uint64_t row = 0; row < params_.mSize; ++row) store((first_element + row * params_.dstStride) * element_bytes_, row, 1, 0, params_.nSize);
    }

    // Two fractals of 8-bit elements merge, so that their rows fill a block.
    void store_fractals() {
        const uint32_t width = params_.isChannelSplit ? 8 : element_bytes_ == 1 ? 2 * kFractalRows : kFractalRows;
        for (uint32_t column = 0; column < params_.nSize; column += width) {
            store(uint64_t{column} / width * params_.dstStride * kBlockBytes, 0, params_.mSize, column, std::min(width, params_.nSize - column));
        }
    }

    void convert(uint8_t* to, uint32_t row, uint32_t first_column, uint32_t columns) const {
        const QuantMode_t mode = params_.quantPre;
        const LocalMemory& sums = instruction_.memory_of(source_);
        const ElementLoop cast = params_.reluEn || is_scaled(mode) ? nullptr : loops.cast(move_.to, move_.from, false);
        for (uint32_t column = first_column, end = first_column + columns, count; column < end; column += count, to += count * element_bytes_) {
            const uint8_t* const from = sums.at(sum_at(row, column));
            count = std::min(kFractalRows, end - column);
            if (cast) {
                cast(to, from, nullptr, 0, count);
            } else if (mode == NoQuant && !params_.reluEn) {
                std::memcpy(to, from, count * element_bytes_);
            } else {
                count = 1;
                quantise(mode, params_.reluEn, is_per_column(mode) ? column_scales_[column].word : params_.deqScalar, from, to);
            }
        }
    }

    Junk junk_at(uint32_t row, uint32_t column) const {
        const Junk junk = instruction_.junk_in(source_, sum_at(row, column), sizeof(float));
        return junk || column_scales_.empty() ? junk : column_scales_[column].junk;
    }

    // These rows and columns are neighbours in the destination.
    void store(uint64_t offset, uint32_t first_row, uint32_t rows, uint32_t first_column, uint32_t columns) {
        const uint32_t count = rows * columns, bytes = count * element_bytes_;
        staged_.resize(bytes);
        for (uint32_t row = 0; row < rows; ++row) convert(&staged_[row * columns * element_bytes_], first_row + row, first_column, columns);
        if (core_.registers.saturates) saturate(move_.to, staged_.data(), count);
        const auto junk_of = [&](uint32_t at) { return junk_at(first_row + at / columns, first_column + at % columns); };
        if (move_.local) {
            const Tensor target{*move_.local, 0};
            const uint64_t address = target.local.address + offset;
            std::memcpy(instruction_.write(target, address, bytes), staged_.data(), bytes);
            instruction_.set_junk(target, address, bytes, kDefined);
            for (uint32_t at = 0; has_junk_ && at < count; ++at) instruction_.set_junk(target, address + at * element_bytes_, element_bytes_, junk_of(at));
            return;
        }
        const uintptr_t target = uintptr_t(move_.global->address) + offset;
        const GlobalMemory::Span inside = store_bytes(instruction_, region_, target, staged_.data(), bytes);
        for (uintptr_t address = inside.begin; has_junk_ && address + element_bytes_ <= inside.end; address += element_bytes_) {
            if (const Junk junk = junk_of((address - target) / element_bytes_)) return note_stored_junk(instruction_, region_, address, element_bytes_, junk);
        }
    }

    const Instruction& instruction_;
    Core& core_;
    const SumsMove& move_;
    const AscendC::FixpipeParamsV220& params_;
    const bool to_rows_;
    const Tensor* const scales_;
    const Tensor source_;
    const uint32_t element_bytes_;
    size_t region_ = 0;
    uint64_t first_ = 0;  // of the matrix in L0C
    bool has_junk_ = false;
    std::vector<Scale> column_scales_;
    std::vector<uint8_t> staged_;
};

}  // namespace

void fixpipe(const Call& call, const SumsMove& move, const AscendC::FixpipeParamsV220& params, bool to_rows, const Local* scales) {
    Core& core = this_core(call);
    if (!core.takes_cube_work()) return;
    if (move.global || scales) core.pipes.order(Pipe::fix, Pipe::fix);  // as the barrier inside CANN's does
    if (to_rows) core.cube->registers.matrices = {params.ndNum, params.srcNdStride, params.dstNdStride};
    if (is_scaled(params.quantPre) && !scales) core.cube->registers.scale = params.deqScalar;
    const Instruction instruction(call, Pipe::fix);
    if (!scales) return Outflow(instruction, move, params, to_rows, nullptr).run();
    const Tensor in_l1{*scales, 2};
    if (!is_per_column(params.quantPre)) core.stop(Kind::argument, call, {" with a tensor of scales needs the quantPre VDEQF16, VREQ8 or VQF322B8_PRE."});
    instruction.expect_in(AscendC::Hardware::L1, in_l1, kBlockBytes);
    Outflow(instruction, move, params, to_rows, &in_l1).run();
}

void copy_sums(const Call& call, const SumsMove& move, const AscendC::DataCopyCO12DstParams& given) {
    const Instruction instruction(call, Pipe::fix);
    Core& core = instruction.core;
    if (!core.takes_cube_work()) return;
    const CubeRegisters& set = core.cube->registers;
    if (given.reluPre > 1 || given.clipReluPre || given.eltWiseOp) refuse(call, "a leaky or clipped ReLU, or an element-wise operation");
    const char* const missing = given.nz2ndEn && !set.matrices                 ? "SetFixpipeNz2ndFlag"
                                : is_per_column(given.quantPre)                ? (set.scales ? nullptr : "SetFixPipeConfig")
                                : is_scaled(given.quantPre) && !set.scale      ? "SetFixpipePreQuantFlag"
                                                                               : nullptr;
    if (missing) core.stop(Kind::argument, call, {" uses a setting that an earlier kernel has left. Call ", missing, " first."});
    const Matrices matrices = set.matrices.value_or(Matrices{1, 0, 0});
    const AscendC::FixpipeParamsV220 params(given.nSize, given.mSize, given.srcStride, given.dstStride, given.reluPre, given.quantPre,
                                            set.scale.value_or(0), matrices.count, matrices.source_stride, matrices.target_stride,
                                            given.unitFlag, given.channelSplit);
    const Local table = set.scales.value_or(Local{});
    const Tensor scales{table, Argument::kScales};
    Outflow(instruction, move, params, given.nz2ndEn, &scales).run();
}

void set_fixpipe_matrices(const Call& call, Matrices matrices) {
    if (Core& core = this_core(call); core.is_cube) core.cube->registers.matrices = matrices;
}

void set_fixpipe_scale(const Call& call, uint64_t scale) {
    if (Core& core = this_core(call); core.is_cube) core.cube->registers.scale = scale;
}

void set_fixpipe_scales(const Call& call, const Local& scales, bool clears_unit_flags) {
    Core& core = this_core(call);
    if (!core.is_cube) return;
    if (clears_unit_flags) core.cube->unit_flags.clear();
    if (GetPhyType(scales.position) != AscendC::Hardware::FIXBUF) return;
    core.cube->registers.scales = scales;
    core.cube->registers.scales->queue_buffer = kNone;  // only its address is kept
}

}  // namespace ascendc
