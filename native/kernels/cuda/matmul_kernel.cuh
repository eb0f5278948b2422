// c = a @ w in fp16 on tensor cores, with sums in fp32.
//
// A block takes one tile of c. Slices of a and w along k pass through a ring of stages in shared memory,
// which asynchronous copies fill several steps ahead. Each of four warps sums one quarter of the tile.
#pragma once

#include <cuda_pipeline.h>
#include <mma.h>

#include "pack.cuh"
#include "sizes.h"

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

// Starts copying a kRows x kColumns rectangle. Rows past `last_row` repeat it; nothing stores their sums.
template <int kRows, int kColumns>
__device__ void copy_async(__half* to, const __half* from, int64_t stride, int64_t last_row) {
  constexpr int kRowPacks = kColumns / kHalves;
  constexpr int kRowsAtOnce = kMatmulThreads / kRowPacks;
  static_assert(kMatmulThreads % kRowPacks == 0 && kRows % kRowsAtOnce == 0);
  const int column = threadIdx.x % kRowPacks * kHalves;
#pragma unroll
  for (int first = 0; first < kRows; first += kRowsAtOnce) {
    const int row = first + threadIdx.x / kRowPacks;
    const int64_t source_row = row < last_row ? row : last_row;
    __pipeline_memcpy_async(to + row * (kColumns + kHalves) + column, from + source_row * stride + column,
                            kPackBytes);
  }
}

// Commits a group of copies even past the last slice, so that the count of pending groups stays fixed.
template <class Shape>
__device__ void fetch_slice(typename Shape::Stage* stages, const Matrices& in, Corner corner, int64_t slice) {
  const int64_t start = slice * Shape::kDepth;
  if (start < in.padded_k) {
    typename Shape::Stage& stage = stages[slice % kStages];
    copy_async<Shape::kSide, Shape::kDepth>(stage.a, in.a + corner.row * in.padded_k + start, in.padded_k,
                                            in.m - 1 - corner.row);
    copy_async<Shape::kDepth, Shape::kSide>(stage.w, in.w + start * in.padded_n + corner.column, in.padded_n,
                                            Shape::kDepth);
  }
  __pipeline_commit();
}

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

// A fragment's layout is private, so it reaches c through `staging`. Each thread rounds half a row.
__device__ inline void store_fragment(const SumFragment& sums, float* staging, const Matrices& out,
                                      Corner corner) {
  wmma::store_matrix_sync(staging, sums, kFragment, wmma::mem_row_major);
  __syncwarp();
  const int first = threadIdx.x % kWarpThreads * kHalves;
  HalfPack rounded;
#pragma unroll
  for (int i = 0; i < kHalves; ++i) round_into(rounded.lane[i], staging[first + i]);
  __syncwarp();

  const int64_t row = corner.row + first / kFragment;
  const int64_t column = corner.column + first % kFragment;
  if (row >= out.m || column >= out.n) return;
  __half* const to = out.c + row * out.n + column;
  if (out.c_has_whole_packs) {
    *reinterpret_cast<HalfPack*>(to) = rounded;
    return;
  }
#pragma unroll
  for (int i = 0; i < kHalves; ++i) {
    if (column + i < out.n) to[i] = rounded.lane[i];
  }
}

// The launch gives kStages stages of this.
extern __shared__ __align__(32) unsigned char dynamic_shared[];

template <class Shape>
__global__ void __launch_bounds__(kMatmulThreads, 2) multiply(Matrices matrices) {
  constexpr int kCount = Shape::kFragments;
  __shared__ __align__(32) float staging[kMatmulThreads / kWarpThreads][kFragment * kFragment];
  auto* const stages = reinterpret_cast<typename Shape::Stage*>(dynamic_shared);
  const int warp = threadIdx.x / kWarpThreads;
  const int warp_row = warp / 2 * Shape::kWarpSide;
  const int warp_column = warp % 2 * Shape::kWarpSide;
  const int64_t down = ceil_div(matrices.m, Shape::kSide);
  const int64_t across = ceil_div(matrices.n, Shape::kSide);

  for (int64_t tile = blockIdx.x; tile < down * across; tile += gridDim.x) {
    const Corner corner = tile_corner(tile, down, across, Shape::kSide);
    SumFragment sums[kCount][kCount];
#pragma unroll
    for (int i = 0; i < kCount * kCount; ++i) wmma::fill_fragment(sums[i / kCount][i % kCount], 0.0f);

    for (int slice = 0; slice < kStages - 1; ++slice) fetch_slice<Shape>(stages, matrices, corner, slice);
    for (int64_t slice = 0; slice < matrices.padded_k / Shape::kDepth; ++slice) {
      __pipeline_wait_prior(kStages - 2);  // this thread's share of the slice has arrived
      __syncthreads();                     // so has everyone's, and nobody still reads the slice before it
      fetch_slice<Shape>(stages, matrices, corner, slice + kStages - 1);
      const typename Shape::Stage& stage = stages[slice % kStages];
      multiply_slice<Shape>(stage.a + warp_row * Shape::kStrideA, stage.w + warp_column, sums);
    }

#pragma unroll
    for (int i = 0; i < kCount * kCount; ++i) {
      const Corner at{corner.row + warp_row + i / kCount * kFragment,
                      corner.column + warp_column + i % kCount * kFragment};
      store_fragment(sums[i / kCount][i % kCount], staging[warp], matrices, at);
    }
    __syncthreads();  // the block's next tile refills the stages
  }
}

}  // namespace kernels
