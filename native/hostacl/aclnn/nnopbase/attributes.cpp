// Scalars, arrays and lists: the descriptors that hold their own values.
#include <algorithm>
#include <cstring>

#include "descriptor.h"

namespace aclnn {
namespace {

struct Scalar : Member {
  static constexpr Kind kKind = Kind::scalar;
  aclDataType dtype;
  alignas(double) unsigned char value[2 * sizeof(double)];  // the widest is COMPLEX128
};

template <class T, Kind kind>
struct Sequence : Object {
  static constexpr Kind kKind = kind;

  Sequence(const T* source, uint64_t count) : values(new T[count]), size(count) {
    if (count > 0) require_pointer(source, "value");
    std::copy_n(source, count, values.get());
  }

  std::unique_ptr<T[]> values;  // std::vector<bool> has no array to show
  uint64_t size;
};

using IntArray = Sequence<int64_t, Kind::int_array>;
using FloatArray = Sequence<float, Kind::float_array>;
using BoolArray = Sequence<bool, Kind::bool_array>;
using TensorList = Sequence<const aclTensor*, Kind::tensor_list>;
using ScalarList = Sequence<const aclScalar*, Kind::scalar_list>;

// Takes all of the members or none. A NULL member stands for an absent one.
template <class List, class Item, class Handle>
std::shared_ptr<List> adopt(const Handle* const* handles, uint64_t count) {
  auto list = std::make_shared<List>(handles, count);
  std::vector<std::shared_ptr<Member>> members;
  for (uint64_t i = 0; i < count; ++i) {
    if (handles[i]) members.push_back(find<Item>(handles[i]));
  }
  for (size_t i = 0; i < members.size(); ++i) {
    if (!members[i]->listed.exchange(true)) continue;
    while (i-- > 0) members[i]->listed = false;
    refuse_lifetime(
        "a member is listed twice, here or in another list, and would be destroyed twice. "
        "Create a descriptor for each entry.");
  }
  return list;
}

template <class List>
aclnnStatus destroy_list(const char* function, Kind member_kind, const void* handle) {
  if (!handle) return ACLNN_SUCCESS;
  return guarded(function, [&] {
    const auto list = std::static_pointer_cast<List>(withdraw(List::kKind, handle));
    for (uint64_t i = 0; i < list->size; ++i) {
      if (list->values[i]) withdraw(member_kind, list->values[i]);
    }
  });
}

template <class Stored, class T>
aclnnStatus read(const char* function, const void* handle, const T** values, uint64_t* size) {
  return guarded(function, [&] {
    const auto found = find<Stored>(handle);
    require_pointer(values, "the pointer for the values");
    require_pointer(size, "size");
    *values = found->values.get();
    *size = found->size;
  });
}

template <class Stored>
aclnnStatus get_size(const char* function, const void* handle, uint64_t* size) {
  const typename decltype(Stored::values)::element_type* unused;
  return read<Stored>(function, handle, &unused, size);
}

}  // namespace

aclnnStatus destroy(const char* function, Kind kind, const void* handle) noexcept {
  if (!handle) return ACLNN_SUCCESS;
  return guarded(function, [&] {
    const auto member = std::dynamic_pointer_cast<Member>(look_up(kind, handle));
    if (member && member->listed) {
      refuse_lifetime("a list owns this descriptor and will destroy it. Destroy only the list.");
    }
    withdraw(kind, handle);
  });
}

}  // namespace aclnn

using namespace aclnn;

aclScalar* aclCreateScalar(void* value, aclDataType dataType) {
  return create<aclScalar>(__func__, [&] {
    require_pointer(value, "value");
    auto scalar = std::make_shared<Scalar>();
    scalar->dtype = dataType;
    std::memcpy(scalar->value, value, (element_bits(dataType) + 7) / 8);
    return scalar;
  });
}

aclIntArray* aclCreateIntArray(const int64_t* value, uint64_t size) {
  return create<aclIntArray>(__func__, [&] { return std::make_shared<IntArray>(value, size); });
}

aclFloatArray* aclCreateFloatArray(const float* value, uint64_t size) {
  return create<aclFloatArray>(__func__, [&] { return std::make_shared<FloatArray>(value, size); });
}

aclBoolArray* aclCreateBoolArray(const bool* value, uint64_t size) {
  return create<aclBoolArray>(__func__, [&] { return std::make_shared<BoolArray>(value, size); });
}

aclTensorList* aclCreateTensorList(const aclTensor* const* value, uint64_t size) {
  return create<aclTensorList>(__func__, [&] { return adopt<TensorList, TensorDescriptor>(value, size); });
}

aclScalarList* aclCreateScalarList(const aclScalar* const* value, uint64_t size) {
  return create<aclScalarList>(__func__, [&] { return adopt<ScalarList, Scalar>(value, size); });
}

aclnnStatus aclDestroyScalar(const aclScalar* scalar) { return destroy(__func__, Kind::scalar, scalar); }

aclnnStatus aclDestroyIntArray(const aclIntArray* array) { return destroy(__func__, Kind::int_array, array); }

aclnnStatus aclDestroyFloatArray(const aclFloatArray* array) {
  return destroy(__func__, Kind::float_array, array);
}

aclnnStatus aclDestroyBoolArray(const aclBoolArray* array) {
  return destroy(__func__, Kind::bool_array, array);
}

aclnnStatus aclDestroyTensorList(const aclTensorList* array) {
  return destroy_list<TensorList>(__func__, Kind::tensor, array);
}

aclnnStatus aclDestroyScalarList(const aclScalarList* array) {
  return destroy_list<ScalarList>(__func__, Kind::scalar, array);
}

aclnnStatus aclGetIntArraySize(const aclIntArray* array, uint64_t* size) {
  return get_size<IntArray>(__func__, array, size);
}

aclnnStatus aclGetFloatArraySize(const aclFloatArray* array, uint64_t* size) {
  return get_size<FloatArray>(__func__, array, size);
}

aclnnStatus aclGetBoolArraySize(const aclBoolArray* array, uint64_t* size) {
  return get_size<BoolArray>(__func__, array, size);
}

aclnnStatus aclGetTensorListSize(const aclTensorList* tensorList, uint64_t* size) {
  return get_size<TensorList>(__func__, tensorList, size);
}

aclnnStatus aclGetScalarListSize(const aclScalarList* scalarList, uint64_t* size) {
  return get_size<ScalarList>(__func__, scalarList, size);
}

aclnnStatus hostaclReadScalar(const aclScalar* scalar, hostaclScalarInfo* info) {
  return guarded(__func__, [&] {
    const auto found = find<Scalar>(scalar);
    require_pointer(info, "info");
    *info = {found->dtype, found->value};
  });
}

aclnnStatus hostaclReadIntArray(const aclIntArray* array, const int64_t** values, uint64_t* size) {
  return read<IntArray>(__func__, array, values, size);
}

aclnnStatus hostaclReadFloatArray(const aclFloatArray* array, const float** values, uint64_t* size) {
  return read<FloatArray>(__func__, array, values, size);
}

aclnnStatus hostaclReadBoolArray(const aclBoolArray* array, const bool** values, uint64_t* size) {
  return read<BoolArray>(__func__, array, values, size);
}

aclnnStatus hostaclReadTensorList(const aclTensorList* list, const aclTensor* const** members,
                                  uint64_t* size) {
  return read<TensorList>(__func__, list, members, size);
}

aclnnStatus hostaclReadScalarList(const aclScalarList* list, const aclScalar* const** members,
                                  uint64_t* size) {
  return read<ScalarList>(__func__, list, members, size);
}
