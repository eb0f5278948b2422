#include "engine/convert.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "engine/float8.h"
#include "loops/loops.h"

namespace aclnn {
namespace {

constexpr DTypes kSmallFloats = kHalves | kFloat8s;

// Calls visit with a value of the C++ type of `dtype`, which is no small float.
template <class Visit>
void with_native_type(aclDataType dtype, Visit visit) {
  switch (dtype) {
    case ACL_FLOAT: return visit(float{});
    case ACL_DOUBLE: return visit(double{});
    case ACL_INT8: return visit(int8_t{});
    case ACL_INT16: return visit(int16_t{});
    case ACL_INT32: return visit(int32_t{});
    case ACL_INT64: return visit(int64_t{});
    case ACL_UINT8: return visit(uint8_t{});
    case ACL_UINT16: return visit(uint16_t{});
    case ACL_UINT32: return visit(uint32_t{});
    case ACL_UINT64: return visit(uint64_t{});
    default: return visit(bool{});
  }
}

template <class To, class From>
To cast(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    if (value != value) return 0;
    if (value <= From(std::numeric_limits<To>::min())) return std::numeric_limits<To>::min();
    if (value >= From(std::numeric_limits<To>::max())) return std::numeric_limits<To>::max();
  }
  return static_cast<To>(value);
}

// Other pairs go through INT64, which loses nothing and halves the number of loops to compile.
template <class T>
constexpr bool kIsPivot = std::is_floating_point_v<T> || std::is_same_v<T, int64_t>;

void convert_native(Target to, Source from, int64_t count) {
  with_native_type(from.dtype == ACL_BOOL ? ACL_UINT8 : from.dtype, [&](auto from_value) {
    with_native_type(to.dtype, [&](auto to_value) {
      using From = decltype(from_value);
      using To = decltype(to_value);
      if constexpr (kIsPivot<From> || kIsPivot<To>) {
        const From* source = static_cast<const From*>(from.data);
        std::transform(source, source + count, static_cast<To*>(to.data), cast<To, From>);
      } else {
        int64_t wide[kChunk];
        convert_native({wide, ACL_INT64}, from, count);
        convert_native(to, {wide, ACL_INT64}, count);
      }
    });
  });
}

// An inexact result gets an odd last bit, so that rounding it again equals rounding `value` directly.
float round_to_odd(double value) {
  const float nearest = float(value);
  const bool too_large = std::fabs(nearest) > std::fabs(value);
  const bool too_small = std::fabs(nearest) < std::fabs(value);
  return simd::bit_cast<float>((simd::bit_cast<uint32_t>(nearest) - too_large) | (too_large || too_small));
}

void widen_small(float* to, Source from, int64_t count) {
  if (kHalves.has(from.dtype)) {
    return SIMD_DISPATCH(convert_floats)(to, ACL_FLOAT, from.data, from.dtype, count, false);
  }
  const Float8 format(from.dtype);
  for (int64_t i = 0; i < count; ++i) to[i] = format.decode(static_cast<const uint8_t*>(from.data)[i]);
}

void narrow_small(Target to, const float* from, int64_t count) {
  if (kHalves.has(to.dtype)) {
    return SIMD_DISPATCH(convert_floats)(to.data, to.dtype, from, ACL_FLOAT, count, false);
  }
  const Float8 format(to.dtype);
  for (int64_t i = 0; i < count; ++i) static_cast<uint8_t*>(to.data)[i] = format.encode(from[i]);
}

// At most kChunk contiguous elements.
void convert_chunk(Target to, Source from, int64_t count) {
  float floats[kChunk];
  if (kSmallFloats.has(from.dtype)) {
    widen_small(floats, from, count);
    from = {floats, ACL_FLOAT};
  }
  if (!kSmallFloats.has(to.dtype)) return convert_native(to, from, count);
  if (from.dtype == ACL_FLOAT) return narrow_small(to, static_cast<const float*>(from.data), count);
  if (size_of(from.dtype) < size_of(ACL_FLOAT)) {
    convert_native({floats, ACL_FLOAT}, from, count);  // exact
  } else {
    double doubles[kChunk];
    convert_native({doubles, ACL_DOUBLE}, from, count);
    std::transform(doubles, doubles + count, floats, round_to_odd);
  }
  narrow_small(to, floats, count);
}

template <size_t size>
void copy_elements(Target to, Source from, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(static_cast<char*>(to.data) + i * to.stride * size,
                static_cast<const char*>(from.data) + i * from.stride * size, size);
  }
}

void copy_same_type(Target to, Source from, int64_t count) {
  if (to.stride == 1 && from.stride == 1) {
    std::memmove(to.data, from.data, count * size_of(to.dtype));
    return;
  }
  switch (size_of(to.dtype)) {
    case 1: return copy_elements<1>(to, from, count);
    case 2: return copy_elements<2>(to, from, count);
    case 4: return copy_elements<4>(to, from, count);
    case 8: return copy_elements<8>(to, from, count);
    default: return copy_elements<16>(to, from, count);
  }
}

// The real (0) or the imaginary (1) parts of a complex run.
Source part(Source run, int index) {
  const aclDataType dtype = part_of(run.dtype);
  return {static_cast<const char*>(run.data) + index * size_of(dtype), dtype, 2 * run.stride};
}

Target part(Target run, int index) {
  const aclDataType dtype = part_of(run.dtype);
  return {static_cast<char*>(run.data) + index * size_of(dtype), dtype, 2 * run.stride};
}

void convert_complex(Target to, Source from, int64_t count) {
  if (kComplex.has(to.dtype)) {
    const double zero = 0;
    const bool has_parts = kComplex.has(from.dtype);
    convert(part(to, 0), has_parts ? part(from, 0) : from, count);
    return convert(part(to, 1), has_parts ? part(from, 1) : Source{&zero, ACL_DOUBLE, 0}, count);
  }
  if (to.dtype != ACL_BOOL) return convert(to, part(from, 0), count);
  for (int64_t i = 0; i < count; ++i) {
    bool parts[2];
    const char* number = static_cast<const char*>(from.data) + i * from.stride * size_of(from.dtype);
    convert({parts, ACL_BOOL}, {number, part_of(from.dtype)}, 2);
    static_cast<bool*>(to.data)[i * to.stride] = parts[0] || parts[1];
  }
}

}  // namespace

void convert(Target to, Source from, int64_t count) {
  if (to.dtype == from.dtype) return copy_same_type(to, from, count);
  if (kComplex.has(to.dtype) || kComplex.has(from.dtype)) return convert_complex(to, from, count);
  if (to.stride == 1 && from.stride == 1 && kVectorFloats.has(to.dtype) && kVectorFloats.has(from.dtype)) {
    return SIMD_DISPATCH(convert_floats)(to.data, to.dtype, from.data, from.dtype, count, false);
  }
  alignas(double) char gathered[kChunk * sizeof(double)];
  alignas(double) char converted[kChunk * sizeof(double)];
  for (int64_t start = 0; start < count; start += kChunk) {
    const int64_t length = std::min(kChunk, count - start);
    Source source = from;
    source.data = static_cast<const char*>(from.data) + start * from.stride * size_of(from.dtype);
    Target target = to;
    target.data = static_cast<char*>(to.data) + start * to.stride * size_of(to.dtype);
    if (from.stride != 1) {
      copy_same_type({gathered, from.dtype}, source, length);
      source = {gathered, from.dtype};
    }
    convert_chunk(to.stride == 1 ? target : Target{converted, to.dtype}, source, length);
    if (to.stride != 1) copy_same_type(target, {converted, to.dtype}, length);
  }
}

}  // namespace aclnn
