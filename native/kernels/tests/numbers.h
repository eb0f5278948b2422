// Float formats by their definition, for references that share no code with the kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace numbers {

using Values = std::vector<double>;
using Bytes = std::vector<uint8_t>;

struct Format {
  const char* name;
  size_t bytes;
  int fraction_bits;
  int exponent_bias;

  // To nearest, ties to even.
  double round(double value) const;

  uint32_t to_bits(double value) const;
  double from_bits(uint32_t bits) const;

  Bytes encode(const Values& values) const;
  Values decode(const Bytes& data) const;

  // Seeded, and already rounded.
  Values uniform(int64_t count, double low, double high, unsigned seed) const;

  // Zeros, subnormals, the largest numbers, infinities and NaN.
  Values extremes() const;
};

constexpr Format kFp32{"fp32", 4, 23, 127};
constexpr Format kFp16{"fp16", 2, 10, 15};
constexpr Format kBf16{"bf16", 2, 7, 127};

// The same number with the same sign, or both NaN.
bool identical(double left, double right);

// Fails the test with the case's label unless the two are identical, or each within its `slack`.
void check_values(const std::string& label, const Values& actual, const Values& expected,
                  const Values& slack = {});

std::string describe(const std::vector<int64_t>& sizes);

}  // namespace numbers
