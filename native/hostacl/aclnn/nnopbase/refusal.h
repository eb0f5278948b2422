// How a failed check becomes a status and an error text at the C boundary. Both libraries use it.
#pragma once

#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <string>

#include "hostacl/op.h"

namespace aclnn {

struct Refusal {
  aclnnStatus status;
  std::string reason;
};

[[noreturn]] [[gnu::format(printf, 2, 3)]] inline void refuse(aclnnStatus status, const char* format, ...) {
  char reason[1024];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  throw Refusal{status, reason};
}

// A macro, so that the text's arguments are built only on failure.
#define ACLNN_REQUIRE(condition, ...) \
  ((condition) ? void() : ::aclnn::refuse(ACLNN_ERR_PARAM_INVALID, __VA_ARGS__))

inline void require_pointer(const void* pointer, const char* name) {
  if (!pointer) refuse(ACLNN_ERR_PARAM_NULLPTR, "%s is NULL.", name);
}

inline aclnnStatus report(const char* function, aclnnStatus status, const char* reason) noexcept {
  char text[1200];
  std::snprintf(text, sizeof text, "%s: %s", function, reason);
  hostaclSetErrorText(text);
  return status;
}

// Call it inside a catch block.
inline aclnnStatus report_exception(const char* function) noexcept {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return report(function, refusal.status, refusal.reason.c_str());
  } catch (const std::exception& error) {
    return report(function, ACLNN_ERR_INNER, error.what());
  } catch (...) {
    return report(function, ACLNN_ERR_INNER, "an unknown exception was thrown.");
  }
}

template <class Body>
aclnnStatus guarded(const char* function, Body body) noexcept {
  try {
    body();
    return ACLNN_SUCCESS;
  } catch (...) {
    return report_exception(function);
  }
}

inline std::string shape_text(const int64_t* dims, size_t rank) {
  std::string text = "[";
  for (size_t axis = 0; axis < rank; ++axis) text += (axis ? ", " : "") + std::to_string(dims[axis]);
  return text + "]";
}

}  // namespace aclnn
