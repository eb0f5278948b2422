#include "ascendc/load_data.h"

#include "numbers.h"
#include "rows_in_gm.h"

namespace ascendc {
namespace {

using AscendC::Hardware;

// The elements that a load transposes at a time, in rows of whole blocks: 16 by 16, or 32 by 32 of 8 bits, or 64 by 64 of 4.
struct Square {
    static constexpr uint32_t kMostBlocks = 64;

    explicit Square(uint32_t bits) : bits(bits), side(std::max(kFractalRows, 256 / bits)), row_blocks(side * bits / 256) {}

    uint32_t fractals() const { return side * row_blocks / kFractalRows; }

    // In memory, the fractals of a square lie side by side if its rows have two blocks, and else one above another.
    uint32_t block_of(uint32_t fractal, uint32_t row) const { return row_blocks == 2 ? 2 * row + fractal : fractal * kFractalRows + row; }

    // `blocks` are neighbours in memory, and `step` apart here.
    void take(const Instruction& instruction, Tensor source, uint64_t address, uint32_t blocks, uint32_t first, uint32_t step) {
        const uint8_t* const from = instruction.read(source, address, blocks * kBlockBytes);
        const bool is_clean = !instruction.junk_in(source, address, blocks * kBlockBytes);
        for (uint32_t block = 0; block < blocks; ++block) {
            std::memcpy(data[first + block * step], from + block * kBlockBytes, kBlockBytes);
            if (!is_clean) mark(first + block * step, instruction.junk_of_block(source, address + block * kBlockBytes));
        }
    }

    void mark(uint32_t block, BlockJunk found) {
        if (!found.bits) return;
        if (!junk) std::fill_n(junk_bits, kMostBlocks, 0);
        junk_bits[block] = found.bits;
        junk = found.junk;
    }

    void put(const Instruction& instruction, Tensor target, uint64_t address, uint32_t fractal) const {
        uint8_t* const to = instruction.write(target, address, kFractalBytes);
        for (uint32_t row = 0; row < kFractalRows; ++row) std::memcpy(to + row * kBlockBytes, data[block_of(fractal, row)], kBlockBytes);
        if (!junk) return instruction.set_junk(target, address, kFractalBytes, kDefined);
        for (uint32_t row = 0; row < kFractalRows; ++row) {
            instruction.memory_of(target).junk.set_block(address + row * kBlockBytes, {junk_bits[block_of(fractal, row)], junk});
        }
    }

    template <class T>
    void transpose_into(Square& result) const {
        for (uint32_t at = 0; at < side * side; ++at) store_as(result.data, at, load_as<T>(data, at % side * side + at / side));
    }

    Square transposed() const {
        Square result(bits);
        if (bits == 8) transpose_into<uint8_t>(result);
        if (bits == 16) loops.transpose_16_bits(result.data, data);
        if (bits == 32) transpose_into<uint32_t>(result);
        for (uint32_t at = 0; bits == 4 && at < side * side; ++at) {
            store_number(Type::int4, result.data, at, load_number(Type::int4, data, at % side * side + at / side));
        }
        if (!(result.junk = junk)) return result;
        std::fill_n(result.junk_bits, kMostBlocks, 0);
        const uint32_t element = (1 << units_in(bits, 8)) - 1;
        for (uint32_t at = 0; at < side * side; ++at) {
            const uint32_t to = at * bits / 8, from = (at % side * side + at / side) * bits / 8;
            if (junk_bits[from / kBlockBytes] >> from % kBlockBytes & element) result.junk_bits[to / kBlockBytes] |= element << to % kBlockBytes;
        }
        return result;
    }

