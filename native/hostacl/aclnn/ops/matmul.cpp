// Matmul, MatmulWeightNz and WeightQuantBatchMatmulV2.
#include "aclnnop/aclnn_matmul.h"
#include "aclnnop/aclnn_weight_quant_batch_matmul_v2.h"
#include "engine/copy.h"
#include "engine/gemm.h"
#include "engine/nz.h"

namespace aclnn {
namespace {

enum CubeMathType { kKeepDtype, kAllowLessPrecision, kUseFloat16, kUseHf32, kUseFloatAdd };

constexpr int kMostAxes = 6;
constexpr int64_t kLargestQuantSide = 65535;  // CANN's limit on k and n
constexpr int64_t kGroupMultiple = 32;

// Checks the shapes, and gives vectors the unit axis that numpy gives them.
Product as_matrices(Tensor a, Tensor b, Tensor out) {
  a.require_rank(1, kMostAxes);
  b.require_rank(1, kMostAxes);
  const bool has_rows = a.rank() > 1;
  const bool has_columns = b.rank() > 1;
  ACLNN_REQUIRE(a.shape[-1] == b.shape[has_columns ? -2 : -1],
                "%s %s and %s %s differ in k. To transpose one, swap its last two dims and strides.", a.name,
                a.shape.text().c_str(), b.name, b.shape.text().c_str());
  if (!has_rows) a = a.with_unit_axis(0);
  if (!has_columns) b = b.with_unit_axis(1);
  Dims shape = broadcast_shapes(a.shape.slice(0, a.rank() - 2), b.shape.slice(0, b.rank() - 2));
  if (has_rows) shape.append(a.shape[-2]);
  if (has_columns) shape.append(b.shape[-1]);
  out.require_shape(shape, "that of the product");
  if (!has_columns) out = out.with_unit_axis(out.rank());
  if (!has_rows) out = out.with_unit_axis(out.rank() - 1);
  return {a, b, out};
}

// The types that allow less precision are served in full precision, but for the one that demands FLOAT16.
void apply_math_type(Plan& plan, Product& product, int type) {
  const aclDataType dtype = promote(product.a.dtype, product.b.dtype);
  ACLNN_REQUIRE(kKeepDtype <= type && type <= kUseFloatAdd,
                "cubeMathType is %d, but must be 0 to 4. 0 keeps the inputs' dtype.", type);
  ACLNN_REQUIRE(type != kUseHf32 || dtype == ACL_FLOAT, "cubeMathType 3 (USE_HF32) needs FLOAT inputs.");
  if (type != kUseFloat16) return;
  for (Tensor* operand : {&product.a, &product.b}) {
    ACLNN_REQUIRE(operand->dtype != ACL_BF16, "cubeMathType 2 (USE_FP16) does not take BF16 inputs.");
    if (operand->dtype == ACL_FLOAT16) continue;
    if (operand->is_nz) {
      operand->place = plan_contiguous(plan, operand->reshaped(operand->nz_storage), ACL_FLOAT16).place;
      operand->dtype = ACL_FLOAT16;
    } else {
      *operand = plan_contiguous(plan, *operand, ACL_FLOAT16);
    }
  }
}

// Returns the matrix with its lines as rows.
Tensor require_dense(const Tensor& matrix) {
  const Tensor lines = is_transposed(matrix) ? matrix.swapped(-1, -2) : matrix;
  ACLNN_REQUIRE(lines.is_contiguous(), "%s has strides %s, but must be contiguous or a plain transpose.",
                matrix.name, matrix.strides.text().c_str());
  return lines;
}

void check_nz_weight(const Tensor& weight) {
  ACLNN_REQUIRE(weight.is_nz,
                "mat2 must be FRACTAL_NZ (29). Convert it with aclnnNpuFormatCast, or call "
                "aclnnMatmul.");
  ACLNN_REQUIRE(weight.rank() == 2, "mat2 has the view %s, but that must be (k, n). Only the storage is 4-D.",
                weight.shape.text().c_str());
  ACLNN_REQUIRE(weight.shape[0] != 1 && weight.shape[1] != 1, "mat2 has shape %s, but k and n must not be 1.",
                weight.shape.text().c_str());
  const Dims expected = nz_storage(require_dense(weight).shape, nz_width(weight.dtype));
  ACLNN_REQUIRE(weight.nz_storage == expected, "mat2 has storage shape %s, but its view %s is stored as %s.",
                weight.nz_storage.text().c_str(), weight.shape.text().c_str(), expected.text().c_str());
}

void check_quantised_weight(const Tensor& weight, int64_t group_size) {
  const int64_t k = weight.shape[0];
  const int64_t n = weight.shape[1];
  ACLNN_REQUIRE(std::min(k, n) >= 1 && std::max(k, n) <= kLargestQuantSide,
                "weight has shape %s, but k and n must be 1 to %ld.", weight.shape.text().c_str(),
                kLargestQuantSide);
  ACLNN_REQUIRE(group_size == 0 || (group_size > 0 && group_size % kGroupMultiple == 0 && group_size < k),
                "antiquantGroupSize is %ld, but must be 0 or a multiple of %ld below k = %ld.", group_size,
                kGroupMultiple, k);
  ACLNN_REQUIRE(weight.dtype != ACL_INT4 || require_dense(weight).shape[-1] % 2 == 0,
                "weight is INT4 of shape %s, but its innermost axis in memory must be even.",
                weight.shape.text().c_str());
}

void check_factors(const Product& product, int64_t group_size) {
  const int64_t n = product.b.shape[1];
  const Dims& shape = product.scale.shape;
  product.scale.require_dtype(product.a.dtype, "that of x");
  if (group_size > 0) {
    product.scale.require_shape({ceil_div(product.b.shape[0], group_size), n}, "a row for each group of k");
  } else {
    ACLNN_REQUIRE(shape == Dims({1}) || shape == Dims({1, 1}) || shape == Dims({n}) || shape == Dims({1, n}),
                  "antiquantScale has shape %s, but with group size 0 it must be [1], [%ld] or [1, %ld].",
                  shape.text().c_str(), n, n);
  }
  if (!product.offset.is_present()) return;
  product.offset.require_dtype(product.a.dtype, "that of x");
  product.offset.require_shape(shape, "that of antiquantScale");
}

void check_bias(const Product& product) {
  if (!product.bias.is_present()) return;
  const int64_t n = product.b.shape[1];
  product.bias.require_dtype(product.a.dtype == ACL_BF16 ? ACL_FLOAT : ACL_FLOAT16,
                             "FLOAT goes with a BF16 x, and FLOAT16 with a FLOAT16 x");
  product.bias.require_shape(product.bias.rank() == 2 ? Dims{1, n} : Dims{n}, "one for each column");
}

}  // namespace
}  // namespace aclnn

