// What the environment and the machine decide. Read once per process.
#pragma once

#include <cstdint>

namespace hostacl {

constexpr uint32_t kMostDevices = 64;

struct Settings {
    uint32_t devices;  // the visible ones
    uint32_t threads;
    uint64_t memory_bytes;  // per device
    uint64_t cache_bytes;
};

// Throws if a variable holds a bad value.
const Settings& settings();

// How many of `devices` a value of ASCEND_RT_VISIBLE_DEVICES leaves.
uint32_t count_visible(const char* list, uint32_t devices);

}  // namespace hostacl
