// NpuFormatCast, between ND and FRACTAL_NZ, and its size query.
#include <cstring>

#include "aclnnop/aclnn_npu_format_cast.h"
#include "engine/nz.h"
#include "engine/plan.h"

namespace aclnn {
namespace {

constexpr DTypes kFormatTypes = kVectorFloats | kFloat8s | DTypes{ACL_INT8, ACL_UINT8, ACL_INT32, ACL_UINT32};
constexpr int kMostAxes = 6;  // FRACTAL_NZ adds two

// Sizes are in bytes, where they are not counts.
struct FormatJob {
  static constexpr const char* kName = "Format";

  bool packs;
  int64_t matrices;
  int64_t rows;
  int64_t row_size;
  int64_t strip_row_size;

  int64_t bands() const { return ceil_div(rows, kNzRows); }
  int64_t strips() const { return ceil_div(row_size, strip_row_size); }

  void move(char* nz, char* nd, int64_t size) const {
    char* to = packs ? nz : nd;
    const char* from = packs ? nd : nz;
    // The usual size is a constant, so that its copy is inlined.
    size == kNzRowBytes ? std::memcpy(to, from, kNzRowBytes) : std::memcpy(to, from, size);
    if (packs && size < strip_row_size) std::memset(nz + size, 0, strip_row_size - size);
  }

  // A band is 16 rows of one matrix.
  void move_band(const Block& block, int64_t matrix, int64_t band) const {
    for (int64_t strip = 0; strip < strips(); ++strip) {
      char* nz = block.data[0] + ((matrix * strips() + strip) * bands() + band) * kNzRows * strip_row_size;
      const int64_t start = strip * strip_row_size;
      for (int64_t row = band * kNzRows; row < (band + 1) * kNzRows; ++row, nz += strip_row_size) {
        char* nd = block.data[1] + (matrix * rows + std::min(row, rows - 1)) * row_size + start;
        move(nz, nd, row < rows ? std::min(strip_row_size, row_size - start) : 0);
      }
    }
  }

  void run(const Block& block) const {
    const Range share = block.share(matrices * bands());
    for (int64_t i = share.begin; i < share.end; ++i) move_band(block, i / bands(), i % bands());
  }
};

void check_view(const Tensor& tensor) {
  tensor.require_rank(2, kMostAxes);
  ACLNN_REQUIRE(tensor.is_contiguous() && tensor.size() > 0, "%s must be contiguous and not empty.",
                tensor.name);
}

// c0 follows the size query's additionalDtype, so it is read from the storage shape.
int64_t strip_width(const Tensor& nz) {
  for (const aclDataType dtype : {ACL_FLOAT, ACL_FLOAT16, ACL_INT8}) {
    if (nz.nz_storage == nz_storage(nz.shape, nz_width(dtype))) return nz_width(dtype);
  }
  refuse(ACLNN_ERR_PARAM_INVALID,
         "%s has storage shape %s, but its view %s is stored as %s. "
         "aclnnNpuFormatCastCalculateSizeAndFormat gives that shape.",
         nz.name, nz.nz_storage.text().c_str(), nz.shape.text().c_str(),
         nz_storage(nz.shape, nz_width(nz.dtype)).text().c_str());
}

Dims storage_in_format(const Tensor& source, int format, int additional_dtype) {
  ACLNN_REQUIRE(format == (source.is_nz ? ACL_FORMAT_ND : ACL_FORMAT_FRACTAL_NZ),
                "dstFormat is %d, but the casts are from ND to FRACTAL_NZ (29) and back to ND (2).", format);
  if (source.is_nz) return source.shape;
  const aclDataType dtype = additional_dtype == -1 ? source.dtype : aclDataType(additional_dtype);
  ACLNN_REQUIRE(kFormatTypes.has(dtype), "additionalDtype is %d, but must be -1 or one of: %s.",
                additional_dtype, kFormatTypes.text().c_str());
  return nz_storage(source.shape, nz_width(dtype));
}

}  // namespace
}  // namespace aclnn

using namespace aclnn;

aclnnStatus aclnnNpuFormatCastCalculateSizeAndFormat(const aclTensor* srcTensor, const int dstFormat,
                                                     int additionalDtype, int64_t** dstShape,
                                                     uint64_t* dstShapeSize, int* actualFormat) {
  return guarded(__func__, [&] {
    const Tensor source = Plan().input(srcTensor, "srcTensor", kFormatTypes, Formats::plain_or_nz);
    require_pointer(dstShape, "dstShape");
    require_pointer(dstShapeSize, "dstShapeSize");
    require_pointer(actualFormat, "actualFormat");
    check_view(source);
    const Dims storage = storage_in_format(source, dstFormat, additionalDtype);
    *dstShape = new int64_t[storage.rank()];
    for (int axis = 0; axis < storage.rank(); ++axis) (*dstShape)[axis] = storage[axis];
    *dstShapeSize = storage.rank();
    *actualFormat = dstFormat;
  });
}

aclnnStatus aclnnNpuFormatCastGetWorkspaceSize(const aclTensor* srcTensor, aclTensor* dstTensor,
                                               uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_op("aclnnNpuFormatCast", workspaceSize, executor, [&](Plan& plan) {
    const Tensor source = plan.input(srcTensor, "srcTensor", kFormatTypes, Formats::plain_or_nz);
    const Tensor target = plan.output(dstTensor, "dstTensor", kFormatTypes, Formats::plain_or_nz);
    ACLNN_REQUIRE(source.is_nz != target.is_nz, "one of the two tensors must be FRACTAL_NZ, the other ND.");
    check_view(source);
    target.require_dtype(source.dtype, "that of srcTensor");
    target.require_shape(source.shape, "a view is the logical shape, in either format");
    check_view(target);
    const Tensor& nz = target.is_nz ? target : source;
    const Tensor& nd = target.is_nz ? source : target;
    const int64_t size = size_of(nd.dtype);
    const FormatJob job{target.is_nz, nd.size() / (nd.shape[-2] * nd.shape[-1]), nd.shape[-2],
                        nd.shape[-1] * size, strip_width(nz) * size};
    plan.launch(blocks_for(nd.size()), job, {nz.place, nd.place});
  });
}

ACLNN_DEFINE_PHASE_TWO(aclnnNpuFormatCast)