    const uint32_t bits, side, row_blocks;
    uint8_t data[kMostBlocks][kBlockBytes];
    Junk junk = kDefined;
    uint32_t junk_bits[kMostBlocks];  // only if there is junk
};

void expect_l1_to_l0(const Instruction& instruction, const Local& target, const Local& source) {
    instruction.expect_in(GetPhyType(target.position) == Hardware::L0B ? Hardware::L0B : Hardware::L0A, {target, 0}, kFractalBytes);
    instruction.expect_in(Hardware::L1, {source, 1}, kBlockBytes);
}

template <class Params>
int64_t source_index(const Params& params, int64_t repeat) {
    return params.startIndex + (params.addrMode ? -repeat : repeat) * params.srcStride;
}

// An address below 0 becomes one far beyond L1.
uint64_t in_l1(const Local& source, int64_t offset) { return uint32_t(source.address + offset); }

void transpose_square(const Instruction& instruction, Tensor target, uint64_t to, uint64_t pitch, Tensor source, uint64_t from,
                      uint32_t bits) {
    Square square(bits);
    for (uint32_t fractal = 0; fractal < square.fractals(); ++fractal) {
        square.take(instruction, source, from + fractal * kFractalBytes, kFractalRows, square.block_of(fractal, 0), square.row_blocks);
    }
    const Square result = square.transposed();
    for (uint32_t fractal = 0; fractal < result.fractals(); ++fractal) result.put(instruction, target, to + fractal * pitch, fractal);
}

// The image-to-column matrix of a feature map in L1. A row is one place of the filter, and a column one block of channels under it.
class Columns {
public:
    Columns(const Instruction& instruction, Tensor source, const Windows& windows, uint32_t bits)
        : instruction_(instruction), source_(source), windows_(windows), bits_(bits),
          map_(instruction.core.cube->registers.feature_maps[windows.fMatrixCtrl]),
          filter_width_(windows.filterW + 256 * windows.filterSizeW), filter_height_(windows.filterH + 256 * windows.filterSizeH) {}

    bool is_empty() const {
        return !map_.height || !map_.width || !filter_width_ || !filter_height_ || !windows_.channelSize || !windows_.kExtension ||
               !windows_.mExtension;
    }

