#include "../planning/arguments.h"
#include "../planning/exports.h"
#include "kernel_operator.h"
#include "launch.h"
#include "tiles.h"

namespace kernels {

// The sum is taken in Sum, since the chip has no bfloat16 arithmetic.
template <class T, class Sum>
class VecAdd {
 public:
  static constexpr int32_t kLargestTile = (24 << 10) / sizeof(Sum);  // at most 144 KiB of UB in all

  __aicore__ inline VecAdd(AscendC::TPipe& pipe, GM_ADDR x, GM_ADDR y, GM_ADDR out, int32_t tile)
      : x_(InGlobalMemory<T>(x)), y_(InGlobalMemory<T>(y)), out_(InGlobalMemory<T>(out)), tile_(tile) {
    pipe.InitBuffer(lefts_, kBuffers, tile * sizeof(T));
    pipe.InitBuffer(rights_, kBuffers, tile * sizeof(T));
    pipe.InitBuffer(sums_, kBuffers, tile * sizeof(T));
    if constexpr (kWidens) pipe.InitBuffer(widened_, 2 * tile * sizeof(Sum));
  }

  __aicore__ inline void Process(int64_t n) {
    const Share tiles = BlockShare(Pieces(n, tile_));
    for (int64_t index = tiles.begin; index < tiles.end; ++index) {
      const int64_t start = index * tile_;
      const int32_t count = Least(tile_, n - start);
      CopyIn(lefts_, x_[start], count);
      CopyIn(rights_, y_[start], count);
      Compute(count);
      CopyOut(sums_, out_[start], count);
    }
  }

 private:
  static constexpr bool kWidens = sizeof(T) < sizeof(Sum);

  __aicore__ inline void Compute(int32_t count) {
    AscendC::LocalTensor<T> x = lefts_.template DeQue<T>();
    AscendC::LocalTensor<T> y = rights_.template DeQue<T>();
    const AscendC::LocalTensor<T> sum = sums_.template AllocTensor<T>();
    if constexpr (kWidens) {
      const AscendC::LocalTensor<Sum> wide_x = widened_.template Get<Sum>();
      const AscendC::LocalTensor<Sum> wide_y = wide_x[tile_];
      AscendC::PipeBarrier<PIPE_V>();
      AscendC::Cast(wide_x, x, AscendC::RoundMode::CAST_NONE, count);
      AscendC::Cast(wide_y, y, AscendC::RoundMode::CAST_NONE, count);
      AscendC::PipeBarrier<PIPE_V>();
      AscendC::Add(wide_x, wide_x, wide_y, count);
      AscendC::PipeBarrier<PIPE_V>();
      AscendC::Cast(sum, wide_x, AscendC::RoundMode::CAST_RINT, count);
    } else {
      AscendC::Add(sum, x, y, count);
    }
    sums_.EnQue(sum);
    lefts_.FreeTensor(x);
    rights_.FreeTensor(y);
  }

  AscendC::GlobalTensor<T> x_;
  AscendC::GlobalTensor<T> y_;
  AscendC::GlobalTensor<T> out_;
  int32_t tile_;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> lefts_;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> rights_;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> sums_;
  AscendC::TBuf<AscendC::TPosition::VECCALC> widened_;
};

template <class T, class Sum>
__global__ __aicore__ void vec_add(GM_ADDR x, GM_ADDR y, GM_ADDR out, int64_t n, int32_t tile) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  AscendC::TPipe pipe;
  VecAdd<T, Sum>(pipe, x, y, out, tile).Process(n);
}

template <class T, class Sum>
void launch_vec_add(uint32_t block_dim, void* stream, const void* x, const void* y, void* out, int64_t n) {
  if (const char* problem = vec_add_problem(x, y, out, n)) return launch_fault(stream, problem);
  if (n == 0) return;
  const Tiling tiling = cut_runs(block_dim, 1, n, VecAdd<T, Sum>::kLargestTile);
  vec_add<T, Sum><<<tiling.blocks, nullptr, stream>>>(address(x), address(y), address(out), n, tiling.tile);
}

}  // namespace kernels

void vec_add_do_fp32(uint32_t block_dim, void* stream, const void* x, const void* y, void* out, int64_t n) {
  kernels::launch_vec_add<float, float>(block_dim, stream, x, y, out, n);
}

void vec_add_do_fp16(uint32_t block_dim, void* stream, const void* x, const void* y, void* out, int64_t n) {
  kernels::launch_vec_add<half, half>(block_dim, stream, x, y, out, n);
}

void vec_add_do_bf16(uint32_t block_dim, void* stream, const void* x, const void* y, void* out, int64_t n) {
  kernels::launch_vec_add<bfloat16_t, float>(block_dim, stream, x, y, out, n);
}
