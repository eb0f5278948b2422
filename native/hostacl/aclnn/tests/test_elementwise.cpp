#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_mul.h"
#include "aclnnop/aclnn_relu.h"
#include "array.h"

namespace {

// The elements of a tensor of shape `from`, repeated to `to`.
Values spread(const Values& values, const Shape& from, const Shape& to) {
  Values result(count_of(to));
  for (size_t i = 0; i < result.size(); ++i) {
    int64_t rest = i, source = 0, stride = 1;
    for (size_t back = 1; back <= from.size(); ++back) {
      source += rest % to[to.size() - back] % from[from.size() - back] * stride;
      stride *= from[from.size() - back];
      rest /= to[to.size() - back];
    }
    result[i] = values[source];
  }
  return result;
}

void check_add_and_mul(aclDataType dtype, Layout layout, const Shape& left, const Shape& right,
                       const Shape& both) {
  const Values a = random_values(count_of(left), dtype), b = random_values(count_of(right), dtype);
  const Array self(dtype, left, a, layout), other(dtype, right, b), out(dtype, both, {}, layout);
  Values sums = spread(a, left, both), products = spread(b, right, both);
  for (size_t i = 0; i < sums.size(); ++i) {
    const double x = sums[i], y = products[i];
    sums[i] = rounded(x - 2 * y, dtype);
    products[i] = rounded(x * y, dtype);
  }
  const OwnedScalar alpha = integer(-2);
  RUN(aclnnAdd, self, other, alpha, out);
  CHECK_VALUES(out.read(), sums);
  RUN(aclnnMul, self, other, out);
  CHECK_VALUES(out.read(), products);
}

}  // namespace

TEST(add_and_mul_broadcast_in_every_layout) {
  const Shape cases[][3] = {{{5, 131}, {5, 131}, {5, 131}},
                            {{3, 1, 37}, {4, 1}, {3, 4, 37}},
                            {{7, 1}, {2, 7, 33}, {2, 7, 33}},
                            {{}, {1100}, {1100}},
                            {{}, {}, {}},
                            {{0, 3}, {3}, {0, 3}}};
  for (const aclDataType dtype : {ACL_FLOAT, ACL_FLOAT16, ACL_BF16, ACL_DOUBLE, ACL_INT8, ACL_INT32}) {
    for (const Layout layout : kLayouts) {
      for (const auto& shapes : cases) check_add_and_mul(dtype, layout, shapes[0], shapes[1], shapes[2]);
    }
  }
}

TEST(outputs_larger_than_the_cache_are_streamed_correctly) {
  const Shape shape{kTestsStreaming ? 2100 : 100, 1001};
  check_add_and_mul(ACL_FLOAT, Layout::shifted, shape, {1001}, shape);
}

TEST(dtypes_are_promoted) {
  const Array half(ACL_FLOAT16, {2}, {2048, 1}), ones(ACL_FLOAT16, {2}, {1, 1}), brain(ACL_BF16, {2}, {1, 1});
  const Array whole(ACL_INT32, {2}, {2049, 3}), bytes(ACL_INT8, {2}, {100, -100}),
      flags(ACL_BOOL, {2}, {1, 0});
  const Array out(ACL_FLOAT, {2}), wide(ACL_INT64, {2}), either(ACL_BOOL, {2});
  const OwnedScalar one = integer(1), quarter = real(0.25);
  RUN(aclnnAdd, half, ones, one, out);
  CHECK_VALUES(out.read(), {2048, 2});  // added as FLOAT16, and then widened
  RUN(aclnnAdd, half, brain, one, out);
  CHECK_VALUES(out.read(), {2049, 2});
  RUN(aclnnAdd, whole, ones, one, out);
  CHECK_VALUES(out.read(), {2048, 4});
  RUN(aclnnAdd, bytes, bytes, one, wide);
  CHECK_VALUES(wide.read(), {-56, 56});
  RUN(aclnnAdd, flags, flags, one, either);
  CHECK_VALUES(either.read(), {1, 0});
  RUN(aclnnMuls, whole, quarter, out);
  CHECK_VALUES(out.read(), {512.25, 0.75});
}

TEST(scalars_and_relu_keep_special_values) {
  const OwnedScalar three = real(3), half = real(0.5);
  for (const aclDataType dtype : kFloatTypes) {
    for (const Layout layout : kLayouts) {
      const Array x(dtype, {5}, {-0.0, -2, 4, NAN, -INFINITY}, layout), out(dtype, {5});
      RUN(aclnnAdds, x, three, half, out);
      CHECK_VALUES(out.read(), {1.5, -0.5, 5.5, NAN, -INFINITY});
      RUN(aclnnMuls, x, three, out);
      CHECK_VALUES(out.read(), {0, -6, 12, NAN, -INFINITY});
      CHECK(std::signbit(out.read()[0]));
      RUN(aclnnRelu, x, x);
      CHECK_VALUES(x.read(), {0, 0, 4, NAN, 0});
    }
  }
  const Array whole(ACL_INT8, {2}, {-128, 127});
  RUN(aclnnRelu, whole, whole);
  CHECK_VALUES(whole.read(), {0, 127});
}

TEST(elementwise_arguments_are_checked) {
  const Array x(ACL_FLOAT, {2, 3}), row(ACL_FLOAT, {2}), whole(ACL_INT32, {2, 3}), wide(ACL_UINT64, {2, 3});
  const Array deep(ACL_FLOAT, Shape(9, 1));
  const OwnedScalar half = real(0.5);
  const OwnedTensor overlapping = view(x.data(), ACL_FLOAT, {2, 3}, {0, 1}, {3});
  const OwnedTensor nz = view(x.data(), ACL_FLOAT, {2, 3}, {}, {6}, ACL_FORMAT_FRACTAL_NZ);
  CHECK_REFUSED(ACLNN_ERR_PARAM_NULLPTR, "aclnnAdd: alpha is NULL", aclnnAdd, x, x, nullptr, x);
  CHECK_REFUSED(ACLNN_ERR_PARAM_NULLPTR, "out is NULL", aclnnRelu, x, nullptr);
  CHECK_INVALID("[2, 3] and [2] do not broadcast", aclnnMul, x, row, x);
  CHECK_INVALID("out has shape [2], but must have [2, 3]", aclnnMul, x, x, row);
  CHECK_INVALID("cannot hold a FLOAT", aclnnMul, x, x, whole);
  CHECK_INVALID("integer alpha", aclnnAdd, whole, whole, half, whole);
  CHECK_INVALID("other is UINT64", aclnnMul, x, wide, x);
  CHECK_INVALID("must be FLOAT", aclnnRelu, x, whole);
  CHECK_INVALID("9 axes", aclnnRelu, deep, deep);
  CHECK_INVALID("overlap", aclnnRelu, x, overlapping);
  CHECK_INVALID("FRACTAL_NZ", aclnnRelu, nz, x);
  CHECK_EQ(aclnnReluGetWorkspaceSize(x, x, nullptr, nullptr), ACLNN_ERR_PARAM_NULLPTR);
}