    // Rows and columns count from the load's start. What lies beyond its extent is junk.
    void take(Square& square, uint32_t block, uint32_t row, uint32_t column) const {
        const uint32_t per_block = 256 / bits_;
        if (row >= windows_.mExtension || column * per_block >= windows_.kExtension) {
            std::memset(square.data[block], kPoison, kBlockBytes);
            if (instruction_.core.is_checked) square.mark(block, {~0u, instruction_.core.ub.junk.name({Cause::past_extent, instruction_.call, 0})});
            return;
        }
        const int64_t places = (map_.width + map_.left + map_.right - windows_.dilationFilterW * (filter_width_ - 1) - 1) /
                                   std::max<int>(windows_.strideW, 1) + 1;
        const int64_t place = windows_.mStartPt + row, k = windows_.kStartPt / per_block + column;
        const int64_t y = place / std::max<int64_t>(places, 1) * windows_.strideH + k / filter_width_ % filter_height_ * windows_.dilationFilterH - map_.top;
        const int64_t x = place % std::max<int64_t>(places, 1) * windows_.strideW + k % filter_width_ * windows_.dilationFilterW - map_.left;
        if (y >= 0 && y < map_.height && x >= 0 && x < map_.width) {
            const int64_t plane = k / (filter_width_ * filter_height_);
            return square.take(instruction_, source_, source_.local.address + ((plane * map_.height + y) * map_.width + x) * kBlockBytes, 1, block, 1);
        }
        const uint32_t bytes = units_in(bits_, 8);
        const Scalar padding = instruction_.core.cube->registers.padding;
        for (uint32_t done = 0; done < kBlockBytes; done += bytes) std::memcpy(square.data[block] + done, &padding.bits, bytes);
    }

private:
    const Instruction& instruction_;
    const Tensor source_;
    const Windows& windows_;
    const uint32_t bits_;
    const FeatureMap map_;
    const int64_t filter_width_, filter_height_;
};

}  // namespace

void load_fractals(const Call& call, const Local& target, const Local& source, const AscendC::LoadData2DParams& params, uint32_t bits) {
    const Instruction instruction(call, Pipe::mte1);
    if (!instruction.core.takes_cube_work() || params.repeatTimes == 0) return;
    expect_l1_to_l0(instruction, target, source);
    if (params.ifTranspose && bits != 16) {
        instruction.core.stop(Kind::argument, call, {" transposes only 16-bit types. Use LoadDataWithTranspose."});
    }
    for (uint64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
        const uint64_t to = target.address + repeat * (params.dstGap + 1) * kFractalBytes;
        const uint64_t from = in_l1(source, source_index(params, repeat) * kFractalBytes);
        params.ifTranspose ? transpose_square(instruction, {target, 0}, to, 0, {source, 1}, from, bits)
                           : instruction.copy_blocks({target, 0}, to, {source, 1}, from, kFractalBytes);
    }
}

void load_fractals(const Call& call, const Local& target, const Global& source, const AscendC::LoadData2DParams& params) {
    const Instruction instruction(call, Pipe::mte2);
    Core& core = instruction.core;
    if (!core.takes_cube_work() || params.repeatTimes == 0) return;
    const Hardware memory = GetPhyType(target.position);
    const bool is_l0 = memory == Hardware::L0A || memory == Hardware::L0B;
    instruction.expect_in(is_l0 ? memory : Hardware::L1, {target, 0}, is_l0 ? kFractalBytes : kBlockBytes);
    if (params.ifTranspose) core.stop(Kind::argument, call, {" transposes only on the way from L1."});
    const size_t region = core.gm.region_of(instruction, source, 1);
    for (uint64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
        const uint64_t to = target.address + repeat * (params.dstGap + 1) * kFractalBytes;
        instruction.write({target, 0}, to, kFractalBytes);
        load_row(instruction, region, {target, 0}, to, uintptr_t(source.address) + source_index(params, repeat) * kFractalBytes, kFractalBytes);
    }
}

void load_squares(const Call& call, const Local& target, const Local& source, const AscendC::LoadData2dTransposeParams& params,
                  uint32_t bits) {
    const Instruction instruction(call, Pipe::mte1);
    if (!instruction.core.takes_cube_work() || params.repeatTimes == 0) return;
    expect_l1_to_l0(instruction, target, source);
    if (bits == 4) instruction.expect_in(Hardware::L0B, {target, 0}, kFractalBytes);
    const uint32_t square_bytes = Square(bits).fractals() * kFractalBytes;
    for (uint64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
        transpose_square(instruction, {target, 0}, target.address + repeat * (params.dstGap + 1) * kFractalBytes,
                         (params.dstFracGap + 1) * kFractalBytes, {source, 1}, in_l1(source, source_index(params, repeat) * square_bytes), bits);
    }
}

// L0A takes the matrix or its transpose, and L0B takes it as the right factor, with the fractals of each row of fractals together.
void load_windows(const Call& call, const Local& target, const Local& source, const Windows& windows, uint32_t bits) {
    const Instruction instruction(call, Pipe::mte1);
    Core& core = instruction.core;
    if (!core.takes_cube_work()) return;
    const Columns columns(instruction, {source, 1}, windows, bits);
    if (columns.is_empty()) return;
    expect_l1_to_l0(instruction, target, source);
    const uint32_t per_block = 256 / bits;
    const bool is_right = GetPhyType(target.position) == Hardware::L0B, transposes = is_right || windows.enTranspose;
    if (windows.channelSize % per_block) refuse(call, "a channelSize that fills no whole number of blocks");
    if (windows.enSmallK) refuse(call, "enSmallK");
    if (transposes && bits < 16) core.stop(Kind::argument, call, {" transposes only 16-bit and 32-bit types. Use LoadDataWithTranspose."});
    if (windows.kStartPt % per_block) core.stop(Kind::alignment, call, {" has a kStartPt of ", windows.kStartPt, ". Use a multiple of ", per_block, "."});

    const uint32_t down = units_in(windows.mExtension, kFractalRows), across = units_in(windows.kExtension, transposes ? kFractalRows : per_block);
    for (uint32_t m = 0; m < down; ++m) {
        for (uint32_t k = 0; k < across; ++k) {
            Square square(transposes ? bits : 16);
            const uint32_t wide = square.row_blocks;
            for (uint32_t block = 0; block < kFractalRows * wide; ++block) columns.take(square, block, m * kFractalRows + block / wide, k * wide + block % wide);
            const Square result = transposes ? square.transposed() : square;
            for (uint32_t part = 0; part < wide; ++part) {
                if (is_right && (m * wide + part) * per_block >= windows.mExtension) break;
                const uint64_t fractal = transposes && !is_right ? (k * down + m) * wide + part : (m * wide + part) * across + k;
                result.put(instruction, {target, 0}, target.address + fractal * kFractalBytes, part);
            }
        }
    }
}

void set_feature_map(const Call& call, const FeatureMap& map, bool is_right) {
    if (Core& core = this_core(call); core.is_cube) core.cube->registers.feature_maps[is_right] = map;
}

void set_feature_padding(const Call& call, Scalar value) {
    if (Core& core = this_core(call); core.is_cube) core.cube->registers.padding = value;
}

}  // namespace ascendc
