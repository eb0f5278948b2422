#include "array.h"

#include <cstring>
#include <random>

#include "hostacl/inspect.h"

namespace {

constexpr unsigned char kUntouched = 0xa5;

struct FloatFormat {
  int exponent_bits;
  int fraction_bits;
  bool has_infinity = true;

  int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
  uint64_t sign() const { return uint64_t{1} << (exponent_bits + fraction_bits); }
  uint64_t overflow() const { return has_infinity ? sign() - (uint64_t{1} << fraction_bits) : sign() - 1; }

  uint64_t encode(double value) const {
    if (std::isnan(value)) return sign() - 1;
    const double size = std::fmin(std::fabs(value), 0x1p200);
    const int exponent = size == 0 ? least_exponent() : std::max(std::ilogb(size), least_exponent());
    const auto units = uint64_t(std::nearbyint(std::ldexp(size, fraction_bits - exponent)));
    const uint64_t code = (uint64_t(exponent - least_exponent()) << fraction_bits) + units;
    return std::min(code, overflow()) | (std::signbit(value) ? sign() : 0);
  }

  double decode(uint64_t bits) const {
    const uint64_t code = bits & (sign() - 1);
    const int field = int(code >> fraction_bits);
    const double fraction = std::ldexp(double(code & ((uint64_t{1} << fraction_bits) - 1)), -fraction_bits);
    double size = field ? std::ldexp(1 + fraction, field - 1 + least_exponent())
                        : std::ldexp(fraction, least_exponent());
    if (code >= overflow()) size = has_infinity && code == overflow() ? INFINITY : NAN;
    return bits & sign() ? -size : size;
  }
};

// Only those whose rounding the tests do by hand.
const FloatFormat* small_format(aclDataType dtype) {
  static constexpr FloatFormat fp16{5, 10}, bf16{8, 7}, e5m2{5, 2}, e4m3{4, 3, false};
  if (dtype == ACL_FLOAT16 || dtype == ACL_BF16) return dtype == ACL_BF16 ? &bf16 : &fp16;
  return dtype == ACL_FLOAT8_E5M2 ? &e5m2 : dtype == ACL_FLOAT8_E4M3FN ? &e4m3 : nullptr;
}

bool is_float(aclDataType dtype) { return dtype == ACL_FLOAT || dtype == ACL_DOUBLE || small_format(dtype); }

void store(void* to, aclDataType dtype, double value) {
  if (dtype == ACL_DOUBLE) return void(*static_cast<double*>(to) = value);
  if (dtype == ACL_FLOAT) return void(*static_cast<float*>(to) = float(value));
  const uint64_t bits = small_format(dtype) ? small_format(dtype)->encode(value) : uint64_t(int64_t(value));
  std::memcpy(to, &bits, aclDataTypeSize(dtype));
}

double load(const void* from, aclDataType dtype) {
  if (dtype == ACL_DOUBLE) return *static_cast<const double*>(from);
  if (dtype == ACL_FLOAT) return *static_cast<const float*>(from);
  uint64_t bits = 0;
  std::memcpy(&bits, from, aclDataTypeSize(dtype));
  if (small_format(dtype)) return small_format(dtype)->decode(bits);
  const bool is_signed = dtype == ACL_INT8 || dtype == ACL_INT16 || dtype == ACL_INT32 || dtype == ACL_INT64;
  const int unused = 64 - 8 * int(aclDataTypeSize(dtype));
  return is_signed ? double(int64_t(bits << unused) >> unused) : double(bits);
}

Shape strides_of(Shape shape, Layout layout) {
  const size_t rank = shape.size();
  const bool swaps = layout == Layout::transposed && rank >= 2;
  const int64_t gap = layout == Layout::gapped;
  if (swaps) std::swap(shape[rank - 1], shape[rank - 2]);
  Shape strides(rank);
  int64_t stride = 1 + gap;
  for (size_t axis = rank; axis-- > 0; stride = stride * shape[axis] + gap) strides[axis] = stride;
  if (swaps) std::swap(strides[rank - 1], strides[rank - 2]);
  return strides;
}

int64_t stored_count(const Shape& shape, const Shape& strides, int64_t offset) {
  constexpr int64_t kGuard = 32;
  int64_t count = offset + kGuard;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    count += std::max<int64_t>(shape[axis] - 1, 0) * strides[axis];
  return count;
}

aclrtStream stream = nullptr;

}  // namespace

aclrtStream test_stream() { return stream; }

int64_t count_of(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t dim : shape) count *= dim;
  return count;
}

double rounded(double value, aclDataType dtype) {
  if (small_format(dtype)) return small_format(dtype)->decode(small_format(dtype)->encode(value));
  return dtype == ACL_FLOAT ? float(value) : value;
}

double roundoff(aclDataType dtype) {
  if (small_format(dtype)) return std::ldexp(1, -1 - small_format(dtype)->fraction_bits);
  return dtype == ACL_FLOAT ? 0x1p-24 : 0x1p-53;
}

