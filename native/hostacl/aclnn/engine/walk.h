// Visits the elements of up to three tensors of one shape together, in runs along the innermost axis.
#pragma once

#include <array>

#include "engine/block.h"

namespace aclnn {

class Walk {
 public:
  // One number per tensor, in elements.
  using Offsets = std::array<int64_t, 3>;

  // Orders the axes as the first tensor lies in memory, and merges those that every tensor allows.
  // The result has at least one axis.
  Walk(const Dims& shape, std::initializer_list<Dims> strides);

  int64_t size() const;
  int64_t run_length() const { return axes_[0].length; }
  const Offsets& run_strides() const { return axes_[0].strides; }
  Offsets offsets_of(int64_t index) const;

  // The same walk over only the first `length` elements of each run.
  Walk with_run_length(int64_t length) const;

  // Makes the axis along which `tensor` is contiguous the second innermost, if it lies further out.
  // Returns whether there is such an axis, apart from the innermost.
  bool bring_inward(int tensor);

  // Calls visit(offsets, count) for the elements in `range`, at most `longest` at a time.
  template <class Visit>
  void for_each_run(Range range, int64_t longest, Visit visit) const;

 private:
  struct Axis {
    int64_t length;
    Offsets strides;
  };

  int rank_ = 0;
  Axis axes_[kMaxRank] = {};  // innermost first
};

template <class Visit>
void Walk::for_each_run(Range range, int64_t longest, Visit visit) const {
  if (range.size() <= 0) return;
  Offsets offsets = offsets_of(range.begin);
  int64_t position[kMaxRank] = {};
  for (int64_t axis = 0, rest = range.begin; axis < rank_; rest /= axes_[axis++].length) {
    position[axis] = rest % axes_[axis].length;
  }
  const auto move = [&](int axis, int64_t steps) {
    position[axis] += steps;
    for (size_t i = 0; i < offsets.size(); ++i) offsets[i] += steps * axes_[axis].strides[i];
  };
  for (int64_t left = range.size(); left > 0;) {
    const int64_t count = std::min({left, longest, run_length() - position[0]});
    visit(offsets, count);
    left -= count;
    move(0, count);
    for (int axis = 0; axis + 1 < rank_ && position[axis] == axes_[axis].length; ++axis) {
      move(axis, -axes_[axis].length);
      move(axis + 1, 1);
    }
  }
}

constexpr int64_t kWholeRuns = INT64_MAX;

}  // namespace aclnn
