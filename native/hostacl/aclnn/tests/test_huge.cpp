// More than 2^31 elements, where 32-bit counts and offsets would wrap.
#include <cstring>

#include "aclnnop/aclnn_cast.h"
#include "aclnnop/aclnn_mul.h"
#include "aclnnop/aclnn_reduce_sum.h"
#include "array.h"

namespace {

constexpr int64_t kColumns = 1 << 16;
constexpr int64_t kRows = (1 << 15) + 1;

}  // namespace

TEST(a_huge_output_is_written_to_its_end_and_read_there) {
  const Array row(ACL_INT8, {kColumns}, random_values(kColumns, ACL_INT8, 10));
  const Memory memory(kRows * kColumns);
  const OwnedTensor rows = view(row.data(), ACL_INT8, {kRows, kColumns}, {0, 1}, {kColumns});
  const OwnedTensor huge = view(memory.data(), ACL_INT8, {kRows, kColumns}, {}, {kRows, kColumns});
  RUN(aclnnCast, rows, ACL_INT8, huge);
  char* last_row = memory.data() + (kRows - 1) * kColumns;
  CHECK(std::memcmp(last_row, row.data(), kColumns) == 0);

  memory.data()[0] = 3;
  last_row[0] = 5;
  const OwnedTensor ends = view(memory.data(), ACL_INT8, {2}, {(kRows - 1) * kColumns}, {kRows, kColumns});
  const Array squares(ACL_INT8, {2});
  RUN(aclnnMul, ends, ends, squares);
  CHECK_VALUES(squares.read(), {9, 25});
}

TEST(a_huge_sum_counts_every_term) {
  const Array ones(ACL_FLOAT, {kColumns, 2}, Values(2 * kColumns, 1)), totals(ACL_FLOAT, {});
  const OwnedTensor windows = view(ones.data(), ACL_FLOAT, {kRows, kColumns}, {2, 1}, {2 * kColumns});
  const OwnedInts all = ints({});
  RUN(aclnnReduceSum, windows, all, false, ACL_FLOAT, totals);
  CHECK_VALUES(totals.read(), {double(kRows * kColumns)});
}
