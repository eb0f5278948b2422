// Adds to x, in place, the fields of the struct that its key has.
#include "kernel_operator.h"

extern "C" __global__ __aicore__ void add_steps(GM_ADDR x, GM_ADDR x_ref, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    AscendC::GlobalTensor<DTYPE_X> in, out;
    in.SetGlobalBuffer((__gm__ DTYPE_X*)x);
    out.SetGlobalBuffer((__gm__ DTYPE_X*)x_ref);
#if TILING_KEY_VAR == 1
    out.SetValue(0, in.GetValue(0) + data.first + data.inner.steps[2] + data.last);
#elif TILING_KEY_VAR == 0
    out.SetValue(0, in.GetValue(0) + data.step);
#endif
    if (TILING_KEY_IS(0) || TILING_KEY_IS(1)) return;
}
