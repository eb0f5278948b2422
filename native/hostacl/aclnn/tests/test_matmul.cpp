// Inputs are small whole numbers where they can be, so that a product is exact in any order.
#include "aclnnop/aclnn_matmul.h"
#include "aclnnop/aclnn_npu_format_cast.h"
#include "aclnnop/aclnn_weight_quant_batch_matmul_v2.h"
#include "array.h"

namespace {

struct Sizes {
  int64_t m, n, k;
};

// Each has more than one tile or more than one panel, and ragged edges.
constexpr Sizes kSizes[] = {{3, 290, 270}, {290, 6, 34}};

Values whole_numbers(int64_t count, double scale = 4) { return random_values(count, ACL_INT8, scale); }

Values product(const double* a, const double* b, Sizes s, aclDataType dtype) {
  Values c(s.m * s.n);
  for (int64_t i = 0; i < s.m * s.n; ++i) {
    for (int64_t j = 0; j < s.k; ++j) c[i] += a[i / s.n * s.k + j] * b[j * s.n + i % s.n];
    c[i] = rounded(c[i], dtype);
  }
  return c;
}

Values transposed(const Values& matrix, int64_t rows, int64_t columns) {
  Values result(matrix.size());
  for (int64_t i = 0; i < rows * columns; ++i) result[i % columns * rows + i / columns] = matrix[i];
  return result;
}

void check_matmul(aclDataType dtype, Layout left, Layout right, Sizes s) {
  const Values a = whole_numbers(s.m * s.k), b = whole_numbers(s.k * s.n);
  const Array self(dtype, {s.m, s.k}, a, left), mat2(dtype, {s.k, s.n}, b, right);
  const Array out(dtype, {s.m, s.n}, {}, left);
  RUN(aclnnMatmul, self, mat2, out, 0);
  CHECK_VALUES(out.read(), product(a.data(), b.data(), s, dtype));
}

void check_nz(aclDataType dtype, bool transposes, Sizes s, int8_t math_type) {
  const Values a = whole_numbers(s.m * s.k), b = whole_numbers(s.k * s.n);
  const Shape lines = transposes ? Shape{s.n, s.k} : Shape{s.k, s.n};
  const int64_t c0 = 32 / aclDataTypeSize(dtype);
  const Shape storage{(lines[1] + c0 - 1) / c0, (lines[0] + 15) / 16, 16, c0};
  const Array self(dtype, {s.m, s.k}, a), plain(dtype, lines, transposes ? transposed(b, s.k, s.n) : b);
  const Array packed(dtype, storage), out(dtype, {s.m, s.n});
  const OwnedTensor target = view(packed.data(), dtype, lines, {}, storage, ACL_FORMAT_FRACTAL_NZ);
  const OwnedTensor mat2 = view(packed.data(), dtype, {s.k, s.n}, transposes ? Shape{1, s.k} : Shape{},
                                storage, ACL_FORMAT_FRACTAL_NZ);
  RUN(aclnnNpuFormatCast, plain, target);
  RUN(aclnnMatmulWeightNz, self, mat2, out, math_type);
  CHECK_VALUES(out.read(), product(a.data(), b.data(), s, dtype));
}

Values nibble_pairs(const Values& values) {
  Values bytes(values.size() / 2);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = values[2 * i + 1] * 16 + (int(values[2 * i]) & 15);
  return bytes;
}

// Row i of x picks weight row i * 37 % k, so that y shows the dequantised weights without any other rounding.
void check_quantised(aclDataType dtype, aclDataType weight_dtype, bool transposes, const Shape& scale_shape,
                     int group, bool has_extras) {
  constexpr int64_t m = 16, n = 262, k = 300;
  const bool is_int4 = weight_dtype == ACL_INT4;
  Values q = whole_numbers(k * n, is_int4 ? 7 : 127), picks(m * k), expected(m * n);
  q[0] = is_int4 ? -8 : -128;
  const Values scales = random_values(count_of(scale_shape), dtype),
               offsets = random_values(scales.size(), dtype);
  const Values biases = whole_numbers(n);
  for (int64_t i = 0; i < m * n; ++i) {
    const int64_t row = i / n * 37 % k, column = i % n;
    const int64_t at = scales.size() == 1 ? 0 : (group ? row / group * n : 0) + column;
    picks[i / n * k + row] = 1;
    const double shifted = rounded(q[row * n + column] + (has_extras ? offsets[at] : 0), dtype);
    expected[i] = rounded(rounded(shifted * scales[at], dtype) + (has_extras ? biases[column] : 0), dtype);
  }
  if (transposes) q = transposed(q, k, n);
  if (is_int4) q = nibble_pairs(q);
  const Array x(dtype, {m, k}, picks), bytes(ACL_INT8, {int64_t(q.size())}, q), y(dtype, {m, n});
  const Array scale(dtype, scale_shape, scales), offset(dtype, scale_shape, offsets, Layout::transposed);
  const Array bias(dtype == ACL_BF16 ? ACL_FLOAT : dtype, {n}, biases);
  const OwnedTensor weight =
      view(bytes.data(), weight_dtype, {k, n}, transposes ? Shape{1, k} : Shape{}, {k * n});
  RUN(aclnnWeightQuantBatchMatmulV2, x, weight, scale, has_extras ? +offset : nullptr, nullptr, nullptr,
      has_extras ? +bias : nullptr, group, y);
  CHECK_VALUES(y.read(), expected);
}

}  // namespace

