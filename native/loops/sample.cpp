// A few pairs of an output and its golden, for the warnings on a pass.
#include <algorithm>
#include <cmath>

#include "blocks.h"
#include "reader.h"

using namespace loops;

namespace {

// Neighbours are read together, which is several times faster than one element at a time.
constexpr int kRun = 8;

// Enough for Python to leave an output with plain rounding errors alone.
loops_sampled summarise(const double* got, const double* golden, const double* rounded, int count) {
  loops_sampled found{count, 0, 0, 0, kInfinity, -kInfinity, 0};
  int above = 0, inside = 0;
  double upward = 0, outward = 0, size = 0;
  for (int i = 0; i < count; ++i) {
    const double error = got[i] - golden[i];
    const double away = std::copysign(1.0, golden[i]) * error;
    const bool off = got[i] != rounded[i];
    found.exact += golden[i] == rounded[i];
    found.off += off;
    found.lowest = std::min(found.lowest, golden[i]);
    found.highest = std::max(found.highest, golden[i]);
    above += off & (error > 0);
    inside += off & (away < 0);
    upward += error;
    outward += away;
    size += std::fabs(golden[i]);
  }
  found.one_sided = 10 * std::max({above, found.off - above, inside}) >= 9 * found.off;
  found.lean = size > 0 ? std::max(std::fabs(upward), std::fabs(outward)) / size : 0;
  return found;
}

}  // namespace

int loops_sample(const loops_view* got, const loops_view* golden, const loops_view* mask, int most,
                 double* values, loops_sampled* sampled) {
  Reader outputs(got), goldens(golden), masks(mask);
  double* const kept_got = values;
  double* const kept_golden = values + most;
  double* const rounded = values + 2 * most;
  const int64_t elements = element_count(*got);
  const int64_t parts = std::min<int64_t>(most, elements + kRun - 1) / kRun;
  int kept = 0;
  for (int64_t part = 0; part < parts; ++part) {
    // From a random place in each part, so that no period of the shape can line up with the sample.
    const int64_t from = elements * part / parts;
    const int64_t width = elements * (part + 1) / parts - from;
    const int count = static_cast<int>(std::min<int64_t>(kRun, width));
    const int64_t start = from + static_cast<int64_t>(random_bits(0, part) % (width - count + 1));
    const uint8_t* const masked = masks.flags(start, count);
    const double* const actual = outputs.doubles(start, count);
    const double* const expected = goldens.doubles(start, count);
    for (int i = 0; i < count; ++i) {
      if ((masked && masked[i]) || !std::isfinite(actual[i]) || !std::isfinite(expected[i])) continue;
      kept_got[kept] = actual[i];
      kept_golden[kept++] = expected[i];
    }
  }
  const Type type = is_float(outputs.type()) ? outputs.type() : Type::kFp64;
  alignas(64) double encoded[kBlock];
  for (int start = 0; start < kept; start += kBlock) {
    const int count = std::min(kBlock, kept - start);
    SIMD_DISPATCH(encode)(type, kept_golden + start, count, encoded);
    SIMD_DISPATCH(decode)(type, encoded, count, rounded + start);
  }
  *sampled = summarise(kept_got, kept_golden, rounded, kept);
  return 0;
}
