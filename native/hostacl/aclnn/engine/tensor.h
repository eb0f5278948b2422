// A tensor as an operator sees it in phase 1: a shape, and a place where its data will be at launch.
#pragma once

#include "engine/dtype.h"

namespace aclnn {

constexpr int kMaxRank = 8;  // CANN's limit for operators

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }

class Dims {
 public:
  Dims() = default;
  Dims(std::initializer_list<int64_t> values) : Dims(values.begin(), int(values.size())) {}
  Dims(const int64_t* values, int rank);

  int rank() const { return rank_; }
  // A negative axis counts from the end.
  int64_t operator[](int axis) const { return values_[axis < 0 ? axis + rank_ : axis]; }
  int64_t& operator[](int axis) { return values_[axis < 0 ? axis + rank_ : axis]; }
  Dims slice(int begin, int end) const { return Dims(values_ + begin, end - begin); }
  Dims with(int axis, int64_t value) const;  // a copy, with `value` inserted before `axis`
  void append(int64_t value);
  int64_t product() const;
  bool operator==(const Dims& other) const;
  std::string text() const;

 private:
  int rank_ = 0;
  int64_t values_[kMaxRank] = {};
};

// Bytes from the start of one of the executor's tensors, or of the workspace.
struct Place {
  static constexpr int kNowhere = -1;
  static constexpr int kWorkspace = -2;
  int slot = kNowhere;
  int64_t offset = 0;
};

struct Tensor {
  const char* name = "";
  aclDataType dtype = ACL_DT_UNDEFINED;
  Dims shape;
  Dims strides;  // in elements
  bool is_nz = false;
  Dims nz_storage;
  Place place;

  bool is_present() const { return place.slot != Place::kNowhere; }
  int rank() const { return shape.rank(); }
  int64_t size() const { return shape.product(); }
  bool is_contiguous() const;

  Tensor reshaped(const Dims& to) const;  // of a contiguous tensor
  Tensor broadcast(const Dims& to) const;
  Tensor with_unit_axis(int axis) const;
  Tensor swapped(int a, int b) const;
  Tensor narrowed(int axis, int64_t start, int64_t length) const;

  // These refuse with a message that names the tensor.
  void require_shape(const Dims& expected, const char* why) const;
  void require_dtype(aclDataType expected, const char* why) const;
  void require_to_hold(aclDataType result) const;
  void require_rank(int least, int most) const;
  int wrap_axis(int64_t axis) const;  // a scalar counts as having one axis
};

Dims contiguous_strides(const Dims& shape);

// As numpy does. Refuses shapes that do not broadcast.
Dims broadcast_shapes(const Dims& a, const Dims& b);

}  // namespace aclnn
