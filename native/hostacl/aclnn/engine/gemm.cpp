#include "engine/gemm.h"

#include "blas/blas.h"
#include "engine/convert.h"
#include "engine/copy.h"
#include "engine/nz.h"
#include "engine/walk.h"
#include "loops/loops.h"

namespace aclnn {
namespace {

// Tiles depend on the shape alone, so a result does not depend on the number of threads.
constexpr int64_t kLargestTile = 1024;  // bounds the workspace of a block
constexpr int64_t kSmallestTile = 256;  // below this, packing the panels rivals multiplying them
constexpr int64_t kEnoughTiles = 16;
constexpr int64_t kPanelDepth = 256;  // about what OpenBLAS itself takes of k at a time
constexpr int64_t kMostBlocks = 64;   // the callers that OpenBLAS has buffers for

struct Panel {
  const float* data;
  int64_t pitch;
};

// An operand as it lies in memory: lines of adjacent elements, which are its rows unless it is transposed.
struct Operand {
  aclDataType dtype;
  bool transposed;
  int64_t pitch;        // from line to line
  int64_t strip_width;  // FRACTAL_NZ cuts the lines into strips; 0 for ND
  int64_t strip_size;

  explicit Operand(const Tensor& tensor) : dtype(tensor.dtype), transposed(is_transposed(tensor)) {
    const Tensor lines = transposed ? tensor.swapped(-1, -2) : tensor;
    strip_width = tensor.is_nz ? tensor.nz_storage[-1] : 0;
    strip_size = tensor.is_nz ? tensor.nz_storage[-3] * kNzRows * strip_width : 0;
    pitch = tensor.is_nz ? strip_width : lines.strides[-2];
  }

  blas::Transpose flag() const { return transposed ? blas::Transpose::yes : blas::Transpose::no; }

  const char* address(const char* data, int64_t element) const {
    return data + (dtype == ACL_INT4 ? element / 2 : element * size_of(dtype));
  }

  Panel load(const char* data, Range rows, Range columns, float* scratch) const {
    const Range lines = transposed ? columns : rows;
    const Range along = transposed ? rows : columns;
    const auto widen = SIMD_DISPATCH(widen_lines);
    if (strip_width == 0) {
      const char* first = address(data, lines.begin * pitch + along.begin);
      if (dtype == ACL_FLOAT && along.size() <= pitch && pitch <= blas::kMaxDimension) {
        return {reinterpret_cast<const float*>(first), pitch};
      }
      widen(scratch, along.size(), first, dtype, pitch, lines.size(), along.size());
      return {scratch, along.size()};
    }
    for (int64_t start = along.begin; start < along.end; start += strip_width) {
      const char* first = address(data, start / strip_width * strip_size + lines.begin * pitch);
      widen(scratch + (start - along.begin), along.size(), first, dtype, pitch, lines.size(),
            std::min(strip_width, along.end - start));
    }
    return {scratch, along.size()};
  }
};

struct ProductJob {
  static constexpr const char* kName = "Product";

  enum { kOut, kA, kB, kBias, kScale, kOffset, kScratch };

  Walk batches;  // out, a, b
  Operand a;
  Operand b;
  aclDataType out_dtype;
  int64_t out_row_stride;
  int64_t out_column_stride;
  int64_t m, n, k;
  int64_t group_size;
  int64_t tile_rows = std::min(m, kLargestTile);
  int64_t tile_columns = std::min(n, kLargestTile);

  int64_t tiles() const { return batches.size() * ceil_div(m, tile_rows) * ceil_div(n, tile_columns); }
  int64_t depth() const { return std::min(k, kPanelDepth); }
  int64_t scratch_size() const { return tile_rows * tile_columns + (tile_rows + tile_columns) * depth(); }

  // A side that is cut stays a multiple of 32, so tiles start on a byte of INT4 and on an NZ strip.
  void shrink_tiles() {
    while (tiles() < kEnoughTiles && std::max(tile_rows, tile_columns) > kSmallestTile) {
      int64_t& side = tile_rows > tile_columns ? tile_rows : tile_columns;
      side = ceil_div(side, 2 * kNzRowBytes) * kNzRowBytes;
    }
  }

  void dequantise(const Block& block, float* weights, Range depths, Range columns) const {
    const auto apply = [&](float* first, int64_t count, int64_t depth, int64_t column) {
      const auto factor = [&](int place) {
        const auto* all = reinterpret_cast<const float*>(block.data[place]);
        return all ? all + depth / group_size * n + column : nullptr;
      };
      SIMD_DISPATCH(dequantise_line)(first, count, a.dtype, factor(kScale), factor(kOffset), !b.transposed);
    };
    for (int64_t depth = depths.begin, count = 1; depth < depths.end; depth += count) {
      if (!b.transposed) {
        apply(weights + (depth - depths.begin) * columns.size(), columns.size(), depth, columns.begin);
        continue;
      }
      count = std::min(group_size - depth % group_size, depths.end - depth);
      for (int64_t line = 0; line < columns.size(); ++line) {
        apply(weights + line * depths.size() + (depth - depths.begin), count, depth, columns.begin + line);
      }
    }
  }

