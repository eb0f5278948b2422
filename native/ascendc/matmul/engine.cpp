#include "engine.h"

#include <utility>

#include "instructions/numbers.h"
#include "instructions/quantise.h"

namespace ascendc {
namespace {

constexpr Type sum_type(Type factors) { return is_float(factors) ? Type::float32 : Type::int32; }

// An atomic mode that the kernel has set itself counts only on a cube core, and only until a call brings its own.
class AtomicScope {
public:
    AtomicScope(Core& core, Atomic atomic, Type type) : registers_(core.registers), after_(registers_.atomic), type_after_(registers_.atomic_type) {
        if (core.is_cube && atomic == Atomic::none) return;
        if (core.is_cube) after_ = Atomic::none;
        registers_.atomic = atomic;
        registers_.atomic_type = type;
    }
    ~AtomicScope() { registers_.atomic = after_, registers_.atomic_type = type_after_; }

private:
    Registers& registers_;
    Atomic after_;
    Type type_after_;
};

}  // namespace

void MatmulEngine::init(const TCubeTiling* given) {
    tiling = given ? *given : TCubeTiling();
#define ASCENDC_FIELD(name) \
    if (kind.constants.name != -1) tiling.name = kind.constants.name;
    ASCENDC_CUBE_TILING_FIELDS(ASCENDC_FIELD)
#undef ASCENDC_FIELD
    shape = {tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK};
    whole = {tiling.M, tiling.N, tiling.Ka, tiling.Kb, 0};
    inputs[UntypedMatmul::bias].reset();
    restart();
}

void MatmulEngine::begin(const Call& call) {
    Core& core = this_core(call);
    check_tiling(core, call, kind, tiling);
    for (const int which : {UntypedMatmul::a, UntypedMatmul::b}) {
        if (!inputs[which]) core.stop(Kind::argument, call, {" has no ", which ? "B" : "A", ". Call SetTensor", which ? "B" : "A", " first."});
    }
    if (std::min({shape.m, shape.n, shape.k}) <= 0) {
        core.stop(Kind::argument, call, {" is for a part of ", shape.m, " by ", shape.n, " with a K of ", shape.k,
                                         ". Return first from the blocks beyond usedCoreNum, and check SetTail."});
    }
    if (inputs[UntypedMatmul::bias] && !tiling.isBias) {
        core.fail(Kind::argument, call, {" has a bias, but its tiling has no room for one. Call EnableBias before GetTiling."});
    }
    tiles_ = tiles_of(kind, tiling, shape);
    done_ = 0;
    is_fresh_ = false;
    left_.forget();
    right_.forget();
}

Factor MatmulEngine::factor_of(int which, bool is_packed) const {
    const bool is_a = which == UntypedMatmul::a, has_lines_as_rows = is_a != is_transposed[which];
    const MatmulKind::Operand& operand = is_a ? kind.a : kind.b;
    const bool is_nz = operand.format == CubeFormat::NZ;
    is_packed |= inputs[which]->is_local();
    const int64_t lines = is_packed ? (is_a ? shape.m : shape.n) : is_a ? whole.m : whole.n;
    const int64_t depth = is_packed ? shape.k : is_a ? whole.ka : whole.kb;
    const int64_t pitch = is_nz ? round_up(has_lines_as_rows ? lines : depth, kFractal) : has_lines_as_rows ? depth : lines;
    return {*inputs[which], operand.type, has_lines_as_rows, is_nz, pitch};
}

void MatmulEngine::compute(const Call& call, const Factor& left, const Factor& right, const std::optional<MatmulInput>& bias, bool adds) {
    Core& core = this_core(call);
    const Instruction instruction(call, loader_of(core));
    if (adds && !(has_result_ && sums_.has_shape(tile_.rows.count, tile_.columns.count))) {
        core.stop(Kind::argument, call, {" has enPartialSum set, but L0C holds no sum of this shape. Leave it off for the first part, "
                                         "and keep a core's part within one tile."});
    }
    if (!adds) {
        if (has_result_) core.fail(Kind::deadlock, call, {" would wait for ever for L0C, which holds the last tile. Take it with GetTensorC."});
        sums_.start(sum_type(kind.a.type), tile_.rows.count, tile_.columns.count);
        if (bias) sums_.add_bias(instruction, bias->from(tile_.columns.first * bytes_of(kind.bias.type)), kind.bias.type);
    }
    left_.load(instruction, left, tile_.rows, tile_.depth, hf32);
    right_.load(instruction, right, tile_.columns, tile_.depth, hf32);
    sums_.add(left_, right_);
    has_result_ = true;
    core.pipes.order(instruction.pipe, core.is_cube ? Pipe::m : Pipe::fix);
}

bool MatmulEngine::next(const Call& call, bool adds) {
    if (is_fresh_) begin(call);
    if (done_ == tiles_.size()) return false;
    tile_ = tiles_[done_++];
    compute(call, factor_of(UntypedMatmul::a, false), factor_of(UntypedMatmul::b, false), inputs[UntypedMatmul::bias], adds);
    return true;
}

Conversion MatmulEngine::conversion_of(const Call& call, int64_t first_scale) const {
    Conversion conversion{kind.c.type, scale, {}};
    if (!is_scaled(mode_between(sum_type(kind.a.type), kind.c.type)) || scale) return conversion;
    Core& core = this_core(call);
    if (!inputs[UntypedMatmul::scales]) {
        core.stop(Kind::argument, call, {" needs a scale for a C of ", name_of(kind.c.type), ". Call SetQuantScalar or SetQuantVector first."});
    }
    const Instruction instruction(call, loader_of(core));
    Fetched fetched;
    inputs[UntypedMatmul::scales]->fetch(instruction, (first_scale + tile_.columns.first) * sizeof(uint64_t), tile_.columns.count * sizeof(uint64_t), fetched);
    if (std::any_of(fetched.junk.begin(), fetched.junk.end(), [](Junk junk) { return junk != kDefined; })) {
        core.fail(Kind::global_bounds, call, {" has too few scales. Give SetQuantVector one for each column."});
    }
    for (int64_t column = 0; column < tile_.columns.count; ++column) conversion.scales.push_back(load_as<uint64_t>(fetched.bytes.data(), column));
    core.pipes.order(instruction.pipe, Pipe::fix);
    return conversion;
}

// The matrix starts at the element `first`. In ND, its rows are `pitch` apart.
void MatmulEngine::put(const Call& call, const Destination& to, int64_t first, int64_t pitch, int64_t first_scale) {
    Core& core = this_core(call);
    if (!std::exchange(has_result_, false)) core.stop(Kind::deadlock, call, {" would wait for ever: no tile is ready. Call Iterate before each."});
    const int64_t down = tile_.rows.first / tiling.baseM, across = tile_.columns.first / tiling.baseN;
    if (kind.triangle == Triangle::upper ? down > across : kind.triangle == Triangle::lower && down < across) return;

    const bool splits = kind.constants.cfg.isEnableChannelSplit;
    const int64_t per_block = kBlockBytes / bytes_of(kind.c.type), row = tile_.rows.first, column = tile_.columns.first;
    Placement place;
    if (kind.c.format == CubeFormat::NZ) {
        const int64_t width = splits ? per_block : std::max(per_block, kFractal);
        const int64_t height = to.is_sequential ? round_up(tile_.rows.count, kFractal) : splits ? round_up(whole.m, kFractal) : whole.m;
        place = {first + (to.is_sequential ? 0 : column * height + row * width), height * width, width};
    } else if (to.is_sequential) {
        const bool pads = kind.c.format == CubeFormat::ND_ALIGN && to.tensor.is_local;
        place = {first, pads ? round_up(tile_.columns.count, per_block) : tile_.columns.count};
    } else {
        if (kind.c.format == CubeFormat::ND_ALIGN) pitch = round_up(pitch, per_block);
        place = {first + row * pitch + column, pitch};
    }

    const Conversion conversion = conversion_of(call, first_scale);
    if (to.tensor.is_local) {
        if (core.is_cube) refuse(call, "a LocalTensor on a cube core");
        core.pipes.order(Pipe::mte2, Pipe::mte2);
        return sums_.store(Instruction(call, Pipe::mte2), {to.tensor.local, to.argument}, place, conversion);
    }
    if (core.is_cube) core.pipes.order(Pipe::m, Pipe::fix);
    core.pipes.order(Pipe::fix, Pipe::fix);
    const AtomicScope scope(core, to.atomic, kind.c.type);
    sums_.store(Instruction(call, Pipe::fix), to.tensor.global, to.argument, place, conversion);
}

void MatmulEngine::store(const Call& call, const Destination& to) { put(call, to, 0, whole.c_columns ? whole.c_columns : whole.n); }

void MatmulEngine::store_in_l0c(const Call& call, const Local& target) {
    const Instruction instruction(call, Pipe::m);
    instruction.expect_in(AscendC::Hardware::L0C, {target, 1}, kSumFractalBytes);
    sums_.store(instruction, {target, 1}, {0, round_up(tile_.rows.count, kFractal) * kFractal, kFractal}, {sum_type(kind.a.type), {}, {}});
    has_result_ = false;
    instruction.core.pipes.order(Pipe::m, Pipe::m);
}

void MatmulEngine::run_batch(const Call& call, const Destination& to, const MatmulBatch& batch, int64_t round) {
    Core& core = this_core(call);
    begin(call);
    if (kind.a.layout == LayoutMode::NONE || std::min(batch.a, batch.b) <= 0) {
        core.stop(Kind::argument, call, {" needs a LayoutMode in each MatmulType, and at least one matrix of A and of B."});
    }
    if (batch.adds) refuse(call, "enPartialSum");
    const Layouts layouts(kind, tiling);
    const int64_t products = std::max(batch.a, batch.b), summed = layouts.summed(), results = results_of(batch);
    const auto factor_for = [&](int which, int64_t index) {
        const bool is_a = which == UntypedMatmul::a;
        const Layout& layout = is_a ? layouts.a : layouts.b;
        const int64_t count = is_a ? batch.a : batch.b, given = is_a ? batch.a_stride : batch.b_stride, lines = is_a ? shape.m : shape.n;
        Factor factor = factor_of(which, true);
        const int64_t bits = bits_of(factor.type), width = factor.has_lines_as_rows ? shape.k : lines;
        int64_t stride = factor.is_nz ? factor.pitch * round_up(width, 8 * kBlockBytes / bits) : lines * shape.k;
        if (layout.is_interleaved()) stride = width, factor.pitch = layout.interleaved_pitch();
        const int64_t matrix = layout.matrix_for(index, count, products, is_a ? layouts.b : layouts.a);
        factor.input = factor.input.from((layout.start_of(round * count) + matrix * (given ? given : stride)) * bits / 8);
        return factor;
    };
    const int64_t per_block = kBlockBytes / bytes_of(kind.c.type);
    const int64_t columns = kind.c.format == CubeFormat::NZ ? round_up(shape.n, kFractal) : kind.c.format == CubeFormat::ND ? shape.n : round_up(shape.n, per_block);
    const int64_t pitch = layouts.c.is_interleaved() ? layouts.c.interleaved_pitch() : whole.c_columns ? whole.c_columns : whole.n;
    for (int64_t index = 0; index < products; ++index) {
        const int64_t result = index / summed;
        const Factor left = factor_for(UntypedMatmul::a, index), right = factor_for(UntypedMatmul::b, index);
        std::optional<MatmulInput> bias = index % summed == 0 ? inputs[UntypedMatmul::bias] : std::nullopt;
        if (bias) bias = bias->from((round * results + (kind.constants.cfg.isBiasBatch ? result : 0)) * shape.n * bytes_of(kind.bias.type));
        Destination each = to;
        if (summed > 1) each.atomic = Atomic::add;
        left_.forget();
        right_.forget();
        for (const Tile& tile : tiles_) {
            tile_ = tile;
            compute(call, left, right, bias, false);
            put(call, each, layouts.c.start_of(round * results) + result * columns * (layouts.c.is_interleaved() ? 1 : shape.m), pitch, result * shape.n);
        }
    }
    done_ = tiles_.size();
}

}  // namespace ascendc
