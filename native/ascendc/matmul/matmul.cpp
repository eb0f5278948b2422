// Who does a Matmul object's work, and what its caller then knows to be done.
//
// On the chip, a vector core sends messages to its cube core, which does nothing else. Here the vector core does that
// work itself, on two pipes that only its waits for the cube core order.
#include <deque>
#include <utility>

#include "ascendc/cross_core.h"
#include "engine.h"
#include "instructions/numbers.h"

namespace ascendc {
namespace {

constexpr int kMostObjects = 4;
constexpr uint16_t kFlagOfDualMasters = 9;

class Matmul final : public UntypedMatmul {
public:
    explicit Matmul(const MatmulKind& kind) : engine_(kind), kind_(engine_.kind) {}

    bool enlist(const Call& call, uint8_t* workspace, int index) override {
        Core& core = this_core(call);
        index_ = index;
        is_enlisted_ = true;
        core.takes_cube_work();
        if (kind_.caller == Caller::cube) return core.is_cube;
        if (core.launch->cubes == 0 || core.launch->vectors == 0) {
            core.stop(Kind::deadlock, call, {" needs cube and vector cores. Mark the kernel __mix__(1, 2), or define ASCENDC_CUBE_ONLY "
                                             "before lib/matmul_intf.h and mark it __cube__."});
        }
        if (kind_.caller == Caller::both) return true;
        if (core.is_cube) return false;
        core.registers.flags_of_matmul = 2 * (index + 1);
        if (index == kMostObjects) core.fail(Kind::argument, call, {" is given over ", kMostObjects, " objects."});
        expect_system_workspace(core, call, workspace);
        return true;
    }

    void init(const TCubeTiling* tiling) override { engine_.init(tiling); }

    void set_whole_shape(const Call& call, int m, int n, int ka, int kb, int c_columns) override {
        if (!works(call)) return;
        if (std::min({m, n, ka, kb}) <= 0) this_core(call).stop(Kind::argument, call, {" is given a size that is not positive."});
        engine_.whole = {m, n, ka, kb, c_columns};
        if (is_remote() && unsent_) lost_ |= unsent_, loser_ = call;
    }

    void set_shape(int m, int n, int k) override {
        Shape& shape = engine_.shape;
        shape = {m == -1 ? shape.m : m, n == -1 ? shape.n : n, k == -1 ? shape.k : k};
        note_setting(kShape);
    }

    void set_input(const Call& call, Input input, const AnyTensor& tensor, bool is_transposed) override {
        if (!works(call)) return;
        if (is_transposed && !(input == a ? kind_.a : kind_.b).may_transpose) {
            // Huawei's samples do so with 16-bit types, whose tiles take the same room either way.
            const Parts why = {" transposes a matrix whose MatmulType does not allow it. Set its ISTRANS to true."};
            bits_of(kind_.a.type) == 16 ? this_core(call).warn(Kind::argument, call, why) : this_core(call).fail(Kind::argument, call, why);
        }
        constexpr int names[] = {Argument::kMatrixA, Argument::kMatrixB, Argument::kBias, Argument::kScales};
        engine_.inputs[input].emplace(call, tensor, names[input]);
        if (input <= b) engine_.is_transposed[input] = is_transposed;
        input == scales ? engine_.scale.reset() : engine_.restart();
        note_setting(input);
    }

    void set_scale(uint64_t scale) override { engine_.scale = scale; }
    void disable_bias() override { engine_.inputs[bias].reset(); }
    void set_hf32(bool is_on, bool ties_to_zero) override {
        engine_.hf32 = !is_on ? Hf32::off : ties_to_zero ? Hf32::ties_to_zero : Hf32::ties_to_even;
    }
    void set_workspace(const Global& workspace) override { workspace_ = workspace; }

    bool iterate(const Call& call, bool waits, bool adds) override {
        if (!works(call)) return false;
        if (!is_remote()) return engine_.next(call, adds);
        if (!waits && !engine_.is_fresh()) return tiles_left_ > 0 && tiles_left_--;
        send(call);
        is_asynchronous_ = !waits;
        if (waits) return engine_.next(call, adds);
        Global tile = workspace_for(call);
        const int64_t bytes = int64_t{engine_.tiling.baseM} * engine_.tiling.baseN * bytes_of(kind_.c.type);
        for (; engine_.next(call, adds); tile.address += bytes) {
            engine_.store(call, {{tile, {}, false}, Argument::kWorkspace, Atomic::none, true});
            results_.push_back({tile, bytes, promise(call)});
        }
        tiles_left_ = results_.size() - 1;
        return true;
    }