TEST(matmul_takes_every_layout) {
  for (const aclDataType dtype : kFloatTypes) {
    for (const Layout left : kLayouts) {
      for (const Layout right : kLayouts) {
        for (const Sizes sizes : {Sizes{5, 7, 19}, {1, 1, 9}, {4, 3, 1}, {2, 3, 0}, {0, 3, 2}}) {
          check_matmul(dtype, left, right, sizes);
        }
      }
      for (const Sizes sizes : kSizes) check_matmul(dtype, left, left, sizes);
    }
  }
}

TEST(matmul_broadcasts_batches) {
  const Sizes s{4, 5, 6};
  const Values a = whole_numbers(2 * s.m * s.k), b = whole_numbers(3 * s.k * s.n);
  Values expected;
  for (int batch = 0; batch < 6; ++batch) {
    const Values one = product(&a[batch / 3 * s.m * s.k], &b[batch % 3 * s.k * s.n], s, ACL_BF16);
    expected.insert(expected.end(), one.begin(), one.end());
  }
  for (const Layout layout : kLayouts) {
    const Array self(ACL_BF16, {2, 1, s.m, s.k}, a, layout), mat2(ACL_BF16, {3, s.k, s.n}, b, layout);
    const Array out(ACL_BF16, {2, 3, s.m, s.n}, {}, layout);
    RUN(aclnnMatmul, self, mat2, out, 0);
    CHECK_VALUES(out.read(), expected);
  }
}

TEST(matmul_takes_vectors) {
  const Array vector(ACL_FLOAT, {2}, {1, 10}), stack(ACL_FLOAT, {2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, 8});
  const Array out(ACL_FLOAT, {2, 2}), dot(ACL_FLOAT, {});
  RUN(aclnnMatmul, stack, vector, out, 0);
  CHECK_VALUES(out.read(), {21, 43, 65, 87});
  RUN(aclnnMatmul, vector, stack, out, 0);
  CHECK_VALUES(out.read(), {31, 42, 75, 86});
  RUN(aclnnMatmul, vector, vector, dot, 0);
  CHECK_VALUES(dot.read(), {101});
}

TEST(only_use_fp16_rounds_the_inputs) {
  const Array a(ACL_FLOAT, {1}, {2049}), out(ACL_FLOAT, {});
  for (int8_t type = 0; type <= 4; ++type) {
    RUN(aclnnMatmul, a, a, out, type);
    CHECK_VALUES(out.read(), {type == 2 ? 2048.0 * 2048 : 2049.0 * 2049});
  }
}

