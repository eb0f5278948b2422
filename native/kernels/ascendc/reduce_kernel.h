// Sums (x + bias) over two axes of five. Every sum is a binary tree, within a tile and over the tiles, so a
// long one does not drift. Only Add is used, since the chip's reductions take no integers.
#pragma once

#include "../include/relu_reduce_sum.h"
#include "kernel_operator.h"
#include "tiles.h"

namespace kernels {

constexpr int32_t kLanes = 8;            // elements in a block of 32 bytes
constexpr int32_t kRepeatLanes = 64;     // and in a repeat
constexpr int32_t kReduceTile = 8192;    // elements
constexpr int32_t kMostOutputs = 512;    // of one task
constexpr int32_t kMostRows = 128;       // of a tile whose rows are summed; each takes one of 255 repeats
constexpr int32_t kLongestShared = 1024; // a longer row has a tile to itself; a stride is under 256 blocks
constexpr int32_t kLevels = 24;          // of the tree over the tiles

// A task sums one split of the terms for `width` neighbouring outputs, `depth` terms at a time.
struct ReducePlan {
  ReduceTiling shape;
  int32_t width;
  int32_t depth;
  int32_t bias;
  int32_t is_last;  // the sums are whole, and get the ReLU
};

template <class T>
class Reduce {
 public:
  __aicore__ inline Reduce(AscendC::TPipe& pipe, GM_ADDR x, GM_ADDR y, const ReducePlan& plan)
      : x_(InGlobalMemory<T>(x)), y_(InGlobalMemory<T>(y)), plan_(plan) {
    pipe.InitBuffer(tiles_, kBuffers, kReduceTile * sizeof(T));
    pipe.InitBuffer(results_, kBuffers, kMostOutputs * sizeof(T));
    pipe.InitBuffer(levels_, kLevels * kMostOutputs * sizeof(T));
    pipe.InitBuffer(lanes_, kLanes * kMostRows * sizeof(T));
    pipe.InitBuffer(offsets_, kMostRows * sizeof(int32_t));
  }

  __aicore__ inline void Process() {
    const ReduceTiling& shape = plan_.shape;
    const bool along_rows = shape.inner == 1;
    const int64_t length = along_rows ? shape.kept : shape.inner;  // of a run of neighbouring outputs
    const int64_t runs = along_rows ? shape.outer_kept : shape.outer_kept * shape.kept;
    const int64_t per_run = Pieces(length, plan_.width);
    const Share tasks = BlockShare(shape.splits * runs * per_run);
    for (int64_t task = tasks.begin; task < tasks.end; ++task) {
      const int64_t split = task / per_run / runs;
      const int64_t start = task % per_run * plan_.width;
      const int64_t output = task / per_run % runs * length + start;
      const int32_t width = Least(plan_.width, length - start);
      Finish(SumTiles(output, width, split), width);
      CopyOut(results_, y_[split * runs * length + output], width);
    }
  }

 private:
  using Tensor = AscendC::LocalTensor<T>;

  // Returns how many sums are left in `levels_`.
  __aicore__ inline int32_t SumTiles(int64_t output, int32_t width, int64_t split) {
    const ReduceTiling& shape = plan_.shape;
    const int64_t outer = output / shape.inner / shape.kept;
    const int64_t kept = output / shape.inner % shape.kept;
    const int64_t per_slab = Pieces(shape.reduced, plan_.depth);
    const Share tiles = EvenShare(shape.outer_reduced * per_slab, split, shape.splits);
    int32_t held = 0;
    for (int64_t index = tiles.begin; index < tiles.end; ++index) {
      const int64_t slab = (outer * shape.outer_reduced + index / per_slab) * shape.kept + kept;
      const int64_t term = index % per_slab * plan_.depth;
      const int64_t first = (slab * shape.reduced + term) * shape.inner + output % shape.inner;
      const int32_t depth = Least(plan_.depth, shape.reduced - term);
      Tensor tile = shape.inner == 1 ? Load(first, width, depth, shape.reduced)
                                     : Load(first, depth, width, shape.inner);
      const Tensor sums = shape.inner == 1 ? SumEachRow(tile, width, Padded(depth))
                                           : AddRows(tile, depth, Padded(width));
      held = Push(sums, width, held, index - tiles.begin);
      tiles_.FreeTensor(tile);
    }
    return held;
  }

  __aicore__ static inline int32_t Padded(int32_t count) { return Pieces(count, kLanes) * kLanes; }

