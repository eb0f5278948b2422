#include "array.h"

namespace {

using Getter = aclnnStatus (*)(const aclTensor*, int64_t**, uint64_t*);

Shape dims_from(Getter getter, const aclTensor* tensor) {
  int64_t* dims = nullptr;
  uint64_t count = 0;
  CHECK_EQ(getter(tensor, &dims, &count), 0);
  const Shape copy(dims, dims + count);
  delete[] dims;
  return copy;
}

const char* why_refused(const Shape& shape, const Shape& strides, int64_t offset, int64_t stored, void* data,
                        aclDataType dtype = ACL_FLOAT) {
  CHECK(!aclCreateTensor(shape.data(), shape.size(), dtype, strides.data(), offset, ACL_FORMAT_ND, &stored, 1,
                         data));
  return aclGetRecentErrMsg();
}

}  // namespace

TEST(a_tensor_copies_what_describes_it) {
  const Memory memory(256);
  Shape shape{2, 3};
  const int64_t stored = 10;
  const OwnedTensor tensor(
      aclCreateTensor(shape.data(), 2, ACL_BF16, nullptr, 4, ACL_FORMAT_NC, &stored, 1, memory.data()));
  shape = {0, 0};
  CHECK(dims_from(aclGetViewShape, tensor) == Shape{2, 3});
  CHECK(dims_from(aclGetViewStrides, tensor) == Shape{3, 1});
  CHECK(dims_from(aclGetStorageShape, tensor) == Shape{10});
  int64_t offset = 0;
  aclFormat format = ACL_FORMAT_UNDEFINED;
  aclDataType dtype = ACL_DT_UNDEFINED;
  void* data = nullptr;
  CHECK(aclGetViewOffset(tensor, &offset) == 0 && offset == 4);
  CHECK(aclGetFormat(tensor, &format) == 0 && format == ACL_FORMAT_NC);
  CHECK(aclGetDataType(tensor, &dtype) == 0 && dtype == ACL_BF16);
  CHECK_EQ(aclSetRawTensorAddr(tensor, memory.data() + 32), 0);
  CHECK(aclGetRawTensorAddr(tensor, &data) == 0 && data == memory.data() + 32);
  CHECK_EQ(aclGetFormat(tensor, nullptr), ACLNN_ERR_PARAM_NULLPTR);
}

TEST(impossible_tensors_are_refused) {
  const Memory memory(256);
  CHECK_CONTAINS(why_refused({4}, {1}, 0, 4, memory.data() + 16), "32-byte aligned");
  CHECK_CONTAINS(why_refused({2, 3}, {4, 1}, 1, 7, memory.data()), "needs 8 elements");
  CHECK_CONTAINS(why_refused({-1}, {1}, 0, 4, memory.data()), "viewDims [-1] has a negative");
  CHECK_CONTAINS(why_refused({2}, {-1}, 1, 4, memory.data()), "stride [-1] has a negative");
  CHECK_CONTAINS(why_refused({2}, {1}, -1, 4, memory.data()), "offset -1");
  CHECK_CONTAINS(why_refused({3}, {INT64_MAX}, 0, 4, memory.data()), "overflows");
  CHECK_CONTAINS(why_refused({2}, {1}, 1, 4, memory.data(), ACL_INT4), "inside a byte");
  CHECK_CONTAINS(why_refused({2}, {1}, 0, 4, memory.data(), ACL_STRING), "13 is not");
}

TEST(scalars_and_arrays_copy_their_values) {
  float reals[] = {1.5, 2.5};
  const bool flags[] = {true, false, true};
  const Owned<aclFloatArray, aclDestroyFloatArray> floats(aclCreateFloatArray(reals, 2));
  const Owned<aclBoolArray, aclDestroyBoolArray> bools(aclCreateBoolArray(flags, 3));
  const aclScalar* scalar = aclCreateScalar(reals, ACL_FLOAT);
  const Owned<aclScalarList, aclDestroyScalarList> scalars(aclCreateScalarList(&scalar, 1));
  reals[0] = reals[1] = 0;

  uint64_t size = 0;
  const float* read_floats = nullptr;
  const bool* read_bools = nullptr;
  const aclScalar* const* members = nullptr;
  hostaclScalarInfo info{};
  CHECK(hostaclReadFloatArray(floats, &read_floats, &size) == 0 && size == 2 && read_floats[1] == 2.5);
  CHECK(hostaclReadBoolArray(bools, &read_bools, &size) == 0 && size == 3 && read_bools[2]);
  CHECK(hostaclReadScalarList(scalars, &members, &size) == 0 && hostaclReadScalar(members[0], &info) == 0);
  CHECK(info.dtype == ACL_FLOAT && *static_cast<const float*>(info.value) == 1.5);
  CHECK(aclGetFloatArraySize(floats, &size) == 0 && size == 2);
  CHECK(aclGetBoolArraySize(bools, &size) == 0 && size == 3);
  CHECK(aclGetScalarListSize(scalars, &size) == 0 && size == 1);
  CHECK(aclGetIntArraySize(ints({}), &size) == 0 && size == 0);
  CHECK(!aclCreateIntArray(nullptr, 1) && !aclCreateScalar(nullptr, ACL_FLOAT));
}

TEST(a_stale_handle_is_refused_even_after_new_ones_are_made) {
  const uint64_t errors = hostaclLifetimeErrors();
  aclIntArray* stale = aclCreateIntArray(nullptr, 0);
  CHECK_EQ(aclDestroyIntArray(stale), 0);
  const OwnedInts fresh = ints({1});
  CHECK_EQ(aclDestroyIntArray(stale), ACLNN_ERR_PARAM_INVALID);
  CHECK_CONTAINS(aclGetRecentErrMsg(), "already destroyed");
  CHECK_EQ(aclDestroyTensor(reinterpret_cast<aclTensor*>(+fresh)), ACLNN_ERR_PARAM_INVALID);
  CHECK_CONTAINS(aclGetRecentErrMsg(), "got an aclIntArray");
  CHECK_EQ(aclDestroyTensor(nullptr), 0);
  CHECK_EQ(hostaclLifetimeErrors(), errors + 1);
  CHECK_EQ(hostaclLiveDescriptors(), 1u);
}

TEST(a_list_owns_its_members) {
  const Array x(ACL_FLOAT, {2});
  const uint64_t errors = hostaclLifetimeErrors();
  const aclTensor* member = x.describe();
  const aclTensor* twice[] = {member, member};
  CHECK(!aclCreateTensorList(twice, 2));
  aclTensorList* list = aclCreateTensorList(twice, 1);
  uint64_t size = 0;
  CHECK(aclGetTensorListSize(list, &size) == 0 && size == 1);
  CHECK(!aclCreateTensorList(twice, 1));
  CHECK_EQ(aclDestroyTensor(member), ACLNN_ERR_PARAM_INVALID);
  CHECK_EQ(hostaclLiveDescriptors(), 3u);
  CHECK_EQ(aclDestroyTensorList(list), 0);
  CHECK_EQ(hostaclLiveDescriptors(), 1u);
  CHECK_EQ(aclDestroyTensor(member), ACLNN_ERR_PARAM_INVALID);
  CHECK_EQ(hostaclLifetimeErrors(), errors + 4);
}

TEST(init_checks_its_config) {
  CHECK_EQ(aclnnInit("/missing.json"), ACLNN_ERR_PARAM_INVALID);
  CHECK_EQ(aclnnInit(nullptr), 0);
  CHECK_EQ(aclnnFinalize(), 0);
}
