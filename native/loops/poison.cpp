// Searches on raw bytes: elements that still hold the poison, and buffers that changed.
#include <atomic>
#include <vector>

#include "blocks.h"
#include "reader.h"
#include "spread.h"
#include "tasks.h"

namespace loops {
namespace {

class PoisonReader {
 public:
  PoisonReader(const loops_view* view, uint8_t poison)
      : reader_(view),
        size_(size_of(reader_.type())),
        poison_(poison),
        bits_(reader_.type() == Type::kInt4 ? 0x0F : 0xFF) {}

  // Whether the block holds the poison anywhere. An absent array holds it everywhere.
  bool read(int64_t start, int count) {
    if (!reader_.present()) return true;
    block_ = static_cast<const uint8_t*>(reader_.raw(start, count));
    return SIMD_DISPATCH(holds_byte)(block_, count, size_, poison_, bits_);
  }

  bool holds(int i) const {
    if (!block_) return true;
    uint8_t differing = 0;
    for (int byte = 0; byte < size_; ++byte) differing |= block_[i * size_ + byte] ^ poison_;
    return (differing & bits_) == 0;
  }

 private:
  Reader reader_;
  int size_;
  uint8_t poison_;
  uint8_t bits_;
  const uint8_t* block_ = nullptr;
};

}  // namespace
}  // namespace loops

using namespace loops;

int loops_find_poison(const loops_view* first, uint8_t first_poison, const loops_view* second,
                      uint8_t second_poison, const loops_view* ignore, int stop_early, loops_spread* found) {
  return status_of([&] {
    const Tasks tasks(element_count(*first));
    std::vector<loops_spread> parts(tasks.count());
    std::atomic<bool> done{false};
    tasks.run([&](int task, int64_t begin, int64_t end) {
      PoisonReader before(first, first_poison), after(second, second_poison);
      Reader mask(ignore);
      SpreadRecorder recorder(*first, parts[task]);
      for_blocks(begin, end, [&](int64_t start, int count) {
        if (done || !before.read(start, count) || !after.read(start, count)) return;
        const uint8_t* const ignored = mask.flags(start, count);
        for (int i = 0; i < count; ++i) {
          if (!(ignored && ignored[i]) && before.holds(i) && after.holds(i)) recorder.add(start + i);
        }
        if (stop_early && parts[task].count > 0) done = true;
      });
    });
    *found = loops_spread{};
    for (const loops_spread& part : parts) merge(*found, part, first->rank);
  });
}

int loops_same_bytes(uintptr_t left, uintptr_t right, int64_t bytes, int* same) {
  constexpr int64_t kUnit = 16;  // bytes that memcmp reads in the time that the other loops spend per element
  return status_of([&] {
    std::atomic<bool> equal{true};
    Tasks((bytes + kUnit - 1) / kUnit).run([&](int, int64_t begin, int64_t end) {
      const int64_t from = begin * kUnit;
      const int64_t length = std::min(end * kUnit, bytes) - from;
      const auto at = [from](uintptr_t data) { return reinterpret_cast<const char*>(data) + from; };
      if (equal && std::memcmp(at(left), at(right), length) != 0) equal = false;
    });
    *same = equal;
  });
}
