#include "settings.h"

#include <cstring>

#include "environment.h"
#include "machine.h"

namespace hostacl {
namespace {

constexpr uint32_t kDefaultDevices = 2;  // the fewest that a collective needs
constexpr uint64_t kMostThreads = 1024;
constexpr uint64_t kMostMebibytes = uint64_t{1} << 30;
constexpr double kDeviceShareOfMemory = 0.75;  // the rest is for the program's own copies of its data

Settings read_settings() {
    const auto devices = number_from_environment("HOSTACL_DEVICES", 1, kMostDevices);
    const auto threads = number_from_environment("HOSTACL_THREADS", 1, kMostThreads);
    const auto mebibytes = number_from_environment("HOSTACL_MEMORY_MB", 1, kMostMebibytes);
    const std::vector<int> cpus = allowed_cpus();
    Settings read{};
    read.devices = count_visible(std::getenv("ASCEND_RT_VISIBLE_DEVICES"), devices.value_or(kDefaultDevices));
    read.threads = threads ? *threads : usable_cores(cpus.size());
    read.memory_bytes =
        mebibytes ? *mebibytes << 20 : uint64_t(available_memory_bytes() * kDeviceShareOfMemory);
    read.cache_bytes = last_level_cache_bytes(cpus);
    return read;
}

}  // namespace

const Settings& settings() {
    static const Settings once = read_settings();
    return once;
}

// As in CANN, the list ends at the first id that is malformed or absent, and must ascend.
uint32_t count_visible(const char* list, uint32_t devices) {
    if (list == nullptr || *list == '\0') return devices;
    const char* const end = list + std::strlen(list);
    uint32_t count = 0;
    for (uint32_t id = 0, least = 0;; least = id + 1) {
        const auto [after, problem] = std::from_chars(list, end, id);
        const bool is_whole = *after == ',' || *after == ' ' || after == end;
        if (problem != std::errc() || !is_whole || id >= devices) return count;
        if (id < least) return 0;
        ++count;
        if (*after != ',') return count;
        list = after + 1;
    }
}

}  // namespace hostacl
