// Dequantises q into the workspace, then multiplies. The copy is padded with zeros, and so is a copy of a
// when its rows are ragged, which leaves the product's inner loop without an edge case.
#include "../planning/arguments.h"
#include "../planning/exports.h"
#include "launch.cuh"
#include "matmul_kernel.cuh"

namespace kernels {
namespace {

using LargeTile = TileShape<128, 32>;
using MediumTile = TileShape<64, 64>;
using SmallTile = TileShape<32, 64>;

// Whole tiles and whole slices of every shape.
constexpr int64_t kColumnGrain = LargeTile::kSide;
constexpr int64_t kDepthGrain = SmallTile::kDepth;

// A tile shape is used only if it gives about a block to each multiprocessor of a large GPU.
constexpr int64_t kEnoughTiles = 100;

constexpr int64_t kWorkspaceAlignment = 256;
constexpr int kPadThreads = 256;

struct Unchanged {
  __device__ __half operator()(__half value) const { return value; }
};

// fp32 has over twice fp16's digits, so rounding through it gives what fp16 arithmetic would.
struct Dequantise {
  float scale;
  float zero_point;

  __device__ static float to_fp16(float value) { return __half2float(__float2half_rn(value)); }
  __device__ __half operator()(int8_t q) const {
    return __float2half_rn(to_fp16(q + to_fp16(zero_point)) * to_fp16(scale));
  }
};

struct Extent {
  int64_t rows;
  int64_t columns;
};

// to[row][column] = convert(from[row][column]) inside `source`, and zero in the rest of `padded`.
template <class T, class Convert>
__global__ void __launch_bounds__(kPadThreads)
    pad(const T* __restrict__ from, Extent source, HalfPack* __restrict__ to, Extent padded,
        Convert convert) {
  using Packed = Pack<T, kHalves>;
  const bool whole_packs =
      source.columns % kHalves == 0 && reinterpret_cast<uintptr_t>(from) % sizeof(Packed) == 0;
  const int64_t row_packs = padded.columns / kHalves;
  const int64_t step = int64_t{gridDim.x} * kPadThreads;
  for (int64_t at = int64_t{blockIdx.x} * kPadThreads + threadIdx.x; at < padded.rows * row_packs;
       at += step) {
    const int64_t row = at / row_packs;
    const int64_t column = at % row_packs * kHalves;
    const int64_t present = row < source.rows ? source.columns - column : 0;
    const int64_t offset = row * source.columns + column;
    HalfPack converted;
    if (whole_packs && present > 0) {
      const Packed values = *reinterpret_cast<const Packed*>(from + offset);
#pragma unroll
      for (int i = 0; i < kHalves; ++i) converted.lane[i] = convert(values.lane[i]);
    } else {
#pragma unroll
      for (int i = 0; i < kHalves; ++i) {
        converted.lane[i] = i < present ? convert(from[offset + i]) : __float2half_rn(0.0f);
      }
    }
    to[at] = converted;
  }
}

template <class T, class Convert>
cudaError_t launch_pad(void* stream, const T* from, Extent source, __half* to, Extent padded,
                       Convert convert) {
  const Grid grid{0, ceil_div(padded.rows * padded.columns, kPadThreads * kHalves), kPadThreads};
  return launch(pad<T, Convert>, grid, stream, from, source, reinterpret_cast<HalfPack*>(to), padded,
                convert);
}

template <class Shape>
int64_t tile_count(const Matrices& matrices) {
  return ceil_div(matrices.m, Shape::kSide) * ceil_div(matrices.n, Shape::kSide);
}

template <class Shape>
cudaError_t launch_tiles(uint32_t block_dim, void* stream, const Matrices& matrices) {
  static_assert(kColumnGrain % Shape::kSide == 0 && kDepthGrain % Shape::kDepth == 0);
  const Grid grid{block_dim, tile_count<Shape>(matrices), kMatmulThreads,
                  kStages * sizeof(typename Shape::Stage)};
  const cudaError_t status =
      cudaFuncSetAttribute(multiply<Shape>, cudaFuncAttributeMaxDynamicSharedMemorySize, grid.shared_bytes);
  return status == cudaSuccess ? launch(multiply<Shape>, grid, stream, matrices) : status;
}

// Whether the tiles are many, and not mostly empty as they are for a few rows.
template <class Shape>
bool suits(const Matrices& matrices) {
  return tile_count<Shape>(matrices) >= kEnoughTiles && matrices.m > Shape::kSide / 2;
}

cudaError_t launch_product(uint32_t block_dim, void* stream, const Matrices& matrices) {
  if (suits<LargeTile>(matrices)) return launch_tiles<LargeTile>(block_dim, stream, matrices);
  if (suits<MediumTile>(matrices)) return launch_tiles<MediumTile>(block_dim, stream, matrices);
  return launch_tiles<SmallTile>(block_dim, stream, matrices);
}

}  // namespace
}  // namespace kernels

uint64_t w8a16_matmul_workspace(int64_t m, int64_t n, int64_t k) {
  using namespace kernels;
  if (m <= 0 || n <= 0 || k <= 0) return kWorkspaceAlignment;
  return (m + round_up(n, kColumnGrain)) * round_up(k, kDepthGrain) * sizeof(__half) + kWorkspaceAlignment;
}

int32_t w8a16_matmul_do(uint32_t block_dim, void* stream, const void* a, const int8_t* q, void* c,
                        void* workspace, int64_t m, int64_t n, int64_t k, float scale, float zero_point) {
  using namespace kernels;
  if (const char* problem = w8a16_matmul_problem(a, q, c, workspace, m, n, k)) return refuse(problem);
  if (m == 0 || n == 0) return cudaSuccess;

  const int64_t padded_n = round_up(n, kColumnGrain);
  const int64_t padded_k = round_up(k, kDepthGrain);
  __half* const w = align_up<__half>(workspace, kWorkspaceAlignment);
  Matrices matrices{static_cast<const __half*>(a),      w, static_cast<__half*>(c), m, n, padded_n, padded_k,
                    n % kHalves == 0 && pack_aligned(c)};

  cudaError_t status = launch_pad(stream, q, {k, n}, w, {padded_k, padded_n}, Dequantise{scale, zero_point});
  if (status == cudaSuccess && (k != padded_k || !pack_aligned(a))) {
    __half* const padded_a = w + padded_k * padded_n;
    status = launch_pad(stream, matrices.a, {m, k}, padded_a, {m, padded_k}, Unchanged{});
    matrices.a = padded_a;
  }
  if (status == cudaSuccess) status = launch_product(block_dim, stream, matrices);
  return report("w8a16_matmul", status);
}
