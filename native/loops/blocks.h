// The vectorised loops over one block, compiled once for each instruction set.
#pragma once

#include "loops.h"
#include "simd/dispatch.h"
#include "types.h"

namespace loops {

// Keeps the relative error finite where the golden is zero; CANN's MERE and MARE add the same.
constexpr double kRelativeGuard = 1e-7;

struct Errors {
  double max_abs;
  double max_rel;
  double sum_rel;
  double sum_squares;
  int64_t zero_misses;
};

struct Measured {
  bool all_right;  // and finite; if not, the other fields mean nothing
  Errors errors;
  int worst;  // the first element with the top score, or -1 if none beats the score so far
  double worst_score;
};

// A copy of a block with zeros for what needs no arithmetic: masked elements, and NaNs and infinities that
// match.
struct Settled {
  alignas(64) double got[kBlock];
  alignas(64) double golden[kBlock];
  int64_t masked;
  int64_t nans;
  int64_t infinities;
};

// `least` and `most` clamp the values, so that rounding cannot leave [low, high].
struct UniformRange {
  double low, high, least, most;
};

SIMD_DECLARE(void decode(Type type, const void* from, int count, double* to))
SIMD_DECLARE(void encode(Type float_type, const double* from, int count, void* to))
// Elements [start, start + count) of a fill; `start` is even.
SIMD_DECLARE(void draw(uint64_t key, int64_t start, int count, Type type, UniformRange range, void* to))
// `rounded` is the golden in the output's type, and is read only under an exact bound.
SIMD_DECLARE(Measured measure(const double* got, const double* golden, const double* rounded, int count,
                              const loops_bound& bound, double worst_score))
// `masked` may be null.
SIMD_DECLARE(void settle(const double* got, const double* golden, const uint8_t* masked, int count,
                         Settled& to))
// Whether some element has `byte` in each of its bytes, looking only at `bits` of each.
SIMD_DECLARE(bool holds_byte(const void* values, int count, int size, uint8_t byte, uint8_t bits))

// Output `counter` of the SplitMix64 sequence that starts at `key`.
LOOPS_INLINE uint64_t random_bits(uint64_t key, uint64_t counter) {
  uint64_t bits = key + (counter + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

}  // namespace loops
