// Splits a range of elements over threads that live only as long as the call.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <new>

#include "types.h"

namespace loops {

// The split depends on the element count alone, so sums merged in task order do not depend on the threads.
class Tasks {
 public:
  explicit Tasks(int64_t elements);

  int count() const { return count_; }
  // `work` must not throw.
  void run(const std::function<void(int task, int64_t begin, int64_t end)>& work) const;

 private:
  int64_t elements_;
  int64_t length_;
  int count_;
};

template <class Visit>
void for_blocks(int64_t begin, int64_t end, Visit visit) {
  for (int64_t start = begin; start < end; start += kBlock) {
    visit(start, static_cast<int>(std::min<int64_t>(kBlock, end - start)));
  }
}

// The status of the C interface for `body`.
template <class Body>
int status_of(Body body) noexcept {
  try {
    body();
    return 0;
  } catch (const std::bad_alloc&) {
    return 1;
  }
}

}  // namespace loops
