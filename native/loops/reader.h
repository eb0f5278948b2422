// Reads a strided array block by block, in C order.
#pragma once

#include "loops.h"
#include "types.h"

namespace loops {

int64_t element_count(const loops_view& view);

// A returned block is valid until the next call. One reader serves one thread.
class Reader {
 public:
  explicit Reader(const loops_view* view);  // null gives an absent reader

  bool present() const { return rank_ > 0; }
  Type type() const { return type_; }

  // Elements [start, start + count) side by side; count is at most kBlock.
  const void* raw(int64_t start, int count);
  const double* doubles(int64_t start, int count);
  // The block of a mask, or null if the mask is absent or has nothing set there.
  const uint8_t* flags(int64_t start, int count);
  // What `doubles` rounded off 64-bit integers, or null if it lost nothing.
  const double* remainders(int64_t start, int count);

 private:
  void gather(int64_t start, int count);

  const char* data_ = nullptr;
  Type type_ = Type::kBool;
  int rank_ = 0;
  int64_t shape_[kMaxRank];  // innermost first, with neighbours merged where strides allow
  int64_t strides_[kMaxRank];
  alignas(64) uint64_t gathered_[kBlock];
  alignas(64) double decoded_[kBlock];
  alignas(64) double remainders_[kBlock];
};

}  // namespace loops
