// aclTensor: creation, with the checks that CANN leaves to the hardware, and the getters.
#include <algorithm>

#include "descriptor.h"

namespace aclnn {
namespace {

using Dims = std::vector<int64_t>;

constexpr uint64_t kMaxRank = 25;  // what a CANN shape holds; operators take 8

std::string text(const Dims& dims) { return shape_text(dims.data(), dims.size()); }

int64_t multiply_add(int64_t a, int64_t b, int64_t c = 0) {
  int64_t result;
  ACLNN_REQUIRE(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result),
                "the tensor's size overflows 64 bits.");
  return result;
}

Dims read_dims(const int64_t* values, uint64_t count, const char* name) {
  if (count == 0) return {};
  require_pointer(values, name);
  ACLNN_REQUIRE(count <= kMaxRank, "%s has %lu entries; the limit is %lu.", name, count, kMaxRank);
  Dims dims(values, values + count);
  ACLNN_REQUIRE(*std::min_element(dims.begin(), dims.end()) >= 0, "%s %s has a negative entry.", name,
                text(dims).c_str());
  return dims;
}

int64_t product(const Dims& dims) {
  int64_t result = 1;
  for (const int64_t dim : dims) result = multiply_add(result, dim);
  return result;
}

Dims contiguous_strides(const Dims& dims) {
  Dims strides(dims.size());
  int64_t stride = 1;
  for (size_t axis = dims.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride = multiply_add(stride, std::max<int64_t>(dims[axis], 1));
  }
  return strides;
}

// How many elements of the storage the view needs.
int64_t reach(const TensorDescriptor& tensor) {
  if (tensor.elements == 0) return 0;
  int64_t end = multiply_add(tensor.offset, 1, 1);
  for (size_t axis = 0; axis < tensor.dims.size(); ++axis) {
    end = multiply_add(tensor.dims[axis] - 1, tensor.strides[axis], end);
  }
  return end;
}

void place_in_storage(TensorDescriptor& tensor) {
  const int64_t bits = element_bits(tensor.dtype);
  const int64_t stored = product(tensor.storage_dims);
  ACLNN_REQUIRE(tensor.offset >= 0, "offset %ld is negative.", tensor.offset);
  ACLNN_REQUIRE(reach(tensor) <= stored,
                "the view %s with strides %s and offset %ld needs %ld elements, but its storage %s has %ld.",
                text(tensor.dims).c_str(), text(tensor.strides).c_str(), tensor.offset, reach(tensor),
                text(tensor.storage_dims).c_str(), stored);
  const int64_t offset_bits = multiply_add(tensor.offset, bits);
  ACLNN_REQUIRE(offset_bits % 8 == 0, "offset %ld starts inside a byte.", tensor.offset);
  tensor.offset_bytes = offset_bits / 8;
  tensor.storage_bytes = multiply_add(stored, bits, 7) / 8;
}

aclnnStatus get_dims(const char* function, const aclTensor* tensor, Dims TensorDescriptor::* field,
                     int64_t** values, uint64_t* count) {
  return guarded(function, [&] {
    const Dims& dims = (*find<TensorDescriptor>(tensor)).*field;
    require_pointer(values, "the pointer for the array");
    require_pointer(count, "the pointer for its length");
    *values = new int64_t[dims.size()];
    std::copy(dims.begin(), dims.end(), *values);
    *count = dims.size();
  });
}

template <class T>
aclnnStatus get(const char* function, const aclTensor* tensor, T TensorDescriptor::* field, T* result) {
  return guarded(function, [&] {
    require_pointer(result, "the pointer for the result");
    *result = (*find<TensorDescriptor>(tensor)).*field;
  });
}

}  // namespace

int64_t element_bits(aclDataType dtype) {
  const int64_t bits = dtype == ACL_INT4 ? 4 : 8 * int64_t(aclDataTypeSize(dtype));
  ACLNN_REQUIRE(bits > 0, "%d is not an aclDataType that hostacl can store.", int(dtype));
  return bits;
}

void TensorDescriptor::move_to(void* address) {
  ACLNN_REQUIRE(reinterpret_cast<uintptr_t>(address) % kDataAlignment == 0,
                "the data at %p is not 32-byte aligned. Pass the start of the storage, and an offset.",
                address);
  data = address;
}

}  // namespace aclnn

using namespace aclnn;

aclTensor* aclCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t* stride, int64_t offset, aclFormat format,
                           const int64_t* storageDims, uint64_t storageDimsNum, void* tensorData) {
  return create<aclTensor>(__func__, [&] {
    auto tensor = std::make_shared<TensorDescriptor>();
    tensor->dtype = dataType;
    tensor->format = format;
    tensor->dims = read_dims(viewDims, viewDimsNum, "viewDims");
    tensor->strides = stride ? read_dims(stride, viewDimsNum, "stride") : contiguous_strides(tensor->dims);
    tensor->storage_dims = read_dims(storageDims, storageDimsNum, "storageDims");
    tensor->offset = offset;
    tensor->elements = product(tensor->dims);
    place_in_storage(*tensor);
    tensor->move_to(tensorData);
    return tensor;
  });
}

aclnnStatus aclDestroyTensor(const aclTensor* tensor) { return destroy(__func__, Kind::tensor, tensor); }

aclnnStatus aclGetViewShape(const aclTensor* tensor, int64_t** viewDims, uint64_t* viewDimsNum) {
  return get_dims(__func__, tensor, &TensorDescriptor::dims, viewDims, viewDimsNum);
}

aclnnStatus aclGetStorageShape(const aclTensor* tensor, int64_t** storageDims, uint64_t* storageDimsNum) {
  return get_dims(__func__, tensor, &TensorDescriptor::storage_dims, storageDims, storageDimsNum);
}

aclnnStatus aclGetViewStrides(const aclTensor* tensor, int64_t** stridesValue, uint64_t* stridesNum) {
  return get_dims(__func__, tensor, &TensorDescriptor::strides, stridesValue, stridesNum);
}

aclnnStatus aclGetViewOffset(const aclTensor* tensor, int64_t* offset) {
  return get(__func__, tensor, &TensorDescriptor::offset, offset);
}

aclnnStatus aclGetFormat(const aclTensor* tensor, aclFormat* format) {
  return get(__func__, tensor, &TensorDescriptor::format, format);
}

aclnnStatus aclGetDataType(const aclTensor* tensor, aclDataType* dataType) {
  return get(__func__, tensor, &TensorDescriptor::dtype, dataType);
}

aclnnStatus aclGetRawTensorAddr(const aclTensor* tensor, void** addr) {
  return get(__func__, tensor, &TensorDescriptor::data, addr);
}

aclnnStatus aclSetRawTensorAddr(aclTensor* tensor, void* addr) {
  return guarded(__func__, [&] { find<TensorDescriptor>(tensor)->move_to(addr); });
}

aclnnStatus hostaclReadTensor(const aclTensor* tensor, hostaclTensorInfo* info) {
  return guarded(__func__, [&] {
    const auto found = find<TensorDescriptor>(tensor);
    require_pointer(info, "info");
    *info = {found->dtype,
             found->format,
             found->dims.size(),
             found->dims.data(),
             found->strides.data(),
             found->offset,
             found->elements,
             found->storage_dims.size(),
             found->storage_dims.data()};
  });
}
