// silu(gate) * up, quantised to int8 with a scale for each row. A row of x holds gate, then up.
// A row of any length is read twice: for its largest value, and then to be scaled.
#include "kernel_operator.h"
#include "tiles.h"

namespace kernels {

template <class T>
class SwigluQuant {
 public:
  __aicore__ inline SwigluQuant(AscendC::TPipe& pipe, GM_ADDR x, GM_ADDR y, GM_ADDR scale, int64_t hidden)
      : x_(InGlobalMemory<T>(x)),
        y_(InGlobalMemory<int8_t>(y)),
        scale_(InGlobalMemory<float>(scale)),
        hidden_(hidden) {
    pipe.InitBuffer(gates_, kBuffers, kTile * sizeof(T));
    pipe.InitBuffer(ups_, kBuffers, kTile * sizeof(T));
    pipe.InitBuffer(quantised_, kBuffers, kTile);
    pipe.InitBuffer(scales_, kBuffers, kBlockFloats * sizeof(float));
    pipe.InitBuffer(values_, kTile * sizeof(float));
    pipe.InitBuffer(spare_, kTile * sizeof(float));
    pipe.InitBuffer(largest_, kBlockFloats * sizeof(float));
  }

  __aicore__ inline void Process(int64_t rows) {
    const Share own = BlockShare(rows);
    for (int64_t row = own.begin; row < own.end; ++row) {
      float largest = 0;
      for (int64_t start = 0; start < hidden_; start += kTile) {
        const int32_t count = Least(kTile, hidden_ - start);
        const float in_tile = LargestMagnitude(Activate(row, start, count), count);
        largest = in_tile > largest ? in_tile : largest;
      }
      for (int64_t start = 0; start < hidden_; start += kTile) {
        const int32_t count = Least(kTile, hidden_ - start);
        // A row of one tile is still in UB.
        const Floats values = hidden_ > kTile ? Activate(row, start, count) : values_.template Get<float>();
        Quantise(values, largest > 0 ? kMostSteps / largest : 0, count);
        CopyOut(quantised_, y_[row * hidden_ + start], count);
      }
      const Floats scale = scales_.template AllocTensor<float>();
      AscendC::Duplicate(scale, largest / kMostSteps, kBlockFloats);
      scales_.EnQue(scale);
      CopyOut(scales_, scale_[row], 1);
    }
  }

 private:
  using Floats = AscendC::LocalTensor<float>;
  static constexpr int32_t kTile = 4096;
  static constexpr int32_t kBlockFloats = 8;
  static constexpr float kMostSteps = 127;

  __aicore__ inline Floats Activate(int64_t row, int64_t start, int32_t count) {
    CopyIn(gates_, x_[2 * row * hidden_ + start], count);
    CopyIn(ups_, x_[(2 * row + 1) * hidden_ + start], count);
    const Floats values = values_.template Get<float>();
    const Floats spare = spare_.template Get<float>();
    Widen(values, gates_, count);
    AscendC::Muls(spare, values, -1.0f, count);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Exp(spare, spare, count);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Adds(spare, spare, 1.0f, count);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Div(values, values, spare, count);
    Widen(spare, ups_, count);
    AscendC::Mul(values, values, spare, count);
    AscendC::PipeBarrier<PIPE_V>();
    return values;
  }

  template <class Queue>
  __aicore__ static inline void Widen(const Floats& wide, Queue& queue, int32_t count) {
    AscendC::LocalTensor<T> tile = queue.template DeQue<T>();
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Cast(wide, tile, AscendC::RoundMode::CAST_NONE, count);
    AscendC::PipeBarrier<PIPE_V>();
    queue.FreeTensor(tile);
  }

  __aicore__ inline float LargestMagnitude(const Floats& values, int32_t count) {
    const Floats magnitudes = spare_.template Get<float>();
    const Floats largest = largest_.template Get<float>();
    AscendC::Abs(magnitudes, values, count);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::ReduceMax(largest, magnitudes, magnitudes, count);
    Order<AscendC::HardEvent::V_S>();
    const float value = largest.GetValue(0);
    Order<AscendC::HardEvent::S_V>();
    return value;
  }

  template <AscendC::HardEvent kPipes>
  __aicore__ static inline void Order() {
    const auto event = GetTPipePtr()->FetchEventID(kPipes);
    AscendC::SetFlag<kPipes>(event);
    AscendC::WaitFlag<kPipes>(event);
  }

  // The chip reaches int8 only from half. Rounding in float first keeps that from rounding twice.
  __aicore__ inline void Quantise(const Floats& values, float factor, int32_t count) {
    const AscendC::LocalTensor<half> halves = spare_.template Get<half>();
    const AscendC::LocalTensor<int8_t> steps = quantised_.template AllocTensor<int8_t>();
    AscendC::Muls(values, values, factor, count);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Cast(values, values, AscendC::RoundMode::CAST_RINT, count);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Cast(halves, values, AscendC::RoundMode::CAST_NONE, count);
    AscendC::PipeBarrier<PIPE_V>();
    AscendC::Cast(steps, halves, AscendC::RoundMode::CAST_RINT, count);
    quantised_.EnQue(steps);
  }

  AscendC::GlobalTensor<T> x_;
  AscendC::GlobalTensor<int8_t> y_;
  AscendC::GlobalTensor<float> scale_;
  int64_t hidden_;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> gates_;
  AscendC::TQue<AscendC::TPosition::VECIN, 1> ups_;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> quantised_;
  AscendC::TQue<AscendC::TPosition::VECOUT, 1> scales_;
  AscendC::TBuf<AscendC::TPosition::VECCALC> values_;
  AscendC::TBuf<AscendC::TPosition::VECCALC> spare_;
  AscendC::TBuf<AscendC::TPosition::VECCALC> largest_;
};

}  // namespace kernels

template <class T>
__global__ __aicore__ void swiglu_quant(GM_ADDR x, GM_ADDR y, GM_ADDR scale, int64_t rows, int64_t hidden) {
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  AscendC::TPipe pipe;
  kernels::SwigluQuant<T>(pipe, x, y, scale, hidden).Process(rows);
}
