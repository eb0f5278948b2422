// c = a @ w in fp16 on tensor cores, with sums in fp32.
//
// A block takes one tile of c. Slices of a and w along k pass through a ring of stages in shared memory,
// which asynchronous copies fill several steps ahead. Each of four warps sums one quarter of the tile.
#pragma once

#include <cuda_pipeline.h>
#include <mma.h>

#include "pack.cuh"
#include "../planning/sizes.h"

namespace kernels {

namespace wmma = nvcuda::wmma;

constexpr int kWarpThreads = 32;
constexpr int kMatmulThreads = 4 * kWarpThreads;
constexpr int kFragment = 16;  // the side of one tensor-core product
constexpr int kHalves = kFullPack<__half>;
constexpr int kStages = 4;

// Blocks that run together cover this many rows of tiles, so that they share a and w in the L2 cache.
constexpr int64_t kTileRowsTogether = 8;

using HalfPack = Pack<__half, kHalves>;
using SumFragment = wmma::fragment<wmma::accumulator, kFragment, kFragment, kFragment, float>;

// a and w are 16-byte aligned and padded with zeros: k to whole slices, and w's rows to whole tiles.
struct Matrices {
  const __half* a;
  const __half* w;
  __half* c;
  int64_t m;
  int64_t n;
  int64_t padded_n;
  int64_t padded_k;
  bool c_has_whole_packs;
};

template <int kTileSide, int kSliceDepth>
struct TileShape {
  static constexpr int kSide = kTileSide;
  static constexpr int kDepth = kSliceDepth;
  static constexpr int kWarpSide = kSide / 2;
  static constexpr int kFragments = kWarpSide / kFragment;

  // One spare pack in each row puts eight successive rows in different banks.
  static constexpr int kStrideA = kDepth + kHalves;
  static constexpr int kStrideW = kSide + kHalves;

  struct alignas(32) Stage {
    __half a[kSide * kStrideA];
    __half w[kDepth * kStrideW];
  };
};

struct Corner {
  int64_t row;
  int64_t column;
};

__device__ inline Corner tile_corner(int64_t tile, int64_t down, int64_t across, int side) {
  const int64_t band = tile / (kTileRowsTogether * across);
  const int64_t within = tile % (kTileRowsTogether * across);
  const Range rows = piece(band, kTileRowsTogether, down);
  return {(rows.begin + within % rows.size()) * side, within / rows.size() * side};
}

// One thread's share of copying successive kRows x kColumns slices of a matrix to shared memory.
template <int kRows, int kColumns>
class SliceCopier {
 public:
  // Rows past `last_row` repeat it; nothing stores their sums.
  __device__ SliceCopier(const __half* corner, int64_t stride, int64_t last_row) {
#pragma unroll
    for (int copy = 0; copy < kCopies; ++copy) {
      from_[copy] = corner + (row(copy) < last_row ? row(copy) : last_row) * stride + column();
    }
  }

  // Starts copying a slice. The next one lies `step` elements further on.
  __device__ void start(__half* to, int64_t step) {
#pragma unroll
    for (int copy = 0; copy < kCopies; ++copy) {
      __pipeline_memcpy_async(to + row(copy) * (kColumns + kHalves) + column(), from_[copy], kPackBytes);
      from_[copy] += step;
    }
  }

 private:
  static constexpr int kRowPacks = kColumns / kHalves;
  static constexpr int kRowsAtOnce = kMatmulThreads / kRowPacks;
  static constexpr int kCopies = kRows / kRowsAtOnce;
  static_assert(kMatmulThreads % kRowPacks == 0 && kRows % kRowsAtOnce == 0);

  __device__ static int row(int copy) { return copy * kRowsAtOnce + threadIdx.x / kRowPacks; }
  __device__ static int column() { return threadIdx.x % kRowPacks * kHalves; }

