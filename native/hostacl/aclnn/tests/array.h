// Device tensors for the tests, read and written as doubles, by code that the operators do not share.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

#include "hostacl/op.h"
#include "testing/check.h"

using Shape = std::vector<int64_t>;
using Values = std::vector<double>;

constexpr aclDataType kFloatTypes[] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16};

// Outputs large enough to be streamed take ThreadSanitizer a minute, and it cannot see such stores.
#ifdef __SANITIZE_THREAD__
constexpr bool kTestsStreaming = false;
#else
constexpr bool kTestsStreaming = true;
#endif

enum class Layout {
  contiguous,
  shifted,     // contiguous from an offset, so that no vector is aligned
  transposed,  // the last two axes
  gapped,      // every stride is larger than it need be
};
constexpr Layout kLayouts[] = {Layout::contiguous, Layout::shifted, Layout::transposed, Layout::gapped};

aclrtStream test_stream();
int64_t count_of(const Shape& shape);

// The nearest value of a float type, ties to even.
double rounded(double value, aclDataType dtype);

// The largest relative error of that rounding.
double roundoff(aclDataType dtype);

// Repeatable values in [-scale, scale] that `dtype` holds exactly.
Values random_values(int64_t count, aclDataType dtype, double scale = 4);

class Memory {
 public:
  explicit Memory(size_t size);
  ~Memory();
  Memory(const Memory&) = delete;
  char* data() const { return data_; }

 private:
  char* data_ = nullptr;
};

class Array {
 public:
  // Without values it is an output.
  Array(aclDataType dtype, const Shape& shape, const Values& values = {}, Layout layout = Layout::contiguous);
  Array(const Array&) = delete;
  ~Array() { aclDestroyTensor(handle_); }

  operator aclTensor*() const { return handle_; }
  aclTensor* describe() const;  // another descriptor, which the caller owns
  char* data() const { return memory_.data(); }

  // Also checks that nothing outside the view was written.
  Values read() const;

 private:
  std::vector<int64_t> positions() const;

  aclDataType dtype_;
  Shape shape_;
  Shape strides_;
  int64_t offset_;
  int64_t stored_;
  Memory memory_;
  aclTensor* handle_;
};

// Destroys a descriptor at the end of the scope.
template <class Handle, aclnnStatus (*destroy)(const Handle*)>
class Owned {
 public:
  explicit Owned(Handle* handle) : handle_(handle) { CHECK(handle); }
  Owned(const Owned&) = delete;
  ~Owned() { destroy(handle_); }
  operator Handle*() const { return handle_; }

 private:
  Handle* handle_;
};
using OwnedTensor = Owned<aclTensor, aclDestroyTensor>;
using OwnedScalar = Owned<aclScalar, aclDestroyScalar>;
using OwnedInts = Owned<aclIntArray, aclDestroyIntArray>;
using OwnedList = Owned<aclTensorList, aclDestroyTensorList>;

OwnedScalar real(double value);
OwnedScalar integer(int64_t value);
OwnedInts ints(const Shape& values);
OwnedTensor view(void* data, aclDataType dtype, const Shape& shape, const Shape& strides,
                 const Shape& storage, aclFormat format = ACL_FORMAT_ND);

using PhaseOne = std::function<aclnnStatus(uint64_t*, aclOpExecutor**)>;
using PhaseTwo = aclnnStatus (*)(void*, uint64_t, aclOpExecutor*, aclrtStream);

void run_both_phases(const PhaseOne& first, PhaseTwo second);
void check_refusal(const PhaseOne& first, aclnnStatus status, const char* text, const char* file, int line);

// Each element is within `relative` of its own size plus `absolute`. NaN matches NaN.
void check_close(const Values& actual, const Values& expected, double relative, double absolute,
                 const char* file, int line);

#define PHASE_ONE(op, ...) \
  [&](uint64_t* size, aclOpExecutor** made) { return op##GetWorkspaceSize(__VA_ARGS__, size, made); }
#define RUN(op, ...) run_both_phases(PHASE_ONE(op, __VA_ARGS__), op)
#define CHECK_REFUSED(status, text, op, ...) \
  check_refusal(PHASE_ONE(op, __VA_ARGS__), status, text, __FILE__, __LINE__)
#define CHECK_INVALID(text, op, ...) CHECK_REFUSED(ACLNN_ERR_PARAM_INVALID, text, op, __VA_ARGS__)
#define CHECK_CLOSE(actual, expected, relative, absolute) \
  check_close(actual, expected, relative, absolute, __FILE__, __LINE__)
#define CHECK_VALUES(actual, ...) check_close(actual, __VA_ARGS__, 0, 0, __FILE__, __LINE__)
