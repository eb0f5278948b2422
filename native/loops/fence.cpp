// Pages that a launch must not touch. A touch is noted, the page is opened, and the launch goes on.
#include <signal.h>
#include <sys/mman.h>

#include <atomic>
#include <mutex>

#include "loops.h"

namespace {

struct Fence {
  std::atomic<uintptr_t> start{0}, end{0};  // a start of 0 marks a free entry
  std::atomic<uintptr_t> touched{0};
};

constexpr int kMostFences = 4096;
Fence fences[kMostFences];
std::mutex mutex;  // the ranks of a collective fence from their own threads
int standing = 0;
struct sigaction earlier;

int protect(uintptr_t start, uintptr_t end, int access) {
  return mprotect(reinterpret_cast<void*>(start), end - start, access);
}

void on_fault(int, siginfo_t* info, void*) {
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  for (Fence& fence : fences) {
    const uintptr_t start = fence.start, end = fence.end;
    if (start == 0 || address < start || address >= end) continue;
    uintptr_t untouched = 0;
    fence.touched.compare_exchange_strong(untouched, address);
    if (protect(start, end, PROT_READ | PROT_WRITE) == 0) return;
  }
  // A real fault happens again once this returns, and then meets the handler that was there before.
  sigaction(SIGSEGV, &earlier, nullptr);
  if (info->si_code <= 0) raise(SIGSEGV);  // one that was sent does not
}

}  // namespace

int loops_fence(uintptr_t start, int64_t bytes, int* number) {
  const std::lock_guard<std::mutex> lock(mutex);
  *number = -1;
  for (Fence& fence : fences) {
    if (fence.start != 0) continue;
    if (protect(start, start + bytes, PROT_NONE) != 0) break;
    fence.touched = 0;
    fence.end = start + bytes;
    fence.start = start;
    *number = static_cast<int>(&fence - fences);
    if (standing++ == 0) {
      struct sigaction action = {};
      action.sa_sigaction = on_fault;
      action.sa_flags = SA_SIGINFO | SA_ONSTACK;
      sigaction(SIGSEGV, &action, &earlier);
    }
    break;
  }
  return 0;
}

int loops_unfence(int number, uintptr_t* touched) {
  const std::lock_guard<std::mutex> lock(mutex);
  Fence& fence = fences[number];
  const int status = protect(fence.start, fence.end, PROT_READ | PROT_WRITE) != 0;
  *touched = fence.touched;
  fence.start = 0;
  if (--standing == 0) {
    struct sigaction current;
    sigaction(SIGSEGV, nullptr, &current);
    if (current.sa_sigaction == on_fault) sigaction(SIGSEGV, &earlier, nullptr);
  }
  return status;
}
