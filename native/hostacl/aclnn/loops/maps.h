// Loops that turn each element into one element: conversion, arithmetic and dequantisation.
#pragma once

#include "loops/stepping.h"

namespace aclnn::SIMD_ISA {

void end_streaming() { simd::stream_fence(); }

// Moves bytes as if they were floats, which loads and stores leave alone.
static void stream_bytes(char* to, const char* from, int64_t size) {
  constexpr int64_t kVector = sizeof(f32);
  const int64_t gap = int64_t(-reinterpret_cast<uintptr_t>(to) % kVector);
  int64_t done = gap < size ? gap : size;
  std::memmove(to, from, done);
  for (; done + kVector <= size; done += kVector) {
    simd::stream_packed(to + done, simd::load_packed<f32>(from + done));
  }
  std::memmove(to + done, from + done, size - done);
}

void convert_floats(void* to, aclDataType to_dtype, const void* from, aclDataType from_dtype, int64_t count,
                    bool streams) {
  with_element_type(to_dtype, [&](auto to_element) {
    with_element_type(from_dtype, [&](auto from_element) {
      using To = decltype(to_element);
      using From = decltype(from_element);
      if constexpr (!std::is_same_v<To, From>) {
        const From* source = static_cast<const From*>(from);
        fill(static_cast<To*>(to), count, streams, [=](int64_t i, auto n) { return read(source + i, n); });
      } else if (streams) {
        stream_bytes(static_cast<char*>(to), static_cast<const char*>(from), count * sizeof(To));
      } else {
        std::memmove(to, from, count * sizeof(To));
      }
    });
  });
}

template <class T>
static void map_typed(const MapRun& run) {
  const T* a = static_cast<const T*>(run.a);
  const T* b = static_cast<const T*>(run.b);
  const float factor = run.factor;
  const float addend = run.addend;
  const auto apply = [&](auto value) { fill(static_cast<T*>(run.out), run.count, run.streams, value); };
  switch (run.formula) {
    case Formula::add:
      return apply([=](int64_t i, auto n) { return read(a + i, n) + factor * read(b + i, n); });
    case Formula::multiply: return apply([=](int64_t i, auto n) { return read(a + i, n) * read(b + i, n); });
    case Formula::affine: return apply([=](int64_t i, auto n) { return factor * read(a + i, n) + addend; });
    case Formula::relu: return apply([=](int64_t i, auto n) { return simd::max(f32{}, read(a + i, n)); });
  }
}

void map_run(const MapRun& run) {
  with_element_type(run.dtype, [&](auto element) { map_typed<decltype(element)>(run); });
}

static void widen_int4(float* __restrict to, const int8_t* __restrict from, int64_t length) {
  for (int64_t i = 0; i < length / 2; ++i) {
    to[2 * i] = float(int8_t(uint8_t(from[i]) << 4) >> 4);
    to[2 * i + 1] = float(from[i] >> 4);
  }
}

static void widen_int8(float* __restrict to, const int8_t* __restrict from, int64_t length) {
  for (int64_t i = 0; i < length; ++i) to[i] = from[i];
}

void widen_lines(float* to, int64_t to_pitch, const void* from, aclDataType dtype, int64_t from_pitch,
                 int64_t lines, int64_t length) {
  if (dtype == ACL_INT8 || dtype == ACL_INT4) {
    const int8_t* bytes = static_cast<const int8_t*>(from);
    for (int64_t line = 0; line < lines; ++line, to += to_pitch) {
      dtype == ACL_INT8 ? widen_int8(to, bytes + line * from_pitch, length)
                        : widen_int4(to, bytes + line * from_pitch / 2, length);
    }
    return;
  }
  with_element_type(dtype, [=](auto element) {
    for (int64_t line = 0; line < lines; ++line) {
      const auto* source = static_cast<const decltype(element)*>(from) + line * from_pitch;
      fill(to + line * to_pitch, length, false, [=](int64_t i, auto n) { return read(source + i, n); });
    }
  });
}

template <class T>
static void dequantise_typed(float* weights, int64_t count, const float* scale, const float* offset,
                             bool varies) {
  fill(weights, count, false, [=](int64_t i, auto n) {
    const auto factor = [=](const float* all) { return varies ? read(all + i, n) : simd::broadcast(*all); };
    f32 weight = read(weights + i, n);
    if (offset) weight = simd::round_to<T>(weight + factor(offset));
    return simd::round_to<T>(weight * factor(scale));
  });
}

void dequantise_line(float* weights, int64_t count, aclDataType dtype, const float* scale,
                     const float* offset, bool varies) {
  dtype == ACL_BF16 ? dequantise_typed<simd::bf16>(weights, count, scale, offset, varies)
                    : dequantise_typed<simd::fp16>(weights, count, scale, offset, varies);
}

}  // namespace aclnn::SIMD_ISA
