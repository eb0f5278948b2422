// RmsNorm, AddRmsNorm and InplaceAddRmsNorm.
#include "aclnnop/aclnn_add_rms_norm.h"
#include "aclnnop/aclnn_inplace_add_rms_norm.h"
#include "aclnnop/aclnn_rms_norm.h"
#include "engine/copy.h"
#include "loops/loops.h"

namespace aclnn {
namespace {

struct NormJob {
  static constexpr const char* kName = "Norm";

  enum { kX1, kX2, kGamma, kY, kSum, kRstd };

  NormRows all;  // but for its addresses

  void run(const Block& block) const {
    const Range share = block.share(all.rows);
    const auto first_row = [&](int place) {
      return block.data[place] ? block.data[place] + share.begin * all.columns * size_of(all.dtype) : nullptr;
    };
    NormRows own = all;
    own.x1 = first_row(kX1);
    own.x2 = first_row(kX2);
    own.gamma = block.data[kGamma];
    own.y = first_row(kY);
    own.sum = first_row(kSum);
    own.rstd = reinterpret_cast<float*>(block.data[kRstd]) + share.begin;
    own.rows = share.size();
    own.streams = all.streams && own.y != own.x1;  // in place, the lines are in the cache already
    SIMD_DISPATCH(normalise_rows)(own);
    if (own.streams) SIMD_DISPATCH(end_streaming)();
  }
};

// x2 and sum are absent in a plain RmsNorm.
struct Norm {
  Tensor x1, x2, gamma;
  Tensor y, rstd, sum;
};

void check_rstd(const Norm& norm) {
  Dims expected = norm.x1.shape;
  for (int axis = -norm.gamma.rank(); axis < 0; ++axis) expected[axis] = 1;
  if (norm.rstd.shape == expected) return;
  // CANN finds this only when it tiles.
  refuse(ACLNN_ERR_INNER_TILING_ERROR,
         "rstdOut has shape %s, but must have %s: the rank of %s, with 1 in each normalised axis.",
         norm.rstd.shape.text().c_str(), expected.text().c_str(), norm.x1.name);
}

void check(const Norm& norm, double epsilon) {
  const Tensor& x = norm.x1;
  x.require_rank(1, kMaxRank);
  norm.gamma.require_rank(1, x.rank());
  norm.gamma.require_shape(x.shape.slice(x.rank() - norm.gamma.rank(), x.rank()), "the input's last axes");
  if (norm.x2.is_present() || norm.gamma.dtype != ACL_FLOAT) norm.gamma.require_dtype(x.dtype, "the input's");
  for (const Tensor* tensor : {&norm.x2, &norm.y, &norm.sum}) {
    if (!tensor->is_present()) continue;
    tensor->require_dtype(x.dtype, "the input's");
    tensor->require_shape(x.shape, "the input's");
  }
  ACLNN_REQUIRE(epsilon >= 0, "epsilon is %g, but must not be negative.", epsilon);
  check_rstd(norm);
}

void plan_norm(Plan& plan, const Norm& norm, double epsilon) {
  check(norm, epsilon);
  NormRows all{};
  all.dtype = norm.x1.dtype;
  all.gamma_is_float = norm.gamma.dtype == ACL_FLOAT;
  all.rows = norm.rstd.size();
  all.columns = norm.gamma.size();
  all.epsilon = epsilon;
  all.streams = is_worth_streaming(norm.y);
  if (all.rows == 0) return;
  const Tensor x1 = plan_contiguous(plan, norm.x1, all.dtype);
  const Tensor x2 = plan_contiguous(plan, norm.x2, all.dtype);
  const Tensor gamma = plan_contiguous(plan, norm.gamma, norm.gamma.dtype);
  const Tensor y = plan_staging(plan, norm.y);
  const Tensor sum = plan_staging(plan, norm.sum);
  const Tensor rstd = plan_staging(plan, norm.rstd);
  plan.launch(std::min(all.rows, blocks_for(x1.size())), NormJob{all},
              {x1.place, x2.place, gamma.place, y.place, sum.place, rstd.place});
  plan_delivery(plan, norm.y, y);
  plan_delivery(plan, norm.sum, sum);
  plan_delivery(plan, norm.rstd, rstd);
}

// Its name is that of the parameter, for messages.
struct Argument {
  const aclTensor* handle;
  const char* name;
};

Norm read_add_norm(Plan& plan, Argument x1, Argument x2, const aclTensor* gamma, Argument y,
                   const aclTensor* rstd, Argument sum) {
  return {plan.input(x1.handle, x1.name, kVectorFloats), plan.input(x2.handle, x2.name, kVectorFloats),
          plan.input(gamma, "gamma", kVectorFloats),     plan.output(y.handle, y.name, kVectorFloats),
          plan.output(rstd, "rstdOut", {ACL_FLOAT}),     plan.output(sum.handle, sum.name, kVectorFloats)};
}

}  // namespace
}  // namespace aclnn

using namespace aclnn;

aclnnStatus aclnnRmsNormGetWorkspaceSize(const aclTensor* x, const aclTensor* gamma, double epsilon,
                                         const aclTensor* yOut, const aclTensor* rstdOut,
                                         uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_op("aclnnRmsNorm", workspaceSize, executor, [&](Plan& plan) {
    Norm norm;
    norm.x1 = plan.input(x, "x", kVectorFloats);
    norm.gamma = plan.input(gamma, "gamma", kVectorFloats);
    norm.y = plan.output(yOut, "yOut", kVectorFloats);
    norm.rstd = plan.output(rstdOut, "rstdOut", {ACL_FLOAT});
    plan_norm(plan, norm, epsilon);
  });
}

aclnnStatus aclnnAddRmsNormGetWorkspaceSize(const aclTensor* x1, const aclTensor* x2, const aclTensor* gamma,
                                            double epsilon, const aclTensor* yOut, const aclTensor* rstdOut,
                                            const aclTensor* xOut, uint64_t* workspaceSize,
                                            aclOpExecutor** executor) {
  return plan_op("aclnnAddRmsNorm", workspaceSize, executor, [&](Plan& plan) {
    const Norm norm =
        read_add_norm(plan, {x1, "x1"}, {x2, "x2"}, gamma, {yOut, "yOut"}, rstdOut, {xOut, "xOut"});
    plan_norm(plan, norm, epsilon);
  });
}

aclnnStatus aclnnInplaceAddRmsNormGetWorkspaceSize(aclTensor* x1Ref, aclTensor* x2Ref, const aclTensor* gamma,
                                                   double epsilon, const aclTensor* rstdOut,
                                                   uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_op("aclnnInplaceAddRmsNorm", workspaceSize, executor, [&](Plan& plan) {
    const Argument x1{x1Ref, "x1Ref"};
    const Argument x2{x2Ref, "x2Ref"};
    const Norm norm = read_add_norm(plan, x1, x2, gamma, x1, rstdOut, x2);
    for (const Tensor* tensor : {&norm.x1, &norm.x2}) {
      ACLNN_REQUIRE(tensor->is_contiguous() && tensor->size() > 0,
                    "%s must be contiguous and not empty. aclnnAddRmsNorm takes any view.", tensor->name);
    }
    plan_norm(plan, norm, epsilon);
  });
}

ACLNN_DEFINE_PHASE_TWO(aclnnRmsNorm)
ACLNN_DEFINE_PHASE_TWO(aclnnAddRmsNorm)
ACLNN_DEFINE_PHASE_TWO(aclnnInplaceAddRmsNorm)
