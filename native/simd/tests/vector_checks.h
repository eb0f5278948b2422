#pragma once

#include "simd/dispatch.h"

namespace checks {

[[noreturn]] void failed(const char* file, int line, const char* condition);

SIMD_DECLARE(int vector_bytes(); void conversions(); void tails(); void streaming(); void arithmetic())

}  // namespace checks
