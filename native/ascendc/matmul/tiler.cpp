// Plans a matmul on the host: each core's part, the tile, and how many tiles L1 holds.
//
// Kernels often take CANN's plan for granted, such as the axis that it splits, so this has the same preferences.
#include <algorithm>
#include <cstdio>
#include <optional>
#include <tuple>
#include <vector>

#include "sizes.h"
#include "tiling/matmul_tiling.h"

namespace ascendc {
namespace {

using matmul_tiling::DataType;

struct Mnk {
    int64_t m, n, k;
    int64_t product() const { return m * n * k; }
};

struct NoPlan {
    const char* why;
};

int64_t bits_of(DataType type) {
    switch (type) {
        case DataType::DT_INT4: return 4;
        case DataType::DT_INT8: return 8;
        case DataType::DT_FLOAT16:
        case DataType::DT_BF16:
        case DataType::DT_BFLOAT16: return 16;
        case DataType::DT_FLOAT:
        case DataType::DT_INT32: return 32;
        default: throw NoPlan{"a matrix has a type that the 910B's cube cores lack"};
    }
}

int64_t next_power_of_two(int64_t value) {
    int64_t power = 1;
    while (power < value) power *= 2;
    return power;
}

// Sizes count fractals, unless they say otherwise. One is 16 elements along M or N, and 32 bytes along K.
class Planner {
public:
    explicit Planner(const MatmulProblem& problem) : problem_(problem), tiling_(problem.given), k_unit_(256 / bits_of(problem.a.type)) {}

    TCubeTiling plan() {
        share_out();
        choose_tile();
        fill_l1();
        return tiling_;
    }

private:
    static constexpr int64_t kFractalBytes = 512, kResultFractalBytes = 1024;
    static constexpr int64_t kLongRow = 16;  // copies of shorter rows waste bandwidth

    Mnk in_fractals(Mnk elements) const {
        return {ceil_div(elements.m, kFractal), ceil_div(elements.n, kFractal), ceil_div(elements.k, k_unit_)};
    }
    bool has_three_by_three() const { return problem_.schedule == matmul_tiling::ScheduleType::N_BUFFER_33; }

    void share_out() {
        const auto or_else = [](int64_t size, int64_t other) { return size == -1 ? other : size; };
        const MatmulProblem::Sizes &shape = problem_.shape, &given = problem_.per_core;
        const Mnk elements{or_else(given.m, or_else(shape.m, tiling_.M)), or_else(given.n, or_else(shape.n, tiling_.N)),
                           or_else(given.k, or_else(shape.k, tiling_.Ka))};
        if (std::min({elements.m, elements.n, elements.k}) <= 0) throw NoPlan{"M, N or K is not positive. Give them to SetShape"};
        if (problem_.cores <= 0) throw NoPlan{"SetDim was given no cores"};
        const bool is_given = given.m > 0 || given.n > 0 || given.k > 0;
        const Mnk whole = in_fractals(elements);
        const Mnk cores = is_given || problem_.cores == 1 ? Mnk{1, 1, 1} : has_three_by_three() ? split_in_threes(elements) : split(whole);
        tiling_.usedCoreNum = is_given ? problem_.cores : cores.product();
        tiling_.singleCoreM = elements.m;
        tiling_.singleCoreN = elements.n;
        tiling_.singleCoreK = problem_.splits_k && !is_given ? ceil_div(whole.k, cores.k) * k_unit_ : elements.k;
        if (!is_given && problem_.cores > 1) {
            const auto nz = matmul_tiling::CubeFormat::NZ;
            const bool reads_nz = problem_.a.format == nz || problem_.b.format == nz, writes_nz = problem_.c.format == nz;
            tiling_.singleCoreM = share(whole.m, cores.m, reads_nz || writes_nz, writes_nz || problem_.a.is_transposed);
            tiling_.singleCoreN = share(whole.n, cores.n, reads_nz || writes_nz, writes_nz || !problem_.b.is_transposed);
        }
        if (!is_given && problem_.cores > 1) align_parts(elements);
        part_ = in_fractals({tiling_.singleCoreM, tiling_.singleCoreN, tiling_.singleCoreK});
    }

    // Larger parts may leave cores without one.
    void align_parts(Mnk elements) {
        const auto align = [](int32_t& part, int64_t step, int64_t size) {
            if (step > 0 && part < size) part = std::min(round_up(int64_t{part}, step), size);
            return ceil_div(size, part);
        };
        const MatmulProblem::Sizes& step = problem_.per_core_step;
        tiling_.usedCoreNum = align(tiling_.singleCoreM, step.m, elements.m) * align(tiling_.singleCoreN, step.n, elements.n) *
                              align(tiling_.singleCoreK, step.k, elements.k);
    }

    // In elements. As in CANN, an axis is first padded to whole fractals, so even a lone core's part may pass its end.
    int64_t share(int64_t size, int64_t cores, bool is_nz, bool is_along_rows) const {
        const int64_t even = ceil_div(size * kFractal, cores), long_rows = round_up(even, 8 * k_unit_);
        if (!is_nz || cores == 1) return even;
        return is_along_rows && long_rows < ceil_div(size * kFractal, cores - 1) ? long_rows : round_up(even, kFractal);
    }

