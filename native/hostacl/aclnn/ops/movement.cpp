// Cast and Cat.
#include "aclnnop/aclnn_cast.h"
#include "aclnnop/aclnn_cat.h"
#include "engine/copy.h"

namespace aclnn {
namespace {

// As in PyTorch, a tensor of shape [0] joins tensors of any shape.
bool is_placeholder(const Tensor& tensor) { return tensor.shape == Dims{0}; }

Dims joined_shape(const std::vector<Tensor>& parts, const Tensor& model, int axis) {
  Dims joined = model.shape;
  joined[axis] = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (is_placeholder(parts[i])) continue;
    Dims expected = model.shape;
    if (parts[i].rank() == model.rank()) expected[axis] = parts[i].shape[axis];
    ACLNN_REQUIRE(parts[i].shape == expected, "tensors[%zu] has shape %s, but must match %s outside dim %d.",
                  i, parts[i].shape.text().c_str(), model.shape.text().c_str(), axis);
    joined[axis] += expected[axis];
  }
  return joined;
}

void plan_cat(Plan& plan, const Tensor& out, const std::vector<Tensor>& parts, int64_t dim) {
  ACLNN_REQUIRE(!parts.empty(), "tensors is an empty list.");
  const auto first_real = std::find_if_not(parts.begin(), parts.end(), is_placeholder);
  const Tensor& model = first_real == parts.end() ? parts.front() : *first_real;
  model.require_rank(1, kMaxRank);
  const int axis = model.wrap_axis(dim);
  out.require_shape(joined_shape(parts, model, axis), "that of the joined tensors");
  aclDataType dtype = model.dtype;
  for (const Tensor& part : parts) dtype = promote(dtype, part.dtype);
  out.require_to_hold(dtype);

  const Tensor joined = out.dtype == dtype ? out : plan.scratch(dtype, out.shape);
  int64_t start = 0;
  for (const Tensor& part : parts) {
    if (part.size() == 0) continue;
    plan_copy(plan, joined.narrowed(axis, start, part.shape[axis]), part);
    start += part.shape[axis];
  }
  plan_delivery(plan, out, joined);
}

}  // namespace
}  // namespace aclnn

using namespace aclnn;

aclnnStatus aclnnCastGetWorkspaceSize(const aclTensor* self, const aclDataType dtype, aclTensor* out,
                                      uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_op("aclnnCast", workspaceSize, executor, [&](Plan& plan) {
    const Tensor input = plan.input(self, "self", kConvertibleTypes);
    const Tensor output = plan.output(out, "out", kConvertibleTypes);
    output.require_dtype(dtype, "the dtype argument");
    output.require_shape(input.shape, "that of self");
    plan_copy(plan, output, input);
  });
}

aclnnStatus aclnnCatGetWorkspaceSize(const aclTensorList* tensors, int64_t dim, aclTensor* out,
                                     uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_op("aclnnCat", workspaceSize, executor, [&](Plan& plan) {
    const std::vector<Tensor> parts = plan.input_list(tensors, "tensors", kConvertibleTypes);
    plan_cat(plan, plan.output(out, "out", kConvertibleTypes), parts, dim);
    plan.refuse_repeatable();  // as CANN does for an operator made of device-to-device copies
  });
}

ACLNN_DEFINE_PHASE_TWO(aclnnCast)
ACLNN_DEFINE_PHASE_TWO(aclnnCat)
