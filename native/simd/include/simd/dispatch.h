// Picks, at run time, among the copies of a function that simd_sources() built. Usage is in simd/simd.h.
#pragma once

#include <cstdlib>
#include <cstring>
#include <initializer_list>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace simd {

enum class Isa { portable, avx2, avx512 };

inline const char* isa_name(Isa isa) {
  return isa == Isa::avx512 ? "avx512" : isa == Isa::avx2 ? "avx2" : "portable";
}

// The widest set that both this CPU and the operating system support.
static inline Isa supported_isa() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  const bool f16c = __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
  if (!f16c || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Isa::portable;
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return avx512 ? Isa::avx512 : Isa::avx2;
#else
  return Isa::portable;
#endif
}

// The set that HOSTACL_ISA names, or else the widest supported.
static inline Isa requested_isa() {
  const char* name = std::getenv("HOSTACL_ISA");
  for (Isa isa : {Isa::portable, Isa::avx2, Isa::avx512}) {
    if (name != nullptr && std::strcmp(name, isa_name(isa)) == 0) return isa;
  }
  return supported_isa();
}

// The set in use: the requested one, unless the CPU stops short of it.
static inline Isa active_isa() {
  static const Isa isa = requested_isa() < supported_isa() ? requested_isa() : supported_isa();
  return isa;
}

// For tests added with simd_test(): `if (simd::isa_missing()) return simd::skip_exit_code;`
static inline bool isa_missing() { return requested_isa() != active_isa(); }
constexpr int skip_exit_code = 77;

}  // namespace simd

#if defined(__x86_64__)
#define SIMD_DECLARE(...) \
  namespace portable {    \
  __VA_ARGS__;            \
  }                       \
  namespace avx2 {        \
  __VA_ARGS__;            \
  }                       \
  namespace avx512 {      \
  __VA_ARGS__;            \
  }
#define SIMD_DISPATCH(...)                                            \
  (::simd::active_isa() == ::simd::Isa::avx512 ? &avx512::__VA_ARGS__ \
   : ::simd::active_isa() == ::simd::Isa::avx2 ? &avx2::__VA_ARGS__   \
                                               : &portable::__VA_ARGS__)
#else
#define SIMD_DECLARE(...) \
  namespace portable {    \
  __VA_ARGS__;            \
  }
#define SIMD_DISPATCH(...) (&portable::__VA_ARGS__)
#endif
