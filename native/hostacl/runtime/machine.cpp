#include "machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <optional>

namespace hostacl {
namespace {

// Where the kernel describes no cache, as in some virtual machines. Too large is harmless for eviction.
constexpr uint64_t kAssumedCacheBytes = 64 << 20;
constexpr int kMostCpus = 8192;  // the kernel's own upper limit

// The rest of the first line that starts with `key`, without separators; empty if there is none.
std::string read_field(const std::string& path, const std::string& key = "") {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        if (line.compare(0, key.size(), key) != 0) continue;
        line.erase(0, line.find_first_not_of(" \t:", key.size()));
        return line.erase(line.find_last_not_of(" \t") + 1);
    }
    return "";
}

// Empty for "max" and "-1", the cgroups' words for no limit.
std::optional<uint64_t> to_number(const std::string& text) {
    if (text.empty() || text[0] < '0' || text[0] > '9') return std::nullopt;
    return std::strtoull(text.c_str(), nullptr, 10);
}

std::optional<uint64_t> read_number(const std::string& path, const std::string& key = "") {
    return to_number(read_field(path, key));
}

// The folders of this process's cgroup and its ancestors, in both versions of the hierarchy.
std::vector<std::string> cgroup_folders(const std::string& root, const std::string& controller) {
    std::vector<std::string> folders;
    std::ifstream file(root + "/proc/self/cgroup");
    std::string number, controllers, path;
    while (std::getline(file, number, ':') && std::getline(file, controllers, ':') &&
           std::getline(file, path)) {
        const bool is_listed = ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
        if (!is_listed && !controllers.empty()) continue;
        const std::string mount = root + "/sys/fs/cgroup" + (is_listed ? "/" + controller : "");
        for (; path.size() > 1 && path[0] == '/'; path.erase(path.rfind('/')))
            folders.push_back(mount + path);
        folders.push_back(mount);
    }
    return folders;
}

struct MemoryFiles {
    const char* limit;
    const char* usage;
    const char* inactive_cache;  // keys of memory.stat: file pages, which the kernel drops before it kills
    const char* active_cache;
};

constexpr MemoryFiles kMemoryFiles[] = {
    {"/memory.max", "/memory.current", "inactive_file", "active_file"},
    {"/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_inactive_file", "total_active_file"},
};

std::optional<uint64_t> cgroup_room(const std::string& folder, const MemoryFiles& files) {
    constexpr uint64_t kUnlimited = uint64_t{1} << 60;  // version 1 writes a huge number for no limit
    const uint64_t limit = read_number(folder + files.limit).value_or(kUnlimited);
    if (limit >= kUnlimited) return std::nullopt;
    const std::string statistics = folder + "/memory.stat";
    const uint64_t cache = read_number(statistics, files.inactive_cache).value_or(0) +
                           read_number(statistics, files.active_cache).value_or(0);
    const uint64_t usage = read_number(folder + files.usage).value_or(0);
    return limit - std::min(limit, usage - std::min(usage, cache));
}

// Arm kernels give numbers for the maker and the part in place of a name.
std::string arm_model(const std::string& implementer, const std::string& part) {
    const std::map<std::string, std::string> names = {
        {"0x48 0xd01", "Kunpeng 920"}, {"0x48 0xd02", "Kunpeng 920"}, {"0x41 0xd08", "Cortex-A72"},
        {"0x41 0xd0c", "Neoverse N1"}, {"0x41 0xd40", "Neoverse V1"}, {"0x41 0xd49", "Neoverse N2"},
        {"0x41 0xd4f", "Neoverse V2"},
    };
    const auto known = names.find(implementer + " " + part);
    return known != names.end() ? known->second : "Arm implementer " + implementer + " part " + part;
}

// The folder that describes the CPU's outermost cache; empty if there is none.
std::string last_cache_folder(const std::string& root, int cpu) {
    const std::string prefix = root + "/sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/cache/index";
    int levels = 0;
    while (access((prefix + std::to_string(levels) + "/size").c_str(), R_OK) == 0) ++levels;
    return levels == 0 ? "" : prefix + std::to_string(levels - 1);
}

}  // namespace

std::string cpu_model(const std::string& root) {
    const std::string path = root + "/proc/cpuinfo";
    const std::string name = read_field(path, "model name");
    if (!name.empty()) return name;
    const std::string part = read_field(path, "CPU part");
    return part.empty() ? "unknown CPU" : arm_model(read_field(path, "CPU implementer"), part);
}

std::vector<int> allowed_cpus() {
    cpu_set_t mask[kMostCpus / CPU_SETSIZE] = {};
    if (sched_getaffinity(getpid(), sizeof mask, mask) != 0) return {0};
    std::vector<int> cpus;
    for (int cpu = 0; cpu < kMostCpus; ++cpu) {
        if (CPU_ISSET_S(cpu, sizeof mask, mask)) cpus.push_back(cpu);
    }
    return cpus;
}

uint32_t usable_cores(uint32_t cpus, const std::string& root) {
    uint64_t cores = cpus;
    const auto limit_to = [&](const std::string& quota_text, const std::string& period_text) {
        const uint64_t quota = to_number(quota_text).value_or(0);
        const uint64_t period = to_number(period_text).value_or(0);
        if (quota > 0 && period > 0) cores = std::min(cores, quota / period);
    };
    for (const std::string& folder : cgroup_folders(root, "cpu")) {
        const std::string both = read_field(folder + "/cpu.max");
        limit_to(both, both.substr(both.find(' ') + 1));
        limit_to(read_field(folder + "/cpu.cfs_quota_us"), read_field(folder + "/cpu.cfs_period_us"));
    }
    return std::max<uint64_t>(cores, 1);
}

uint64_t last_level_cache_bytes(const std::vector<int>& cpus, const std::string& root) {
    std::map<std::string, uint64_t> kibibytes_by_sharers;
    for (const int cpu : cpus) {
        const std::string folder = last_cache_folder(root, cpu);
        if (folder.empty()) continue;
        kibibytes_by_sharers[read_field(folder + "/shared_cpu_list")] =
            read_number(folder + "/size").value_or(0);
    }
    uint64_t bytes = 0;
    for (const auto& cache : kibibytes_by_sharers) bytes += cache.second << 10;
    return bytes > 0 ? bytes : kAssumedCacheBytes;
}

uint64_t available_memory_bytes(const std::string& root) {
    const auto kibibytes = read_number(root + "/proc/meminfo", "MemAvailable");
    uint64_t bytes = kibibytes ? *kibibytes << 10 : sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
    for (const std::string& folder : cgroup_folders(root, "memory")) {
        for (const MemoryFiles& files : kMemoryFiles) {
            bytes = std::min(bytes, cgroup_room(folder, files).value_or(bytes));
        }
    }
    return bytes;
}

}  // namespace hostacl
