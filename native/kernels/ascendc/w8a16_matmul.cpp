// A mixed kernel. The vector cores turn q into w in the workspace, all cores meet, and the cube cores multiply.
// w lies in strips of kColumns columns, one after another, each with its rows padded to kRowGrain elements.
#include "../planning/arguments.h"
#include "../planning/exports.h"
#include "acl/acl.h"
#include "kernel_operator.h"
#include "launch.h"
#include "tiles.h"

// Where the cores' flags lie. Unlike aclrtGetHardwareSyncAddr, CANN 8.1 has it too.
extern "C" int rtGetC2cCtrlAddr(uint64_t* address, uint32_t* bytes);

namespace kernels {
namespace w8a16 {

using AscendC::GlobalTensor;
using AscendC::LocalTensor;
using AscendC::TPosition;

constexpr int32_t kSide = 16;  // of a fractal
constexpr int32_t kFractal = kSide * kSide;
constexpr int32_t kRows = 128;     // of a tile of c, which fills L0C
constexpr int32_t kColumns = 256;
constexpr int32_t kL1Depth = 256;  // two buffers of each factor take 384 KiB
constexpr int32_t kL0Depth = 64;   // two of w fill L0B
constexpr int32_t kRowGrain = 32;  // a block of q
constexpr int32_t kCastRows = 64;  // at a time in UB
constexpr int64_t kWorkspaceAlignment = 512;

struct Sizes {
  int64_t m;
  int64_t n;
  int64_t k;
};

struct Strip {
  __aicore__ inline Strip(const Sizes& sizes, int64_t index)
      : column(index * kColumns),
        start(column * sizes.k),
        width(Least(kColumns, sizes.n - column)),
        pitch(Pieces(width, kRowGrain) * kRowGrain) {}

  int64_t column;
  int64_t start;  // in w
  uint16_t width;
  uint16_t pitch;
};

class Dequantiser {
 public:
  __aicore__ inline Dequantiser(AscendC::TPipe& pipe, GM_ADDR q, GM_ADDR w)
      : q_(InGlobalMemory<int8_t>(q)), w_(InGlobalMemory<half>(w)) {
    pipe.InitBuffer(narrow_, kBuffers, kCastRows * kColumns);
    pipe.InitBuffer(wide_, kBuffers, kCastRows * kColumns * sizeof(half));
  }

  __aicore__ inline void Process(const Sizes& sizes, half scale, half zero_point) {
    const int64_t down = Pieces(sizes.k, kCastRows);
    const Share parts = EvenShare(down * Pieces(sizes.n, kColumns), AscendC::GetBlockIdx(),
                                  AscendC::GetBlockNum() * AscendC::GetSubBlockNum());
    for (int64_t part = parts.begin; part < parts.end; ++part) {
      const Strip strip(sizes, part / down);
      const int64_t row = part % down * kCastRows;
      const uint16_t rows = Least(kCastRows, sizes.k - row);
      const int32_t count = rows * strip.pitch;

      LocalTensor<int8_t> q = narrow_.AllocTensor<int8_t>();
      const AscendC::DataCopyExtParams from{rows, strip.width, static_cast<uint32_t>(sizes.n - strip.width), 0, 0};
      AscendC::DataCopyPad(q, q_[row * sizes.n + strip.column], from, AscendC::DataCopyPadExtParams<int8_t>{});
      narrow_.EnQue(q);

      q = narrow_.DeQue<int8_t>();
      const LocalTensor<half> w = wide_.AllocTensor<half>();
      AscendC::Cast(w, q, AscendC::RoundMode::CAST_NONE, count);
      AscendC::PipeBarrier<PIPE_V>();
      AscendC::Adds(w, w, zero_point, count);
      AscendC::PipeBarrier<PIPE_V>();
      AscendC::Muls(w, w, scale, count);
      narrow_.FreeTensor(q);
      wide_.EnQue(w);

      CopyOut(wide_, w_[strip.start + row * strip.pitch], count);
    }
  }