  const __half* from_[kCopies];
};

// `a` and `w` point to this warp's first row and first column in a stage.
template <class Shape, int kCount>
__device__ void multiply_slice(const __half* a, const __half* w, SumFragment (&sums)[kCount][kCount]) {
#pragma unroll
  for (int depth = 0; depth < Shape::kDepth; depth += kFragment) {
    wmma::fragment<wmma::matrix_a, kFragment, kFragment, kFragment, __half, wmma::row_major> left[kCount];
    wmma::fragment<wmma::matrix_b, kFragment, kFragment, kFragment, __half, wmma::row_major> right[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      wmma::load_matrix_sync(left[i], a + i * kFragment * Shape::kStrideA + depth, Shape::kStrideA);
      wmma::load_matrix_sync(right[i], w + depth * Shape::kStrideW + i * kFragment, Shape::kStrideW);
    }
#pragma unroll
    for (int i = 0; i < kCount * kCount; ++i) {
      SumFragment& sum = sums[i / kCount][i % kCount];
      wmma::mma_sync(sum, left[i / kCount], right[i % kCount], sum);
    }
  }
}

// Adds a whole tile's products to the warps' sums. `part` is this warp's corner within the tile.
template <class Shape, int kCount>
__device__ void sum_tile(const Matrices& in, Corner tile, Corner part, typename Shape::Stage* stages,
                         SumFragment (&sums)[kCount][kCount]) {
  SliceCopier<Shape::kSide, Shape::kDepth> a(in.a + tile.row * in.padded_k, in.padded_k, in.m - 1 - tile.row);
  SliceCopier<Shape::kDepth, Shape::kSide> w(in.w + tile.column, in.padded_n, Shape::kDepth);
  const uint64_t slices = in.padded_k / Shape::kDepth;
  const auto fetch = [&](uint64_t slice) {
    if (slice < slices) {
      a.start(stages[slice % kStages].a, Shape::kDepth);
      w.start(stages[slice % kStages].w, Shape::kDepth * in.padded_n);
    }
    __pipeline_commit();  // even if empty, so that the count of pending groups stays fixed
  };

  for (int slice = 0; slice < kStages - 1; ++slice) fetch(slice);
  for (uint64_t slice = 0; slice < slices; ++slice) {
    __pipeline_wait_prior(kStages - 2);  // this thread's share of the slice has arrived
    __syncthreads();                     // so has everyone's, and nobody still reads the slice before it
    fetch(slice + kStages - 1);
    const typename Shape::Stage& stage = stages[slice % kStages];
    multiply_slice<Shape>(stage.a + part.row * Shape::kStrideA, stage.w + part.column, sums);
  }
  __syncthreads();  // the block's next tile refills the stages
}

// Rounds a pack's worth of sums into c, as far as c reaches.
__device__ inline void store_sums(const float* sums, const Matrices& out, int64_t row, int64_t column) {
  if (row >= out.m || column >= out.n) return;
  __half* const to = out.c + row * out.n + column;
  if (out.c_has_whole_packs) {
    HalfPack rounded;
#pragma unroll
    for (int i = 0; i < kHalves; ++i) round_into(rounded.lane[i], sums[i]);
    *reinterpret_cast<HalfPack*>(to) = rounded;
  } else {
#pragma unroll 1
    for (int i = 0; i < kHalves && column + i < out.n; ++i) round_into(to[i], sums[i]);
  }
}

// A fragment's layout is private, so it reaches c through `staging`. Each thread stores half a row.
__device__ inline void store_fragment(const SumFragment& sums, float* staging, const Matrices& out,
                                      Corner corner) {
  const int first = threadIdx.x % kWarpThreads * kHalves;
  wmma::store_matrix_sync(staging, sums, kFragment, wmma::mem_row_major);
  __syncwarp();
  store_sums(staging + first, out, corner.row + first / kFragment, corner.column + first % kFragment);
  __syncwarp();
}

// The launch gives kStages stages of this.
extern __shared__ __align__(32) unsigned char dynamic_shared[];

template <class Shape>
__global__ void __launch_bounds__(kMatmulThreads, 2) multiply(Matrices matrices) {
  constexpr int kCount = Shape::kFragments;
  __shared__ __align__(32) float staging[kMatmulThreads / kWarpThreads][kFragment * kFragment];
  auto* const stages = reinterpret_cast<typename Shape::Stage*>(dynamic_shared);
  const int warp = threadIdx.x / kWarpThreads;
  const Corner part{warp / 2 * Shape::kWarpSide, warp % 2 * Shape::kWarpSide};
  const int64_t down = ceil_div(matrices.m, Shape::kSide);
  const int64_t across = ceil_div(matrices.n, Shape::kSide);

  for (int64_t tile = blockIdx.x; tile < down * across; tile += gridDim.x) {
    const Corner corner = tile_corner(tile, down, across, Shape::kSide);
    SumFragment sums[kCount][kCount];
#pragma unroll
    for (int i = 0; i < kCount * kCount; ++i) wmma::fill_fragment(sums[i / kCount][i % kCount], 0.0f);
    sum_tile<Shape>(matrices, corner, part, stages, sums);
#pragma unroll
    for (int i = 0; i < kCount * kCount; ++i) {
      const Corner at{corner.row + part.row + i / kCount * kFragment,
                      corner.column + part.column + i % kCount * kFragment};
      store_fragment(sums[i / kCount][i % kCount], staging[warp], matrices, at);
    }
  }
}

}  // namespace kernels
