// Add, Adds, Mul, Muls and Relu.
#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_mul.h"
#include "aclnnop/aclnn_relu.h"
#include "engine/convert.h"
#include "engine/copy.h"
#include "engine/walk.h"
#include "loops/loops.h"

namespace aclnn {
namespace {

constexpr DTypes kReluTypes = kVectorFloats | DTypes{ACL_INT8, ACL_UINT8, ACL_INT32, ACL_INT64};
constexpr Scalar kTrue{ACL_BOOL, {1}};

// Integers compute as unsigned, where overflow is defined.
template <class T>
using Wrapping =
    typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::decay<T>>::type;

aclDataType computing_dtype(aclDataType dtype) {
  if (size_of(dtype) > size_of(ACL_FLOAT)) return dtype;
  return kFloats.has(dtype) ? ACL_FLOAT : ACL_INT32;
}

template <class T>
T value_of(const Source& source, aclDataType dtype) {
  T value;
  convert({&value, dtype}, {source.data, source.dtype}, 1);
  return value;
}

template <class T>
struct Complex {
  T real, imaginary;

  Complex operator+(Complex b) const { return {real + b.real, imaginary + b.imaginary}; }
  Complex operator*(Complex b) const {
    return {real * b.real - imaginary * b.imaginary, real * b.imaginary + imaginary * b.real};
  }
};

template <class T>
void apply(Formula formula, Complex<T>* a, const Complex<T>* b, Complex<T> alpha, int64_t count) {
  const bool is_one = alpha.real == 1 && alpha.imaginary == 0;  // whose 0 would make NaN of an infinity
  for (int64_t i = 0; i < count; ++i) {
    a[i] = formula == Formula::multiply ? a[i] * b[i] : a[i] + (is_one ? b[i] : alpha * b[i]);
  }
}

template <class T>
void apply(Formula formula, T* a, const T* b, T alpha, int64_t count) {
  using W = Wrapping<T>;
  if (formula == Formula::add) {
    for (int64_t i = 0; i < count; ++i) a[i] = T(W(a[i]) + W(alpha) * W(b[i]));
  } else if (formula == Formula::multiply) {
    for (int64_t i = 0; i < count; ++i) a[i] = T(W(a[i]) * W(b[i]));
  } else {
    for (int64_t i = 0; i < count; ++i) a[i] = a[i] < 0 ? 0 : a[i];
  }
}

struct ElementwiseJob {
  static constexpr const char* kName = "Elementwise";

  Walk walk;  // out, a, b
  Formula formula;
  aclDataType dtypes[3];
  aclDataType computed_as;
  Scalar constant;  // stands for b if there is no such tensor
  Scalar alpha;
  bool streams;

  Source operand(const Block& block, int index, const Walk::Offsets& at) const {
    if (!block.data[index]) return {constant.value, constant.dtype, 0};
    return {block.data[index] + at[index] * size_of(dtypes[index]), dtypes[index], walk.run_strides()[index]};
  }

  // Whether a vector loop can read the operand where it lies.
  bool is_vector(const Source& operand) const { return operand.stride == 1 && operand.dtype == dtypes[0]; }

  bool suits_vectors(const Source& a, const Source& b) const {
    if (computed_as != ACL_FLOAT || !kVectorFloats.has(dtypes[0]) || walk.run_strides()[0] != 1) return false;
    return (is_vector(a) && (is_vector(b) || b.stride == 0)) || (a.stride == 0 && is_vector(b));
  }

  // An operand that is constant along the run makes the formula affine in the other.
  MapRun vector_run(void* out, const Source& a, const Source& b, float factor, int64_t count) const {
    const bool in_place = out == a.data || out == b.data;  // its lines are in the cache already
    MapRun run{formula, dtypes[0], out, a.data, b.data, factor, 0, count, streams && !in_place};
    if (formula == Formula::relu || (a.stride != 0 && b.stride != 0)) return run;
    const float fixed = value_of<float>(a.stride == 0 ? a : b, ACL_FLOAT);
    run.formula = Formula::affine;
    run.a = a.stride == 0 ? b.data : a.data;
    if (formula == Formula::multiply) {
      run.factor = fixed;
      run.addend = -0.0f;  // the addend that changes nothing, not even the sign of a zero
    } else {
      run.factor = a.stride == 0 ? factor : 1;
      run.addend = a.stride == 0 ? fixed : factor * fixed;
    }
    return run;
  }

