// Kernels of the ops other than `twice`.
#include "hccl/hccl.h"
#include "hostacl/op.h"
#include "kernel.h"

extern "C" {

void copy_bytes(const char* x, char* y, int64_t bytes) { memcpy(y, x, bytes); }

// In place: a launch that finds its own earlier result reports an error.
int add_ten(float* x, int64_t n) {
    for (int64_t i = 0; i < n; ++i) {
        if (x[i] > 5) return 1;
        x[i] += 10;
    }
    return 0;
}

void twice_and_thrice(const float* x, float* y, float* z, int64_t n, float y_error, float z_error) {
    for (int64_t i = 0; i < n; ++i) {
        y[i] = 2 * x[i] + y_error;
        z[i] = 3 * x[i] + z_error;
    }
}

// An aclnn op that writes `written` bytes into its workspace of 64, and refuses a negative count.
struct Spill {
    int64_t n;
    int64_t written;
};

static aclnnStatus launch_spill(const void* state, void* const* data, void* workspace, aclrtStream stream) {
    const Spill spill = *static_cast<const Spill*>(state);
    queue(stream, [spill, workspace, x = data[0], y = data[1]] {
        memset(workspace, 0, spill.written);
        twice(static_cast<const float*>(x), static_cast<float*>(y), spill.n);
    });
    return ACLNN_SUCCESS;
}

aclnnStatus aclnnSpillGetWorkspaceSize(const aclTensor* x, int64_t written, aclTensor* y, uint64_t* size,
                                       aclOpExecutor** executor) {
    hostaclTensorInfo info;
    if (written < 0 || hostaclReadTensor(x, &info) != ACLNN_SUCCESS) return ACLNN_ERR_PARAM_INVALID;
    const Spill spill{info.elements, written};
    const aclTensor* tensors[] = {x, y};
    hostaclOp op{};
    op.name = "aclnnSpill";
    op.launch = launch_spill;
    op.tensors = tensors;
    op.inputCount = op.outputCount = 1;
    op.state = &spill;
    op.stateSize = sizeof spill;
    op.workspaceSize = 64;
    return hostaclCreateExecutor(&op, size, executor);
}

aclnnStatus aclnnSpill(void* workspace, uint64_t size, aclOpExecutor* executor, aclrtStream stream) {
    return hostaclRunExecutor("aclnnSpill", workspace, size, executor, stream);
}

int sum_ranks(float* x, float* y, int64_t n, int, HcclComm comm, void* stream) {
    return HcclAllReduce(x, y, n, HCCL_DATA_TYPE_FP32, HCCL_REDUCE_SUM, comm, stream);
}

int wrong_on_rank_1(float* x, float* y, int64_t n, int rank, HcclComm comm, void* stream) {
    const int code = sum_ranks(x, y, n, rank, comm, stream);
    if (rank == 1) queue(stream, [=] { y[0] += 1; });
    return code;
}

int rank_1_never_arrives(float* x, float* y, int64_t n, int rank, HcclComm comm, void* stream) {
    return rank == 1 ? 0 : sum_ranks(x, y, n, rank, comm, stream);
}

int rank_1_errors(float* x, float* y, int64_t n, int rank, HcclComm comm, void* stream) {
    return rank == 1 ? 42 : sum_ranks(x, y, n, rank, comm, stream);
}

}  // extern "C"
