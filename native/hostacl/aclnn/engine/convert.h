// Conversion of a run of elements between any two of kConvertibleTypes.
#pragma once

#include "engine/dtype.h"

namespace aclnn {

// How many elements an operator holds on the stack at once: a few such buffers fit the L1 cache.
constexpr int64_t kChunk = 512;

struct Source {
  const void* data;
  aclDataType dtype;
  int64_t stride = 1;  // in elements
};

struct Target {
  void* data;
  aclDataType dtype;
  int64_t stride = 1;
};

// Floats round once, to nearest even. A float becomes an integer by truncation, NaN gives 0, and large
// values saturate. Integers wrap. A complex number gives its real part, or to a bool whether it is not 0.
void convert(Target to, Source from, int64_t count);

}  // namespace aclnn