  void run_vectors(const Block& block, Range share) const {
    const float factor = value_of<float>({alpha.value, alpha.dtype}, ACL_FLOAT);
    walk.for_each_run(share, kWholeRuns, [&](const Walk::Offsets& at, int64_t count) {
      void* out = block.data[0] + at[0] * size_of(dtypes[0]);
      SIMD_DISPATCH(map_run)(vector_run(out, operand(block, 1, at), operand(block, 2, at), factor, count));
    });
    if (streams) SIMD_DISPATCH(end_streaming)();
  }

  template <class T>
  void run_converting(const Block& block, Range share) const {
    const T factor = value_of<T>({alpha.value, alpha.dtype}, computed_as);
    T a[kChunk];
    T b[kChunk];
    walk.for_each_run(share, kChunk, [&](const Walk::Offsets& at, int64_t count) {
      convert({a, computed_as}, operand(block, 1, at), count);
      if (formula != Formula::relu) convert({b, computed_as}, operand(block, 2, at), count);
      apply(formula, a, b, factor, count);
      void* out = block.data[0] + at[0] * size_of(dtypes[0]);
      convert({out, dtypes[0], walk.run_strides()[0]}, {a, computed_as}, count);
    });
  }

  void run(const Block& block) const {
    const Range share = block.share(walk.size(), kCacheLine);
    if (suits_vectors(operand(block, 1, {}), operand(block, 2, {}))) return run_vectors(block, share);
    if (computed_as == ACL_FLOAT) return run_converting<float>(block, share);
    if (computed_as == ACL_DOUBLE) return run_converting<double>(block, share);
    if (computed_as == ACL_COMPLEX64) return run_converting<Complex<float>>(block, share);
    if (computed_as == ACL_COMPLEX128) return run_converting<Complex<double>>(block, share);
    if (computed_as == ACL_INT32) return run_converting<int32_t>(block, share);
    run_converting<int64_t>(block, share);
  }
};

struct Expression {
  Formula formula;
  aclDataType dtype;  // of the result, before it is stored
  Tensor a;
  Tensor b = {};
  Scalar constant = kTrue;
  Scalar alpha = kTrue;
  bool any_out = false;  // whether `out` may be of a lower kind than the result
};

void plan_expression(Plan& plan, const Tensor& out, const Expression& expression) {
  const aclDataType dtype = expression.dtype;
  out.require_shape(broadcast_shapes(expression.a.shape, expression.b.shape), "the shape of the result");
  if (!expression.any_out) out.require_to_hold(dtype);
  ACLNN_REQUIRE(can_hold(dtype == ACL_BOOL ? ACL_INT64 : dtype, expression.alpha.dtype),
                "alpha is %s, but the result is %s. Pass %s alpha.", name_of(expression.alpha.dtype),
                name_of(dtype), kFloats.has(dtype) ? "a real" : "an integer");
  if (out.size() == 0) return;
  const aclDataType computed_as = computing_dtype(dtype);
  // Operands and result round to `dtype`, even where the computation is wider.
  const auto promoted = [&](const Tensor& operand) {
    const bool rounds = kHalves.has(dtype) && operand.dtype != dtype;
    return (rounds ? plan_contiguous(plan, operand, dtype) : operand).broadcast(out.shape);
  };
  const Tensor a = promoted(expression.a);
  const Tensor b = promoted(expression.b);
  const Tensor result = out.dtype == dtype || dtype == computed_as ? out : plan.scratch(dtype, out.shape);
  const Walk walk(out.shape, {result.strides, a.strides, b.strides});
  const bool streams = is_worth_streaming(result) && walk.run_length() >= kChunk;
  const ElementwiseJob job{walk,        expression.formula,  {result.dtype, a.dtype, b.dtype},
                           computed_as, expression.constant, expression.alpha,
                           streams};
  plan.launch(blocks_for(out.size()), job, {result.place, a.place, b.place});
  plan_delivery(plan, out, result);
}

Expression read_tensors(Plan& plan, Formula formula, const aclTensor* self, const aclTensor* other) {
  const Tensor a = plan.input(self, "self", kArithmeticTypes);
  const Tensor b = plan.input(other, "other", kArithmeticTypes);
  return {formula, promote(a.dtype, b.dtype), a, b};
}

// A scalar decides the dtype only when it is of a higher kind than the tensor.
Expression read_tensor_and_scalar(Plan& plan, Formula formula, const aclTensor* self,
                                  const aclScalar* other) {
  const Tensor a = plan.input(self, "self", kArithmeticTypes);
  const Scalar constant = plan.scalar(other, "other");
  if (can_hold(a.dtype, constant.dtype)) return {formula, a.dtype, a, {}, constant};
  if (kComplex.has(constant.dtype)) return {formula, promote(a.dtype, constant.dtype), a, {}, constant};
  return {formula, kFloats.has(constant.dtype) ? ACL_FLOAT : ACL_INT64, a, {}, constant};
}

// An integer tensor and a DOUBLE scalar compute in DOUBLE, unless `out` is FLOAT.
void plan_with_scalar(Plan& plan, const aclTensor* out, Expression expression) {
  const Tensor output = plan.output(out, "out", kArithmeticTypes);
  const bool is_integer = expression.a.dtype != ACL_BOOL && can_hold(ACL_INT64, expression.a.dtype);
  if (is_integer && expression.constant.dtype == ACL_DOUBLE && output.dtype != ACL_FLOAT) {
    expression.dtype = ACL_DOUBLE;
  }
  plan_expression(plan, output, expression);
}

}  // namespace
}  // namespace aclnn

