// FRACTAL_NZ: a (..., R, C) tensor is stored as (..., ceil(C / c0), ceil(R / 16), 16, c0). That is a
// series of strips, each c0 columns wide and row-major, with the rows padded to a multiple of 16.
#pragma once

#include "engine/tensor.h"

namespace aclnn {

constexpr int64_t kNzRows = 16;
constexpr int64_t kNzRowBytes = 32;

// c0.
constexpr int64_t nz_width(aclDataType dtype) { return kNzRowBytes / size_of(dtype); }

inline Dims nz_storage(const Dims& shape, int64_t width) {
  Dims storage = shape.slice(0, shape.rank() - 2);
  for (const int64_t dim : {ceil_div(shape[-1], width), ceil_div(shape[-2], kNzRows), kNzRows, width}) {
    storage.append(dim);
  }
  return storage;
}

}  // namespace aclnn
