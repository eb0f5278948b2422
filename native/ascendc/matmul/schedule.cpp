#include "schedule.h"

#include "instructions/numbers.h"

namespace ascendc {

void check_tiling(Core& core, const Call& call, const MatmulKind& kind, const TCubeTiling& tiling) {
    using AscendC::Hardware;
    if (std::min({tiling.baseM, tiling.baseN, tiling.baseK}) <= 0) {
        core.stop(Kind::argument, call, {" has a tiling whose baseM, baseN and baseK are ", tiling.baseM, ", ", tiling.baseN, " and ", tiling.baseK,
                                         ". Give REGIST_MATMUL_OBJ or Init one from a GetTiling that did not return -1."});
    }
    const int64_t bits = bits_of(kind.a.type);
    const int64_t a = int64_t{tiling.baseM} * tiling.baseK * bits / 8, b = int64_t{tiling.baseN} * tiling.baseK * bits / 8;
    const int64_t copies = kind.constants.cfg.isA2B2Shared || (tiling.dbL0A != 1 && tiling.dbL0B != 1) ? 2 : 1;
    const std::pair<Hardware, int64_t> needs[] = {
        {Hardware::L0A, copies * a},
        {Hardware::L0B, copies * b},
        {Hardware::L0C, (tiling.dbL0C == 2 ? 2 : 1) * int64_t{tiling.baseM} * tiling.baseN * sizeof(float)},
        {Hardware::L1, tiling.depthA1 * a + tiling.depthB1 * b}};
    for (const auto& [memory, bytes] : needs) {
        if (bytes <= kind_of(memory).bytes) continue;
        return core.fail(Kind::cube_capacity, call, {" has a tiling that needs ", bytes, " bytes of ", kind_of(memory).name, ", which has ",
                                                     kind_of(memory).bytes, ". Use a smaller baseM, baseN or baseK, or fewer buffers."});
    }
}

// A group of stepM by stepN tiles shares L1. Within one, CANN goes along the other axis first.
std::vector<Tile> tiles_of(const MatmulKind& kind, const TCubeTiling& tiling, Shape shape) {
    const MatmulConfig& config = kind.constants.cfg;
    const bool is_m_first = config.iterateOrder == IterateOrder::UNDEF ? tiling.iterateOrder == 0 : config.iterateOrder == IterateOrder::ORDER_M;
    const auto part = [](int64_t first, int64_t step, int64_t size) { return Range{first, std::min(step, size - first)}; };
    const int64_t step_k = config.isPartialOutput ? tiling.baseK : shape.k;
    std::vector<Tile> tiles;
    for (int64_t m = 0; m < shape.m; m += tiling.baseM) {
        for (int64_t n = 0; n < shape.n; n += tiling.baseN) {
            for (int64_t k = 0; k < shape.k; k += step_k) {
                tiles.push_back({part(m, tiling.baseM, shape.m), part(n, tiling.baseN, shape.n), part(k, step_k, shape.k)});
            }
        }
    }
    const auto rank = [&](const Tile& tile) {
        const int64_t m = tile.rows.first / tiling.baseM, n = tile.columns.first / tiling.baseN, k = tile.depth.first;
        const int64_t group_m = m / std::max(tiling.stepM, 1), group_n = n / std::max(tiling.stepN, 1);
        return is_m_first ? std::array{group_n, group_m, m, n, k} : std::array{group_m, group_n, n, m, k};
    };
    std::sort(tiles.begin(), tiles.end(), [&](const Tile& a, const Tile& b) { return rank(a) < rank(b); });
    return tiles;
}

int64_t Layout::start_of(int64_t matrix) const {
    if (mode == LayoutMode::BSNGD) return (matrix / (n * g) * s * n * g + matrix % (n * g)) * d;
    return matrix * (mode == LayoutMode::SBNGD ? d : s * d);
}

int64_t Layout::matrix_for(int64_t index, int64_t own, int64_t all, const Layout& other) const {
    if (mode == LayoutMode::NORMAL) return index * own / all;
    if (g == 1 && other.g != 1) return index / other.g;
    if (n == 1 && other.n != 1) return index / (other.n * g) * g + index % g;
    return b == 1 && other.b != 1 ? index % (n * g) : index;
}

Layouts::Layouts(const MatmulKind& kind, const TCubeTiling& t)
    : a{kind.a.layout, t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD},
      b{kind.b.layout, t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD},
      c{kind.c.layout, t.CLayoutInfoB, t.CLayoutInfoS1, t.CLayoutInfoN, t.CLayoutInfoG, t.CLayoutInfoS2} {
    for (Layout* each : {&a, &b, &c}) {
        for (int64_t* axis : {&each->b, &each->n, &each->g}) *axis = std::max<int64_t>(*axis, 1);
    }
    if (kind.c.format == CubeFormat::ND_ALIGN) c.d = round_up(c.d, int64_t{kBlockBytes / bytes_of(kind.c.type)});
}

}  // namespace ascendc
