// ReduceSum, Softmax and the RMS norms.
#include "aclnnop/aclnn_add_rms_norm.h"
#include "aclnnop/aclnn_inplace_add_rms_norm.h"
#include "aclnnop/aclnn_reduce_sum.h"
#include "aclnnop/aclnn_rms_norm.h"
#include "aclnnop/aclnn_softmax.h"
#include "array.h"

namespace {

constexpr double kEpsilon = 0.25;  // large enough to matter

// Whole numbers, so that any order of additions gives the same sum.
void check_sum(aclDataType dtype, Layout layout, const Shape& shape, unsigned axes, bool keep) {
  const Values x = random_values(count_of(shape), ACL_INT32);
  Shape dims, result;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const bool summed = axes >> axis & 1;
    if (summed) dims.push_back(axis % 2 ? int64_t(axis) - int64_t(shape.size()) : int64_t(axis));
    if (keep || !summed) result.push_back(summed ? 1 : shape[axis]);
  }
  Values sums(count_of(result));
  for (size_t i = 0; i < x.size(); ++i) {
    int64_t rest = i, target = 0, stride = 1;
    for (size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      if (axes >> axis & 1) continue;
      target += rest % shape[axis] * stride;
      stride *= shape[axis];
    }
    sums[target] += x[i];
  }
  for (double& sum : sums) sum = rounded(sum, dtype);
  const Array self(dtype, shape, x, layout), out(dtype, result, {}, layout);
  const OwnedInts array = ints(dims);
  RUN(aclnnReduceSum, self, array, keep, dtype, out);
  CHECK_VALUES(out.read(), sums);
}

void check_softmax(aclDataType dtype, Layout layout, const Shape& shape, size_t axis) {
  const Values x = random_values(count_of(shape), dtype);
  const int64_t step = count_of(Shape(shape.begin() + axis + 1, shape.end()));
  Values expected(x.size()), totals(x.size());
  const auto first_of = [&](size_t i) { return i - i / step % shape[axis] * step; };
  for (size_t i = 0; i < x.size(); ++i) totals[first_of(i)] += std::exp(x[i]);
  for (size_t i = 0; i < x.size(); ++i) expected[i] = std::exp(x[i]) / totals[first_of(i)];
  const Array self(dtype, shape, x, layout), out(dtype, shape, {}, layout);
  RUN(aclnnSoftmax, self, axis, out);
  const double arithmetic = 16 * roundoff(dtype == ACL_DOUBLE ? dtype : ACL_FLOAT);
  CHECK_CLOSE(out.read(), expected, roundoff(dtype) + arithmetic, dtype == ACL_FLOAT16 ? 0x1p-25 : 0);
}

void check_normalised(const Array& y, const Array& rstd, aclDataType dtype, Values x, const Values& gamma) {
  Values scales;
  for (size_t start = 0; start < x.size(); start += gamma.size()) {
    double squares = 0;
    for (size_t i = 0; i < gamma.size(); ++i) squares += x[start + i] * x[start + i];
    scales.push_back(1 / std::sqrt(squares / gamma.size() + kEpsilon));
    for (size_t i = 0; i < gamma.size(); ++i) x[start + i] *= scales.back() * gamma[i];
  }
  CHECK_CLOSE(rstd.read(), scales, 4 * roundoff(ACL_FLOAT), 0);
  CHECK_CLOSE(y.read(), x, roundoff(dtype) + 8 * roundoff(ACL_FLOAT), 0x1p-25);
}

