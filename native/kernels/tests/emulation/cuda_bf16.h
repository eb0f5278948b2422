#pragma once

#include "simd/scalar.h"

struct __nv_bfloat16 {
  uint16_t bits;
};

inline float __bfloat162float(__nv_bfloat16 value) { return simd::to_float(simd::bf16{value.bits}); }
inline __nv_bfloat16 __float2bfloat16_rn(float value) { return {simd::from_float<simd::bf16>(value).bits}; }
