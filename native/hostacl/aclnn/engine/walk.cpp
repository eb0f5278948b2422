#include "engine/walk.h"

namespace aclnn {

Walk::Walk(const Dims& shape, std::initializer_list<Dims> strides) {
  Axis sorted[kMaxRank];
  Axis* end = sorted;
  for (int axis = shape.rank(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    Axis next{shape[axis], {}};
    for (size_t i = 0; i < strides.size(); ++i) next.strides[i] = strides.begin()[i][axis];
    Axis* slot = end++;
    for (; slot != sorted && slot[-1].strides[0] > next.strides[0]; --slot) *slot = slot[-1];
    *slot = next;
  }
  const auto continues = [](const Axis& inner, const Axis& outer) {
    return std::equal(inner.strides.begin(), inner.strides.end(), outer.strides.begin(),
                      [&](int64_t in, int64_t out) { return in * inner.length == out; });
  };
  for (const Axis* axis = sorted; axis != end; ++axis) {
    if (rank_ > 0 && continues(axes_[rank_ - 1], *axis)) {
      axes_[rank_ - 1].length *= axis->length;
    } else {
      axes_[rank_++] = *axis;
    }
  }
  if (rank_ == 0) axes_[rank_++] = {1, {1, 1, 1}};
}

int64_t Walk::size() const {
  int64_t elements = 1;
  for (int axis = 0; axis < rank_; ++axis) elements *= axes_[axis].length;
  return elements;
}

Walk::Offsets Walk::offsets_of(int64_t index) const {
  Offsets offsets{};
  for (int axis = 0; axis < rank_ && index > 0; index /= axes_[axis++].length) {
    const int64_t position = index % axes_[axis].length;
    for (size_t i = 0; i < offsets.size(); ++i) offsets[i] += position * axes_[axis].strides[i];
  }
  return offsets;
}

Walk Walk::with_run_length(int64_t length) const {
  Walk narrower = *this;
  narrower.axes_[0].length = length;
  return narrower;
}

bool Walk::bring_inward(int tensor) {
  for (int axis = 1; axis < rank_; ++axis) {
    if (axes_[axis].strides[tensor] != 1) continue;
    std::swap(axes_[1], axes_[axis]);
    return true;
  }
  return false;
}

}  // namespace aclnn
