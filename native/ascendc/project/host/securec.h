// The bounds-checked copies of Huawei's C library.
#pragma once

#include <cerrno>
#include <cstring>

#define EOK 0

using errno_t = int;

inline errno_t memset_s(void* to, size_t capacity, int byte, size_t bytes) {
    if (!to) return EINVAL;
    std::memset(to, byte, bytes < capacity ? bytes : capacity);
    return bytes <= capacity ? EOK : ERANGE;
}

inline errno_t memmove_s(void* to, size_t capacity, const void* from, size_t bytes) {
    if (!to || !from) return EINVAL;
    if (bytes > capacity) return ERANGE;
    std::memmove(to, from, bytes);
    return EOK;
}

inline errno_t memcpy_s(void* to, size_t capacity, const void* from, size_t bytes) { return memmove_s(to, capacity, from, bytes); }