  void multiply_tile(const Block& block, const Walk::Offsets& batch, Range rows, Range columns) const {
    float* sums = reinterpret_cast<float*>(block.data[kScratch]) + block.index * scratch_size();
    float* a_scratch = sums + tile_rows * tile_columns;
    float* b_scratch = a_scratch + tile_rows * depth();
    const auto* bias = reinterpret_cast<const float*>(block.data[kBias]);
    const int64_t width = columns.size();
    for (int64_t row = 0; row < rows.size(); ++row) {
      bias ? std::copy_n(bias + columns.begin, width, sums + row * width)
           : std::fill_n(sums + row * width, width, 0.0f);
    }
    for (int64_t start = 0; start < k; start += kPanelDepth) {
      const Range depths{start, std::min(k, start + kPanelDepth)};
      const Panel left = a.load(a.address(block.data[kA], batch[kA]), rows, depths, a_scratch);
      const Panel right = b.load(b.address(block.data[kB], batch[kB]), depths, columns, b_scratch);
      if (block.data[kScale]) dequantise(block, b_scratch, depths, columns);
      blas::sgemm(a.flag(), b.flag(), rows.size(), width, depths.size(), 1, left.data, left.pitch, right.data,
                  right.pitch, 1, sums, width);
    }
    for (int64_t row = 0; row < rows.size(); ++row) {
      const int64_t at =
          batch[kOut] + (rows.begin + row) * out_row_stride + columns.begin * out_column_stride;
      convert({block.data[kOut] + at * size_of(out_dtype), out_dtype, out_column_stride},
              {sums + row * width, ACL_FLOAT}, width);
    }
  }

  void run(const Block& block) const {
    const int64_t across = ceil_div(n, tile_columns);
    const int64_t down = ceil_div(m, tile_rows);
    const Range share = block.share(tiles());
    for (int64_t tile = share.begin; tile < share.end; ++tile) {
      const int64_t row = tile / across % down * tile_rows;
      const int64_t column = tile % across * tile_columns;
      multiply_tile(block, batches.offsets_of(tile / across / down), {row, std::min(m, row + tile_rows)},
                    {column, std::min(n, column + tile_columns)});
    }
  }
};

Tensor plan_lines(Plan& plan, const Tensor& matrix) {
  const bool has_lines = is_transposed(matrix) || matrix.strides[-1] == 1 || matrix.shape[-1] == 1;
  return has_lines ? matrix : plan_contiguous(plan, matrix, matrix.dtype);
}

// Many matrices times the same one make one taller product, which converts that one less often.
void fold_batches(Product& product) {
  if (product.b.rank() != 2 || !product.a.is_contiguous() || !product.out.is_contiguous()) return;
  const int64_t rows = product.out.size() / product.out.shape[-1];
  product.a = product.a.reshaped({rows, product.a.shape[-1]});
  product.out = product.out.reshaped({rows, product.out.shape[-1]});
}

Walk walk_batches(const Tensor& out, const Tensor& a, const Tensor& b) {
  const int rank = out.rank() - 2;
  const auto strides_of = [&](Tensor tensor) {
    tensor.shape = tensor.shape.slice(0, tensor.rank() - 2);
    tensor.strides = tensor.strides.slice(0, tensor.rank());
    return tensor.broadcast(out.shape.slice(0, rank)).strides;
  };
  return Walk(out.shape.slice(0, rank), {strides_of(out), strides_of(a), strides_of(b)});
}

}  // namespace

bool is_transposed(const Tensor& matrix) { return matrix.strides[-2] == 1 && matrix.strides[-1] != 1; }

void plan_product(Plan& plan, Product product) {
  if (product.out.size() == 0) return;
  if (const char* reason = blas::unavailable()) refuse(ACLNN_ERR_RUNTIME_ERROR, "%s", reason);
  fold_batches(product);
  const Tensor a = plan_lines(plan, product.a);
  const Tensor b = plan_lines(plan, product.b);
  const Tensor& out = product.out;
  const int64_t n = out.shape[-1];
  const int64_t k = a.shape[-1];
  const auto plan_factors = [&](const Tensor& factors) {
    if (!factors.is_present()) return factors;
    return plan_contiguous(plan, factors.broadcast({ceil_div(k, product.group_size), n}), ACL_FLOAT);
  };
  const Tensor scale = plan_factors(product.scale);
  const Tensor offset = plan_factors(product.offset);
  const Tensor bias = plan_contiguous(plan, product.bias, ACL_FLOAT);

  ProductJob job{walk_batches(out, a, b), Operand(a),    Operand(b), out.dtype, out.strides[-2],
                 out.strides[-1],         out.shape[-2], n,          k,         product.group_size};
  job.shrink_tiles();
  const int64_t blocks = std::min({job.tiles(), int64_t{hostaclThreadCount()}, kMostBlocks});
  const Tensor scratch = plan.scratch(ACL_FLOAT, {blocks, job.scratch_size()});
  plan.launch(blocks, job,
              {out.place, a.place, b.place, bias.place, scale.place, offset.place, scratch.place});
}

}  // namespace aclnn