 private:
  GlobalTensor<int8_t> q_;
  GlobalTensor<half> w_;
  AscendC::TQue<TPosition::VECIN, 1> narrow_;
  AscendC::TQue<TPosition::VECOUT, 1> wide_;
};

class Multiplier {
 public:
  __aicore__ inline Multiplier(AscendC::TPipe& pipe, GM_ADDR a, GM_ADDR w, GM_ADDR c)
      : a_(InGlobalMemory<half>(a)), w_(InGlobalMemory<half>(w)), c_(InGlobalMemory<half>(c)) {
    pipe.InitBuffer(a_l1_, kBuffers, kRows * kL1Depth * sizeof(half));
    pipe.InitBuffer(w_l1_, kBuffers, kL1Depth * kColumns * sizeof(half));
    pipe.InitBuffer(a_l0_, kBuffers, kRows * kL0Depth * sizeof(half));
    pipe.InitBuffer(w_l0_, kBuffers, kL0Depth * kColumns * sizeof(half));
    pipe.InitBuffer(sums_, 1, kRows * kColumns * sizeof(float));
  }

  __aicore__ inline void Process(const Sizes& sizes) {
    const int64_t down = Pieces(sizes.m, kRows);
    const Share tiles = BlockShare(down * Pieces(sizes.n, kColumns));
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile) {
      const Strip strip(sizes, tile / down);
      const int64_t row = tile % down * kRows;
      const uint16_t rows = Least(kRows, sizes.m - row);
      const LocalTensor<float> sums = sums_.AllocTensor<float>();
      for (int64_t done = 0; done < sizes.k; done += kL1Depth) {
        const uint16_t depth = Least(kL1Depth, sizes.k - done);
        Fetch(a_l1_, a_[row * sizes.k + done], rows, depth, sizes.k);
        Fetch(w_l1_, w_[strip.start + done * strip.pitch], depth, strip.pitch, strip.pitch);
        AddProduct(sums, rows, strip.width, depth, done == 0);
      }
      sums_.EnQue(sums);
      Store(c_[row * sizes.n + strip.column], rows, strip.width, sizes.n);
    }
  }

 private:
  // In L1, each column of fractals lies in one piece.
  template <class Queue>
  __aicore__ inline void Fetch(Queue& queue, const GlobalTensor<half>& from, uint16_t rows, uint16_t columns,
                               int64_t pitch) {
    const LocalTensor<half> to = queue.template AllocTensor<half>();
    const uint16_t at_once = pitch <= UINT16_MAX ? rows : 1;  // the instruction has 16 bits for the pitch
    const AscendC::Nd2NzParams shape(1, at_once, columns, 0, at_once > 1 ? pitch : columns,
                                     Pieces(rows, kSide) * kSide, 1, 0);
    for (int32_t row = 0; row < rows; row += at_once) AscendC::DataCopy(to[row * kSide], from[row * pitch], shape);
    queue.EnQue(to);
  }

  __aicore__ inline void AddProduct(const LocalTensor<float>& sums, int32_t rows, int32_t columns, int32_t depth,
                                    bool is_first) {
    const int32_t down = Pieces(rows, kSide), across = Pieces(columns, kSide), deep = Pieces(depth, kSide);
    LocalTensor<half> a_panel = a_l1_.DeQue<half>();
    LocalTensor<half> w_panel = w_l1_.DeQue<half>();
    for (int32_t done = 0; done < depth; done += kL0Depth) {
      const int32_t k = Least(kL0Depth, depth - done), first = done / kSide, steps = Pieces(k, kSide);
      LocalTensor<half> a = a_l0_.AllocTensor<half>();
      for (int32_t row = 0; row < down; ++row) {
        AscendC::LoadData(a[row * steps * kFractal], a_panel,
                          AscendC::LoadData2DParams(first * down + row, steps, down, 0, 0, false, 0));
      }
      a_l0_.EnQue(a);
      LocalTensor<half> w = w_l0_.AllocTensor<half>();
      for (int32_t step = 0; step < steps; ++step) {
        AscendC::LoadData(w[step * across * kFractal], w_panel,
                          AscendC::LoadData2DParams(first + step, across, deep, 0, 0, true, 0));
      }
      w_l0_.EnQue(w);

      a = a_l0_.DeQue<half>();
      w = w_l0_.DeQue<half>();
      // m is rounded up, since with an m of 1 Mmad would take a for a plain vector.
      AscendC::Mmad(sums, a, w, AscendC::MmadParams(down * kSide, columns, k, 0, false, is_first && done == 0));
      if (down * across < 10) AscendC::PipeBarrier<PIPE_M>();  // the chip orders only larger ones by itself
      a_l0_.FreeTensor(a);
      w_l0_.FreeTensor(w);
    }
    a_l1_.FreeTensor(a_panel);
    w_l1_.FreeTensor(w_panel);
  }

