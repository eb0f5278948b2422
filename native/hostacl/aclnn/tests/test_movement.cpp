#include "aclnnop/aclnn_cast.h"
#include "aclnnop/aclnn_cat.h"
#include "aclnnop/aclnn_npu_format_cast.h"
#include "array.h"

namespace {

constexpr aclDataType kSmallFloats[] = {ACL_FLOAT16, ACL_BF16, ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E5M2};

Values cast(aclDataType from, aclDataType to, const Values& values, Layout layout = Layout::contiguous) {
  const Shape shape{int64_t(values.size())};
  const Array self(from, shape, values, layout), out(to, shape, {}, layout);
  RUN(aclnnCast, self, to, out);
  return out.read();
}

OwnedList list_of(std::initializer_list<const Array*> arrays) {
  std::vector<const aclTensor*> members;
  for (const Array* array : arrays) members.push_back(array->describe());
  return OwnedList(aclCreateTensorList(members.data(), members.size()));
}

Shape query_nz(const aclTensor* source, int additional_dtype) {
  int64_t* dims = nullptr;
  uint64_t rank = 0;
  int format = 0;
  if (aclnnNpuFormatCastCalculateSizeAndFormat(source, 29, additional_dtype, &dims, &rank, &format))
    return {};
  const Shape storage(dims, dims + rank);
  delete[] dims;
  CHECK_EQ(format, 29);
  return storage;
}

}  // namespace

TEST(cast_converts_between_all_types) {
  const aclDataType types[] = {ACL_DOUBLE, ACL_FLOAT,  ACL_FLOAT16, ACL_BF16,  ACL_FLOAT8_E4M3FN,
                               ACL_INT8,   ACL_INT16,  ACL_INT32,   ACL_INT64, ACL_FLOAT8_E5M2,
                               ACL_UINT8,  ACL_UINT16, ACL_UINT32,  ACL_UINT64};
  Values values(530), truths(530);  // longer than a chunk
  for (size_t i = 0; i < values.size(); ++i) truths[i] = (values[i] = i % 7 * 16) != 0;
  for (const aclDataType from : types) {
    for (const Layout layout : {Layout::contiguous, Layout::gapped}) {
      for (const aclDataType to : types) CHECK_VALUES(cast(from, to, values, layout), values);
      CHECK_VALUES(cast(from, ACL_BOOL, values, layout), truths);
      CHECK_VALUES(cast(ACL_BOOL, from, truths, layout), truths);
    }
  }
}

TEST(cast_rounds_once_to_nearest_even) {
  Values values{0, NAN, INFINITY, -INFINITY, 1e300, -1e-300, 448, 464, 465, 57344, 61440, 65519, 65520};
  for (int exponent = -27; exponent <= 17; ++exponent) {
    for (const int bits : {2, 3, 7, 10}) {
      for (const double nudge : {-0x1p-40, 0.0, 0x1p-40}) {  // too small for a FLOAT to keep
        for (const int odd : {1, 3})
          values.push_back(-std::ldexp(1 + std::ldexp(odd, -bits - 1) + nudge, exponent));
      }
    }
  }
  for (const aclDataType dtype : kSmallFloats) {
    Values expected = values;
    for (double& value : expected) value = rounded(value, dtype);
    CHECK_VALUES(cast(ACL_DOUBLE, dtype, values), expected);
    CHECK_VALUES(cast(dtype, ACL_DOUBLE, expected), expected);
  }
  CHECK_VALUES(cast(ACL_FLOAT, ACL_FLOAT8_E4M3FN, {464, 465, 0x1p-10, 0x3p-10}), {448, NAN, 0, 0x1p-8});
  CHECK_VALUES(cast(ACL_INT32, ACL_BF16, {0x1010001}), {0x1020000});
}

TEST(cast_to_integers_truncates_saturates_and_wraps) {
  CHECK_VALUES(cast(ACL_FLOAT16, ACL_INT8, {-1.75, 1.75, NAN, 300, -INFINITY}), {-1, 1, 0, 127, -128});
  CHECK_VALUES(cast(ACL_FLOAT, ACL_UINT32, {-5, 0x1p32}), {0, 0x1p32 - 1});
  CHECK_VALUES(cast(ACL_INT32, ACL_UINT8, {-1, 257}), {255, 1});
  CHECK_VALUES(cast(ACL_FLOAT, ACL_BOOL, {0.25, NAN, -0.0}), {1, 1, 0});
}

TEST(copies_transpose_and_stream) {
  const auto check = [](const Shape& shape, Layout layout) {
    const Values values = random_values(count_of(shape), ACL_FLOAT);
    const Array self(ACL_FLOAT, shape, values, layout), out(ACL_FLOAT, shape, {}, Layout::shifted);
    RUN(aclnnCast, self, ACL_FLOAT, out);
    CHECK_VALUES(out.read(), values);
  };
  check({3, 170, 150}, Layout::transposed);
  if (kTestsStreaming) check({2100001}, Layout::contiguous);
}