Values random_values(int64_t count, aclDataType dtype, double scale) {
  static std::minstd_rand generator;
  Values values(count);
  for (double& value : values) {
    value = (2.0 * generator() / generator.max() - 1) * scale;
    value = is_float(dtype) ? rounded(value, dtype) : std::round(value);
  }
  return values;
}

Memory::Memory(size_t size) {
  if (size > 0) CHECK_EQ(aclrtMalloc(reinterpret_cast<void**>(&data_), size, ACL_MEM_MALLOC_HUGE_FIRST), 0);
}

Memory::~Memory() {
  if (data_) aclrtFree(data_);
}

Array::Array(aclDataType dtype, const Shape& shape, const Values& values, Layout layout)
    : dtype_(dtype),
      shape_(shape),
      strides_(strides_of(shape, layout)),
      offset_(layout == Layout::shifted || layout == Layout::gapped ? 3 : 0),
      stored_(stored_count(shape, strides_, offset_)),
      memory_(stored_ * aclDataTypeSize(dtype)),
      handle_(describe()) {
  CHECK(handle_);
  std::memset(data(), kUntouched, stored_ * aclDataTypeSize(dtype));
  if (values.empty()) return;
  CHECK_EQ(int64_t(values.size()), count_of(shape));
  const double* value = values.data();
  for (const int64_t at : positions()) store(data() + at * aclDataTypeSize(dtype), dtype, *value++);
}

aclTensor* Array::describe() const {
  return aclCreateTensor(shape_.data(), shape_.size(), dtype_, strides_.data(), offset_, ACL_FORMAT_ND,
                         &stored_, 1, data());
}

std::vector<int64_t> Array::positions() const {
  std::vector<int64_t> positions{offset_};
  for (size_t axis = 0; axis < shape_.size(); ++axis) {
    std::vector<int64_t> finer;
    for (const int64_t start : positions) {
      for (int64_t i = 0; i < shape_[axis]; ++i) finer.push_back(start + i * strides_[axis]);
    }
    positions.swap(finer);
  }
  return positions;
}

Values Array::read() const {
  const size_t size = aclDataTypeSize(dtype_);
  std::vector<unsigned char> bytes(data(), data() + stored_ * size);
  Values values;
  for (const int64_t at : positions()) {
    values.push_back(load(&bytes[at * size], dtype_));
    std::memset(&bytes[at * size], kUntouched, size);
  }
  CHECK(std::count(bytes.begin(), bytes.end(), kUntouched) == int64_t(bytes.size()));
  return values;
}

OwnedScalar real(double value) { return OwnedScalar(aclCreateScalar(&value, ACL_DOUBLE)); }
OwnedScalar integer(int64_t value) { return OwnedScalar(aclCreateScalar(&value, ACL_INT64)); }
OwnedInts ints(const Shape& values) { return OwnedInts(aclCreateIntArray(values.data(), values.size())); }

OwnedTensor view(void* data, aclDataType dtype, const Shape& shape, const Shape& strides,
                 const Shape& storage, aclFormat format) {
  return OwnedTensor(aclCreateTensor(shape.data(), shape.size(), dtype,
                                     strides.empty() ? nullptr : strides.data(), 0, format, storage.data(),
                                     storage.size(), data));
}

void run_both_phases(const PhaseOne& first, PhaseTwo second) {
  uint64_t size = 0;
  aclOpExecutor* executor = nullptr;
  if (first(&size, &executor) != ACLNN_SUCCESS) throw std::runtime_error(aclGetRecentErrMsg());
  const Memory workspace(size);
  if (second(workspace.data(), size, executor, stream) != 0) throw std::runtime_error(aclGetRecentErrMsg());
  CHECK_EQ(aclrtSynchronizeStream(stream), 0);
}

void check_refusal(const PhaseOne& first, aclnnStatus status, const char* text, const char* file, int line) {
  uint64_t size = 0;
  aclOpExecutor* executor = nullptr;
  testing::check_equal(first(&size, &executor), status, "the status", file, line);
  testing::check_contains(aclGetRecentErrMsg(), text, file, line);
  if (executor) testing::fail(file, line, "a refusal made an executor");
}

void check_close(const Values& actual, const Values& expected, double relative, double absolute,
                 const char* file, int line) {
  testing::check_equal(actual.size(), expected.size(), "the count", file, line);
  for (size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] == expected[i] || (std::isnan(actual[i]) && std::isnan(expected[i]))) continue;
    if (std::fabs(actual[i] - expected[i]) < absolute + relative * std::fabs(expected[i])) continue;
    char text[100];
    std::snprintf(text, sizeof text, "element %zu is %.12g, expected %.12g", i, actual[i], expected[i]);
    testing::fail(file, line, text);
  }
}

int main(int argc, char** argv) {
  if (aclInit(nullptr) || aclrtSetDevice(0) || aclrtCreateStream(&stream)) return 1;
  const int status = testing::run_all(argc, argv);
  const bool leaked = hostaclLiveDescriptors() || hostaclLiveExecutors() || hostaclLiveAllocations();
  if (leaked) std::puts("a descriptor, an executor or an allocation leaked");
  return aclrtDestroyStream(stream) || aclrtResetDevice(0) || aclFinalize() || leaked || status;
}