using namespace aclnn;

aclnnStatus aclnnMatmulGetWorkspaceSize(const aclTensor* self, const aclTensor* mat2, aclTensor* out,
                                        int8_t cubeMathType, uint64_t* workspaceSize,
                                        aclOpExecutor** executor) {
  return plan_op("aclnnMatmul", workspaceSize, executor, [&](Plan& plan) {
    const Tensor a = plan.input(self, "self", kVectorFloats);
    const Tensor b = plan.input(mat2, "mat2", kVectorFloats, Formats::plain_or_nz);
    ACLNN_REQUIRE(!b.is_nz, "mat2 is FRACTAL_NZ. Call aclnnMatmulWeightNz for such a weight.");
    Product product = as_matrices(a, b, plan.output(out, "out", kVectorFloats));
    apply_math_type(plan, product, cubeMathType);
    plan_product(plan, product);
  });
}

aclnnStatus aclnnMatmulWeightNzGetWorkspaceSize(const aclTensor* self, const aclTensor* mat2, aclTensor* out,
                                                int8_t cubeMathType, uint64_t* workspaceSize,
                                                aclOpExecutor** executor) {
  return plan_op("aclnnMatmulWeightNz", workspaceSize, executor, [&](Plan& plan) {
    const Tensor a = plan.input(self, "self", kVectorFloats);
    const Tensor b = plan.input(mat2, "mat2", kVectorFloats, Formats::plain_or_nz);
    a.require_rank(2, 2);
    b.require_dtype(a.dtype, "that of self");
    check_nz_weight(b);
    Product product = as_matrices(a, b, plan.output(out, "out", kVectorFloats));
    apply_math_type(plan, product, cubeMathType);
    plan_product(plan, product);
  });
}

aclnnStatus aclnnWeightQuantBatchMatmulV2GetWorkspaceSize(
    const aclTensor* x, const aclTensor* weight, const aclTensor* antiquantScale,
    const aclTensor* antiquantOffsetOptional, const aclTensor* quantScaleOptional,
    const aclTensor* quantOffsetOptional, const aclTensor* biasOptional, int antiquantGroupSize,
    const aclTensor* y, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_op("aclnnWeightQuantBatchMatmulV2", workspaceSize, executor, [&](Plan& plan) {
    ACLNN_REQUIRE(!quantScaleOptional && !quantOffsetOptional,
                  "hostacl has no quantised y. Pass NULL for quantScaleOptional and quantOffsetOptional.");
    const Tensor a = plan.input(x, "x", kHalves);
    const Tensor b = plan.input(weight, "weight", {ACL_INT8, ACL_INT4});
    const Tensor scale = plan.input(antiquantScale, "antiquantScale", kHalves);
    const Tensor offset = plan.optional_input(antiquantOffsetOptional, "antiquantOffsetOptional", kHalves);
    plan.optional_input(quantScaleOptional, "quantScaleOptional", {});  // these keep their places
    plan.optional_input(quantOffsetOptional, "quantOffsetOptional", {});
    const Tensor bias = plan.optional_input(biasOptional, "biasOptional", kVectorFloats);
    a.require_rank(2, 2);
    b.require_rank(2, 2);
    Product product = as_matrices(a, b, plan.output(y, "y", kHalves));
    product.out.require_dtype(a.dtype, "that of x");
    product.bias = bias;
    product.scale = scale;
    product.offset = offset;
    product.group_size = antiquantGroupSize == 0 ? b.shape[0] : antiquantGroupSize;
    check_quantised_weight(b, antiquantGroupSize);
    check_factors(product, antiquantGroupSize);
    check_bias(product);
    plan_product(plan, product);
  });
}

ACLNN_DEFINE_PHASE_TWO(aclnnMatmul)
ACLNN_DEFINE_PHASE_TWO(aclnnMatmulWeightNz)
ACLNN_DEFINE_PHASE_TWO(aclnnWeightQuantBatchMatmulV2)
