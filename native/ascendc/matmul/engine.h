// The cube core's side of a Matmul object: its settings, and its way through the tiles.
#pragma once

#include "schedule.h"

namespace ascendc {

// Where tiles go.
struct Destination {
    AnyTensor tensor;
    int argument = 0;
    Atomic atomic = Atomic::none;
    bool is_sequential = false;
};

class MatmulEngine {
public:
    explicit MatmulEngine(const MatmulKind& kind) : kind(kind) { init(nullptr); }

    void init(const TCubeTiling* given);
    void restart() { is_fresh_ = true; }
    bool is_fresh() const { return is_fresh_; }

    // Computes the next tile, if one is left.
    bool next(const Call& call, bool adds);
    void store(const Call& call, const Destination& to);
    void store_in_l0c(const Call& call, const Local& target);

    // `round` counts the batches of an IterateNBatch.
    void run_batch(const Call& call, const Destination& to, const MatmulBatch& batch, int64_t round = 0);
    int64_t results_of(const MatmulBatch& batch) const { return std::max(batch.a, batch.b) / Layouts(kind, tiling).summed(); }

    const MatmulKind kind;
    TCubeTiling tiling;
    Shape shape;
    struct {
        int64_t m, n, ka, kb, c_columns;
    } whole;
    std::optional<MatmulInput> inputs[4];
    bool is_transposed[2] = {};
    std::optional<uint64_t> scale;
    Hf32 hf32 = Hf32::off;

private:
    void begin(const Call& call);
    Factor factor_of(int which, bool is_packed) const;
    void compute(const Call& call, const Factor& left, const Factor& right, const std::optional<MatmulInput>& bias, bool adds);
    void put(const Call& call, const Destination& to, int64_t first, int64_t pitch, int64_t first_scale = 0);
    Conversion conversion_of(const Call& call, int64_t first_scale) const;

    bool is_fresh_ = true, has_result_ = false;
    std::vector<Tile> tiles_;
    size_t done_ = 0;
    Tile tile_;
    Panel left_{1}, right_{kFractal};
    Sums sums_;
};

// The pipe that loads a Matmul's inputs. A vector core has no MTE1 or FIX, so there they stand for its cube core.
inline Pipe loader_of(const Core& core) { return core.is_cube ? Pipe::mte2 : Pipe::mte1; }

}  // namespace ascendc
