// What the test kernels share. Most are plain functions, which hostacl accepts as launchers.
#pragma once

#include <stdint.h>
#include <string.h>

#include "hostacl/launch.h"

// A kernel of the op `twice`, y = 2 * x. The scratch has n elements.
#define TWICE(name)                                                                                  \
    extern "C" void name([[maybe_unused]] void* stream, [[maybe_unused]] float* x,                   \
                         [[maybe_unused]] float* y, [[maybe_unused]] float* scratch,                 \
                         [[maybe_unused]] int64_t n)

inline void twice(const float* x, float* y, int64_t n) {
    for (int64_t i = 0; i < n; ++i) y[i] = 2 * x[i];
}

// Runs `work` as one block on the stream.
template <typename Work>
void queue(void* stream, Work work) {
    const auto block = [](uint32_t, uint32_t, const void* args) { (*static_cast<const Work*>(args))(); };
    hostaclLaunch(stream, 1, block, &work, sizeof work);
}

inline void fault(void* stream) {
    queue(stream, [] { hostaclFault(507015, "the test's AI Core exception"); });
}