using namespace aclnn;

aclnnStatus aclnnAddGetWorkspaceSize(const aclTensor* self, const aclTensor* other, const aclScalar* alpha,
                                     aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_op("aclnnAdd", workspaceSize, executor, [&](Plan& plan) {
    Expression sum = read_tensors(plan, Formula::add, self, other);
    sum.alpha = plan.scalar(alpha, "alpha");
    plan_expression(plan, plan.output(out, "out", kArithmeticTypes), sum);
  });
}

aclnnStatus aclnnAddsGetWorkspaceSize(const aclTensor* self, const aclScalar* other, const aclScalar* alpha,
                                      aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_op("aclnnAdds", workspaceSize, executor, [&](Plan& plan) {
    Expression sum = read_tensor_and_scalar(plan, Formula::add, self, other);
    sum.alpha = plan.scalar(alpha, "alpha");
    plan_with_scalar(plan, out, sum);
  });
}

aclnnStatus aclnnMulGetWorkspaceSize(const aclTensor* self, const aclTensor* other, aclTensor* out,
                                     uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_op("aclnnMul", workspaceSize, executor, [&](Plan& plan) {
    const Expression product = read_tensors(plan, Formula::multiply, self, other);
    plan_expression(plan, plan.output(out, "out", kArithmeticTypes), product);
  });
}

aclnnStatus aclnnMulsGetWorkspaceSize(const aclTensor* self, const aclScalar* other, aclTensor* out,
                                      uint64_t* workspaceSize, aclOpExecutor** executor) {
  return plan_op("aclnnMuls", workspaceSize, executor, [&](Plan& plan) {
    Expression product = read_tensor_and_scalar(plan, Formula::multiply, self, other);
    product.any_out = true;  // on the 910B, CANN casts the product to whatever `out` is
    plan_with_scalar(plan, out, product);
  });
}

aclnnStatus aclnnReluGetWorkspaceSize(const aclTensor* self, const aclTensor* out, uint64_t* workspaceSize,
                                      aclOpExecutor** executor) {
  return plan_op("aclnnRelu", workspaceSize, executor, [&](Plan& plan) {
    const Tensor input = plan.input(self, "self", kReluTypes);
    const Tensor output = plan.output(out, "out", kReluTypes);
    output.require_dtype(input.dtype, "that of self");
    plan_expression(plan, output, {Formula::relu, input.dtype, input});
  });
}

ACLNN_DEFINE_PHASE_TWO(aclnnAdd)
ACLNN_DEFINE_PHASE_TWO(aclnnAdds)
ACLNN_DEFINE_PHASE_TWO(aclnnMul)
ACLNN_DEFINE_PHASE_TWO(aclnnMuls)
ACLNN_DEFINE_PHASE_TWO(aclnnRelu)
