// What Huawei's compiler knows without any include. The build step puts this before every AscendC source.
#pragma once

#include "call.h"

// The build step handles __global__, __vector__, __cube__, __mix__ and __kfc_workspace__.
#define __aicore__
#define __host__
#define __host_aicore__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __forceinline__ inline
#define __sync_alias__
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define __schedmode__(mode)

#define GM_ADDR uint8_t*

enum pipe_t : uint8_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL };

enum event_t : int32_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace ascendc {

// With these macros, the launcher that ascendc_library generates takes a parameter for the workspace. The build step does too.
#if defined(HAVE_WORKSPACE) && defined(HAVE_TILING)
constexpr int kWorkspaceFromEnd = 2;
#elif defined(HAVE_WORKSPACE)
constexpr int kWorkspaceFromEnd = 1;
#endif

// What stands between <<< and >>>.
struct Grid {
    Grid(const Call& call, int64_t blocks, decltype(nullptr) = nullptr, void* stream = nullptr)
        : call(call), blocks(blocks), stream(stream) {}

    // The size of dynamic UB, or an unused pointer. Neither changes what a kernel may use here.
    template <class Unused>
    Grid(const Call& call, int64_t blocks, Unused, void* stream = nullptr) : Grid(call, blocks, nullptr, stream) {}

    Call call;
    int64_t blocks;
    void* stream;
};

// Queues the blocks, each of which calls run(kernel). Returns an aclError. Takes `kernel` over in any case.
ASCENDC_EXPORT int queue_launch(const Grid& grid, void* kernel, void (*run)(void*), void (*release)(void*));

// A void* stands for any pointer, as it does in the launchers that CANN generates.
struct AnyPointer {
    template <class T>
    operator T*() const {
        return static_cast<T*>(address);
    }
    void* address;
};

inline AnyPointer kernel_argument(void* address) { return {address}; }
template <class T>
const T& kernel_argument(const T& value) {
    return value;
}

// CANN's generated launchers take a struct by its address on the host.
template <class T>
std::decay_t<T> pointee(const void* address) {
    return *static_cast<const std::decay_t<T>*>(address);
}

// `entry<<<grid>>>` becomes `launcher(a lambda that calls entry, grid)`.
template <class Entry>
auto launcher(Entry entry, const Grid& grid) {
    return [=](auto... arguments) {
        auto kernel = [=] { entry(ascendc::kernel_argument(arguments)...); };
        using Kernel = decltype(kernel);
        return queue_launch(
            grid, new Kernel(kernel), [](void* self) { (*static_cast<Kernel*>(self))(); },
            [](void* self) { delete static_cast<Kernel*>(self); });
    };
}

// Called first in a kernel, with the number of cores of each kind in one block.
// A kernel that is __cube__ or __vector__ is unmixed, and __mix__(1, 0) or __mix__(0, 1) is not.
ASCENDC_EXPORT void declare_cores(const Call& call, int cubes, int vectors, bool is_unmixed);

template <int kCubes, int kVectors, bool kIsUnmixed = false>
void mix(Call call = Call("the kernel")) {
    ASCENDC_CHIP_NEEDS(kCubes <= 1 && kVectors <= 2 && kCubes + kVectors > 0, "a block has up to one cube and two vector cores");
    declare_cores(call, kCubes, kVectors, kIsUnmixed);
}

// In its place, for an unmarked kernel in a source that has cube code.
ASCENDC_EXPORT void infer_cores(Call call = Call("the kernel"));

ASCENDC_EXPORT bool is_cube_core();

// Warns, and returns true, in a kernel.
ASCENDC_EXPORT bool excuse_zero_divisor(const Call& call);

// `x % n;` becomes `x % divisor(n);`. CATLASS takes remainders by zero that it never uses, and those trap on x86.
template <class T>
constexpr T divisor(T value, Call call = Call("%")) {
    if constexpr (std::is_integral_v<T>) {
        if (value == 0 && excuse_zero_divisor(call)) return 1;
    }
    return value;
}

struct BlockPlace {
    int64_t block, blocks;
    int64_t sub_block, sub_blocks;  // among the block's cores of this kind
};

ASCENDC_EXPORT BlockPlace block_place();

// The compiler's variables block_idx and block_num, unless the user's code declares its own.
template <int64_t BlockPlace::*kField>
struct BlockVariable {
    operator int64_t() const { return block_place().*kField; }
};

// A user's own function of one of these names is chosen first, since it has no parameter pack.
namespace builtins {

constexpr BlockVariable<&BlockPlace::block> block_idx;
constexpr BlockVariable<&BlockPlace::blocks> block_num;

template <class T, class U, class... None>
constexpr std::common_type_t<T, U> min(T a, U b, None...) {
    return b < a ? b : a;
}
template <class T, class U, class... None>
constexpr std::common_type_t<T, U> max(T a, U b, None...) {
    return a < b ? b : a;
}
template <class T, class... None>
std::enable_if_t<std::is_same_v<T, float>, T> sqrt(T value, None...) {
    return __builtin_sqrtf(value);
}
template <class T, class... None>
constexpr std::enable_if_t<is_one_of<T, float, int32_t, int64_t>, T> abs(T value, None...) {
    return value < 0 ? -value : value + 0;  // the sum turns -0 into 0
}
template <class T, class... None>
constexpr T convert_from_bytes(const uint8_t* from, None...) {
    struct {
        uint8_t bytes[sizeof(T)];
    } copy = {};
    for (size_t at = 0; at < sizeof(T); ++at) copy.bytes[at] = from[at];
    return __builtin_bit_cast(T, copy);
}
template <class... None>
constexpr int64_t clz(uint64_t value, None...) {
    return value ? __builtin_clzll(value) : 64;
}

}  // namespace builtins
}  // namespace ascendc

using namespace ascendc::builtins;
