// Element types, and access to their bits.
#pragma once

#include <cstdint>
#include <cstring>

// Forced inline, so that no copy compiled for a newer instruction set can be linked into baseline code.
#define LOOPS_INLINE inline __attribute__((always_inline))

namespace loops {

// In the order of _TYPES in runner/loops.py.
enum class Type : int32_t {
  kFp64,
  kFp32,
  kFp16,
  kBf16,
  kFp8E4m3,
  kFp8E5m2,
  kInt4,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kBool,
};

// Elements handled at a time: a few fp64 buffers of this length stay in the L1 cache.
constexpr int kBlock = 512;
constexpr double kInfinity = __builtin_inf();
constexpr uint64_t kMagnitudeBits = 0x7FFFFFFFFFFFFFFF;
constexpr uint64_t kExponentBits = 0x7FF0000000000000;

LOOPS_INLINE bool is_float(Type type) { return type <= Type::kFp8E5m2; }

LOOPS_INLINE int size_of(Type type) {
  constexpr int kSizes[] = {8, 4, 2, 2, 1, 1, 1, 1, 2, 4, 8, 1, 2, 4, 8, 1};
  return kSizes[static_cast<int>(type)];
}

// Element `i` of an array that need not be aligned.
template <class T>
LOOPS_INLINE T load(const void* data, int64_t i) {
  T value;
  std::memcpy(&value, static_cast<const char*>(data) + i * sizeof(T), sizeof(T));
  return value;
}

template <class To, class From>
LOOPS_INLINE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  return load<To>(&from, 0);
}

// Calls `visit` with a zero of the unsigned type that is `size` bytes wide.
template <class Visit>
LOOPS_INLINE void with_word(int size, Visit visit) {
  switch (size) {
    case 1: return visit(uint8_t{});
    case 2: return visit(uint16_t{});
    case 4: return visit(uint32_t{});
    default: return visit(uint64_t{});
  }
}

}  // namespace loops