  // The terms of `rows` rows that lie `pitch` apart. Each is padded to whole blocks, with terms of 0.
  __aicore__ inline Tensor Load(int64_t first, int32_t rows, int32_t length, int64_t pitch) {
    const int64_t gap = (pitch - length) * sizeof(T);
    const int32_t together = gap > UINT32_MAX ? 1 : rows;
    const AscendC::DataCopyExtParams copy{static_cast<uint16_t>(together),
                                          static_cast<uint32_t>(length * sizeof(T)),
                                          static_cast<uint32_t>(together > 1 ? gap : 0), 0, 0};
    const AscendC::DataCopyPadExtParams<T> padding{true, 0, static_cast<uint8_t>(Padded(length) - length),
                                                   static_cast<T>(-plan_.bias)};
    Tensor tile = tiles_.template AllocTensor<T>();
    for (int32_t row = 0; row < rows; row += together) {
      AscendC::DataCopyPad(tile[row * Padded(length)], x_[first + row * pitch], copy, padding);
    }
    tiles_.EnQue(tile);
    tile = tiles_.template DeQue<T>();
    AscendC::Adds(tile, tile, static_cast<T>(plan_.bias), rows * Padded(length));
    AscendC::PipeBarrier<PIPE_V>();
    return tile;
  }

  // Adds the last half of the rows to the first, until the first row holds them all.
  __aicore__ static inline Tensor AddRows(const Tensor& tile, int32_t rows, int32_t length) {
    for (; rows > 1; rows -= rows / 2) {
      AscendC::Add(tile, tile, tile[(rows - rows / 2) * length], rows / 2 * length);
      AscendC::PipeBarrier<PIPE_V>();
    }
    return tile;
  }

  // Folds each row into its first block, and turns those blocks into columns.
  __aicore__ inline Tensor SumEachRow(const Tensor& tile, int32_t rows, int32_t length) {
    if (rows == 1) {
      AddRows(tile, length / kLanes, kLanes);
    } else {
      FoldRows(tile, rows, length);
    }
    const AscendC::LocalTensor<int32_t> offsets = offsets_.template Get<int32_t>();
    AscendC::CreateVecIndex(offsets, 0, rows);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Muls(offsets, offsets, static_cast<int32_t>(length * sizeof(T)), rows);
    const Tensor lanes = lanes_.template Get<T>();
    AscendC::Duplicate(lanes, static_cast<T>(0), kLanes * Padded(rows));
    AscendC::PipeBarrier<PIPE_V>();
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      AscendC::Gather(lanes[lane * Padded(rows)], tile, offsets.template ReinterpretCast<uint32_t>(),
                      static_cast<uint32_t>(lane * sizeof(T)), rows);
    }
    AscendC::PipeBarrier<PIPE_V>();
    return AddRows(lanes, kLanes, Padded(rows));
  }

  __aicore__ static inline void FoldRows(const Tensor& tile, int32_t rows, int32_t length) {
    const uint8_t stride = length / kLanes;
    const AscendC::BinaryRepeatParams row_by_row{1, 1, 1, stride, stride, stride};
    for (int32_t blocks = stride; blocks > 1; blocks -= blocks / 2) {
      const int32_t moved = blocks / 2 * kLanes;
      for (int32_t at = 0; at < moved; at += kRepeatLanes) {
        AscendC::Add(tile[at], tile[at], tile[blocks * kLanes - moved + at],
                     static_cast<uint64_t>(Least(kRepeatLanes, moved - at)), rows, row_by_row);
      }
      AscendC::PipeBarrier<PIPE_V>();
    }
  }

  // `levels_` counts the tiles in binary: two sums of as many tiles each become one.
  __aicore__ inline int32_t Push(const Tensor& sums, int32_t width, int32_t held, int64_t earlier) {
    for (; held > 0 && (earlier % 2 == 1 || held == kLevels); earlier /= 2) {
      AscendC::Add(sums, sums, Level(--held), width);
      AscendC::PipeBarrier<PIPE_V>();
    }
    AscendC::Adds(Level(held), sums, static_cast<T>(0), width);
    AscendC::PipeBarrier<PIPE_V>();
    return held + 1;
  }

  __aicore__ inline Tensor Level(int32_t index) { return levels_.template Get<T>()[index * kMostOutputs]; }

  __aicore__ inline void Finish(int32_t held, int32_t width) {
    const Tensor result = results_.template AllocTensor<T>();
    AscendC::Duplicate(result, static_cast<T>(0), width);
    AscendC::PipeBarrier<PIPE_V>();
    while (held > 0) {
      AscendC::Add(result, result, Level(--held), width);
      AscendC::PipeBarrier<PIPE_V>();
    }
    if (plan_.is_last) AscendC::Maxs(result, result, static_cast<T>(0), width);
    results_.EnQue(result);
  }

  AscendC::GlobalTensor<T> x_;
  AscendC::GlobalTensor<T> y_;
  ReducePlan plan_;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> tiles_;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> results_;
  AscendC::TBuf<AscendC::TPosition::VECCALC> levels_;
  AscendC::TBuf<AscendC::TPosition::VECCALC> lanes_;
  AscendC::TBuf<AscendC::TPosition::VECCALC> offsets_;
};

}  // namespace kernels
