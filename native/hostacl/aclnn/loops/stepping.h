// Lets a loop body be written once, for whole vectors and for the tail.
#pragma once

#include "loops/loops.h"
#include "simd/simd.h"

namespace aclnn::SIMD_ISA {

using simd::f32;
using simd::lanes;

// In the place of a count of lanes: all of them.
struct Whole {
  constexpr operator int64_t() const { return lanes; }
};

template <class T>
inline f32 read(const T* from, Whole) {
  return simd::load(from);
}

// Tails are rare, so one copy of them serves all loops.
template <class T>
[[gnu::noinline]] f32 read(const T* from, int64_t count) {
  return simd::load(from, count);
}

template <class T>
inline void write(T* to, f32 value, Whole, bool streams = false) {
  streams ? simd::stream(to, value) : simd::store(to, value);
}

template <class T>
[[gnu::noinline]] void write(T* to, f32 value, int64_t count, bool = false) {
  simd::store(to, value, count);
}

// Calls step(index, count) for each vector of [begin, end).
template <class Step>
[[gnu::always_inline]] inline void for_each_vector(int64_t begin, int64_t end, Step step) {
  for (; begin + lanes <= end; begin += lanes) step(begin, Whole{});
  if (begin < end) step(begin, end - begin);
}

// How many elements lie between `address` and the next place where a vector can be streamed.
template <class T>
inline int64_t distance_to_alignment(const T* address) {
  return int64_t(-(reinterpret_cast<uintptr_t>(address) / sizeof(T)) % lanes);
}

// Writes value(index, count) to each vector of `out`.
template <class T, class Value>
[[gnu::always_inline]] inline void fill(T* out, int64_t length, bool streams, Value value) {
  int64_t head = streams ? distance_to_alignment(out) : 0;
  if (head > length) head = length;
  if (head > 0) write(out, value(0, head), head);
  for_each_vector(head, length,
                  [=](int64_t i, auto count) { write(out + i, value(i, count), count, streams); });
}

// Calls visit with a value of the element type of `dtype`.
template <class Visit>
inline auto with_element_type(aclDataType dtype, Visit visit) {
  if (dtype == ACL_FLOAT16) return visit(simd::fp16{});
  if (dtype == ACL_BF16) return visit(simd::bf16{});
  return visit(float{});
}

}  // namespace aclnn::SIMD_ISA
