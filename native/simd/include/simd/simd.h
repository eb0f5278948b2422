// Float vectors as wide as the instruction set allows, for sources that are compiled once per set.
//
//   # CMakeLists.txt
//   simd_sources(mylib scale_loop.cpp)   # portable, avx2 and avx512 on x86-64; portable (NEON) on aarch64
//   simd_test(scale test_scale)          # one ctest per set, through HOSTACL_ISA, which caps the choice
//
//   // scale_loop.h
//   #include "simd/dispatch.h"
//   #include "simd/scalar.h"
//   namespace mylib { SIMD_DECLARE(void scale(simd::fp16* x, int64_t n, float by)) }
//
//   // scale_loop.cpp: keep everything inside the namespace, and have no global with a constructor
//   #include "simd/simd.h"
//   namespace mylib::SIMD_ISA {
//   void scale(simd::fp16* x, int64_t n, float by) {
//       int64_t i = 0;
//       for (; i + simd::lanes <= n; i += simd::lanes) simd::store(x + i, simd::load(x + i) * by);
//       simd::store(x + i, simd::load(x + i, n - i) * by, n - i);
//   }
//   }
//
//   // any ordinary source, inside namespace mylib
//   SIMD_DISPATCH(scale)(x, n, 2.0f);
//
// f32, f64, i32 and u32 are GCC vector types: arithmetic (also with a scalar), comparisons, `mask ? a : b`
// and v[lane] work, `f32{}` is zero, and `u32(v)` reinterprets bits.
// fma(a, b, c) is a * b + c, rounded once, except in x86-64's portable set.
#pragma once

#include "simd/dispatch.h"
#include "simd/instructions.h"

namespace simd {
inline namespace SIMD_ISA {

constexpr int64_t lanes = sizeof(f32) / sizeof(float);
constexpr int64_t lanes64 = sizeof(f64) / sizeof(double);

// Subtracting zero changes nothing, not even the sign of a zero, so it compiles to a plain broadcast.
inline f32 broadcast(float value) { return value - f32{}; }
inline f64 broadcast(double value) { return value - f64{}; }

// A vector's bytes, at any alignment and without conversion.
template <class Vector>
inline Vector load_packed(const void* from) {
  Vector v;
  std::memcpy(&v, from, sizeof v);
  return v;
}
template <class Vector>
inline void store_packed(void* to, Vector v) {
  std::memcpy(to, &v, sizeof v);
}

// A vector as T lies in memory. Rounds to nearest, ties to even; a NaN stays a NaN.
template <class T, class Vector>
inline auto pack(Vector v) {
  if constexpr (std::is_same_v<T, fp16>) {
    return pack_fp16(v);
  } else if constexpr (std::is_same_v<T, bf16>) {
    return narrow(bitwise::to_bf16<u32>(v));
  } else {
    static_assert(std::is_same_v<T, std::decay_t<decltype(v[0])>>, "no conversion to this type");
    return v;
  }
}

inline f32 load(const float* from) { return load_packed<f32>(from); }
inline f32 load(const fp16* from) { return unpack_fp16(load_packed<u16>(from)); }
inline f32 load(const bf16* from) { return f32(widen(load_packed<u16>(from)) << 16); }
inline f64 load(const double* from) { return load_packed<f64>(from); }
inline i32 load(const int32_t* from) { return load_packed<i32>(from); }
inline u32 load(const uint32_t* from) { return load_packed<u32>(from); }

template <class T, class Vector>
inline void store(T* to, Vector v) {
  store_packed(to, pack<T>(v));
}

// Tails: these touch only the first `count` elements (0 to a whole vector). The other lanes load as zero.
template <class T>
inline auto load(const T* from, int64_t count) {
  T padded[lanes] = {};
  if (count > 0) std::memcpy(padded, from, count * sizeof(T));
  return load(padded);
}
template <class T, class Vector>
inline void store(T* to, Vector v, int64_t count) {
  const auto packed = pack<T>(v);
  if (count > 0) std::memcpy(static_cast<void*>(to), &packed, count * sizeof(T));
}

// Stores past the cache. `to` is aligned to lanes * sizeof(T) bytes. Finish with stream_fence().
template <class T>
inline void stream(T* to, f32 v) {
  stream_packed(to, pack<T>(v));
}

// The values that storing as T and loading again would give.
template <class T>
inline f32 round_to(f32 v) {
  T stored[lanes];
  store(stored, v);
  return load(stored);
}

// `v` with every lane from `count` on replaced by `fill`.
inline f32 keep_first(f32 v, int64_t count, float fill) {
  i32 index{};
  for (int lane = 0; lane < lanes; ++lane) index[lane] = lane;
  return index < static_cast<int32_t>(count) ? v : broadcast(fill);
}

inline f32 to_f32(i32 v) { return __builtin_convertvector(v, f32); }
inline i32 truncate(f32 v) { return __builtin_convertvector(v, i32); }

// Lanes [0, lanes64) of `v` if `half` is 0, and the others if it is 1.
inline f64 to_f64(f32 v, int half) {
  f64 wide{};
  for (int lane = 0; lane < lanes64; ++lane) wide[lane] = v[half * lanes64 + lane];
  return wide;
}

// If either is NaN these give `b`, as the x86 instructions do.
inline f32 max(f32 a, f32 b) { return a > b ? a : b; }
inline f64 max(f64 a, f64 b) { return a > b ? a : b; }
inline f32 min(f32 a, f32 b) { return a < b ? a : b; }
inline f64 min(f64 a, f64 b) { return a < b ? a : b; }

inline f32 abs(f32 v) { return f32(u32(v) & ~bitwise::sign); }
inline f64 abs(f64 v) {
  for (int lane = 0; lane < lanes64; ++lane) v[lane] = __builtin_fabs(v[lane]);
  return v;
}
inline f32 sqrt(f32 v) {
  for (int lane = 0; lane < lanes; ++lane) v[lane] = __builtin_sqrtf(v[lane]);
  return v;
}

// Combines the lanes pairwise.
template <class Vector, class Combine>
inline auto fold(Vector v, Combine combine) {
  constexpr int count = sizeof v / sizeof v[0];
  std::decay_t<decltype(v[0])> values[count];
  std::memcpy(values, &v, sizeof v);
#pragma GCC unroll 4
  for (int width = count / 2; width > 0; width /= 2) {
    for (int lane = 0; lane < width; ++lane) values[lane] = combine(values[lane], values[lane + width]);
  }
  return values[0];
}
template <class Vector>
inline auto reduce_sum(Vector v) {
  return fold(v, [](auto a, auto b) { return a + b; });
}
// NaN if any lane is.
template <class Vector>
inline auto reduce_max(Vector v) {
  return fold(v, [](auto a, auto b) { return a > b || a != a ? a : b; });
}

}  // namespace SIMD_ISA
}  // namespace simd
