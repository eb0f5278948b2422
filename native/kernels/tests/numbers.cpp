#include "numbers.h"

#include <cmath>
#include <cstring>
#include <random>

#include "testing/check.h"

namespace numbers {
namespace {

// The exponent of a finite value; subnormals share the least one.
int exponent_in(const Format& format, double value) {
  return std::max(value == 0 ? INT32_MIN : std::ilogb(value), 1 - format.exponent_bias);
}

uint32_t sign_bit(const Format& format) { return 1u << (8 * format.bytes - 1); }

uint32_t infinity_bits(const Format& format) {
  return (2u * format.exponent_bias + 1) << format.fraction_bits;
}

}  // namespace

double Format::round(double value) const {
  if (!std::isfinite(value)) return value;
  const double last_place = std::ldexp(1.0, exponent_in(*this, value) - fraction_bits);
  const double rounded = std::nearbyint(value / last_place) * last_place;
  return exponent_in(*this, rounded) > exponent_bias ? std::copysign(INFINITY, value) : rounded;
}

uint32_t Format::to_bits(double value) const {
  if (std::isnan(value)) return sign_bit(*this) - 1;  // the payload most easily rounded away
  const uint32_t sign = std::signbit(value) ? sign_bit(*this) : 0;
  const double size = std::fabs(round(value));
  if (std::isinf(size)) return sign | infinity_bits(*this);
  const int exponent = exponent_in(*this, size);
  const auto significand = static_cast<uint32_t>(std::ldexp(size, fraction_bits - exponent));
  return sign | (((exponent + exponent_bias - 1) << fraction_bits) + significand);
}

double Format::from_bits(uint32_t bits) const {
  const double sign = bits & sign_bit(*this) ? -1 : 1;
  const uint32_t size = bits & (sign_bit(*this) - 1);
  if (size >= infinity_bits(*this)) return size == infinity_bits(*this) ? sign * INFINITY : NAN;
  const int exponent = std::max<int>(size >> fraction_bits, 1);
  return sign *
         std::ldexp(size - ((exponent - 1) << fraction_bits), exponent - exponent_bias - fraction_bits);
}

Bytes Format::encode(const Values& values) const {
  Bytes data(values.size() * bytes);
  for (size_t i = 0; i < values.size(); ++i) {
    const uint32_t bits = to_bits(values[i]);
    std::memcpy(&data[i * bytes], &bits, bytes);
  }
  return data;
}

Values Format::decode(const Bytes& data) const {
  Values values(data.size() / bytes);
  for (size_t i = 0; i < values.size(); ++i) {
    uint32_t bits = 0;
    std::memcpy(&bits, &data[i * bytes], bytes);
    values[i] = from_bits(bits);
  }
  return values;
}

Values Format::uniform(int64_t count, double low, double high, unsigned seed) const {
  std::minstd_rand generator(seed);
  Values values(count);
  for (double& value : values) value = round(low + (high - low) * generator() / generator.max());
  return values;
}

Values Format::extremes() const {
  const double least = from_bits(1);
  const double least_normal = from_bits(1u << fraction_bits);
  const double largest = from_bits(infinity_bits(*this) - 1);
  return {0.0, -0.0, least, -3 * least, least_normal, 0.5, -1.0, largest, -largest, INFINITY, -INFINITY, NAN};
}

bool identical(double left, double right) {
  return std::isnan(left) ? std::isnan(right) : left == right && std::signbit(left) == std::signbit(right);
}

void check_values(const std::string& label, const Values& actual, const Values& expected,
                  const Values& slack) {
  CHECK_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    if (identical(actual[i], expected[i])) continue;
    if (!slack.empty() && std::isfinite(expected[i]) && std::fabs(actual[i] - expected[i]) <= slack[i])
      continue;
    std::ostringstream what;
    what.precision(9);
    what << label << ": element " << i << " is " << actual[i] << ", expected " << expected[i];
    testing::fail(__FILE__, __LINE__, what.str());
  }
}

std::string describe(const std::vector<int64_t>& sizes) {
  std::string text = " [";
  for (int64_t size : sizes) text += " " + std::to_string(size);
  return text + " ]";
}

}  // namespace numbers
