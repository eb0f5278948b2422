// Launchers whose length is known, and the wall timer's loop in C++.
#include <chrono>
#include <cstdint>
#include <thread>

#include "acl/acl.h"
#include "hostacl/launch.h"

namespace {

using Clock = std::chrono::steady_clock;

struct Work {
  float* out;
  int64_t us;
};

void spin(uint32_t, uint32_t, const void* args) {
  const auto start = Clock::now();
  const Work work = *static_cast<const Work*>(args);
  *work.out = 1;
  while (Clock::now() - start < std::chrono::microseconds(work.us)) {
  }
}

void nap(uint32_t, uint32_t, const void* args) {
  const Work work = *static_cast<const Work*>(args);
  *work.out = 1;
  std::this_thread::sleep_for(std::chrono::microseconds(work.us));
}

}  // namespace

extern "C" {

void queued(void* stream, float* out, int64_t us) {
  const Work work{out, us};
  hostaclLaunch(stream, 1, spin, &work, sizeof work);
}

void computing(void*, float* out, int64_t us) {
  const Work work{out, us};
  spin(0, 1, &work);
}

void syncing(void* stream, float* out, int64_t us) {
  queued(stream, out, us);
  aclrtSynchronizeStream(stream);
}

void sleeping(void*, float* out, int64_t us) {
  const Work work{out, us};
  nap(0, 1, &work);
}

// As many arguments as mhc_post's launcher has, since each costs cffi time.
__attribute__((noinline)) void trivial(uint32_t, void*, float* out, float*, float*, int64_t, int64_t, int64_t,
                                       int64_t) {
  *static_cast<volatile float*>(out) = 1;
}

int time_trivial(double* samples_us, int64_t count) {
  aclrtStream stream = nullptr;
  void* out = nullptr;
  if (aclInit(nullptr) || aclrtSetDevice(0) || aclrtCreateStream(&stream) ||
      aclrtMalloc(&out, sizeof(float), ACL_MEM_MALLOC_HUGE_FIRST)) {
    return 1;
  }
  float* const data = static_cast<float*>(out);
  for (int64_t index = 0; index < count; ++index) {
    const auto start = Clock::now();
    trivial(0, stream, data, data, data, 1, 2, 3, 4);
    const aclError status = aclrtSynchronizeStream(stream);
    samples_us[index] = std::chrono::duration<double, std::micro>(Clock::now() - start).count();
    if (status) return status;
  }
  return aclrtFree(out) || aclrtDestroyStream(stream) || aclrtResetDevice(0) || aclFinalize();
}
}