    bool iterate_into(const Call& call, bool adds, const Local& l0c) override {
        if (adds) refuse(call, "enPartialSum and a tensor");
        if (!works(call) || !engine_.next(call, false)) return false;
        engine_.store_in_l0c(call, l0c);
        return true;
    }

    void get_tile(const Call& call, const MatmulOutput& output, bool waits, bool orders_vector_pipe) override {
        if (!works(call)) return;
        Core& core = this_core(call);
        if (!is_asynchronous_) return deliver(call, output, waits ? MatmulWait::now : MatmulWait::never, [&](auto to) { engine_.store(call, to); });
        if (!output.tensor.is_local) core.stop(Kind::argument, call, {" after Iterate<false> takes a LocalTensor, or no tensor."});
        const Result result = take_result(call);
        const uint64_t bytes = std::min<uint64_t>(result.bytes, output.tensor.local.bytes) / kBlockBytes * kBlockBytes;
        copy_rows(call, output.tensor.local, result.place, {1, bytes, 0, 0, bytes_of(kind_.c.type), true});
        if (orders_vector_pipe) core.pipes.order(Pipe::mte2, Pipe::v);
    }

    void iterate_all(const Call& call, const MatmulOutput& output, MatmulWait wait) override {
        if (kind_.caller == Caller::both) meet_before(call, wait);
        if (!works(call)) return;
        deliver(call, output, wait, [&](Destination to) {
            to.is_sequential &= is_remote();  // CANN's class for the cube core ignores it
            const int64_t step = to.is_sequential * engine_.tiling.baseM * engine_.tiling.baseN * bytes_of(kind_.c.type);
            if (!engine_.next(call, false)) {
                this_core(call).fail(Kind::argument, call, {" finds no tile left. Call SetTensorA or SetTensorB before each."});
                return;
            }
            do {
                engine_.store(call, to);
                to.tensor.global.address += step;
                to.tensor.local.address += step;
            } while (engine_.next(call, false));
        });
        if (kind_.caller == Caller::both && wait != MatmulWait::never) set_cross_core_flag(call, 2, PIPE_FIX, index_);
    }

    void iterate_batch(const Call& call, const MatmulOutput& output, const MatmulBatch& given, MatmulWait wait) override {
        if (!works(call)) return;
        MatmulBatch batch = given;
        const TCubeTiling& tiling = engine_.tiling;
        const bool is_normal = kind_.a.layout == LayoutMode::NORMAL;
        if (batch.a == -1 || (is_normal && kind_.constants.cfg.batchMode != BatchMode::BATCH_LESS_THAN_L1)) {
            batch.a = is_normal ? tiling.ALayoutInfoB : tiling.BatchNum;
            batch.b = is_normal ? tiling.BLayoutInfoB : tiling.BatchNum;
        }
        deliver(call, output, wait, [&](auto to) { engine_.run_batch(call, to, batch); });
    }

    void iterate_batches(const Call& call, int64_t rounds, const MatmulBatch& batch, uint8_t atomic, bool is_sequential,
                         MatmulWait wait) override {
        if (!works(call)) return;
        const Global workspace = workspace_for(call);
        batches_taken_ = 0;
        deliver(call, {{workspace, {}, false}, atomic, is_sequential}, wait, [&](Destination to) {
            to.argument = Argument::kWorkspace;
            for (int64_t round = 0; round < rounds; ++round) {
                engine_.run_batch(call, to, batch, round);
                if (wait == MatmulWait::never) results_.push_back({workspace, 0, promise(call)});
            }
        });
    }

    Global next_result(const Call& call) override { return works(call) ? take_result(call).place : Global(); }

