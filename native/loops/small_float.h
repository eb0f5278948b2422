// fp16, bf16 and fp8, reached from fp64 in one rounding. For blocks.cpp alone.
#pragma once

#include "types.h"

namespace loops {
namespace {  // each instruction set gets its own copy

// A float of fewer than 32 bits. Magnitudes beyond the largest finite one take `kOverflow`.
template <class WordType, int kMantissa, int kBias, uint64_t kOverflow, uint64_t kNan>
struct SmallFloat {
  using Word = WordType;
  static constexpr int kSignShift = 8 * sizeof(Word) - 1;
  static constexpr uint64_t kDropped = 52 - kMantissa;
  static constexpr uint64_t kSmallestNormal = uint64_t{1024 - kBias} << 52;

  // Adding 2^kDropped times the value's binade makes the adder round to nearest even, and leaves the
  // significand in the sum's low bits. Going through fp32 instead would round twice.
  static LOOPS_INLINE Word encode(double value) {
    const double kHuge = 0x1p200;  // overflows every format, yet keeps the sum finite
    const double smallest = bit_cast<double>(kSmallestNormal);
    const double size = __builtin_fabs(value) < kHuge ? __builtin_fabs(value) : kHuge;
    const uint64_t binade = bit_cast<uint64_t>(size > smallest ? size : smallest) & kExponentBits;
    const uint64_t shifter = binade + (kDropped << 52);
    const uint64_t significand = bit_cast<uint64_t>(size + bit_cast<double>(shifter)) - shifter;
    const int64_t code = ((binade - kSmallestNormal) >> kDropped) + significand;
    const int64_t capped = code < int64_t{kOverflow} ? code : kOverflow;
    const uint64_t sign = bit_cast<uint64_t>(value) >> 63 << kSignShift;
    return static_cast<Word>((value != value ? kNan : capped) | sign);
  }

  static constexpr double decode(Word word) {
    const uint64_t code = word & ((1u << kSignShift) - 1);
    const double sign = code == word ? 1 : -1;
    if (code >= kOverflow)
      return code == kOverflow && kOverflow != kNan ? sign * kInfinity : __builtin_nan("");
    const int exponent = static_cast<int>(code >> kMantissa);
    double value = static_cast<double>((code & ((1u << kMantissa) - 1)) + (exponent ? 1u << kMantissa : 0));
    for (int i = 1; i < exponent; ++i) value *= 2;
    for (int i = 1; i < kBias + kMantissa; ++i) value /= 2;
    return sign * value;
  }
};

using Fp16 = SmallFloat<uint16_t, 10, 15, 0x7C00, 0x7E00>;
using Bf16 = SmallFloat<uint16_t, 7, 127, 0x7F80, 0x7FC0>;
using Fp8E4m3 = SmallFloat<uint8_t, 3, 7, 0x7F, 0x7F>;  // has no infinity, and overflows to NaN
using Fp8E5m2 = SmallFloat<uint8_t, 2, 15, 0x7C, 0x7E>;

}  // namespace
}  // namespace loops
