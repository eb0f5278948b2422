// y = scale * x + shift, computed in float. The build supplies DTYPE_X, the tiling struct and the tiling key.
#include "kernel_operator.h"

using namespace AscendC;

template <class T, bool kHasShift>
class ScaleShiftKernel {
public:
    __aicore__ inline ScaleShiftKernel(GM_ADDR x, GM_ADDR shift, GM_ADDR y, const ScaleShiftTiling& tiling) : tiling_(tiling) {
        xGm_.SetGlobalBuffer((__gm__ T*)x);
        shiftGm_.SetGlobalBuffer((__gm__ T*)shift);
        yGm_.SetGlobalBuffer((__gm__ T*)y);
        pipe_.InitBuffer(xQueue_, 2, tiling.tileLength * sizeof(T));
        pipe_.InitBuffer(shiftQueue_, 2, tiling.tileLength * sizeof(T));
        pipe_.InitBuffer(yQueue_, 2, tiling.tileLength * sizeof(T));
        pipe_.InitBuffer(wideX_, tiling.tileLength * sizeof(float));
        pipe_.InitBuffer(wideShift_, tiling.tileLength * sizeof(float));
    }

    __aicore__ inline void Process() {
        const uint64_t first = GetBlockIdx() * tiling_.blockLength;
        const uint64_t end = first + tiling_.blockLength < tiling_.length ? first + tiling_.blockLength : tiling_.length;
        for (uint64_t at = first; at < end; at += tiling_.tileLength) {
            Tile(at, end - at < tiling_.tileLength ? end - at : tiling_.tileLength);
        }
    }

private:
    __aicore__ inline void Tile(uint64_t at, uint32_t count) {
        const LocalTensor<float> sum = wideX_.Get<float>();
        Load(sum, xQueue_, xGm_[at], count);
        Muls(sum, sum, tiling_.scale, count);
        PipeBarrier<PIPE_V>();
        if constexpr (kHasShift) {
            const LocalTensor<float> shift = wideShift_.Get<float>();
            Load(shift, shiftQueue_, shiftGm_[at], count);
            Add(sum, sum, shift, count);
            PipeBarrier<PIPE_V>();
        }
        LocalTensor<T> y = yQueue_.AllocTensor<T>();
        Convert(y, sum, RoundMode::CAST_RINT, count);
        yQueue_.EnQue(y);
        y = yQueue_.DeQue<T>();
        DataCopyPad(yGm_[at], y, DataCopyExtParams(1, count * sizeof(T), 0, 0, 0));
        yQueue_.FreeTensor(y);
    }

    __aicore__ inline void Load(const LocalTensor<float>& wide, TQue<TPosition::VECIN, 2>& queue, const GlobalTensor<T>& from,
                                uint32_t count) {
        LocalTensor<T> tile = queue.AllocTensor<T>();
        DataCopyPad(tile, from, DataCopyExtParams(1, count * sizeof(T), 0, 0, 0), DataCopyPadExtParams<T>());
        queue.EnQue(tile);
        tile = queue.DeQue<T>();
        Convert(wide, tile, RoundMode::CAST_NONE, count);
        queue.FreeTensor(tile);
    }

    template <class To, class From>
    __aicore__ inline void Convert(const LocalTensor<To>& to, const LocalTensor<From>& from, RoundMode mode, uint32_t count) {
        if constexpr (IsSameType<To, From>::value) {
            Muls(to, from, 1.0f, count);
        } else {
            Cast(to, from, mode, count);
        }
        PipeBarrier<PIPE_V>();
    }

    const ScaleShiftTiling& tiling_;
    TPipe pipe_;
    TQue<TPosition::VECIN, 2> xQueue_, shiftQueue_;
    TQue<TPosition::VECOUT, 2> yQueue_;
    TBuf<TPosition::VECCALC> wideX_, wideShift_;
    GlobalTensor<T> xGm_, shiftGm_, yGm_;
};

extern "C" __global__ __aicore__ void scale_shift(GM_ADDR x, GM_ADDR shift, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    GET_TILING_DATA(tilingData, tiling);
    if (TILING_KEY_IS(1)) {
        ScaleShiftKernel<DTYPE_X, false>(x, shift, y, tilingData).Process();
    } else if (TILING_KEY_IS(2)) {
        ScaleShiftKernel<DTYPE_X, true>(x, shift, y, tilingData).Process();
    }
}
