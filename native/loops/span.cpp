// The relay stands in for a launcher of any signature. It takes every argument register and a stretch of
// the stack, and calls the launcher with the same, so each argument arrives where the caller put it.
// The x86-64 and aarch64 Linux ABIs both allow this.
#include "span.h"

#include <chrono>
#include <utility>

namespace {

thread_local loops_span* open_span = nullptr;

int64_t now_ns() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count();
}

void run(loops_hook& hook) { hook.status = hook.function ? hook.function(hook.first, hook.second) : 0; }

template <size_t>
using Word = uint64_t;

template <typename Indices>
struct Relay;

template <size_t... Index>
struct Relay<std::index_sequence<Index...>> {
  static uint64_t call(double f0, double f1, double f2, double f3, double f4, double f5, double f6, double f7,
                       Word<Index>... words) {
    loops_span& span = *open_span;
    const int32_t index = span.relayed++;
    const auto target = reinterpret_cast<decltype(&call)>(span.targets[index]);
    if (index == 0) {
      span.start_ns = now_ns();  // an eviction may have left the clock's own code cold
      run(span.begin);
      span.start_ns = now_ns();
    }
    const uint64_t result = target(f0, f1, f2, f3, f4, f5, f6, f7, words...);
    if (span.relayed == span.count) {
      span.launched_ns = now_ns();
      run(span.end);
      span.stop_ns = now_ns();
      run(span.drain);
      span.drained_ns = now_ns();
      run(span.after);
      span.after_ns = now_ns();
    }
    return result;
  }
};

}  // namespace

void loops_open_span(loops_span* span) {
  span->relayed = 0;
  open_span = span;
}

void* loops_relay() { return reinterpret_cast<void*>(&Relay<std::make_index_sequence<kRelayWords>>::call); }

void loops_nothing() {}
