// Writes down what it was launched with.
#include "kernel_operator.h"
#include "op_kernel/math_util.h"
#include "op_kernel/platform_util.h"
#include "report_tiling.h"

using namespace AscendC;

static_assert(Ops::Base::CeilAlign(33u, Ops::Base::GetUbBlockSize()) == 64 && Ops::Base::FloorAlign(33, 8) == 32);

template <class T, uint32_t WIDTH, bool FLAG>
__global__ __aicore__ void report(GM_ADDR parts, GM_ADDR limits, GM_ADDR facts, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(ReportTiling);
    GET_TILING_DATA(data, tiling);
    GET_TILING_DATA_PTR_WITH_STRUCT(ReportTiling, inPlace, tiling);
    __tiling_data_ptr__ int64_t* const source = inPlace->facts;
    COPY_TILING_WITH_ARRAY(int64_t, 8, source, copied);
    if (GetBlockIdx() != 0) return;
    GlobalTensor<uint8_t> scratch;
    scratch.SetGlobalBuffer(workspace);
    scratch.SetValue(data.lastByte, 1);  // the last byte

    ListTensorDesc list(reinterpret_cast<__gm__ void*>(parts));
    GlobalTensor<DTYPE_PARTS> last;
    last.SetGlobalBuffer(list.GetDataPtr<DTYPE_PARTS>(list.GetSize() - 1));
    const int64_t own[] = {sizeof(T), WIDTH, FLAG, GetBlockNum(), limits != nullptr, int64_t(float(last.GetValue(0)))};
    GlobalTensor<int64_t> out;
    out.SetGlobalBuffer((__gm__ int64_t*)facts);
    for (int at = 0; at < 14; ++at) out.SetValue(at, at < 6 ? own[at] : (*copied)[at - 6]);
}

// Nothing calls it, and it leaves the template's arguments out.
void report_do(uint32_t blocks, void* stream, uint8_t* any) { report<<<blocks, nullptr, stream>>>(any, any, any, any, any); }
