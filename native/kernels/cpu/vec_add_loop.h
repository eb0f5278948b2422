#pragma once

#include "simd/dispatch.h"
#include "simd/scalar.h"

namespace kernels {

SIMD_DECLARE(template <class T> void vec_add(const T* x, const T* y, T* out, int64_t count, bool streaming))

}  // namespace kernels
