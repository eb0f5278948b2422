#include "spread.h"

#include <algorithm>
#include <numeric>

namespace loops {
namespace {

void include_index(loops_spread& spread, int axis, int64_t index) {
  int64_t& step = spread.step[axis];
  if (step != 1) step = std::gcd(step, index - spread.low[axis]);
  spread.low[axis] = std::min(spread.low[axis], index);
  spread.high[axis] = std::max(spread.high[axis], index);
}

}  // namespace

void SpreadRecorder::enter_cell(int64_t position) {
  int64_t width = 1, height = 1;
  for (int axis = view_.rank - 1; axis >= 0; --axis) (width == 1 ? width : height) *= view_.shape[axis];
  const int64_t rows = std::min<int64_t>(height, kMapRows), columns = std::min<int64_t>(width, kMapColumns);
  const int64_t y = position / width, column = position % width * columns / width;
  cell_ = &spread_.cells[y * rows / height][column];
  cell_end_ = y * width + ((column + 1) * width + columns - 1) / columns;
}

void SpreadRecorder::add(int64_t position) {
  if (position >= cell_end_) enter_cell(position);
  ++*cell_;
  // Counting on from the last position, as an odometer does, spares most of the divisions.
  int64_t carry = position - spread_.last;
  for (int axis = view_.rank - 1; axis >= 0 && carry > 0; --axis) {
    int64_t& index = index_[axis];
    index += carry;
    carry = index < view_.shape[axis] ? 0 : index / view_.shape[axis];
    index -= carry * view_.shape[axis];
    if (spread_.count == 0) spread_.low[axis] = index;
    include_index(spread_, axis, index);
  }
  if (spread_.count < kFirstFew) spread_.first[spread_.count] = position;
  spread_.last = position;
  ++spread_.count;
}

void merge(loops_spread& spread, const loops_spread& later, int rank) {
  if (later.count == 0) return;
  if (spread.count == 0) {
    spread = later;
    return;
  }
  for (int axis = 0; axis < rank; ++axis) {
    spread.step[axis] = std::gcd(spread.step[axis], later.step[axis]);
    include_index(spread, axis, later.low[axis]);
    include_index(spread, axis, later.high[axis]);
  }
  for (int64_t i = spread.count; i < kFirstFew; ++i) spread.first[i] = later.first[i - spread.count];
  for (int row = 0; row < kMapRows; ++row) {
    for (int column = 0; column < kMapColumns; ++column) spread.cells[row][column] += later.cells[row][column];
  }
  spread.last = later.last;
  spread.count += later.count;
}

}  // namespace loops
