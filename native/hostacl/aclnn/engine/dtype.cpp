#include "engine/dtype.h"

#include "nnopbase/refusal.h"

namespace aclnn {
namespace {

constexpr struct {
  aclDataType dtype;
  const char* name;
} kNames[] = {{ACL_FLOAT, "FLOAT"},
              {ACL_FLOAT16, "FLOAT16"},
              {ACL_BF16, "BF16"},
              {ACL_DOUBLE, "DOUBLE"},
              {ACL_FLOAT8_E4M3FN, "FLOAT8_E4M3FN"},
              {ACL_FLOAT8_E5M2, "FLOAT8_E5M2"},
              {ACL_COMPLEX64, "COMPLEX64"},
              {ACL_COMPLEX128, "COMPLEX128"},
              {ACL_INT4, "INT4"},
              {ACL_INT8, "INT8"},
              {ACL_INT16, "INT16"},
              {ACL_INT32, "INT32"},
              {ACL_INT64, "INT64"},
              {ACL_UINT8, "UINT8"},
              {ACL_UINT16, "UINT16"},
              {ACL_UINT32, "UINT32"},
              {ACL_UINT64, "UINT64"},
              {ACL_BOOL, "BOOL"}};

int category(aclDataType dtype) {
  return dtype == ACL_BOOL ? 0 : kComplex.has(dtype) ? 3 : kFloats.has(dtype) ? 2 : 1;
}

}  // namespace

std::string DTypes::text() const {
  std::string names;
  for (const auto& entry : kNames) {
    if (has(entry.dtype)) names.append(names.empty() ? "" : ", ").append(entry.name);
  }
  return names;
}

const char* name_of(aclDataType dtype) {
  for (const auto& entry : kNames) {
    if (entry.dtype == dtype) return entry.name;
  }
  return "a type that hostacl cannot compute with";
}

aclDataType promote(aclDataType a, aclDataType b) {
  if (a == b) return a;
  ACLNN_REQUIRE(kArithmeticTypes.has(a) && kArithmeticTypes.has(b),
                "%s and %s have no common dtype. Cast one of them first.", name_of(a), name_of(b));
  if (DTypes{a, b}.has(ACL_DOUBLE) && DTypes{a, b}.has(ACL_COMPLEX64)) return ACL_COMPLEX128;
  if (category(a) != category(b)) return category(a) > category(b) ? a : b;
  if (size_of(a) != size_of(b)) return size_of(a) > size_of(b) ? a : b;
  return kFloats.has(a) ? ACL_FLOAT : ACL_INT16;  // FLOAT16 with BF16, or INT8 with UINT8
}

bool can_hold(aclDataType to, aclDataType from) { return category(to) >= category(from); }

}  // namespace aclnn
