// Each block takes whole tiles of c. It converts a and q a panel at a time, so no fp32 copy of a whole
// matrix is ever made.
#include "arguments.h"
#include "blas/blas.h"
#include "blocks.h"
#include "exports.h"
#include "w8a16_matmul_loop.h"

namespace kernels {
namespace {

using simd::fp16;

// Converting and packing the panels costs about 2% of the product at this size, and more below it.
constexpr int64_t kLargestTile = 1024;

// Tile sides are multiples of this: a cache line of floats, and whole micro-tiles of the BLAS.
constexpr int64_t kTileGrain = 16;

// The extent of a panel along k. It is about what the BLAS packs at once.
constexpr int64_t kPanelDepth = 256;

// Multiply-adds that take about as long as waking another thread.
constexpr int64_t kLeastTileWork = 1 << 19;

// With this many tiles a thread, an uneven last round matters little.
constexpr int64_t kEnoughRounds = 4;

constexpr int64_t kLineBytes = 64;

// How c is cut into tiles. It does not depend on block_dim, so neither does the result.
struct Plan {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t depth = 0;
  int64_t across = 0;
  int64_t tiles = 0;

  int64_t scratch_floats() const { return rows * depth + depth * columns + rows * columns; }
  int64_t most_blocks() const { return std::min<int64_t>(tiles, hostaclThreadCount()); }
};

Plan plan_tiles(int64_t m, int64_t n, int64_t k) {
  if (m <= 0 || n <= 0 || k < 0) return {};
  const int64_t threads = hostaclThreadCount();
  int64_t down = ceil_div(m, kLargestTile);
  int64_t across = ceil_div(n, kLargestTile);
  for (;;) {
    const int64_t rows = round_up(ceil_div(m, down), kTileGrain);
    const int64_t columns = round_up(ceil_div(n, across), kTileGrain);
    const int64_t tiles = ceil_div(m, rows) * ceil_div(n, columns);
    const bool balanced = tiles % threads == 0 || tiles >= kEnoughRounds * threads;
    const bool smallest = std::max(rows, columns) == kTileGrain || k < 2 * kLeastTileWork / (rows * columns);
    if (balanced || smallest) return {rows, columns, std::min(k, kPanelDepth), ceil_div(n, columns), tiles};
    ++(rows > columns ? down : across);
  }
}

struct Product {
  const fp16* a;
  const int8_t* q;
  fp16* c;
  int64_t m;
  int64_t n;
  int64_t k;
  float scale;
  float zero_point;
};

void multiply_tile(const Product& product, const Plan& plan, int64_t tile, float* scratch) {
  const auto& [a, q, c, m, n, k, scale, zero_point] = product;
  const Range rows = piece(tile / plan.across, plan.rows, m);
  const Range columns = piece(tile % plan.across, plan.columns, n);
  float* const a_panel = scratch;
  float* const w_panel = a_panel + plan.rows * plan.depth;
  float* const sums = w_panel + plan.depth * plan.columns;

  std::fill_n(sums, rows.size() * columns.size(), 0.0f);
  for (int64_t start = 0; start < k; start += plan.depth) {
    const int64_t depth = std::min(plan.depth, k - start);
    SIMD_DISPATCH(widen)({a + rows.begin * k + start, rows.size(), depth, k}, a_panel);
    SIMD_DISPATCH(dequantise)({q + start * n + columns.begin, depth, columns.size(), n}, scale, zero_point,
                              w_panel);
    blas::sgemm(blas::Transpose::no, blas::Transpose::no, rows.size(), columns.size(), depth, 1.0f, a_panel,
                depth, w_panel, columns.size(), 1.0f, sums, columns.size());
  }
  SIMD_DISPATCH(narrow)(sums, {c + rows.begin * n + columns.begin, rows.size(), columns.size(), n});
}

float round_to_fp16(float value) { return simd::to_float(simd::from_float<fp16>(value)); }

}  // namespace
}  // namespace kernels

uint64_t w8a16_matmul_workspace(int64_t m, int64_t n, int64_t k) {
  const kernels::Plan plan = kernels::plan_tiles(m, n, k);
  return plan.most_blocks() * plan.scratch_floats() * sizeof(float) + kernels::kLineBytes;
}

int32_t w8a16_matmul_do(uint32_t block_dim, void* stream, const void* a, const int8_t* q, void* c,
                        void* workspace, int64_t m, int64_t n, int64_t k, float scale, float zero_point) {
  using namespace kernels;
  if (const char* problem = w8a16_matmul_problem(a, q, c, workspace, m, n, k)) {
    return refuse(ACL_ERROR_INVALID_PARAM, problem);
  }
  if (const char* problem = blas::unavailable()) return refuse(ACL_ERROR_INTERNAL_ERROR, problem);

  const Product product{static_cast<const fp16*>(a), q, static_cast<fp16*>(c), m, n, k, round_to_fp16(scale),
                        round_to_fp16(zero_point)};
  const Plan plan = plan_tiles(m, n, k);
  float* const scratch = align_up<float>(workspace, kLineBytes);
  const int64_t blocks = std::min<int64_t>(plan.most_blocks(), block_dim > 0 ? block_dim : UINT32_MAX);
  return launch_shares(stream, blocks, plan.tiles, [=](Range tiles, uint32_t block) {
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      multiply_tile(product, plan, tile, scratch + block * plan.scratch_floats());
    }
  });
}