void check_norms(aclDataType dtype, Layout layout, const Shape& shape, size_t gamma_rank) {
  const Shape tail(shape.end() - gamma_rank, shape.end());
  Shape rstd_shape = shape;
  std::fill(rstd_shape.end() - gamma_rank, rstd_shape.end(), 1);
  const Values a = random_values(count_of(shape), dtype), b = random_values(count_of(shape), dtype);
  const Values weights = random_values(count_of(tail), dtype);
  Values sums = a, stored = a;
  for (size_t i = 0; i < a.size(); ++i) stored[i] = rounded(sums[i] += b[i], dtype);
  const Array x1(dtype, shape, a, layout), x2(dtype, shape, b, layout), gamma(dtype, tail, weights, layout);
  const Array y(dtype, shape, {}, layout), x(dtype, shape, {}, layout),
      rstd(ACL_FLOAT, rstd_shape, {}, layout);
  RUN(aclnnAddRmsNorm, x1, x2, gamma, kEpsilon, y, rstd, x);
  check_normalised(y, rstd, dtype, sums, weights);
  CHECK_VALUES(x.read(), stored);

  const Array float_gamma(ACL_FLOAT, tail, weights);
  RUN(aclnnRmsNorm, x1, layout == Layout::shifted ? gamma : float_gamma, kEpsilon, y, rstd);
  check_normalised(y, rstd, dtype, a, weights);

  if (layout != Layout::shifted || a.empty()) return;
  RUN(aclnnInplaceAddRmsNorm, x1, x2, gamma, kEpsilon, rstd);
  check_normalised(x1, rstd, dtype, sums, weights);
  CHECK_VALUES(x2.read(), stored);
}

}  // namespace

TEST(sums_cover_every_set_of_axes) {
  for (const aclDataType dtype : {ACL_FLOAT, ACL_FLOAT16, ACL_BF16, ACL_DOUBLE, ACL_INT32}) {
    for (const Layout layout : kLayouts) {
      for (unsigned axes = 1; axes < 16; ++axes) check_sum(dtype, layout, {2, 3, 9, 19}, axes, axes % 3);
      for (unsigned axes = 1; axes < 4; ++axes) check_sum(dtype, layout, {0, 3}, axes, false);
    }
  }
}

TEST(long_sums_are_split_into_parts) {
  for (const aclDataType dtype : {ACL_BF16, ACL_INT64}) {
    for (unsigned axes = 1; axes < 8; ++axes) check_sum(dtype, Layout::shifted, {521, 3, 67}, axes, axes % 2);
    for (unsigned axes = 1; axes < 3; ++axes) check_sum(dtype, Layout::contiguous, {17, 4500}, axes, false);
  }
}

TEST(sums_convert_first_and_lose_no_small_terms) {
  const OwnedInts all = ints({});
  const Array tenth(ACL_FLOAT, {4096}, Values(4096, 0.1)), total(ACL_FLOAT, {}), count(ACL_INT32, {});
  const OwnedTensor many = view(tenth.data(), ACL_FLOAT, {1000, 4096}, {0, 1}, {4096});
  RUN(aclnnReduceSum, many, all, false, ACL_FLOAT, total);
  CHECK_CLOSE(total.read(), {409600}, 1e-6, 0);
  const Array fractions(ACL_FLOAT, {2}, {1.75, 1.75}), flags(ACL_BOOL, {3}, {1, 0, 1});
  for (const Array* self : {&fractions, &flags}) {
    RUN(aclnnReduceSum, *self, all, false, ACL_INT32, count);
    CHECK_VALUES(count.read(), {2});
  }
}

TEST(softmax_works_along_every_axis) {
  for (const aclDataType dtype : {ACL_FLOAT, ACL_FLOAT16, ACL_BF16, ACL_DOUBLE}) {
    for (const Layout layout : kLayouts) {
      for (const size_t axis : {0, 1, 2}) check_softmax(dtype, layout, {3, 5, 77}, axis);
    }
  }
  check_softmax(ACL_FLOAT, Layout::contiguous, {101, 1003}, 1);
  check_softmax(ACL_FLOAT, Layout::contiguous, {4, 0}, 1);
}

TEST(softmax_writes_any_float_type) {
  for (const aclDataType from : {ACL_FLOAT16, ACL_BF16, ACL_FLOAT, ACL_DOUBLE}) {
    for (const aclDataType to : {ACL_FLOAT16, ACL_BF16, ACL_FLOAT, ACL_DOUBLE}) {
      const Array self(from, {2, 2}, {0, 1, 1, 0}), out(to, {2, 2}, {});
      RUN(aclnnSoftmax, self, 0, out);
      const double low = 1 / (1 + std::exp(1.0));
      CHECK_CLOSE(out.read(), (Values{low, 1 - low, 1 - low, low}), roundoff(to) + 16 * roundoff(ACL_FLOAT), 0);
    }
  }
}

