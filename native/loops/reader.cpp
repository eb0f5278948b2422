#include "reader.h"

#include <algorithm>

#include "blocks.h"

namespace loops {
namespace {

template <class Integer>
bool find_remainders(const void* values, int count, double* remainders) {
  constexpr Integer kLowBits = 0x7FF;  // without them any 64-bit integer fits fp64's 53 bits
  bool any = false;
  for (int i = 0; i < count; ++i) {
    const Integer value = load<Integer>(values, i);
    const double high = static_cast<double>(value & ~kLowBits) - static_cast<double>(value);
    remainders[i] = high + static_cast<double>(value & kLowBits);
    any |= remainders[i] != 0;
  }
  return any;
}

}  // namespace

int64_t element_count(const loops_view& view) {
  int64_t count = 1;
  for (int axis = 0; axis < view.rank; ++axis) count *= view.shape[axis];
  return count;
}

Reader::Reader(const loops_view* view) {
  if (!view) return;
  data_ = reinterpret_cast<const char*>(view->data);
  type_ = static_cast<Type>(view->type);
  for (int axis = view->rank - 1; axis >= 0; --axis) {
    if (view->shape[axis] == 1) continue;
    if (rank_ > 0 && view->strides[axis] == shape_[rank_ - 1] * strides_[rank_ - 1]) {
      shape_[rank_ - 1] *= view->shape[axis];
    } else {
      shape_[rank_] = view->shape[axis];
      strides_[rank_++] = view->strides[axis];
    }
  }
  if (rank_ == 0) {
    shape_[rank_] = 1;
    strides_[rank_++] = size_of(type_);
  }
}

const void* Reader::raw(int64_t start, int count) {
  if (rank_ == 1 && strides_[0] == size_of(type_)) return data_ + start * strides_[0];
  gather(start, count);
  return gathered_;
}

void Reader::gather(int64_t start, int count) {
  int64_t index[kMaxRank];
  int64_t offset = 0;
  for (int axis = 0; axis < rank_; ++axis) {
    index[axis] = start % shape_[axis];
    start /= shape_[axis];
    offset += index[axis] * strides_[axis];
  }
  const int size = size_of(type_);
  const int64_t stride = strides_[0];
  for (int done = 0; done < count;) {
    const int run = static_cast<int>(std::min<int64_t>(count - done, shape_[0] - index[0]));
    char* const to = reinterpret_cast<char*>(gathered_) + done * size;
    const char* const from = data_ + offset;
    if (stride == size) {
      std::memcpy(to, from, run * size);
    } else {
      with_word(size, [&](auto word) {
        for (int i = 0; i < run; ++i) std::memcpy(to + i * sizeof word, from + i * stride, sizeof word);
      });
    }
    done += run;
    index[0] += run;
    offset += run * stride;
    for (int axis = 0; axis + 1 < rank_ && index[axis] == shape_[axis]; ++axis) {
      offset += strides_[axis + 1] - shape_[axis] * strides_[axis];
      index[axis] = 0;
      ++index[axis + 1];
    }
  }
}

const double* Reader::doubles(int64_t start, int count) {
  const void* const values = raw(start, count);
  const bool aligned = reinterpret_cast<uintptr_t>(values) % alignof(double) == 0;
  if (type_ == Type::kFp64 && aligned && values != gathered_) return static_cast<const double*>(values);
  SIMD_DISPATCH(decode)(type_, values, count, decoded_);
  return decoded_;
}

const uint8_t* Reader::flags(int64_t start, int count) {
  if (!present()) return nullptr;
  const auto* const values = static_cast<const uint8_t*>(raw(start, count));
  uint8_t any = 0;
  for (int i = 0; i < count; ++i) any |= values[i];
  return any ? values : nullptr;
}

const double* Reader::remainders(int64_t start, int count) {
  if (type_ != Type::kInt64 && type_ != Type::kUint64) return nullptr;
  const auto find = type_ == Type::kInt64 ? find_remainders<int64_t> : find_remainders<uint64_t>;
  return find(raw(start, count), count, remainders_) ? remainders_ : nullptr;
}

}  // namespace loops
