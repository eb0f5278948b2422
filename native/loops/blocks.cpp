#include "blocks.h"

#include "simd/simd.h"
#include "small_float.h"

namespace loops::SIMD_ISA {
namespace {

using simd::f64;
typedef int64_t i64 __attribute__((vector_size(sizeof(f64))));

template <class Format>
struct DecodeTable {
  constexpr DecodeTable() {
    for (int code = 0; code < 256; ++code) values[code] = Format::decode(static_cast<uint8_t>(code));
  }
  double values[256] = {};
};
constexpr DecodeTable<Fp8E4m3> kE4m3Values;
constexpr DecodeTable<Fp8E5m2> kE5m2Values;

template <class Stored, class Value>
void decode_with(const void* __restrict from, int count, double* __restrict to, Value value) {
  for (int i = 0; i < count; ++i) to[i] = static_cast<double>(value(load<Stored>(from, i)));
}

template <class Stored>
void decode_plain(const void* from, int count, double* to) {
  decode_with<Stored>(from, count, to, [](Stored value) { return value; });
}

template <class Half>
void decode_halves(const void* from, int count, double* to) {
  const Half* const halves = static_cast<const Half*>(from);
  alignas(64) float floats[kBlock + simd::lanes];
  int i = 0;
  for (; i + simd::lanes <= count; i += simd::lanes) simd::store(floats + i, simd::load(halves + i));
  if (i < count) simd::store(floats + i, simd::load(halves + i, count - i));
  decode_plain<float>(floats, count, to);
}

template <class Format>
void encode_small(const double* __restrict from, int count, void* __restrict to) {
  for (int i = 0; i < count; ++i) static_cast<typename Format::Word*>(to)[i] = Format::encode(from[i]);
}

// Visits whole vectors, the last one padded with zeros, which are right and add no error.
template <class Visit>
LOOPS_INLINE void for_vectors(int count, Visit visit) {
  int i = 0;
  for (; i + simd::lanes64 <= count; i += simd::lanes64) {
    visit(i, [i](const double* values) { return simd::load(values + i); });
  }
  if (i < count) visit(i, [=](const double* values) { return simd::load(values + i, count - i); });
}

LOOPS_INLINE f64 keep_bits(f64 values, uint64_t bits) {
  return f64(i64(values) & static_cast<int64_t>(bits));
}

class Tolerance {
 public:
  explicit Tolerance(const loops_bound& bound)
      : atol_(simd::broadcast(bound.atol)),
        rtol_(simd::broadcast(bound.rtol)),
        least_(simd::broadcast(bound.least)),
        kept_(bound.binade ? kExponentBits : kMagnitudeBits) {}

  f64 at(f64 golden) const { return simd::max(atol_ + rtol_ * keep_bits(golden, kept_), least_); }

