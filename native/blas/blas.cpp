#include "blas/blas.h"

#include <dlfcn.h>
#include <sched.h>

#include <cstdlib>
#include <string>
#include <vector>

namespace blas {
namespace {

constexpr char kSoname[] = "libscipy_openblas.so";

// From runner/_native/hostacl/lib64 or runner/_native/kernels/host to the package's folder.
constexpr char kBesideRunner[] = "/../../../../scipy_openblas32/lib/";

// The values of CBLAS_ORDER and CBLAS_TRANSPOSE.
constexpr int kColumnMajor = 102;
constexpr int kNoTranspose = 111;
constexpr int kTranspose = 112;

using Sgemm = void (*)(int, int, int, int, int, int, float, const float*, int, const float*, int, float,
                       float*, int);
using SetThreadCount = void (*)(int);

struct Library {
  Sgemm sgemm = nullptr;
  std::string problem;
};

// While it loads, OpenBLAS starts a spinning thread for each CPU that the loading thread may use.
// OPENBLAS_NUM_THREADS would stop that too, but numpy's own OpenBLAS reads the same variable.
class OneCpuOnly {
 public:
  OneCpuOnly() {
    const int cpu = sched_getcpu();
    if (cpu < 0 || sched_getaffinity(0, sizeof allowed_, &allowed_) != 0) return;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    narrowed_ = sched_setaffinity(0, sizeof one, &one) == 0;
  }
  ~OneCpuOnly() {
    if (narrowed_) sched_setaffinity(0, sizeof allowed_, &allowed_);
  }
  OneCpuOnly(const OneCpuOnly&) = delete;
  OneCpuOnly& operator=(const OneCpuOnly&) = delete;

 private:
  cpu_set_t allowed_{};
  bool narrowed_ = false;
};

std::string own_folder() {
  Dl_info info{};
  const std::string path = dladdr(kSoname, &info) != 0 && info.dli_fname ? info.dli_fname : "";
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash);
}

std::vector<std::string> candidates() {
  const char* chosen = std::getenv("HOSTACL_BLAS");
  if (chosen && *chosen) return {chosen};
  std::vector<std::string> paths{own_folder() + kBesideRunner + kSoname};
#ifdef RUNNER_BLAS_LIBRARY
  paths.emplace_back(RUNNER_BLAS_LIBRARY);
#endif
  paths.emplace_back(kSoname);
  return paths;
}

Library failure(const std::string& cause) {
  return {nullptr, "Matrix products need OpenBLAS, which did not load (" + cause +
                       "). Run `pip install scipy-openblas32`, or set HOSTACL_BLAS to the path of its " +
                       kSoname + "."};
}

Library load() {
  const OneCpuOnly one_cpu;
  std::string cause;
  for (const std::string& path : candidates()) {
    void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (!handle) {
      cause = dlerror();
      continue;
    }
    const auto sgemm = reinterpret_cast<Sgemm>(dlsym(handle, "scipy_cblas_sgemm"));
    const auto set_threads =
        reinterpret_cast<SetThreadCount>(dlsym(handle, "scipy_openblas_set_num_threads"));
    if (!sgemm || !set_threads) return failure(path + " has no scipy_cblas_sgemm");
    set_threads(1);  // in case something else in this process loaded it first
    return {sgemm, ""};
  }
  return failure(cause);
}

const Library& library() {
  static const Library loaded = load();
  return loaded;
}

int flag(Transpose transpose) { return transpose == Transpose::yes ? kTranspose : kNoTranspose; }

}  // namespace

const char* unavailable() noexcept { return library().sgemm ? nullptr : library().problem.c_str(); }

void sgemm(Transpose transpose_a, Transpose transpose_b, int64_t m, int64_t n, int64_t k, float alpha,
           const float* a, int64_t lda, const float* b, int64_t ldb, float beta, float* c,
           int64_t ldc) noexcept {
  // The transposed product in column-major order is the same thing. It avoids OpenBLAS's row-major
  // shortcut for Arm CPUs with SME, which is an empty stub in the aarch64 wheel and computes nothing.
  library().sgemm(kColumnMajor, flag(transpose_b), flag(transpose_a), int(n), int(m), int(k), alpha, b,
                  int(ldb), a, int(lda), beta, c, int(ldc));
}

}  // namespace blas
