// The C interface of librunner_loops.so. runner/loops.py declares the same for cffi.
#pragma once

#include <cstdint>

#define LOOPS_API extern "C" __attribute__((visibility("default")))

constexpr int kMaxRank = 64;  // numpy's own limit
constexpr int kFirstFew = 4;  // as many elements as a failure message lists
constexpr int kMapRows = 16;
constexpr int kMapColumns = 64;

// A numpy array of any strides. `type` is a loops::Type, and strides are in bytes.
struct loops_view {
  uintptr_t data;
  int32_t type;
  int32_t rank;
  int64_t shape[kMaxRank];
  int64_t strides[kMaxRank];
};

// Where a set of elements lies. `first` and `last` are flat positions in C order; along each axis every
// index is `low` plus a multiple of `step`, up to `high`.
// `cells` counts them on a coarse grid: the last axis that is longer than 1 runs across, and the others down.
struct loops_spread {
  int64_t count;
  int64_t first[kFirstFew];
  int64_t last;
  int64_t low[kMaxRank];
  int64_t high[kMaxRank];
  int64_t step[kMaxRank];
  int64_t cells[kMapRows][kMapColumns];
};

// An element may be off by max(atol + rtol * |golden|, least). With `binade`, |golden| is first rounded
// down to a power of two, so that rtol counts ulps. With `exact`, it must equal the rounded golden.
struct loops_bound {
  double atol;
  double rtol;
  double least;
  int32_t binade;
  int32_t exact;
};

struct loops_tally {
  int64_t judged;       // not masked
  int64_t nan_goldens;  // among the judged, like all that follow
  int64_t zero_misses;  // would be wrong had the output been zero
  int64_t wrong_zeros;
  int64_t wrong_nans;
  int64_t worst;       // flat position, or -1
  double worst_score;  // error over tolerance; under `exact`, the error
  double max_abs;
  double max_rel;
  double sum_rel;
  double sum_squares;
  loops_spread wrong;
};

// The fields of Sample in runner/check/sample.py.
struct loops_sampled {
  int32_t count;
  int32_t exact;
  int32_t off;
  int32_t one_sided;
  double lowest;
  double highest;
  double lean;
};

// Functions that return a status give 0, or 1 when memory ran out. Targets are contiguous.
LOOPS_API int loops_convert(const loops_view* source, const loops_view* target);
LOOPS_API int loops_uniform_floats(uint64_t key, double low, double high, double least, double most,
                                   const loops_view* target);
// `span` is high - low, and both are taken modulo 2^64.
LOOPS_API int loops_uniform_integers(uint64_t key, uint64_t low, uint64_t span, const loops_view* target);

// `mask`, `rows` and `columns` may be null. The last two multiply `least`, element by element.
LOOPS_API int loops_compare(const loops_view* got, const loops_view* golden, const loops_view* mask,
                            const loops_view* rows, const loops_view* columns, const loops_bound* bound,
                            loops_tally* tally);
// Magnitudes at or above `limit` are left out of both scales.
LOOPS_API int loops_scale(const loops_view* golden, const loops_view* mask, double limit, double* scale);
// One scale for each `length` elements in C order.
LOOPS_API int loops_line_scales(const loops_view* golden, const loops_view* mask, int64_t length,
                                double limit, double* scales);
// Up to `most` judged elements that are finite on both sides. `values` has three rows of `most`: the
// output, the golden, and the golden rounded to a float output's type.
LOOPS_API int loops_sample(const loops_view* got, const loops_view* golden, const loops_view* mask, int most,
                           double* values, loops_sampled* sampled);

// Finds the elements that hold the poison byte in `first`, and in `second` too unless that is null.
LOOPS_API int loops_find_poison(const loops_view* first, uint8_t first_poison, const loops_view* second,
                                uint8_t second_poison, const loops_view* ignore, int stop_early,
                                loops_spread* found);
LOOPS_API int loops_same_bytes(uintptr_t left, uintptr_t right, int64_t bytes, int* same);

// Closes whole pages until `loops_unfence`. `number` is -1 if the system allows no more fences.
LOOPS_API int loops_fence(uintptr_t start, int64_t bytes, int* number);
// `touched` is the first address in them that anything read or wrote, or 0.
LOOPS_API int loops_unfence(int number, uintptr_t* touched);
