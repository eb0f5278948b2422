// The inner loops, compiled once per instruction set. Their data is contiguous, and a dtype is FLOAT,
// FLOAT16 or BF16 unless stated. They compute in FLOAT.
//
// `streams` asks for stores that bypass the cache. The block must then end with end_streaming().
#pragma once

#include "acl/acl_base.h"
#include "simd/dispatch.h"
#include "simd/scalar.h"

namespace aclnn {

enum class Formula {
  add,       // a + factor * b
  multiply,  // a * b
  affine,    // factor * a + addend
  relu,      // max(a, 0)
};

struct MapRun {
  Formula formula;
  aclDataType dtype;
  void* out;
  const void* a;
  const void* b;
  float factor;
  float addend;
  int64_t count;
  bool streams;
};

// y = s * rstd * gamma row by row, where s is x1, or x1 + x2, which then also goes to `sum`.
// y may be x1, and sum may be x2.
struct NormRows {
  aclDataType dtype;
  const void* x1;
  const void* x2;
  const void* gamma;
  bool gamma_is_float;  // allowed only without x2; else gamma has `dtype`
  void* y;
  void* sum;
  float* rstd;
  int64_t rows;
  int64_t columns;
  double epsilon;
  bool streams;
};

SIMD_DECLARE(
    void end_streaming();

    // Between equal types the bits are kept.
    void convert_floats(void* to, aclDataType to_dtype, const void* from, aclDataType from_dtype,
                        int64_t count, bool streams);

    void map_run(const MapRun& run);

    // Also from INT8, and from INT4 with an even pitch and length. Pitches count elements.
    void widen_lines(float* to, int64_t to_pitch, const void* from, aclDataType dtype, int64_t from_pitch,
                     int64_t lines, int64_t length);

    // (weight + offset) * scale, each step rounded to FLOAT16 or BF16. `offset` may be null. There is a
    // scale and an offset for each weight if `varies`, else one for all.
    void dequantise_line(float* weights, int64_t count, aclDataType dtype, const float* scale,
                         const float* offset, bool varies);

    double sum_run(const void* from, aclDataType dtype, int64_t count);

    // Adds `lines` lines, `pitch` elements apart, to `totals`.
    void add_lines(double* totals, const void* from, aclDataType dtype, int64_t pitch, int64_t lines,
                   int64_t length);

    void normalise_rows(const NormRows& rows);

    // `scratch` holds `count` floats.
    void softmax_row(void* to, const void* from, aclDataType dtype, int64_t count, float* scratch))

}  // namespace aclnn
