#include "tasks.h"

#include <sched.h>

#include <atomic>
#include <cstdlib>
#include <thread>
#include <vector>

namespace loops {
namespace {

constexpr int64_t kShortestTask = 1 << 17;  // about 100 us of work, twice what starting a thread costs
constexpr int64_t kMostTasks = 256;         // bounds the memory that per-task results take
constexpr int kMostThreads = 32;            // these loops run out of memory bandwidth well before

int64_t divide_up(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }

int usable_threads() {
  const char* const setting = std::getenv("HOSTACL_THREADS");
  const long wanted = setting ? std::strtol(setting, nullptr, 10) : 0;
  if (wanted > 0) return static_cast<int>(std::min<long>(wanted, kMostThreads));
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  const int cores = known ? CPU_COUNT(&allowed) : static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(cores, 1, kMostThreads);
}

}  // namespace

Tasks::Tasks(int64_t elements)
    : elements_(elements),
      length_(std::max(kShortestTask, divide_up(elements, kMostTasks * kBlock) * kBlock)),
      count_(static_cast<int>(divide_up(elements, length_))) {}

void Tasks::run(const std::function<void(int, int64_t, int64_t)>& work) const {
  std::atomic<int> next{0};
  const auto drain = [&] {
    for (int task = next++; task < count_; task = next++) {
      work(task, task * length_, std::min(elements_, (task + 1) * length_));
    }
  };
  const int wanted = count_ > 1 ? std::min(count_, usable_threads()) : 1;
  std::vector<std::thread> threads;
  try {
    for (int i = 1; i < wanted; ++i) threads.emplace_back(drain);
  } catch (const std::exception&) {
    // The threads that did start, and this one, do all the work.
  }
  drain();
  for (std::thread& thread : threads) thread.join();
}

}  // namespace loops
