// out[i] = operation(inputs[i]...), a cache line at a time. For sources built with simd_sources().
#pragma once

#include <algorithm>

#include "simd/simd.h"

namespace kernels::SIMD_ISA {

constexpr int64_t kLineBytes = 64;

// The hardware's prefetcher stops at each page; this many bytes cover the latency of memory.
constexpr int64_t kPrefetchBytes = 1024;

template <bool kStreaming, class Packed>
inline void put(void* to, Packed packed) {
  if constexpr (kStreaming) {
    simd::stream_packed(to, packed);
  } else {
    simd::store_packed(to, packed);
  }
}

template <bool kStreaming, class T, class Operation, class... Inputs>
inline void map_line(T* out, Operation operation, const Inputs*... inputs) {
  for (size_t i = 0; i < kLineBytes / sizeof(T); i += simd::lanes) {
    put<kStreaming>(out + i, simd::pack<T>(operation(simd::load(inputs + i)...)));
  }
}

// Two bf16 share a 32-bit lane, so working on the even and the odd ones apart needs no shuffle.
// The rounding keeps a NaN only if its low 16 bits are zero, as they are for any that comes from a bf16.
template <bool kStreaming, class Operation, class... Inputs>
inline void map_line(simd::bf16* out, Operation operation, const Inputs*... inputs) {
  using simd::f32;
  using simd::u32;
  constexpr uint32_t kHighHalf = 0xffff0000u;
  const auto round = [](f32 value) { return u32(value) + 0x7fffu + ((u32(value) >> 16) & 1u); };
  for (size_t i = 0; i < kLineBytes / sizeof(simd::bf16); i += 2 * simd::lanes) {
    const u32 even = round(operation(f32(simd::load_packed<u32>(inputs + i) << 16)...));
    const u32 odd = round(operation(f32(simd::load_packed<u32>(inputs + i) & kHighHalf)...));
    put<kStreaming>(out + i, f32((even >> 16) | (odd & kHighHalf)));
  }
}

template <class T, class Operation, class... Inputs>
inline void map_few(T* out, int64_t count, Operation operation, const Inputs*... inputs) {
  for (int64_t i = 0; i < count; i += simd::lanes) {
    const int64_t now = std::min(simd::lanes, count - i);
    simd::store(out + i, operation(simd::load(inputs + i, now)...), now);
  }
}

// With kStreaming the stores go past the cache, and the caller ends with simd::stream_fence().
template <bool kStreaming, class T, class Operation, class... Inputs>
inline void map(T* out, int64_t count, Operation operation, const Inputs*... inputs) {
  constexpr int64_t kLine = kLineBytes / sizeof(T);
  const int64_t to_line_start = -reinterpret_cast<uintptr_t>(out) % kLineBytes / sizeof(T);
  int64_t i = kStreaming ? std::min(count, to_line_start) : 0;
  map_few(out, i, operation, inputs...);
  for (; i + kLine <= count; i += kLine) {
    (__builtin_prefetch(inputs + i + kPrefetchBytes / sizeof(T)), ...);
    map_line<kStreaming>(out + i, operation, (inputs + i)...);
  }
  map_few(out + i, count - i, operation, (inputs + i)...);
}

}  // namespace kernels::SIMD_ISA