TEST(cat_joins_promotes_and_skips_empty_tensors) {
  for (const Layout layout : kLayouts) {
    const Array a(ACL_INT8, {2, 1}, {1, 4}, layout), b(ACL_FLOAT16, {2, 2}, {2, 3, 5, 6.5}, layout);
    const Array none(ACL_INT8, {2, 0}), placeholder(ACL_INT8, {0});
    const Array wide(ACL_FLOAT16, {2, 3}, {}, layout), tall(ACL_FLOAT, {4, 2}, {}, layout);
    const OwnedList columns = list_of({&placeholder, &a, &none, &b}), rows = list_of({&b, &b});
    RUN(aclnnCat, columns, -1, wide);
    CHECK_VALUES(wide.read(), {1, 2, 3, 4, 5, 6.5});
    RUN(aclnnCat, rows, 0, tall);
    CHECK_VALUES(tall.read(), {2, 3, 5, 6.5, 2, 3, 5, 6.5});
    CHECK_INVALID("tensors[2] has shape [2, 0]", aclnnCat, columns, 0, wide);
    CHECK_INVALID("dim 2 is out of range", aclnnCat, rows, 2, tall);
    CHECK_INVALID("must have [2, 4]", aclnnCat, rows, 1, tall);
    CHECK_INVALID("empty list", aclnnCat, list_of({}), 0, tall);
  }
}

TEST(cat_refuses_to_repeat_but_runs_once) {
  const Array x(ACL_FLOAT, {1}, {7}), out(ACL_FLOAT, {2});
  const OwnedList parts = list_of({&x, &x});
  const auto plan_and_ask = [&](uint64_t* size, aclOpExecutor** executor) {
    const aclnnStatus status = aclnnCatGetWorkspaceSize(parts, 0, out, size, executor);
    CHECK_EQ(aclSetAclOpExecutorRepeatable(*executor), ACLNN_ERR_INNER);
    return status;
  };
  run_both_phases(plan_and_ask, aclnnCat);
  CHECK_VALUES(out.read(), {7, 7});
}

TEST(format_cast_follows_the_offset_formula_and_pads_with_zeros) {
  constexpr int64_t kRows = 19, kColumns = 45, kPaddedRows = 32;
  const Shape shape{2, kRows, kColumns};
  for (const aclDataType dtype : {ACL_INT8, ACL_BF16, ACL_FLOAT}) {
    const int64_t c0 = 32 / aclDataTypeSize(dtype), strips = (kColumns + c0 - 1) / c0;
    const Values values = random_values(count_of(shape), dtype, 100);
    const Array source(dtype, shape, values), back(dtype, shape);
    const Shape storage = query_nz(source, -1);
    CHECK(storage == Shape{2, strips, 2, 16, c0});
    const Array packed(dtype, storage);
    const OwnedTensor nz = view(packed.data(), dtype, shape, {}, storage, ACL_FORMAT_FRACTAL_NZ);
    RUN(aclnnNpuFormatCast, source, nz);
    Values expected(count_of(storage));
    for (int64_t i = 0; i < count_of(shape); ++i) {
      const int64_t matrix = i / (kRows * kColumns), row = i / kColumns % kRows, column = i % kColumns;
      expected[((matrix * strips + column / c0) * kPaddedRows + row) * c0 + column % c0] = values[i];
    }
    CHECK_VALUES(packed.read(), expected);
    RUN(aclnnNpuFormatCast, nz, back);
    CHECK_VALUES(back.read(), values);
  }
}

TEST(format_cast_arguments_are_checked) {
  const Array x(ACL_FLOAT, {16, 32}), strided(ACL_FLOAT, {16, 32}, {}, Layout::gapped), line(ACL_FLOAT, {8});
  const auto nz = [&](const Shape& shape, const Shape& storage) {
    return view(x.data(), ACL_FLOAT, shape, {}, storage, ACL_FORMAT_FRACTAL_NZ);
  };
  CHECK(query_nz(x, ACL_FLOAT16) == Shape{2, 1, 16, 16});
  CHECK(query_nz(strided, -1).empty() && query_nz(line, -1).empty() && query_nz(x, ACL_DOUBLE).empty());
  CHECK_INVALID("must be FRACTAL_NZ", aclnnNpuFormatCast, x, x);
  CHECK_INVALID("is stored as [4, 1, 16, 8]", aclnnNpuFormatCast, x, nz({16, 32}, {1, 4, 16, 8}));
  CHECK_INVALID("logical shape", aclnnNpuFormatCast, x, nz({4, 1, 16, 8}, {4, 1, 16, 8}));
  CHECK_INVALID("the dtype argument", aclnnCast, x, ACL_FLOAT16, x);
}
