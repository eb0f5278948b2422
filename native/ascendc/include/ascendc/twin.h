// A source whose code depends on the kind of core is compiled twice.
// For the cube cores, a kernel's body becomes the function `run` of a local class, and is enlisted under that class's
// name. Launches enter the kernel of the vector cores, which passes a cube core on to its twin.
#pragma once

#include <typeinfo>

#include "language.h"

namespace ascendc {

extern __attribute__((visibility("hidden"))) char this_library __asm__("__dso_handle");

using Twin = void (*)();

struct TwinName {
    const void* library;
    const char *source, *kernel;
};

ASCENDC_EXPORT void enlist_twin(const TwinName& name, Twin twin);
ASCENDC_EXPORT Twin find_twin(const Call& call, const TwinName& name);

#ifdef __cpp_rtti
template <class Kernel>
struct __attribute__((visibility("hidden"))) Twins {
    static TwinName name() { return {&this_library, __BASE_FILE__, typeid(Kernel).name()}; }

    // The build drops the second compile's constructors, which are the host's, and runs its destructors in their place.
    __attribute__((destructor)) static void enlist() { enlist_twin(name(), reinterpret_cast<Twin>(Kernel::run)); }

    template <class... Parameters>
    static auto find(Call call = Call("the kernel")) {
        return reinterpret_cast<void (*)(Parameters...)>(find_twin(call, name()));
    }
};
#endif

}  // namespace ascendc
