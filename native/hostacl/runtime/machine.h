// Facts about the host from /proc and /sys. `root` is put before those paths; tests supply their own tree.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hostacl {

std::string cpu_model(const std::string& root = "");

// The CPUs that this process may run on.
std::vector<int> allowed_cpus();

// `cpus`, or fewer if a cgroup's quota would throttle that many busy threads.
uint32_t usable_cores(uint32_t cpus, const std::string& root = "");

// The sum of the distinct last-level caches behind `cpus`.
uint64_t last_level_cache_bytes(const std::vector<int>& cpus, const std::string& root = "");

// What can be allocated now without swapping or passing a cgroup's limit.
uint64_t available_memory_bytes(const std::string& root = "");

}  // namespace hostacl
