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
  void enter_cell(int64_t position);

  const loops_view& view_;
  loops_spread& spread_;
  int64_t index_[kMaxRank] = {};  // of spread_.last
  int64_t* cell_ = nullptr;       // of spread_.last
  int64_t cell_end_ = 0;          // the first later position that may lie in another
};

// Every position in `later` comes after those in `spread`.
void merge(loops_spread& spread, const loops_spread& later, int rank);

}  // namespace loops
