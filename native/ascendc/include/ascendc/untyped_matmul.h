// A Matmul object as the model's library has it, with its template arguments as values.
#pragma once

#include "matmul_config.h"

namespace ascendc {

struct MatmulKind {
    struct Operand {
        AscendC::TPosition position;
        CubeFormat format;
        Type type;
        bool may_transpose;
        LayoutMode layout;
    };

    // Which core's calls count. A vector core's are messages to its cube core.
    enum class Caller : uint8_t { cube, vector, both };

    Operand a, b, c, bias;
    MatmulApiStaticTiling constants;
    Triangle triangle;
    Caller caller;
};

// A tensor in GM or in a core's own memory.
template <class T>
struct EitherTensor;

template <>
struct EitherTensor<void> {
    Global global;
    Local local;
    bool is_local = false;
};
using AnyTensor = EitherTensor<void>;

template <class T>
struct EitherTensor : AnyTensor {
    EitherTensor(const AscendC::GlobalTensor<T>& tensor) : AnyTensor{tensor.global, {}, false} {}
    EitherTensor(const AscendC::LocalTensor<T>& tensor) : AnyTensor{{}, tensor.local, true} {}
};

struct MatmulOutput {
    AnyTensor tensor;
    uint8_t atomic = 0;          // none, add, max or min
    bool is_sequential = false;  // a tile is packed at the start, not put in its place
};

struct MatmulBatch {
    int64_t a, b;                // the numbers of matrices
    int64_t a_stride, b_stride;  // in elements; 0 is the layout's
    bool adds;
};

// When a vector core waits for its cube core: at once, in WaitIterateAll or WaitIterateBatch, or as it fetches results.
enum class MatmulWait : uint8_t { now, later, never };

class UntypedMatmul {
public:
    enum Input { a, b, bias, scales };

    virtual ~UntypedMatmul() {}

    // Returns whether this core goes on with the kernel.
    virtual bool enlist(const Call& call, uint8_t* workspace, int index) = 0;
    virtual void init(const TCubeTiling* tiling) = 0;

    virtual void set_whole_shape(const Call& call, int m, int n, int ka, int kb, int c_columns) = 0;
    virtual void set_shape(int m, int n, int k) = 0;
    virtual void set_input(const Call& call, Input input, const AnyTensor& tensor, bool is_transposed = false) = 0;
    virtual void set_scale(uint64_t scale) = 0;
    virtual void disable_bias() = 0;
    virtual void set_hf32(bool is_on, bool ties_to_zero) = 0;
    virtual void set_workspace(const Global& workspace) = 0;

    virtual bool iterate(const Call& call, bool waits, bool adds) = 0;
    virtual bool iterate_into(const Call& call, bool adds, const Local& l0c) = 0;
    virtual void get_tile(const Call& call, const MatmulOutput& output, bool waits, bool orders_vector_pipe = true) = 0;
    virtual void iterate_all(const Call& call, const MatmulOutput& output, MatmulWait wait) = 0;
    virtual void iterate_batch(const Call& call, const MatmulOutput& output, const MatmulBatch& batch, MatmulWait wait) = 0;
    virtual void iterate_batches(const Call& call, int64_t rounds, const MatmulBatch& batch, uint8_t atomic, bool is_sequential,
                                 MatmulWait wait) = 0;

    // The next tile or batch that an asynchronous call has left in the workspace.
    virtual Global next_result(const Call& call) = 0;
    virtual Global next_batch(const Call& call, const MatmulBatch& batch) = 0;
    virtual void get_batch(const Call& call, const Local& target, const MatmulBatch& batch) = 0;

    virtual void wait(const Call& call) = 0;
};

ASCENDC_EXPORT UntypedMatmul* new_matmul(const MatmulKind& kind);

}  // namespace ascendc