 private:
  f64 atol_, rtol_, least_;
  uint64_t kept_;
};

// Dividing by the tolerance is left to this second look, which few blocks need.
void find_worst(const double* got, const double* golden, int count, const loops_bound& bound,
                Measured& measured) {
  const Tolerance tolerance(bound);
  double scores[kBlock];
  f64 top{};
  for_vectors(count, [&](int i, auto read) {
    const f64 error = keep_bits(read(got) - read(golden), kMagnitudeBits);
    const f64 score = bound.exact ? error : error > 0 ? error / tolerance.at(read(golden)) : error;
    simd::store(scores + i, score);
    top = simd::max(score, top);
  });
  measured.worst_score = simd::reduce_max(top);
  for (measured.worst = 0; scores[measured.worst] != measured.worst_score;) ++measured.worst;
}

template <bool kExact>
Measured measure_as(const double* got, const double* golden, const double* rounded, int count,
                    const loops_bound& bound, double worst_score) {
  const Tolerance tolerance(bound);
  // A little under the score to beat, so that rounding cannot hide a wrong element behind a score of 1.
  const double alarm = kExact ? worst_score : worst_score * (1 - 0x1p-50);
  f64 max_abs{}, max_rel{}, sum_rel{}, sum_squares{}, excess{};
  i64 wrong{}, zero_misses{};
  for_vectors(count, [&](int i, auto read) __attribute__((always_inline)) {
    __builtin_prefetch(golden + i + kBlock);  // the next block, while the divider works on this one
    const f64 expected = read(golden);
    const f64 size = keep_bits(expected, kMagnitudeBits);
    const f64 error = keep_bits(read(got) - expected, kMagnitudeBits);
    const f64 relative = error / (size + kRelativeGuard);
    max_abs = simd::max(max_abs, error);
    max_rel = simd::max(max_rel, relative);
    sum_rel += relative;
    sum_squares += error * error;
    if constexpr (kExact) {
      wrong |= read(got) != read(rounded);
      zero_misses -= read(rounded) != 0;
    } else {
      const f64 allowed = tolerance.at(expected);
      excess = simd::max(excess, error - alarm * allowed);
      zero_misses -= size > allowed;
    }
  });
  const Errors errors{simd::reduce_max(max_abs), simd::reduce_max(max_rel), simd::reduce_sum(sum_rel),
                      simd::reduce_sum(sum_squares), simd::reduce_sum(zero_misses)};
  Measured measured{errors.sum_squares < kInfinity && simd::reduce_sum(wrong) == 0, errors, -1, 0};
  if (!measured.all_right) return measured;
  if (worst_score < 0 || (kExact ? errors.max_abs > alarm : simd::reduce_max(excess) > 0)) {
    find_worst(got, golden, count, bound, measured);
    measured.all_right = kExact || measured.worst_score < 1;
  }
  return measured;
}

}  // namespace

void decode(Type type, const void* from, int count, double* to) {
  switch (type) {
    case Type::kFp64: return decode_plain<double>(from, count, to);
    case Type::kFp32: return decode_plain<float>(from, count, to);
    case Type::kFp16: return decode_halves<simd::fp16>(from, count, to);
    case Type::kBf16: return decode_halves<simd::bf16>(from, count, to);
    case Type::kFp8E4m3:
      return decode_with<uint8_t>(from, count, to, [](uint8_t code) { return kE4m3Values.values[code]; });
    case Type::kFp8E5m2:
      return decode_with<uint8_t>(from, count, to, [](uint8_t code) { return kE5m2Values.values[code]; });
    case Type::kInt4:
      return decode_with<uint8_t>(from, count, to, [](uint8_t code) { return (code & 7) - (code & 8); });
    case Type::kInt8: return decode_plain<int8_t>(from, count, to);
    case Type::kInt16: return decode_plain<int16_t>(from, count, to);
    case Type::kInt32: return decode_plain<int32_t>(from, count, to);
    case Type::kInt64: return decode_plain<int64_t>(from, count, to);
    case Type::kUint8: return decode_plain<uint8_t>(from, count, to);
    case Type::kUint16: return decode_plain<uint16_t>(from, count, to);
    case Type::kUint32: return decode_plain<uint32_t>(from, count, to);
    case Type::kUint64: return decode_plain<uint64_t>(from, count, to);
    case Type::kBool: return decode_with<uint8_t>(from, count, to, [](uint8_t byte) { return byte != 0; });
  }
}

void encode(Type float_type, const double* from, int count, void* to) {
  switch (float_type) {
    case Type::kFp16: return encode_small<Fp16>(from, count, to);
    case Type::kBf16: return encode_small<Bf16>(from, count, to);
    case Type::kFp8E4m3: return encode_small<Fp8E4m3>(from, count, to);
    case Type::kFp8E5m2: return encode_small<Fp8E5m2>(from, count, to);
    case Type::kFp32:
      for (int i = 0; i < count; ++i) static_cast<float*>(to)[i] = static_cast<float>(from[i]);
      return;
    default: std::memcpy(to, from, count * sizeof(double));
  }
}

void draw(uint64_t key, int64_t start, int count, Type type, UniformRange range, void* to) {
  alignas(64) double values[kBlock];
  if (type == Type::kFp64) {
    for (int i = 0; i < count; ++i) {
      values[i] = (static_cast<int64_t>(random_bits(key, start + i) >> 12) + 0.5) * 0x1p-52;
    }
  } else {
    uint64_t pairs[kBlock / 2];  // narrower types need only 32 random bits each
    for (int i = 0; i < (count + 1) / 2; ++i) pairs[i] = random_bits(key, start / 2 + i);
    for (int i = 0; i < count; ++i) values[i] = (load<int32_t>(pairs, i) + (0x1p31 + 0.5)) * 0x1p-32;
  }
  for (int i = 0; i < count; ++i) {
    const double value = range.low * (1 - values[i]) + range.high * values[i];  // high - low could overflow
    const double raised = value > range.least ? value : range.least;
    values[i] = raised < range.most ? raised : range.most;
  }
  encode(type, values, count, to);
}

Measured measure(const double* got, const double* golden, const double* rounded, int count,
                 const loops_bound& bound, double worst_score) {
  if (bound.exact) return measure_as<true>(got, golden, rounded, count, bound, worst_score);
  return measure_as<false>(got, golden, rounded, count, bound, worst_score < 1 ? worst_score : 1);
}

void settle(const double* got, const double* golden, const uint8_t* masked, int count, Settled& to) {
  double flags[kBlock] = {};
  if (masked) decode_plain<uint8_t>(masked, count, flags);
  i64 hidden_count{}, nan_count{}, infinity_count{};
  for_vectors(count, [&](int i, auto read) __attribute__((always_inline)) {
    const f64 actual = read(got), expected = read(golden);
    const i64 hidden = read(flags) != 0;
    const i64 nans = ~hidden & (actual != actual) & (expected != expected);
    const i64 infinities =
        ~hidden & (actual == expected) & (keep_bits(expected, kMagnitudeBits) == kInfinity);
    const i64 kept = ~(hidden | nans | infinities);
    simd::store(to.got + i, f64(i64(actual) & kept));
    simd::store(to.golden + i, f64(i64(expected) & kept));
    hidden_count -= hidden;
    nan_count -= nans;
    infinity_count -= infinities;
  });
  to.masked = simd::reduce_sum(hidden_count);
  to.nans = simd::reduce_sum(nan_count);
  to.infinities = simd::reduce_sum(infinity_count);
}

bool holds_byte(const void* values, int count, int size, uint8_t byte, uint8_t bits) {
  bool found = false;
  with_word(size, [&](auto none) {
    using Word = decltype(none);
    const Word every_byte = static_cast<Word>(0x0101010101010101);
    const Word kept = static_cast<Word>(every_byte * bits);
    const Word wanted = static_cast<Word>(every_byte * (byte & bits));
    Word any = none;
    for (int i = 0; i < count; ++i) any |= (load<Word>(values, i) & kept) == wanted ? ~none : none;
    found = any != none;
  });
  return found;
}

}  // namespace loops::SIMD_ISA
