#pragma once

#include "simd/scalar.h"

struct __half {
  uint16_t bits;
};

inline float __half2float(__half value) { return simd::to_float(simd::fp16{value.bits}); }
inline __half __float2half_rn(float value) { return {simd::from_float<simd::fp16>(value).bits}; }
