// Element types: their classes, sizes and promotion.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

#include "acl/acl_base.h"

namespace aclnn {

class DTypes {
 public:
  constexpr DTypes(std::initializer_list<aclDataType> members) {
    for (const aclDataType member : members) bits_ |= uint64_t{1} << member;
  }
  constexpr bool has(aclDataType dtype) const { return unsigned(dtype) < 64 && (bits_ >> dtype & 1); }
  constexpr DTypes operator|(DTypes other) const {
    other.bits_ |= bits_;
    return other;
  }
  std::string text() const;

 private:
  uint64_t bits_ = 0;
};

constexpr DTypes kHalves{ACL_FLOAT16, ACL_BF16};
constexpr DTypes kVectorFloats = kHalves | DTypes{ACL_FLOAT};  // those that the vector loops take
constexpr DTypes kFloat8s{ACL_FLOAT8_E4M3FN, ACL_FLOAT8_E5M2};
constexpr DTypes kFloats = kVectorFloats | kFloat8s | DTypes{ACL_DOUBLE};
constexpr DTypes kWideUnsigned{ACL_UINT16, ACL_UINT32, ACL_UINT64};
constexpr DTypes kComplex{ACL_COMPLEX64, ACL_COMPLEX128};
constexpr DTypes kArithmeticTypes =
    kVectorFloats | kComplex | DTypes{ACL_DOUBLE, ACL_INT8, ACL_UINT8, ACL_INT16, ACL_INT32, ACL_INT64, ACL_BOOL};
constexpr DTypes kConvertibleTypes = kArithmeticTypes | kFloat8s | kWideUnsigned;

// Of a convertible type.
constexpr int64_t size_of(aclDataType dtype) {
  if (DTypes{ACL_FLOAT, ACL_INT32, ACL_UINT32}.has(dtype)) return 4;
  if ((kHalves | DTypes{ACL_INT16, ACL_UINT16}).has(dtype)) return 2;
  if (dtype == ACL_COMPLEX128) return 16;
  return DTypes{ACL_DOUBLE, ACL_INT64, ACL_UINT64, ACL_COMPLEX64}.has(dtype) ? 8 : 1;
}

// The type of a complex number's two parts.
constexpr aclDataType part_of(aclDataType dtype) { return dtype == ACL_COMPLEX64 ? ACL_FLOAT : ACL_DOUBLE; }

const char* name_of(aclDataType dtype);

// The type of a + b, by PyTorch's rules, which CANN follows.
aclDataType promote(aclDataType a, aclDataType b);

// Whether a result may be stored in `to`: never in a lower kind, from complex over float and integer to bool.
bool can_hold(aclDataType to, aclDataType from);

}  // namespace aclnn
