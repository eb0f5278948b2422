// What libclang reads first, in place of a compiler's own headers. Linux on x86-64 and aarch64.
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t, intptr_t, intmax_t, ptrdiff_t, ssize_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long uint64_t, uintptr_t, uintmax_t, size_t;
namespace std {
typedef ::int8_t int8_t;
typedef ::int16_t int16_t;
typedef ::int32_t int32_t;
typedef ::int64_t int64_t, intptr_t, ptrdiff_t;
typedef ::uint8_t uint8_t;
typedef ::uint16_t uint16_t;
typedef ::uint32_t uint32_t;
typedef ::uint64_t uint64_t, uintptr_t, size_t;
}
#define NULL __null
#define INT32_MAX __INT32_MAX__
#define INT64_MAX __INT64_MAX__
#define UINT32_MAX __UINT32_MAX__
#define UINT64_MAX __UINT64_MAX__
#define INT_MAX __INT_MAX__
#define LONG_MAX __LONG_MAX__
#define ULONG_MAX __UINT64_MAX__
#define SIZE_MAX __SIZE_MAX__
#define INTPTR_MAX __INTPTR_MAX__
#define UINTPTR_MAX __UINTPTR_MAX__
#define offsetof __builtin_offsetof
#define __BEGIN_DECLS
#define __END_DECLS

// C, read as C++.
#define restrict
#define _Bool bool

// Which of these a compiler has, and takes by value, depends on the processor.
#define _Float16 _Float16_bits
#define __fp16 __fp16_bits
#define __bf16 __bf16_bits
struct _Float16 { uint16_t bits; };
struct __fp16 { uint16_t bits; };
struct __bf16 { uint16_t bits; };

// AscendC and CUDA.
typedef uint8_t* GM_ADDR;
typedef void* aclrtStream;
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#define __global__ __attribute__((annotate("kernel")))
#define __device__ __attribute__((annotate("device")))
#define __aicore__ __device__
#define __host__
#define __vector__
#define __cube__
#define __mix__(...)
#define __schedmode__(...)
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __kfc_workspace__
#define __grid_constant__

// The value of an integer or an enumerator, and of nothing else. A user may have a macro called T.
template <class runner_type> constexpr auto runner_integer(runner_type runner_value) {
  if constexpr (__is_enum(runner_type)) return static_cast<__underlying_type(runner_type)>(runner_value);
  else return runner_value;
}
