// Reads made-up /proc and /sys trees.
#include <filesystem>
#include <fstream>

#include "runtime/machine.h"
#include "runtime/settings.h"
#include "testing/check.h"

using namespace hostacl;

namespace {

struct Tree {
    Tree() { CHECK(mkdtemp(root.data()) != nullptr); }
    ~Tree() { std::filesystem::remove_all(root); }

    void write(const std::string& path, const std::string& text) const {
        std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
        std::ofstream(root + path) << text << "\n";
    }

    std::string root = std::filesystem::temp_directory_path() / "hostacl-XXXXXX";
};

}  // namespace

TEST(cpus_have_names_on_both_architectures) {
    const Tree tree;
    CHECK_EQ(cpu_model(tree.root), "unknown CPU");
    tree.write("/proc/cpuinfo", "model\t\t: 1\nmodel name\t: Some CPU 9000   ");
    CHECK_EQ(cpu_model(tree.root), "Some CPU 9000");
    tree.write("/proc/cpuinfo", "CPU implementer\t: 0x48\nCPU part\t: 0xd01");
    CHECK_EQ(cpu_model(tree.root), "Kunpeng 920");
    tree.write("/proc/cpuinfo", "CPU implementer\t: 0x99\nCPU part\t: 0x001");
    CHECK_EQ(cpu_model(tree.root), "Arm implementer 0x99 part 0x001");
}

TEST(the_tightest_version_2_cgroup_wins) {
    const Tree tree;
    tree.write("/proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:   1000 kB");
    tree.write("/proc/self/cgroup", "0::/job/step");
    tree.write("/sys/fs/cgroup/job/step/cpu.max", "max 100000");
    tree.write("/sys/fs/cgroup/job/step/memory.max", "max");
    CHECK_EQ(usable_cores(16, tree.root), 16u);
    CHECK_EQ(available_memory_bytes(tree.root), 1024000u);
    tree.write("/sys/fs/cgroup/job/cpu.max", "350000 100000");
    tree.write("/sys/fs/cgroup/job/memory.max", "5000");
    tree.write("/sys/fs/cgroup/job/memory.current", "3000");
    tree.write("/sys/fs/cgroup/job/memory.stat", "anon 2000\ninactive_file 700\nactive_file 300");
    CHECK_EQ(usable_cores(16, tree.root), 3u);
    CHECK_EQ(usable_cores(2, tree.root), 2u);
    CHECK_EQ(available_memory_bytes(tree.root), 3000u);
}

TEST(version_1_limits_are_found_at_a_containers_root) {
    const Tree tree;
    tree.write("/proc/meminfo", "MemAvailable: 1000 kB");
    tree.write("/proc/self/cgroup", "4:memory:/docker/abc\n3:cpuset:/\n2:cpu,cpuacct:/docker/abc");
    tree.write("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000");
    tree.write("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
    tree.write("/sys/fs/cgroup/memory/memory.limit_in_bytes", "5000");
    tree.write("/sys/fs/cgroup/memory/memory.usage_in_bytes", "6000");
    CHECK_EQ(usable_cores(16, tree.root), 1u);
    CHECK_EQ(available_memory_bytes(tree.root), 0u);
}

TEST(each_last_level_cache_counts_once) {
    const Tree tree;
    for (int cpu = 0; cpu < 4; ++cpu) {
        const std::string cache = "/sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/cache/index";
        tree.write(cache + "0/size", "32K");
        tree.write(cache + "1/size", "1024K");
        tree.write(cache + "1/shared_cpu_list", cpu < 2 ? "0-1" : "2-3");
    }
    CHECK_EQ(last_level_cache_bytes({0, 1}, tree.root), 1u << 20);
    CHECK_EQ(last_level_cache_bytes({0, 1, 3}, tree.root), 2u << 20);
}

TEST(visible_devices_end_at_the_first_bad_id) {
    const std::pair<const char*, uint32_t> lists[] = {{nullptr, 4},  {"", 4},     {"3", 1},     {"0,2,3", 3},
                                                      {"0,1, 2", 2}, {"1 ,2", 1}, {"0,9,2", 1}, {"0,1x", 1},
                                                      {"-1", 0},     {"2,1", 0},  {"0,", 1}};
    for (const auto& [list, count] : lists) CHECK_EQ(count_visible(list, 4), count);
}

int main(int argc, char** argv) { return testing::run_all(argc, argv); }
