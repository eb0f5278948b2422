#include <sched.h>

#include <cmath>
#include <cstdio>
#include <filesystem>
#include <vector>

#include "blas/blas.h"

namespace {

long thread_count() {
  const std::filesystem::directory_iterator tasks("/proc/self/task");
  return std::distance(begin(tasks), end(tasks));
}

int allowed_cpus() {
  cpu_set_t set;
  sched_getaffinity(0, sizeof set, &set);
  return CPU_COUNT(&set);
}

int fail(const char* what) {
  std::puts(what);
  return 1;
}

}  // namespace

int main() {
  const long threads = thread_count();
  const int cpus = allowed_cpus();
  if (const char* reason = blas::unavailable()) return fail(reason);
  if (thread_count() != threads) return fail("loading started threads");
  if (allowed_cpus() != cpus) return fail("loading changed the thread's affinity");

  const std::vector<float> a{1, 2, 3, NAN, 4, 5, 6, NAN};  // 2 x 3, rows 4 apart
  const std::vector<float> b{1, 0, -1, 2, 1, 0};           // 2 x 3, used transposed
  std::vector<float> c(4, NAN);
  blas::sgemm(blas::Transpose::no, blas::Transpose::yes, 2, 2, 3, 1, a.data(), 4, b.data(), 3, 0, c.data(),
              2);
  return c == std::vector<float>{-2, 4, -2, 13} ? 0 : fail("wrong product");
}
