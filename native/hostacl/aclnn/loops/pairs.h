// Two adjacent BF16 as one element. A vector of them splits into two of FLOAT with a shift and a mask,
// and joins again as cheaply, which a loop with several BF16 outputs needs to keep up with memory.
#pragma once

#include "loops/stepping.h"

namespace aclnn::SIMD_ISA {

struct Bf16Pair {
  simd::bf16 even, odd;
};

struct Pairs {
  f32 even, odd;
};

inline Pairs operator+(Pairs a, Pairs b) { return {a.even + b.even, a.odd + b.odd}; }
inline Pairs operator*(Pairs a, Pairs b) { return {a.even * b.even, a.odd * b.odd}; }
inline Pairs operator*(Pairs a, float b) { return {a.even * b, a.odd * b}; }

constexpr uint32_t kHighHalf = 0xffff0000u;

template <class Count>
inline Pairs read_pairs(const Bf16Pair* from, Count count) {
  simd::u32 bits{};
  std::memcpy(&bits, from, count * sizeof *from);
  return {f32(bits << 16), f32(bits & kHighHalf)};
}

// Only for results of arithmetic on BF16 values: the low half of such a NaN is zero, so it cannot carry.
template <class Count>
inline void write_pairs(Bf16Pair* to, Pairs value, Count count, bool streams) {
  const auto to_nearest_even = [](f32 v) { return simd::u32(v) + 0x7fffu + (simd::u32(v) >> 16 & 1u); };
  const simd::u32 bits = to_nearest_even(value.even) >> 16 | (to_nearest_even(value.odd) & kHighHalf);
  if (streams) return simd::stream_packed(to, f32(bits));
  std::memcpy(static_cast<void*>(to), &bits, count * sizeof *to);
}

inline Pairs read(const Bf16Pair* from, Whole all) { return read_pairs(from, all); }
inline Pairs read(const Bf16Pair* from, int64_t count) { return read_pairs(from, count); }
inline void write(Bf16Pair* to, Pairs value, Whole all, bool streams) {
  write_pairs(to, value, all, streams);
}
inline void write(Bf16Pair* to, Pairs value, int64_t count, bool) { write_pairs(to, value, count, false); }

}  // namespace aclnn::SIMD_ISA
