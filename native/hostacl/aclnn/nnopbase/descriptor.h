// What all descriptors share, and the tensor, which executors need to see.
#pragma once

#include <atomic>
#include <vector>

#include "refusal.h"
#include "registry.h"

namespace aclnn {

// Of device memory, for tensors and workspaces: the unit of the AI Core's transfers.
constexpr uintptr_t kDataAlignment = 32;

// A descriptor that a list can own.
struct Member : Object {
  std::atomic<bool> listed{false};
};

struct TensorDescriptor : Member {
  static constexpr Kind kKind = Kind::tensor;

  aclDataType dtype;
  aclFormat format;
  std::vector<int64_t> dims;
  std::vector<int64_t> strides;
  std::vector<int64_t> storage_dims;
  int64_t offset;
  int64_t elements;
  int64_t offset_bytes;
  int64_t storage_bytes;
  void* data = nullptr;

  void move_to(void* address);
};

// Refuses a type that has no fixed size.
int64_t element_bits(aclDataType dtype);

// The body of a creator: `make` returns the new object.
template <class Handle, class Make>
Handle* create(const char* function, Make make) noexcept {
  void* handle = nullptr;
  guarded(function, [&] {
    auto object = make();
    handle = enrol(decltype(object)::element_type::kKind, std::move(object));
  });
  return static_cast<Handle*>(handle);
}

// The body of a destroyer. A member of a list is refused, since the list will destroy it again.
aclnnStatus destroy(const char* function, Kind kind, const void* handle) noexcept;

}  // namespace aclnn
