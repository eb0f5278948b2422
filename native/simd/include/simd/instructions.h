// The vector types, and the few operations that need one instruction set's intrinsics. Include simd/simd.h.
#pragma once

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "simd/scalar.h"

#ifndef SIMD_ISA
#error "Add this source with simd_sources(), or include only simd/scalar.h and simd/dispatch.h."
#endif

namespace simd {
inline namespace SIMD_ISA {

#if defined(__AVX512BW__)
constexpr int vector_bytes = 64;
#elif defined(__AVX2__) && defined(__F16C__) && defined(__FMA__)
constexpr int vector_bytes = 32;
#else
constexpr int vector_bytes = 16;
#endif

typedef float f32 __attribute__((vector_size(vector_bytes)));
typedef double f64 __attribute__((vector_size(vector_bytes)));
typedef int32_t i32 __attribute__((vector_size(vector_bytes)));
typedef uint32_t u32 __attribute__((vector_size(vector_bytes)));
typedef uint16_t u16 __attribute__((vector_size(vector_bytes / 2)));  // as many lanes as f32

#if defined(__AVX512BW__)

// The masked forms avoid GCC 12's false "uninitialized" warning; they compile to the plain instructions.
constexpr __mmask16 all_lanes = 0xffff;
inline u32 widen(u16 v) { return u32(_mm512_maskz_cvtepu16_epi32(all_lanes, __m256i(v))); }
inline u16 narrow(u32 v) { return u16(_mm512_maskz_cvtepi32_epi16(all_lanes, __m512i(v))); }
inline f32 unpack_fp16(u16 v) { return _mm512_maskz_cvtph_ps(all_lanes, __m256i(v)); }
inline u16 pack_fp16(f32 v) { return u16(_mm512_maskz_cvtps_ph(all_lanes, v, _MM_FROUND_TO_NEAREST_INT)); }
inline f32 fma(f32 a, f32 b, f32 c) { return _mm512_fmadd_ps(a, b, c); }
inline f64 fma(f64 a, f64 b, f64 c) { return _mm512_fmadd_pd(a, b, c); }
inline void stream_packed(void* to, f32 v) { _mm512_stream_ps(static_cast<float*>(to), v); }
inline void stream_packed(void* to, u16 v) { _mm256_stream_si256(static_cast<__m256i*>(to), __m256i(v)); }

#elif defined(__AVX2__) && defined(__F16C__) && defined(__FMA__)

inline u32 widen(u16 v) { return u32(_mm256_cvtepu16_epi32(__m128i(v))); }
inline u16 narrow(u32 v) {
  return u16(_mm_packus_epi32(_mm256_castsi256_si128(__m256i(v)), _mm256_extracti128_si256(__m256i(v), 1)));
}
inline f32 unpack_fp16(u16 v) { return _mm256_cvtph_ps(__m128i(v)); }
inline u16 pack_fp16(f32 v) { return u16(_mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT)); }
inline f32 fma(f32 a, f32 b, f32 c) { return _mm256_fmadd_ps(a, b, c); }
inline f64 fma(f64 a, f64 b, f64 c) { return _mm256_fmadd_pd(a, b, c); }
inline void stream_packed(void* to, f32 v) { _mm256_stream_ps(static_cast<float*>(to), v); }
inline void stream_packed(void* to, u16 v) { _mm_stream_si128(static_cast<__m128i*>(to), __m128i(v)); }

#else

inline u32 widen(u16 v) { return __builtin_convertvector(v, u32); }
inline u16 narrow(u32 v) { return __builtin_convertvector(v, u16); }

#if defined(__aarch64__)
inline f32 unpack_fp16(u16 v) { return vcvt_f32_f16(float16x4_t(v)); }
inline u16 pack_fp16(f32 v) { return u16(vcvt_f16_f32(v)); }
inline f32 fma(f32 a, f32 b, f32 c) { return vfmaq_f32(c, a, b); }
inline f64 fma(f64 a, f64 b, f64 c) { return vfmaq_f64(c, a, b); }
#else
inline f32 unpack_fp16(u16 v) { return bitwise::from_fp16<f32>(widen(v)); }
inline u16 pack_fp16(f32 v) { return narrow(bitwise::to_fp16<u32>(v)); }
inline f32 fma(f32 a, f32 b, f32 c) { return a * b + c; }
inline f64 fma(f64 a, f64 b, f64 c) { return a * b + c; }
#endif

#if defined(__x86_64__)
inline void stream_packed(void* to, f32 v) { _mm_stream_ps(static_cast<float*>(to), v); }
inline void stream_packed(void* to, u16 v) {
  _mm_stream_si64(static_cast<long long*>(to), bit_cast<long long>(v));
}
#else
// Arm cores notice a run of whole-line stores and bypass the cache by themselves.
inline void stream_packed(void* to, f32 v) { std::memcpy(to, &v, sizeof v); }
inline void stream_packed(void* to, u16 v) { std::memcpy(to, &v, sizeof v); }
#endif

#endif

// Ends a run of stream() calls: other threads see the data only after this.
inline void stream_fence() {
#if defined(__x86_64__)
  _mm_sfence();
#endif
}

}  // namespace SIMD_ISA
}  // namespace simd