    // Like CANN's, these two go by their own arguments and the tiling, and not by what was computed or by SetTail.
    Global next_batch(const Call& call, const MatmulBatch& batch) override {
        if (!works(call)) return {};
        Global place = take_result(call).place;
        const TCubeTiling& tiling = engine_.tiling;
        place.address += batches_taken_++ * std::max(batch.a, batch.b) * tiling.singleCoreM * tiling.singleCoreN * bytes_of(kind_.c.type);
        return place;
    }

    // Interleaved rows keep their distance in UB.
    void get_batch(const Call& call, const Local& target, const MatmulBatch& batch) override {
        if (!works(call)) return;
        if (kind_.c.format == CubeFormat::NZ) refuse(call, "a C in NZ");
        Global from = take_result(call).place;
        const bool pads = kind_.c.format == CubeFormat::ND_ALIGN;
        const uint32_t size = bytes_of(kind_.c.type), m = engine_.tiling.singleCoreM, n = engine_.tiling.singleCoreN;
        const uint64_t count = engine_.results_of(batch);
        Layout layout = Layouts(kind_, engine_.tiling).c;
        layout.d = pads ? round_up(int64_t{n}, int64_t{kBlockBytes / size}) : n;
        from.address += layout.start_of(batches_taken_++ * count) * size;
        const uint64_t width = layout.d * size, pitch = layout.is_interleaved() ? layout.interleaved_pitch() * size : width;
        if (pads) {
            const uint64_t step = layout.is_interleaved() ? width : m * width;
            Local to = target;
            for (uint64_t index = 0; index < count; ++index, to.address += step, from.address += step) {
                copy_rows(call, to, from, {m, n * size, pitch - n * size, pitch - width, size, false}, {true, 0, uint32_t(layout.d - n), {}});
            }
        } else if (layout.is_interleaved()) {
            const uint64_t gap = (pitch - count * width) / kBlockBytes * kBlockBytes;
            copy_rows(call, target, from, {m, count * width, gap, gap, size, true});
        } else {
            copy_rows(call, target, from, {1, count * m * width, 0, 0, size, true});
        }
        this_core(call).pipes.order(Pipe::mte2, Pipe::v);
    }

    void wait(const Call& call) override {
        Core& core = this_core(call);
        if (core.is_cube || kind_.caller == Caller::cube) return;
        if (kind_.caller == Caller::both) return wait_cross_core_flag(call, index_);
        if (answers_.empty()) {
            core.stop(Kind::deadlock, call, {" would wait for ever: no call has asked for an answer. Give IterateAll<false> a "
                                             "waitIterateAll of true, or use IterateBatch<false, true>."});
        }
        core.pipes.wait(Pipe::s, answers_.front());
        answers_.pop_front();
    }

private:
    using Caller = MatmulKind::Caller;
    static constexpr int kShape = scales + 1;

    struct Result {
        Global place;
        int64_t bytes;
        Clock promised;
    };

    bool is_remote() const { return kind_.caller == Caller::vector; }
    bool works(const Call& call) const { return this_core(call).takes_cube_work() != is_remote(); }
    Clock promise(const Call& call) const { return this_core(call).pipes.promise(Pipe::fix); }
    void note_setting(int which) { unsent_ |= 1 << which, lost_ &= ~(1 << which); }

    static void expect_system_workspace(Core& core, const Call& call, uint8_t* workspace) {
        if (!workspace) {
            core.stop(Kind::global_bounds, call, {" has no system workspace. Mark the kernel's workspace __kfc_workspace__, "
                                                  "or pass it to SetSysWorkspace first."});
        }
        const Region& region = core.gm.log.regions[core.gm.region_of(Instruction(call, Pipe::s), {workspace, workspace}, 1)].region;
        const uint64_t bytes = std::min<uint64_t>(region.end - uintptr_t(workspace), core.registers.workspace_bytes);
        if (bytes < AscendC::RESERVED_WORKSPACE) {
            core.fail(Kind::global_bounds, call, {" has a system workspace of ", bytes, " bytes. Add GetLibApiWorkSpaceSize to its size."});
        }
    }

