// Runs the suite on hostacl, with the tests of what only the host kernels promise.
#include <atomic>
#include <thread>

#include "device.h"
#include "hostacl/launch.h"
#include "mhc_post.h"
#include "relu_reduce_sum.h"
#include "simd/dispatch.h"
#include "vec_add.h"
#include "w8a16_matmul.h"

namespace device {
namespace {

aclrtStream opened = nullptr;

void open() {
  CHECK_EQ(aclrtSetDevice(0), ACL_SUCCESS);
  CHECK_EQ(aclrtCreateStream(&opened), ACL_SUCCESS);
}

// Returns what the last sync says, and leaves the device without a fault.
aclError reopen() {
  const aclError status = aclrtSynchronizeStream(opened);
  aclrtDestroyStream(opened);
  aclrtResetDevice(0);
  open();
  return status;
}

}  // namespace

void* stream() { return opened; }

void* allocate(size_t bytes) {
  void* memory = nullptr;
  CHECK_EQ(aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST), ACL_SUCCESS);
  return memory;
}

void release(void* memory) {
  aclrtSynchronizeStream(opened);
  aclrtFree(memory);
}

void upload(void* to, const void* from, size_t bytes) {
  CHECK_EQ(aclrtMemcpy(to, bytes, from, bytes, ACL_MEMCPY_HOST_TO_DEVICE), ACL_SUCCESS);
}

void download(void* to, const void* from, size_t bytes) {
  CHECK_EQ(aclrtSynchronizeStream(opened), ACL_SUCCESS);
  CHECK_EQ(aclrtMemcpy(to, bytes, from, bytes, ACL_MEMCPY_DEVICE_TO_HOST), ACL_SUCCESS);
}

bool is_fast() { return true; }

}  // namespace device

TEST(a_launch_returns_at_once_and_waits_its_turn) {
  static std::atomic<bool> go{false};
  const auto hold = [](uint32_t, uint32_t, const void*) {
    while (!go) std::this_thread::yield();
  };
  const device::Buffer x(std::vector<float>{1.5f});
  const device::Buffer out(std::vector<float>{0.0f});
  float* const result = reinterpret_cast<float*>(out.data());
  CHECK_EQ(hostaclLaunch(device::stream(), 1, hold, nullptr, 0), ACL_SUCCESS);
  vec_add_do_fp32(0, device::stream(), x.data(), x.data(), result, 1);
  const float early = *result;
  go = true;
  CHECK_EQ(aclrtSynchronizeStream(device::stream()), ACL_SUCCESS);
  CHECK_EQ(early, 0.0f);
  CHECK_EQ(*result, 3.0f);
}

TEST(bad_arguments_of_void_launchers_fail_the_sync) {
  vec_add_do_fp32(0, device::stream(), nullptr, nullptr, nullptr, -1);
  CHECK_EQ(aclrtSynchronizeStream(device::stream()), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
#ifndef KERNELS_ARE_ASCENDC  // an NPU's trap carries no text, so those print it
  CHECK_CONTAINS(aclGetRecentErrMsg(), "vec_add: n is negative");
#endif
  device::reopen();
  mhc_post_do_fp16(0, device::stream(), nullptr, nullptr, nullptr, 1, 1, 1, 1);
  CHECK_EQ(device::reopen(), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
  relu_reduce_sum_do_fp32(0, device::stream(), nullptr, nullptr, nullptr, ReduceTiling{});
  CHECK_EQ(device::reopen(), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION);
}

#ifndef KERNELS_ARE_ASCENDC
TEST(a_refusal_sets_the_error_text) {
  CHECK_EQ(w8a16_matmul_do(0, device::stream(), nullptr, nullptr, nullptr, nullptr, 1, -1, 1, 1, 0),
           ACL_ERROR_INVALID_PARAM);
  CHECK_CONTAINS(aclGetRecentErrMsg(), "a size is negative");
}
#endif

int main(int argc, char** argv) {
  if (simd::isa_missing()) return simd::skip_exit_code;
  CHECK_EQ(aclInit(nullptr), ACL_SUCCESS);
  device::open();
  const int exit_code = testing::run_all(argc, argv);
  aclrtDestroyStream(device::stream());
  aclrtResetDevice(0);
  aclFinalize();
  return exit_code;
}
