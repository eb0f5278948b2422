// Softmax. Another axis than the last is first moved there by a copy.
#include <cmath>

#include "aclnnop/aclnn_softmax.h"
#include "engine/copy.h"
#include "loops/loops.h"

namespace aclnn {
namespace {

constexpr DTypes kSoftmaxTypes = kVectorFloats | DTypes{ACL_DOUBLE};

void softmax_doubles(double* to, const double* from, int64_t count) {
  const double peak = *std::max_element(from, from + count);
  double total = 0;
  for (int64_t i = 0; i < count; ++i) total += to[i] = std::exp(from[i] - peak);
  for (int64_t i = 0; i < count; ++i) to[i] /= total;
}

struct SoftmaxJob {
  static constexpr const char* kName = "Softmax";

  aclDataType dtype;
  int64_t rows;
  int64_t columns;
  int64_t scratch_pitch;

  void run(const Block& block) const {
    float* scratch = reinterpret_cast<float*>(block.data[2]) + block.index * scratch_pitch;
    const Range share = block.share(rows);
    for (int64_t row = share.begin; row < share.end; ++row) {
      void* to = block.data[0] + row * columns * size_of(dtype);
      const void* from = block.data[1] + row * columns * size_of(dtype);
      if (dtype == ACL_DOUBLE) {
        softmax_doubles(static_cast<double*>(to), static_cast<const double*>(from), columns);
      } else {
        SIMD_DISPATCH(softmax_row)(to, from, dtype, columns, scratch);
      }
    }
  }
};

// With two dtypes it works in one that holds both, so that the result is rounded once.
void plan_softmax_of_rows(Plan& plan, const Tensor& out, const Tensor& self) {
  const bool has_double = self.dtype == ACL_DOUBLE || out.dtype == ACL_DOUBLE;
  const aclDataType dtype = self.dtype == out.dtype ? self.dtype : has_double ? ACL_DOUBLE : ACL_FLOAT;
  const Tensor from = plan_contiguous(plan, self, dtype);
  const Tensor to = out.dtype == dtype ? plan_staging(plan, out) : plan.scratch(dtype, out.shape);
  const int64_t columns = self.shape[-1];
  const int64_t rows = self.size() / columns;
  const int64_t blocks = std::min(rows, blocks_for(self.size()));
  const int64_t pitch = ceil_div(columns, kCacheLine) * kCacheLine;  // blocks share no cache line
  const Tensor scratch = plan.scratch(ACL_FLOAT, {blocks, pitch});
  plan.launch(blocks, SoftmaxJob{dtype, rows, columns, pitch}, {to.place, from.place, scratch.place});
  plan_delivery(plan, out, to);
}

}  // namespace
}  // namespace aclnn

using namespace aclnn;

aclnnStatus aclnnSoftmaxGetWorkspaceSize(const aclTensor* self, int64_t dim, aclTensor* out,
                                         uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_op("aclnnSoftmax", workspaceSize, executor, [&](Plan& plan) {
    const Tensor input = plan.input(self, "self", kSoftmaxTypes);
    const Tensor output = plan.output(out, "out", kSoftmaxTypes);
    output.require_shape(input.shape, "that of self");
    const int axis = input.wrap_axis(dim);
    const auto as_rows = [&](const Tensor& tensor) {
      return tensor.rank() == 0 ? tensor.with_unit_axis(0) : tensor.swapped(axis, -1);
    };
    if (input.size() > 0) plan_softmax_of_rows(plan, as_rows(output), as_rows(input));
  });
}

ACLNN_DEFINE_PHASE_TWO(aclnnSoftmax)