TEST(matmul_reads_nz_weights) {
  for (const bool transposes : {false, true}) {
    for (const Sizes sizes : kSizes) {
      for (const aclDataType dtype : kFloatTypes) check_nz(dtype, transposes, sizes, 0);
      check_nz(ACL_FLOAT, transposes, sizes, 2);
    }
  }
}

TEST(weights_are_dequantised_with_two_roundings) {
  for (const aclDataType dtype : {ACL_FLOAT16, ACL_BF16}) {
    for (const aclDataType weight : {ACL_INT8, ACL_INT4}) {
      for (const bool transposes : {false, true}) {
        check_quantised(dtype, weight, transposes, {1}, 0, true);
        check_quantised(dtype, weight, transposes, {262}, 0, transposes);
        check_quantised(dtype, weight, transposes, {4, 262}, 96, true);  // a group straddles two panels
      }
    }
  }
}

TEST(matmul_arguments_are_checked) {
  const Array a(ACL_BF16, {2, 64}), b(ACL_BF16, {64, 32}), out(ACL_BF16, {2, 32}), q(ACL_INT8, {64, 32});
  const Array scale(ACL_BF16, {32}), half(ACL_FLOAT16, {32});
  const auto nz = [&](const Shape& shape, const Shape& storage) {
    return view(b.data(), ACL_BF16, shape, {}, storage, ACL_FORMAT_FRACTAL_NZ);
  };
  CHECK_INVALID("differ in k", aclnnMatmul, a, a, out, 0);
  CHECK_INVALID("must have [2, 32]", aclnnMatmul, a, b, a, 0);
  CHECK_INVALID("mat2 is INT8", aclnnMatmul, a, q, out, 0);
  CHECK_INVALID("USE_FP16", aclnnMatmul, a, b, out, 2);
  CHECK_INVALID("USE_HF32", aclnnMatmul, a, b, out, 3);
  CHECK_INVALID("0 to 4", aclnnMatmul, a, b, out, 5);
  CHECK_INVALID("aclnnMatmulWeightNz", aclnnMatmul, a, nz({64, 32}, {2, 4, 16, 16}), out, 0);
  CHECK_INVALID("must be FRACTAL_NZ", aclnnMatmulWeightNz, a, b, out, 0);
  CHECK_INVALID("must be (k, n)", aclnnMatmulWeightNz, a, nz({2, 4, 16, 16}, {2, 4, 16, 16}), out, 0);
  CHECK_INVALID("stored as [2, 4, 16, 16]", aclnnMatmulWeightNz, a, nz({64, 32}, {4, 2, 16, 16}), out, 0);
  CHECK_INVALID("must not be 1", aclnnMatmulWeightNz, a, nz({64, 1}, {1, 4, 16, 16}), out, 0);
#define CHECK_QUANT(text, ...) CHECK_INVALID(text, aclnnWeightQuantBatchMatmulV2, a, __VA_ARGS__, out)
  CHECK_QUANT("weight is BF16", b, scale, nullptr, nullptr, nullptr, nullptr, 0);
  CHECK_QUANT("antiquantScale is FLOAT16", q, half, nullptr, nullptr, nullptr, nullptr, 0);
  CHECK_QUANT("[1], [32] or [1, 32]", q, out, nullptr, nullptr, nullptr, nullptr, 0);
  CHECK_QUANT("must have [2, 32]", q, scale, nullptr, nullptr, nullptr, nullptr, 32);
  CHECK_QUANT("antiquantGroupSize is 64", q, scale, nullptr, nullptr, nullptr, nullptr, 64);
  CHECK_QUANT("that of antiquantScale", q, scale, out, nullptr, nullptr, nullptr, 0);
  CHECK_QUANT("biasOptional is BF16", q, scale, nullptr, nullptr, nullptr, scale, 0);
  CHECK_QUANT("no quantised y", q, scale, nullptr, scale, nullptr, nullptr, 0);
}
