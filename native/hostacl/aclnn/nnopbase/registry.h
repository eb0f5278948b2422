// The objects behind handles. A handle is a serial number and is never used twice, so that a stale one
// is recognised, where CANN would read freed memory.
#pragma once

#include <memory>

namespace aclnn {

enum class Kind { tensor, scalar, int_array, float_array, bool_array, tensor_list, scalar_list, executor };

struct Object {
  virtual ~Object() = default;
};

void* enrol(Kind kind, std::shared_ptr<Object> object);

// These refuse NULL, a dead handle and a handle of another kind.
std::shared_ptr<Object> look_up(Kind kind, const void* handle);
std::shared_ptr<Object> withdraw(Kind kind, const void* handle);

template <class T>
std::shared_ptr<T> find(const void* handle) {
  return std::static_pointer_cast<T>(look_up(T::kKind, handle));
}

bool is_alive(const void* handle);

// Counts what would be a double free or a use after free in CANN, and refuses it.
[[noreturn]] void refuse_lifetime(const char* reason);

}  // namespace aclnn
