// What a Matmul object's tiling means: the order of its tiles, and where the matrices of a batch lie.
#pragma once

#include "ascendc/untyped_matmul.h"
#include "tile.h"

namespace ascendc {

struct Shape {
    int64_t m = 0, n = 0, k = 0;
};

struct Tile {
    Range rows, columns, depth;
};

// Stops the block if the tiling is no plan at all, and fails it if the plan overfills a memory.
void check_tiling(Core& core, const Call& call, const MatmulKind& kind, const TCubeTiling& tiling);

// In the order in which Iterate gives them.
std::vector<Tile> tiles_of(const MatmulKind& kind, const TCubeTiling& tiling, Shape shape);

// The axes B, S, N, G and D of one operand of a batch.
struct Layout {
    LayoutMode mode;
    int64_t b, s, n, g, d;

    // Whether a row of memory holds a row of several matrices.
    bool is_interleaved() const { return mode == LayoutMode::BSNGD || mode == LayoutMode::SBNGD; }
    int64_t interleaved_pitch() const { return (mode == LayoutMode::SBNGD ? b : 1) * n * g * d; }

    // The first element of a matrix, for IterateNBatch.
    int64_t start_of(int64_t matrix) const;

    // Which of its `own` matrices the product at `index` of `all` takes. An axis of length 1 is broadcast.
    int64_t matrix_for(int64_t index, int64_t own, int64_t all, const Layout& other) const;
};

struct Layouts {
    Layouts(const MatmulKind& kind, const TCubeTiling& tiling);

    // How many products are summed into one matrix of C.
    int64_t summed() const { return a.mode != LayoutMode::NORMAL && c.g == 1 ? std::max(a.g, b.g) : 1; }

    Layout a, b, c;
};

}  // namespace ascendc