TEST(softmax_handles_extremes) {
  const Array x(ACL_FLOAT, {5, 2}, {1e30, 1e30, -1e4, -INFINITY, NAN, 0, -INFINITY, -INFINITY, 0, -90});
  RUN(aclnnSoftmax, x, -1, x);
  CHECK_CLOSE(x.read(), Values({0.5, 0.5, 1, 0, NAN, NAN, NAN, NAN, 1, std::exp(-90)}), 0, 0x1p-149);
  const Array scalar(ACL_FLOAT, {}, {5});
  RUN(aclnnSoftmax, scalar, 0, scalar);
  CHECK_VALUES(scalar.read(), {1});
}

TEST(norms_match_their_formula) {
  for (const aclDataType dtype : kFloatTypes) {
    for (const Layout layout : kLayouts) {
      check_norms(dtype, layout, {5, 601}, 1);
      check_norms(dtype, layout, {2, 3, 4, 5}, 2);
      check_norms(dtype, layout, {1}, 1);
      check_norms(dtype, layout, {0, 8}, 1);
    }
  }
  check_norms(ACL_BF16, Layout::shifted, {100, 1001}, 1);  // several blocks
  if (!kTestsStreaming) return;
  check_norms(ACL_FLOAT, Layout::contiguous, {2049, 1024}, 1);
  check_norms(ACL_BF16, Layout::contiguous, {4097, 1024}, 1);
}

TEST(a_nan_spoils_its_own_row_only) {
  for (const aclDataType dtype : kFloatTypes) {
    const Array x(dtype, {3, 2}, {NAN, 1, 2, -2, INFINITY, 1}), gamma(dtype, {2}, {3, 5});
    const Array y(dtype, {3, 2}), sum(dtype, {3, 2}), rstd(ACL_FLOAT, {3, 1});
    RUN(aclnnAddRmsNorm, x, x, gamma, 0, y, rstd, sum);
    CHECK_VALUES(y.read(), {NAN, NAN, 3, -5, NAN, 0});
    CHECK_VALUES(sum.read(), {NAN, 2, 4, -4, INFINITY, 2});
  }
}

TEST(reduction_arguments_are_checked) {
  const Array x(ACL_FLOAT16, {1, 16}), gamma(ACL_FLOAT16, {16}), rstd(ACL_FLOAT, {1, 1}),
      flat(ACL_FLOAT, {1});
  const Array wide(ACL_FLOAT, {16}), strided(ACL_FLOAT16, {1, 16}, {}, Layout::gapped), few(ACL_FLOAT16, {8});
  CHECK_REFUSED(ACLNN_ERR_INNER_TILING_ERROR, "must have [1, 1]", aclnnAddRmsNorm, x, x, gamma, 0, x, flat,
                x);
  CHECK_REFUSED(ACLNN_ERR_PARAM_NULLPTR, "xOut", aclnnAddRmsNorm, x, x, gamma, 0, x, rstd, nullptr);
  CHECK_INVALID("gamma is FLOAT", aclnnAddRmsNorm, x, x, wide, 0, x, rstd, x);
  CHECK_INVALID("x2 has shape [16]", aclnnAddRmsNorm, x, gamma, gamma, 0, x, rstd, x);
  CHECK_INVALID("gamma has shape [8]", aclnnRmsNorm, x, few, 0, x, rstd);
  CHECK_INVALID("rstdOut is FLOAT16", aclnnRmsNorm, x, gamma, 0, x, x);
  CHECK_INVALID("epsilon", aclnnRmsNorm, x, gamma, -1, x, rstd);
  CHECK_INVALID("x2Ref must be contiguous", aclnnInplaceAddRmsNorm, x, strided, gamma, 0, rstd);
  CHECK_INVALID("axis 1 twice", aclnnReduceSum, x, ints({1, -1}), false, ACL_FLOAT, flat);
  CHECK_INVALID("dim -3 is out of range", aclnnReduceSum, x, ints({-3}), false, ACL_FLOAT, flat);
  CHECK_INVALID("keepDims is true", aclnnReduceSum, x, ints({1}), true, ACL_FLOAT, flat);
  CHECK_INVALID("the dtype argument", aclnnReduceSum, x, ints({1}), false, ACL_FLOAT16, flat);
  CHECK_INVALID("dim 2 is out of range", aclnnSoftmax, x, 2, x);
}
