// The tiling alone fixes the order of every addition, so block_dim cannot change a bit of the result.
#include "blocks.h"
#include "relu_reduce_sum_loop.h"

namespace kernels {
namespace {

constexpr int64_t kElementBytes = 4;

// Short rows share a tile until it reads this many elements in one run.
constexpr int64_t kRunElements = 64 << 10;

// Cuts the outputs into tiles.
class TileGrid {
 public:
  explicit TileGrid(const ReduceTiling& tiling) : tiling_(tiling) {
    columns_ = std::clamp<int64_t>(tiling.inner, 1, kTileOutputs);
    const int64_t row_elements = std::max<int64_t>(tiling.reduced * tiling.inner, 1);
    rows_ = std::clamp<int64_t>(kRunElements / row_elements, 1, kTileOutputs / columns_);
    across_ = ceil_div(tiling.inner, columns_);
    down_ = ceil_div(tiling.kept, rows_);
  }

  int64_t count() const { return tiling_.outer_kept * down_ * across_; }

  ReduceTile tile(int64_t index, int64_t split) const {
    const int64_t terms = term_count(tiling_);
    return {index / across_ / down_, piece(index / across_ % down_, rows_, tiling_.kept),
            piece(index % across_, columns_, tiling_.inner),
            piece(split, ceil_div(terms, tiling_.splits), terms)};
  }

  Range outputs(const ReduceTile& tile) const {
    const int64_t first = (tile.outer * tiling_.kept + tile.rows.begin) * tiling_.inner + tile.columns.begin;
    return {first, first + tile.rows.size() * tile.columns.size()};
  }

 private:
  ReduceTiling tiling_;
  int64_t rows_;
  int64_t columns_;
  int64_t down_;
  int64_t across_;
};

int64_t input_bytes(const ReduceTiling& tiling) {
  return output_count(tiling) * term_count(tiling) * kElementBytes;
}

// Writes y, or with several splits their parts[split][output].
template <class T>
void sum_tiles(const T* x, T* y, SumOf<T>* parts, const ReduceTiling& tiling, Range tasks) {
  const TileGrid grid(tiling);
  alignas(64) SumOf<T> sums[kTileOutputs];
  for (int64_t task = tasks.begin; task < tasks.end; ++task) {
    const int64_t split = task / grid.count();
    const ReduceTile tile = grid.tile(task % grid.count(), split);
    const Range outputs = grid.outputs(tile);
    SIMD_DISPATCH(sum_tile<T>)(x, tiling, tile, sums);
    if (tiling.splits > 1) {
      std::copy_n(sums, outputs.size(), parts + split * output_count(tiling) + outputs.begin);
    } else {
      for (int64_t i = 0; i < outputs.size(); ++i) y[outputs.begin + i] = relu(sums[i]);
    }
  }
}

template <class T>
void join_parts(SumOf<T>* parts, T* y, const ReduceTiling& tiling, Range outputs) {
  for (int64_t split = 1; split < tiling.splits; ++split) {
    const SumOf<T>* const part = parts + split * output_count(tiling);
    for (int64_t i = outputs.begin; i < outputs.end; ++i) parts[i] += part[i];
  }
  for (int64_t i = outputs.begin; i < outputs.end; ++i) y[i] = relu(parts[i]);
}

template <class T>
void launch_reduction(uint32_t block_dim, void* stream, const T* x, T* y, void* workspace,
                      const ReduceTiling& tiling) {
  if (const char* problem = reduce_launch_problem(x, y, workspace, tiling)) {
    return launch_fault(stream, problem);
  }
  auto* const parts = static_cast<SumOf<T>*>(workspace);
  const int64_t tasks = TileGrid(tiling).count() * tiling.splits;
  launch_shares(stream, choose_blocks(block_dim, input_bytes(tiling)), tasks,
                [=](Range share, uint32_t) { sum_tiles(x, y, parts, tiling, share); });
  if (tiling.splits == 1) return;
  launch_elements(stream, choose_blocks(0, workspace_size(tiling)), output_count(tiling),
                  [=](Range outputs) { join_parts(parts, y, tiling, outputs); });
}

// Splits the sums if the outputs alone give too few tasks. Returns the block_dim.
uint32_t plan_splits(ReduceTiling& tiling, int64_t cores) {
  const int64_t blocks =
      std::clamp<int64_t>(input_bytes(tiling) / kLeastBlockBytes, 1, kBlocksPerThread * cores);
  const int64_t tiles = std::max<int64_t>(TileGrid(tiling).count(), 1);
  tiling.splits = std::max<int64_t>(blocks / tiles, 1);
  return std::min<int64_t>({blocks, tiles * tiling.splits, UINT32_MAX});
}

}  // namespace
}  // namespace kernels

int32_t relu_reduce_sum_tiling(const int64_t* shape, int32_t rank, const int64_t* dims, int32_t dim_count,
                               uint32_t cores, ReduceTiling* tiling, uint32_t* block_dim,
                               uint64_t* workspace_bytes) {
  using namespace kernels;
  if (const char* problem = reduce_plan_problem(cores, tiling, block_dim, workspace_bytes)) {
    return refuse(ACL_ERROR_INVALID_PARAM, problem);
  }
  if (const char* problem = merge_axes(shape, rank, dims, dim_count, *tiling)) {
    return refuse(ACL_ERROR_INVALID_PARAM, problem);
  }
  *block_dim = plan_splits(*tiling, cores);
  *workspace_bytes = workspace_size(*tiling);
  return ACL_SUCCESS;
}

void relu_reduce_sum_do_fp32(uint32_t block_dim, void* stream, const void* x, void* y, void* workspace,
                             ReduceTiling tiling) {
  kernels::launch_reduction(block_dim, stream, static_cast<const float*>(x), static_cast<float*>(y),
                            workspace, tiling);
}

void relu_reduce_sum_do_int32(uint32_t block_dim, void* stream, const void* x, void* y, void* workspace,
                              ReduceTiling tiling) {
  kernels::launch_reduction(block_dim, stream, static_cast<const uint32_t*>(x), static_cast<uint32_t*>(y),
                            workspace, tiling);
}