  __aicore__ inline void Store(const GlobalTensor<half>& to, uint16_t rows, uint16_t columns, uint32_t pitch) {
    LocalTensor<float> sums = sums_.DeQue<float>();
    AscendC::FixpipeParamsV220 shape(columns, rows, Pieces(rows, kSide) * kSide, pitch, false);
    shape.quantPre = QuantMode_t::F322F16;
    AscendC::Fixpipe(to, sums, shape);
    sums_.FreeTensor(sums);
  }

  GlobalTensor<half> a_;
  GlobalTensor<half> w_;
  GlobalTensor<half> c_;
  AscendC::TQue<TPosition::A1, 1> a_l1_;
  AscendC::TQue<TPosition::B1, 1> w_l1_;
  AscendC::TQue<TPosition::A2, 1> a_l0_;
  AscendC::TQue<TPosition::B2, 1> w_l0_;
  AscendC::TQue<TPosition::CO1, 1> sums_;
};

__global__ __aicore__ void w8a16_matmul(uint64_t flags, GM_ADDR a, GM_ADDR q, GM_ADDR c, GM_ADDR w, Sizes sizes,
                                        float scale, float zero_point) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
  AscendC::SetSyncBaseAddr(flags);
  AscendC::TPipe pipe;
  if ASCEND_IS_AIV {
    Dequantiser(pipe, q, w).Process(sizes, static_cast<half>(scale), static_cast<half>(zero_point));
  }
  AscendC::SyncAll<false>();
  if ASCEND_IS_AIC {
    Multiplier(pipe, a, w, c).Process(sizes);
  }
}

// All must run at once to meet, so there are never more than cube cores.
inline uint32_t plan_blocks(uint32_t block_dim, const Sizes& sizes) {
  auto* const platform = platform_ascendc::PlatformAscendCManager::GetInstance();
  if (!platform) complain("CANN does not tell this chip's cores, so one block is used.");
  const int64_t cores = platform ? platform->GetCoreNumAic() : 1;
  const int64_t tasks = ceil_div(sizes.n, kColumns) * std::max(ceil_div(sizes.m, kRows), ceil_div(sizes.k, 2 * kCastRows));
  return std::min({cores, tasks, block_dim > 0 ? block_dim : cores});
}

}  // namespace w8a16
}  // namespace kernels

uint64_t w8a16_matmul_workspace(int64_t, int64_t n, int64_t k) {
  using namespace kernels::w8a16;
  return (n > 0 && k > 0 ? k * kernels::round_up(n, kRowGrain) * sizeof(uint16_t) : 0) + kWorkspaceAlignment;
}

int32_t w8a16_matmul_do(uint32_t block_dim, void* stream, const void* a, const int8_t* q, void* c,
                        void* workspace, int64_t m, int64_t n, int64_t k, float scale, float zero_point) {
  using namespace kernels;
  const char* problem = w8a16_matmul_problem(a, q, c, workspace, m, n, k);
  if (!problem && n > UINT32_MAX) problem = "w8a16_matmul: n must fit in 32 bits";
  if (problem) {
    complain(problem);
    return ACL_ERROR_INVALID_PARAM;
  }
  if (m == 0 || n == 0) return ACL_SUCCESS;
  if (k == 0) return aclrtMemsetAsync(c, m * n * sizeof(uint16_t), 0, m * n * sizeof(uint16_t), stream);

  uint64_t flags = 0;
  uint32_t flag_bytes = 0;
  if (const int error = rtGetC2cCtrlAddr(&flags, &flag_bytes)) return error;
  const w8a16::Sizes sizes{m, n, k};
  uint8_t* const w = align_up<uint8_t>(workspace, w8a16::kWorkspaceAlignment);
  w8a16::w8a16_matmul<<<w8a16::plan_blocks(block_dim, sizes), nullptr, stream>>>(flags, address(a), address(q), address(c),
                                                                                 w, sizes, scale, zero_point);
  return ACL_SUCCESS;
}