    // A message leaves on MTE3, behind all earlier copies to global memory. Each carries only the settings since the last.
    void send(const Call& call) {
        Core& core = this_core(call);
        if (!is_enlisted_) core.stop(Kind::deadlock, call, {" would wait for ever: no cube core serves its object. Pass it to REGIST_MATMUL_OBJ."});
        if (std::exchange(lost_, 0)) {
            core.fail(Kind::argument, loser_, {" drops what SetTensorA, SetTensorB, SetBias and SetTail have set. Call it before them."});
        }
        if (engine_.is_fresh() && !(unsent_ >> bias & 1)) disable_bias();
        unsent_ = 0;
        core.pipes.order(Pipe::s, Pipe::mte3);
        for (const Pipe pipe : {Pipe::mte3, Pipe::mte1, Pipe::fix}) core.pipes.order(Pipe::mte3, pipe);
    }

    Global workspace_for(const Call& call) {
        if (!workspace_.address) this_core(call).stop(Kind::argument, call, {" keeps its results in a workspace. Call SetWorkspace first."});
        results_.clear();
        return workspace_;
    }

    Result take_result(const Call& call) {
        Core& core = this_core(call);
        if (results_.empty()) core.stop(Kind::deadlock, call, {" would wait for ever: no asynchronous call has a result left."});
        const Result result = results_.front();
        results_.pop_front();
        core.pipes.wait(Pipe::s, result.promised);
        return result;
    }

    // A result for UB passes through the system's workspace, and CANN then copies in as much as the tensor holds.
    template <class Work>
    void deliver(const Call& call, const MatmulOutput& output, MatmulWait wait_when, Work work) {
        Core& core = this_core(call);
        constexpr Atomic atomics[] = {Atomic::none, Atomic::add, Atomic::max, Atomic::min};
        if (output.atomic > (output.tensor.is_local ? 0 : 3)) {
            core.stop(Kind::argument, call, {" has an enAtomic of ", output.atomic, ". Use 0 to 3, and only 0 for a LocalTensor."});
        }
        const Destination to{output.tensor, 0, atomics[output.atomic], output.is_sequential};
        if (!is_remote()) return work(to);
        send(call);
        if (to.tensor.is_local) clear(call, to.tensor.local);
        work(to);
        if (wait_when != MatmulWait::never) answers_.push_back(promise(call));
        if (wait_when == MatmulWait::now) wait(call);
        if (to.tensor.is_local) core.pipes.order(Pipe::mte2, Pipe::v);
    }

    void clear(const Call& call, const Local& target) {
        Core& core = this_core(call);
        if (GetPhyType(kind_.c.position) != AscendC::Hardware::UB) {
            core.stop(Kind::argument, call, {" is given a LocalTensor, but the MatmulType of C is not in UB. Give it TPosition::VECIN."});
        }
        core.pipes.wait(Pipe::s, promise(call));  // the copy follows the answer, and so the message
        core.pipes.order(Pipe::mte2, Pipe::mte2);
        const Instruction instruction(call, Pipe::mte2);
        const bool pads = kind_.c.format == CubeFormat::ND_ALIGN;
        instruction.expect_aligned({target, 0});
        std::memset(instruction.write({target, 0}, target.address, target.bytes), pads ? 0 : kPoison, target.bytes);
        instruction.set_junk(target.address, target.bytes, pads ? kDefined : core.ub.junk.name({Cause::past_extent, call, 0}));
    }

    // With enableMixDualMaster, both kinds of core make every call.
    void meet_before(const Call& call, MatmulWait wait_when) {
        if (this_core(call).is_cube) return wait_cross_core_flag(call, kFlagOfDualMasters);
        set_cross_core_flag(call, 2, PIPE_MTE3, kFlagOfDualMasters);
        if (wait_when == MatmulWait::now) wait(call);
    }

    MatmulEngine engine_;
    const MatmulKind& kind_;
    int index_ = 0;
    bool is_enlisted_ = false, is_asynchronous_ = false;
    uint32_t unsent_ = 0, lost_ = 0;  // a bit for each setting
    Call loser_ = kNowhere;
    Global workspace_;
    size_t tiles_left_ = 0;
    int64_t batches_taken_ = 0;
    std::deque<Result> results_;
    std::deque<Clock> answers_;
};

}  // namespace

UntypedMatmul* new_matmul(const MatmulKind& kind) { return new Matmul(kind); }

}  // namespace ascendc