    // The numbers of cores that cut an axis evenly, or that use all cores.
    std::vector<int64_t> cuts_of(int64_t size) const {
        std::vector<int64_t> cuts;
        const int64_t padded = size < kLongRow ? size : next_power_of_two(size);
        for (int64_t cores = 1; cores <= std::min<int64_t>(size, problem_.cores); ++cores) {
            if (size % cores == 0 || padded % cores == 0 || problem_.cores % cores == 0) cuts.push_back(cores);
        }
        return cuts;
    }

    static int64_t multiplications_in(Mnk part) {
        const int64_t m = std::min({part.m, 128 / std::min(kLongRow, part.n), int64_t{64}}), n = std::min({part.n, 128 / m, int64_t{64}});
        return ceil_div(part.m, m) * ceil_div(part.n, n) * ceil_div(part.k, 64 / std::max(m, n));
    }

    // Rows stay long if they can. Then come the fewest Mmads on a core, the most cores, and the least to load.
    // Where no cut leaves long rows, the one along N wins.
    Mnk split(Mnk whole) const {
        if (whole.m * whole.n <= problem_.cores && std::max(whole.m, whole.n) * whole.k <= problem_.l0a_bytes / kFractalBytes) {
            return {1, 1, problem_.splits_k && whole.k > 32 && whole.k % 2 == 0 ? 2 : 1};
        }
        const bool minds_m = problem_.a.is_transposed, minds_n = !problem_.b.is_transposed;
        Mnk best{1, 1, 1};
        std::optional<std::tuple<int64_t, int64_t, int64_t>> least;
        bool has_long_rows = false;
        for (const int64_t n : cuts_of(whole.n)) {
            for (const int64_t m : cuts_of(whole.m)) {
                for (const int64_t k : problem_.splits_k ? cuts_of(whole.k) : std::vector<int64_t>{1}) {
                    if (m * n * k > problem_.cores) break;
                    const Mnk part{ceil_div(whole.m, m), ceil_div(whole.n, n), whole.k / k};
                    const bool is_short_m = minds_m && part.m < kLongRow, is_short_n = minds_n && part.n < kLongRow;
                    const bool shortens = (is_short_m && whole.m >= kLongRow) || (is_short_n && whole.n >= kLongRow);
                    const std::tuple cost{multiplications_in(part), -m * n * k, (whole.m * n + whole.n * m) * part.k};
                    const bool is_decided = (minds_m || minds_n) && shortens == has_long_rows;
                    if (is_decided ? shortens : least && cost >= *least) continue;
                    best = {m, n, k};
                    least = cost;
                    has_long_rows = !is_short_m && !is_short_n && best.product() > 1;
                }
            }
        }
        const auto needed = [](int64_t size, int64_t cores) { return ceil_div(size, ceil_div(size, cores)); };
        return {needed(whole.m, best.m), needed(whole.n, best.n), needed(whole.k, best.k)};
    }

    // A core keeps three by three tiles of A.
    Mnk split_in_threes(Mnk elements) const {
        const int64_t m = ceil_div(elements.m, 3 * (problem_.tile.m > 0 ? problem_.tile.m : 128));
        const int64_t k = ceil_div(elements.k, 3 * 4 * k_unit_);
        if (k > 1 && !problem_.splits_k) throw NoPlan{"N_BUFFER_33 needs so long a K split. Call EnableMultiCoreSplitK"};
        return {m, std::clamp<int64_t>(problem_.cores / (m * k), 1, ceil_div(elements.n, 256)), k};
    }

    static std::vector<int64_t> tile_sizes(int64_t part, int32_t fixed_elements, int64_t step, int64_t most = kLongRow) {
        if (fixed_elements > 0) return {fixed_elements / kFractal};
        std::vector<int64_t> sizes;
        part = round_up(part, step);
        for (int64_t size = step; size <= std::min(part, most); size += step) {
            if (part % size == 0 || size == next_power_of_two(size)) sizes.push_back(size);
        }
        return sizes;
    }

    int64_t bias_bytes(int64_t n) const { return tiling_.isBias ? n * kFractal * bits_of(problem_.bias.type) / 8 : 0; }

