// Each tile of x is read once, and written once for each stream.
#include "../planning/arguments.h"
#include "../planning/exports.h"
#include "kernel_operator.h"
#include "launch.h"
#include "tiles.h"

namespace kernels {

// T is the type of x and out. The product is taken in Weight, since the chip has no bfloat16 arithmetic.
template <class T, class Weight>
class MhcPost {
 public:
  static constexpr int32_t kLargestTile = (32 << 10) / sizeof(Weight);  // 128 KiB of UB in all

  __aicore__ inline MhcPost(AscendC::TPipe& pipe, GM_ADDR x, GM_ADDR h, GM_ADDR out, int32_t tile)
      : x_(InGlobalMemory<T>(x)), h_(InGlobalMemory<Weight>(h)), out_(InGlobalMemory<T>(out)), tile_(tile) {
    pipe.InitBuffer(inputs_, kBuffers, tile * sizeof(T));
    pipe.InitBuffer(outputs_, kBuffers, tile * sizeof(T));
    if constexpr (kWidens) {
      pipe.InitBuffer(widened_, tile * sizeof(Weight));
      pipe.InitBuffer(product_, tile * sizeof(Weight));
    }
  }

  __aicore__ inline void Process(int64_t batch, int64_t plane, int64_t streams) {
    const int64_t tiles_per_plane = Pieces(plane, tile_);
    const Share tiles = BlockShare(batch * tiles_per_plane);
    for (int64_t index = tiles.begin; index < tiles.end; ++index) {
      const int64_t item = index / tiles_per_plane;
      const int64_t start = index % tiles_per_plane * tile_;
      const int32_t count = Least(tile_, plane - start);
      CopyIn(inputs_, x_[item * plane + start], count);
      AscendC::LocalTensor<T> x = inputs_.template DeQue<T>();
      if constexpr (kWidens) {
        AscendC::Cast(widened_.template Get<Weight>(), x, AscendC::RoundMode::CAST_NONE, count);
      }
      for (int64_t stream = 0; stream < streams; ++stream) {
        Scale(x, h_.GetValue(stream), count);
        CopyOut(outputs_, out_[(item * streams + stream) * plane + start], count);
      }
      inputs_.FreeTensor(x);
    }
  }

 private:
  static constexpr bool kWidens = sizeof(T) < sizeof(Weight);

  __aicore__ inline void Scale(const AscendC::LocalTensor<T>& x, Weight weight, int32_t count) {
    const AscendC::LocalTensor<T> out = outputs_.template AllocTensor<T>();
    if constexpr (kWidens) {
      const AscendC::LocalTensor<Weight> product = product_.template Get<Weight>();
      AscendC::PipeBarrier<PIPE_V>();
      AscendC::Muls(product, widened_.template Get<Weight>(), weight, count);
      AscendC::PipeBarrier<PIPE_V>();
      AscendC::Cast(out, product, AscendC::RoundMode::CAST_RINT, count);
    } else {
      AscendC::Muls(out, x, weight, count);
    }
    outputs_.EnQue(out);
  }

  AscendC::GlobalTensor<T> x_;
  AscendC::GlobalTensor<Weight> h_;
  AscendC::GlobalTensor<T> out_;
  int32_t tile_;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> inputs_;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> outputs_;
  AscendC::TBuf<AscendC::TPosition::VECCALC> widened_;
  AscendC::TBuf<AscendC::TPosition::VECCALC> product_;
};

template <class T, class Weight>
__global__ __aicore__ void mhc_post(GM_ADDR x, GM_ADDR h, GM_ADDR out, int64_t batch, int64_t plane,
                                    int64_t streams, int32_t tile) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  AscendC::TPipe pipe;
  MhcPost<T, Weight>(pipe, x, h, out, tile).Process(batch, plane, streams);
}

template <class T, class Weight>
void launch_mhc_post(uint32_t block_dim, void* stream, uint8_t* x, uint8_t* h, uint8_t* out, int64_t batch,
                     int64_t seq, int64_t dim, int64_t streams) {
  if (const char* problem = mhc_post_problem(x, h, out, batch, seq, dim, streams)) {
    return launch_fault(stream, problem);
  }
  const int64_t plane = seq * dim;
  if (batch == 0 || plane == 0 || streams == 0) return;
  const Tiling tiling = cut_runs(block_dim, batch, plane, MhcPost<T, Weight>::kLargestTile);
  mhc_post<T, Weight><<<tiling.blocks, nullptr, stream>>>(x, h, out, batch, plane, streams, tiling.tile);
}

}  // namespace kernels

void mhc_post_do_fp32(uint32_t block_dim, void* stream, uint8_t* x, uint8_t* h, uint8_t* out, int64_t batch,
                      int64_t seq, int64_t dim, int64_t streams) {
  kernels::launch_mhc_post<float, float>(block_dim, stream, x, h, out, batch, seq, dim, streams);
}

void mhc_post_do_fp16(uint32_t block_dim, void* stream, uint8_t* x, uint8_t* h, uint8_t* out, int64_t batch,
                      int64_t seq, int64_t dim, int64_t streams) {
  kernels::launch_mhc_post<half, half>(block_dim, stream, x, h, out, batch, seq, dim, streams);
}

void mhc_post_do_bf16(uint32_t block_dim, void* stream, uint8_t* x, uint8_t* h, uint8_t* out, int64_t batch,
                      int64_t seq, int64_t dim, int64_t streams) {
  kernels::launch_mhc_post<bfloat16_t, float>(block_dim, stream, x, h, out, batch, seq, dim, streams);
}

void mhc_post_do(uint32_t block_dim, void* stream, uint8_t* x, uint8_t* h, uint8_t* out, int64_t batch,
                 int64_t seq, int64_t dim, int64_t streams) {
  mhc_post_do_fp32(block_dim, stream, x, h, out, batch, seq, dim, streams);
}
