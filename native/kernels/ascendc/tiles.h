// Device side: how the kernels share tiles among blocks, and move them.
#pragma once

#include "kernel_operator.h"

namespace kernels {

constexpr int32_t kBuffers = 2;  // one tile is copied while another is worked on

__aicore__ inline int64_t Least(int64_t a, int64_t b) { return a < b ? a : b; }

__aicore__ inline int64_t Pieces(int64_t count, int64_t step) { return (count + step - 1) / step; }

struct Share {
  int64_t begin;
  int64_t end;
};

// Part number `index` of [0, count), cut into `parts` that differ by one at most.
__aicore__ inline Share EvenShare(int64_t count, int64_t index, int64_t parts) {
  const int64_t begin = index * (count / parts) + Least(index, count % parts);
  return {begin, begin + count / parts + (index < count % parts ? 1 : 0)};
}

__aicore__ inline Share BlockShare(int64_t count) {
  return EvenShare(count, AscendC::GetBlockIdx(), AscendC::GetBlockNum());
}

template <class T>
__aicore__ inline AscendC::GlobalTensor<T> InGlobalMemory(GM_ADDR address) {
  AscendC::GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
  return tensor;
}

// DataCopyPad, since DataCopy would drop a tail of under 32 bytes.
template <class T, class Queue>
__aicore__ inline void CopyIn(Queue& queue, const AscendC::GlobalTensor<T>& from, int32_t count) {
  const AscendC::LocalTensor<T> tile = queue.template AllocTensor<T>();
  const AscendC::DataCopyExtParams run{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
  AscendC::DataCopyPad(tile, from, run, AscendC::DataCopyPadExtParams<T>{});
  queue.EnQue(tile);
}

template <class T, class Queue>
__aicore__ inline void CopyOut(Queue& queue, const AscendC::GlobalTensor<T>& to, int32_t count) {
  AscendC::LocalTensor<T> tile = queue.template DeQue<T>();
  const AscendC::DataCopyExtParams run{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
  AscendC::DataCopyPad(to, tile, run);
  queue.FreeTensor(tile);
}

}  // namespace kernels
