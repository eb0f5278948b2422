#include "engine/tensor.h"

#include <algorithm>

#include "nnopbase/refusal.h"

namespace aclnn {

Dims::Dims(const int64_t* values, int rank) {
  for (int axis = 0; axis < rank; ++axis) append(values[axis]);
}

void Dims::append(int64_t value) {
  ACLNN_REQUIRE(rank_ < kMaxRank, "a tensor has more than %d axes.", kMaxRank);
  values_[rank_++] = value;
}

Dims Dims::with(int axis, int64_t value) const {
  Dims longer = slice(0, axis);
  longer.append(value);
  for (; axis < rank_; ++axis) longer.append(values_[axis]);
  return longer;
}

int64_t Dims::product() const {
  int64_t result = 1;
  for (int axis = 0; axis < rank_; ++axis) result *= values_[axis];
  return result;
}

bool Dims::operator==(const Dims& other) const {
  return std::equal(values_, values_ + rank_, other.values_, other.values_ + other.rank_);
}

std::string Dims::text() const { return shape_text(values_, rank_); }

Dims contiguous_strides(const Dims& shape) {
  Dims strides = shape;
  int64_t stride = 1;
  for (int axis = shape.rank(); axis-- > 0; stride *= shape[axis]) strides[axis] = stride;
  return strides;
}

Dims broadcast_shapes(const Dims& a, const Dims& b) {
  Dims result = a.rank() > b.rank() ? a : b;
  for (int axis = -std::min(a.rank(), b.rank()); axis < 0; ++axis) {
    ACLNN_REQUIRE(a[axis] == b[axis] || a[axis] == 1 || b[axis] == 1, "shapes %s and %s do not broadcast.",
                  a.text().c_str(), b.text().c_str());
    result[axis] = a[axis] == 1 ? b[axis] : a[axis];
  }
  return result;
}

bool Tensor::is_contiguous() const {
  if (size() == 0) return true;
  const Dims expected = contiguous_strides(shape);
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] != 1 && strides[axis] != expected[axis]) return false;
  }
  return true;
}

Tensor Tensor::reshaped(const Dims& to) const {
  Tensor view = *this;
  view.shape = to;
  view.strides = contiguous_strides(to);
  return view;
}

Tensor Tensor::broadcast(const Dims& to) const {
  Tensor view = reshaped(to);
  for (int axis = -to.rank(); axis < 0; ++axis) {
    view.strides[axis] = -axis <= rank() && shape[axis] != 1 ? strides[axis] : 0;
  }
  return view;
}

Tensor Tensor::with_unit_axis(int axis) const {
  Tensor view = *this;
  view.shape = shape.with(axis, 1);
  view.strides = strides.with(axis, 0);
  return view;
}

Tensor Tensor::swapped(int a, int b) const {
  Tensor view = *this;
  std::swap(view.shape[a], view.shape[b]);
  std::swap(view.strides[a], view.strides[b]);
  return view;
}

Tensor Tensor::narrowed(int axis, int64_t start, int64_t length) const {
  Tensor view = *this;
  view.shape[axis] = length;
  view.place.offset += start * strides[axis] * size_of(dtype);
  return view;
}

void Tensor::require_shape(const Dims& expected, const char* why) const {
  ACLNN_REQUIRE(shape == expected, "%s has shape %s, but must have %s: %s.", name, shape.text().c_str(),
                expected.text().c_str(), why);
}

void Tensor::require_dtype(aclDataType expected, const char* why) const {
  ACLNN_REQUIRE(dtype == expected, "%s is %s, but must be %s: %s.", name, name_of(dtype), name_of(expected),
                why);
}

void Tensor::require_to_hold(aclDataType result) const {
  ACLNN_REQUIRE(can_hold(dtype, result), "%s is %s, which cannot hold a %s result.", name, name_of(dtype),
                name_of(result));
}

void Tensor::require_rank(int least, int most) const {
  ACLNN_REQUIRE(least <= rank() && rank() <= most, "%s has shape %s, but its rank must be %s%d.", name,
                shape.text().c_str(), least == most ? "" : (std::to_string(least) + " to ").c_str(), most);
}

int Tensor::wrap_axis(int64_t axis) const {
  const int axes = std::max(rank(), 1);
  ACLNN_REQUIRE(-axes <= axis && axis < axes, "dim %ld is out of range for %s of shape %s: use %d to %d.",
                axis, name, shape.text().c_str(), -axes, axes - 1);
  return int(axis < 0 ? axis + axes : axis);
}

}  // namespace aclnn
