// Summarises where wrong elements lie, in constant memory.
#pragma once

#include "loops.h"

namespace loops {

// Adds positions, in rising order, to a spread that starts out zeroed.
class SpreadRecorder {
 public:
  SpreadRecorder(const loops_view& view, loops_spread& spread) : view_(view), spread_(spread) {}
  void add(int64_t position);

 private:
  const loops_view& view_;
  loops_spread& spread_;
  int64_t index_[kMaxRank] = {};  // of spread_.last
};

// Every position in `later` comes after those in `spread`.
void merge(loops_spread& spread, const loops_spread& later, int rank);

}  // namespace loops