    // The largest tile, and then the longest Mmad. L0A and L0B are double-buffered.
    void choose_tile() {
        // An operand that is transposed on its way to L0 moves in squares.
        const int64_t square = std::max<int64_t>(1, k_unit_ / kFractal), k_step = k_unit_ < kFractal ? 2 : 1;
        const MatmulProblem::Sizes& fixed = problem_.tile;
        const bool is_shaped = problem_.shape.m > 0 || problem_.shape.n > 0;
        if (is_shaped && (fixed.m > part_.m * kFractal || fixed.n > round_up(part_.n, square) * kFractal)) {
            throw NoPlan{"SetFixSplit asks for a tile that is larger than a core's part. Fix a smaller one, or give SetDim fewer cores"};
        }
        std::optional<std::tuple<int64_t, int64_t, int64_t>> least;
        for (const int64_t m : tile_sizes(part_.m, fixed.m, problem_.a.is_transposed ? square : 1)) {
            for (const int64_t n : tile_sizes(part_.n, fixed.n, square)) {
                if (m * n * kResultFractalBytes > problem_.l0c_bytes || (tiling_.isBias && n * kFractal > kMostBiases)) continue;
                for (const int64_t k : tile_sizes(part_.k, -1, k_step, 64)) {
                    if (2 * m * k * kFractalBytes > problem_.l0a_bytes || 2 * n * k * kFractalBytes > problem_.l0b_bytes) break;
                    if ((m + n) * k * kFractalBytes + bias_bytes(n) > problem_.l1_bytes) break;
                    const std::tuple cost{-m * n, -k, m};
                    if (least && cost >= *least) continue;
                    least = cost;
                    tile_ = {m, n, k};
                }
            }
        }
        if (!least) throw NoPlan{"no tile fits L0A, L0B, L0C and the bias table. Give SetFixSplit a smaller one"};
        tiling_.baseM = tile_.m * kFractal;
        tiling_.baseN = tile_.n * kFractal;
        tiling_.baseK = tile_.k * k_unit_;
        tiling_.dbL0A = tiling_.dbL0B = 2;
        tiling_.dbL0C = 1;
        tiling_.shareL0CSize = tile_.m * tile_.n * kResultFractalBytes;
    }

    // Keeps both operands whole if they fit, or else one, and streams the rest along K.
    void fill_l1() {
        const Mnk tiles{ceil_div(part_.m, tile_.m), ceil_div(part_.n, tile_.n), ceil_div(part_.k, tile_.k)};
        const int64_t a_bytes = tile_.m * tile_.k * kFractalBytes, b_bytes = tile_.n * tile_.k * kFractalBytes;
        const int64_t room = problem_.l1_bytes - bias_bytes(tile_.n);
        const int64_t whole_a = tiles.m * tiles.k * a_bytes, whole_b = tiles.n * tiles.k * b_bytes;
        bool keeps_a = whole_a + 2 * b_bytes <= room, keeps_b = whole_b + 2 * a_bytes <= room;
        if (whole_a + whole_b <= room) {
            keeps_a = keeps_b = true;
        } else if (keeps_a && keeps_b) {
            keeps_a = false;
        }
        const int64_t left = room - keeps_a * whole_a - keeps_b * whole_b, streamed = !keeps_a * a_bytes + !keeps_b * b_bytes;
        const int64_t copies = 2 * streamed <= left ? 2 : 1;
        int64_t step_k = tiles.k;
        while (tiles.k % step_k != 0 || copies * step_k * streamed > left) --step_k;
        tiling_.stepM = keeps_a ? tiles.m : 1;
        tiling_.stepN = keeps_b ? tiles.n : 1;
        tiling_.stepKa = keeps_a ? tiles.k : step_k;
        tiling_.stepKb = keeps_b ? tiles.k : step_k;
        tiling_.depthA1 = tiling_.stepM * tiling_.stepKa * (keeps_a ? 1 : copies);
        tiling_.depthB1 = tiling_.stepN * tiling_.stepKb * (keeps_b ? 1 : copies);
        tiling_.shareL1Size = tiling_.depthA1 * a_bytes + tiling_.depthB1 * b_bytes + bias_bytes(tile_.n);
        tiling_.batchM = tiling_.batchN = tiling_.singleBatchM = tiling_.singleBatchN = 1;

        const bool is_a_long = tiling_.stepKa == tiles.k, is_b_long = tiling_.stepKb == tiles.k;
        const bool reloads_less = part_.m + part_.n * (keeps_a ? 1 : tiles.m) < part_.n + part_.m * (keeps_b ? 1 : tiles.n);
        const bool is_open = problem_.traverse == matmul_tiling::MatrixTraverse::NOSET;
        tiling_.iterateOrder = is_open ? is_a_long && (!is_b_long || reloads_less) : int(problem_.traverse) - 1;

        const int64_t elements = int64_t{tiling_.singleCoreM + tiling_.singleCoreN} * tiling_.singleCoreK;
        if (!problem_.is_plain_batch && tiling_.BatchNum * elements * bits_of(problem_.a.type) / 8 > problem_.l1_bytes) {
            throw NoPlan{"the batch does not fit L1. Give SetBatchNum a smaller one"};
        }
    }

    const MatmulProblem& problem_;
    TCubeTiling tiling_;
    const int64_t k_unit_;  // the elements of a fractal along K
    Mnk part_{}, tile_{};
};

}  // namespace

int64_t plan_matmul(const MatmulProblem& problem, TCubeTiling& tiling) {
    try {
        tiling = Planner(problem).plan();
        return 0;
    } catch (const NoPlan& refusal) {
        std::fprintf(stderr, "ascendc: GetTiling fails: %s.\n", refusal.why);
        return -1;
    }
}

}  // namespace ascendc
