// Conversions between the matrices and the dense fp32 panels that the product works on.
#pragma once

#include "simd/dispatch.h"
#include "simd/scalar.h"

namespace kernels {

// A rectangle inside a row-major matrix.
template <class T>
struct Window {
  T* corner;
  int64_t rows;
  int64_t columns;
  int64_t stride;
};

SIMD_DECLARE(void widen(Window<const simd::fp16> from, float* panel))
SIMD_DECLARE(void narrow(const float* panel, Window<simd::fp16> to))

// scale and zero_point are already rounded to fp16.
SIMD_DECLARE(void dequantise(Window<const int8_t> from, float scale, float zero_point, float* panel))

}  // namespace kernels
