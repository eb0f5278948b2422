// Cube cores and mixed kernels: the values, and then each rule with a wrong kernel and its right twin.
#include "kernels.h"
#include "utils/debug/asc_dump.h"

namespace {

constexpr uint16_t pieces(int count, int step) { return (count + step - 1) / step; }

template <class T>
LocalTensor<T> at(TPosition position, uint32_t bytes, uint32_t address = 0) {
    return LocalTensor<T>(position, address, bytes / sizeof(T));
}

template <class T>
void expect_values(const Gm<T>& gm, int count, const std::function<double(int)>& value_at) {
    for (int index = 0; index < count; ++index) CHECK_EQ(double(float(gm.data[index])), value_at(index));
}

// The steps of C = A B. The factors are small whole numbers, so every sum is exact.
template <class T = half>
struct Product {
    using Sum = std::conditional_t<sizeof(T) == 1, int32_t, float>;
    static constexpr int kC0 = 32 / sizeof(T), kFractal = 16 * kC0;

    static int a_at(int row, int step) { return (row * 7 + step * 3) % 11 - 5; }
    static int b_at(int step, int column) { return (step * 5 + column * 2) % 13 - 6; }

    Product(uint16_t m = 32, uint16_t n = 32, uint16_t k = 32) : m(m), n(n), k(k) {
        for (int index = 0; index < m * k; ++index) a.data[index] = T(float(a_at(index / k, index % k)));
        for (int index = 0; index < k * n; ++index) b.data[index] = T(float(b_at(index / n, index % n)));
        for (int index = 0; index < n * k; ++index) b_by_columns.data[index] = T(float(b_at(index % k, index / k)));
    }

    double expected(int index) const {
        int sum = 0;
        for (int step = 0; step < k; ++step) sum += a_at(index / n, step) * b_at(step, index % n);
        return sum;
    }

    static LocalTensor<T> a1() { return at<T>(TPosition::A1, 32 << 10); }
    static LocalTensor<T> b1() { return at<T>(TPosition::B1, 32 << 10, 32 << 10); }
    static LocalTensor<T> a2() { return at<T>(TPosition::A2, 32 << 10); }
    static LocalTensor<T> b2() { return at<T>(TPosition::B2, 32 << 10); }
    static LocalTensor<Sum> sums() { return at<Sum>(TPosition::CO1, 32 << 10); }

    void fetch() const {
        DataCopy(a1(), a, Nd2NzParams(1, m, k, 0, k, 16 * down, 1, 0));
        DataCopy(b1(), b_by_columns, Nd2NzParams(1, n, k, 0, k, 16 * across, 1, 0));
    }
    void load_a() const {
        for (int row = 0; row < down; ++row) {
            LoadData(a2()[row * deep * kFractal], a1(), LoadData2DParams(row, deep, down, 0, 0, false, 0));
        }
    }
    void load() const {
        load_a();
        LoadData(b2(), b1(), LoadData2DParams(0, deep * across, 1, 0, 0, false, 0));
    }
    void prepare() const {
        fetch();
        order<HardEvent::MTE2_MTE1>();
        load();
        order<HardEvent::MTE1_M>();
    }
    void multiply(bool starts = true, uint8_t unit_flag = 0) const { Mmad(sums(), a2(), b2(), MmadParams(m, n, k, unit_flag, false, starts)); }
    void compute() const {
        prepare();
        multiply();
        order<HardEvent::M_FIX>();
    }
    FixpipeParamsV220 rows(QuantMode_t mode = NoQuant, uint64_t scale = 0) const { return {n, m, uint16_t(16 * down), n, false, mode, int64_t(scale)}; }
    void store(uint8_t unit_flag = 0) const {
        FixpipeParamsV220 params = rows();
        params.unitFlag = unit_flag;
        Fixpipe(c, sums(), params);
    }

    const uint16_t m, n, k, down = pieces(m, 16), across = pieces(n, 16), deep = pieces(k, kC0);
    Gm<T> a{size_t(m * k), "a"}, b{size_t(k * n), "b"}, b_by_columns{size_t(n * k), "b_by_columns"};
    Gm<Sum> c{size_t(m * n), "c"};
};

void run_clean(const std::function<void()>& kernel, Options options = kCube) { CHECK_EQ(findings_of(run(kernel, options)), ""); }

template <class T>
void check_ragged_products() {
    for (const auto& [m, n, k] : {std::array{16, 16, 32}, {2, 1, 1}, {37, 50, 71}}) {
        const Product<T> product(m, n, k);
        run_clean([&] { product.compute(), product.store(); });
        expect_values(product.c, m * n, [&](int index) { return product.expected(index); });
    }
}

// B lies row by row, and a load turns each square of it.
template <class T>
void check_transposing_load(const std::function<void(const Product<T>&, int square_row)>& load_row) {
    const Product<T> product(20, 64, 96);
    run_clean([&] {
        DataCopy(product.a1(), product.a, Nd2NzParams(1, 20, 96, 0, 96, 32, 1, 0));
        DataCopy(product.b1(), product.b, Nd2NzParams(1, 96, 64, 0, 64, 96, 1, 0));
        order<HardEvent::MTE2_MTE1>();
        product.load_a();
        for (int row = 0; row < product.deep; ++row) load_row(product, row);
        order<HardEvent::MTE1_M>();
        product.multiply();
        order<HardEvent::M_FIX>();
        product.store();
    });
    expect_values(product.c, 20 * 64, [&](int index) { return product.expected(index); });
}

bool is_cube() { return ascendc::is_cube_core(); }

}  // namespace

// Values

TEST(products_of_each_type_are_right_at_ragged_sizes) {
    check_ragged_products<half>();
    check_ragged_products<bfloat16_t>();
    check_ragged_products<float>();
    check_ragged_products<int8_t>();
}

TEST(loads_transpose_16_and_8_bit_squares) {
    check_transposing_load<half>([](const Product<half>& product, int row) {
        LoadData(product.b2()[row * 4 * 256], product.b1(), LoadData2DParams(row, 4, 6, 0, 0, true, 0));
    });
    check_transposing_load<int8_t>([](const Product<int8_t>& product, int row) {
        LoadDataWithTranspose(product.b2()[row * 4 * 512], product.b1(), LoadData2dTransposeParams(row, 2, 3, 1, 0));
    });
}

TEST(a_3d_load_with_a_filter_of_one_takes_a_matrix) {
    const Product product(32, 16, 48);
    run_clean([&] {
        product.prepare();
        PipeBarrier<PIPE_MTE1>();
        const uint8_t no_padding[4] = {};
        Fill(product.a2(), InitConstValueParams<half>(1, 6, 0, 9));
        PipeBarrier<PIPE_ALL>();
        LoadData(product.a2(), product.a1(), LoadData3DParamsV2<half>(no_padding, 1, 32, 48, 48, 32, 0, 0, 1, 1, 1, 1, 1, 1, false, false, 0));
        order<HardEvent::MTE1_M>();
        product.multiply();
        order<HardEvent::M_FIX>();
        product.store();
    });
    expect_values(product.c, 32 * 16, [&](int index) { return product.expected(index); });
}

TEST(sums_start_from_a_bias_and_go_on_in_a_second_mmad) {
    const Product product;
    Gm<float> bias(32);
    for (int column = 0; column < 32; ++column) bias.data[column] = column + 0.5f;
    run_clean([&] {
        const auto staged = at<float>(TPosition::C1, 128, 64 << 10), table = at<float>(TPosition::C2, 128);
        DataCopy(staged, bias, 32);
        order<HardEvent::MTE2_MTE1>();
        DataCopy(table, staged, DataCopyParams(1, 2, 0, 0));
        product.prepare();
        Mmad(product.sums(), product.a2(), product.b2(), table, MmadParams(32, 32, 32, 0, true, false));
        PipeBarrier<PIPE_M>();
        product.multiply(false);
        order<HardEvent::M_FIX>();
        product.store();
    });
    expect_values(product.c, 1024, [&](int index) { return 2 * product.expected(index) + index % 32 + 0.5; });
}

TEST(fixpipe_narrows_scales_clips_and_keeps_fractals) {
    const Product floats;
    const Product<int8_t> integers;
    Gm<half> narrowed(1024), scaled(1024);
    run_clean([&] {
        floats.compute();
        FixpipeParamsV220 params = floats.rows(F322F16);
        params.reluEn = true;
        Fixpipe(narrowed, floats.sums(), params);
        Fixpipe<float, float, CFG_NZ>(floats.c, floats.sums(), FixpipeParamsV220(32, 32, 32, 64, false));
    });
    expect_values(narrowed, 1024, [&](int index) { return std::max(floats.expected(index), 0.0); });
    expect_values(floats.c, 1024, [&](int index) { return floats.expected(index % 512 / 16 * 32 + index / 512 * 16 + index % 16); });
    run_clean([&] {
        integers.compute();
        Fixpipe(scaled, integers.sums(), integers.rows(DEQF16, 0x3e800000));
    });
    expect_values(scaled, 1024, [&](int index) { return integers.expected(index) / 4; });
}

TEST(a_result_in_l1_may_land_on_its_scales) {
    const Product<int8_t> product;
    Gm<uint64_t> scales(32);
    Gm<half> c(1024);
    std::fill_n(scales.data, 32, 0x40000000);
    run_clean([&] {
        const auto table = at<uint64_t>(TPosition::C1, 256, 64 << 10);
        const auto result = at<half>(TPosition::C1, 2048, 64 << 10);
        DataCopy(table, scales, 32), product.compute();
        Fixpipe<half, int32_t, CFG_NZ>(result, product.sums(), table, FixpipeParamsV220(32, 32, 32, 32, false, VDEQF16));
        order<HardEvent::FIX_MTE3>(), DataCopy(c, result, 1024);
    });
    expect_values(c, 1024, [&](int index) { return 2 * product.expected(index % 512 / 16 * 32 + index / 512 * 16 + index % 16); });
}

TEST(blocks_add_their_products_with_atomics) {
    const Product product;
    const auto kernel = [&] {
        product.compute();
        SetAtomicAdd<float>();
        product.store();
        SetAtomicNone();
    };
    run_clean(kernel, on(Cores::cube, 3));
    expect_values(product.c, 1024, [&](int index) { return 3 * product.expected(index); });
}

// Pipes

TEST(each_step_waits_for_the_one_before) {
    const Product product;
    const char* const events[] = {"WaitFlag<MTE2_MTE1>", "WaitFlag<MTE1_M>", "WaitFlag<M_FIX>"};
    for (int left_out = 0; left_out < 3; ++left_out) {
        const auto kernel = [&](bool wrong) {
            product.fetch();
            if (!wrong || left_out != 0) order<HardEvent::MTE2_MTE1>();
            product.load();
            if (!wrong || left_out != 1) order<HardEvent::MTE1_M>();
            product.multiply();
            if (!wrong || left_out != 2) order<HardEvent::M_FIX>();
            product.store();
        };
        twins("error pipe_order", events[left_out], kernel, kCube);
        const ascendcFinding& first = run([&] { kernel(true); }, kCube).findings[0];
        CHECK_CONTAINS(first.message, "test_cube.cpp:");
        CHECK_CONTAINS(first.message, "may still be writing");
    }
}

TEST(a_buffer_is_refilled_only_after_its_last_reader) {
    const Product product;
    twins("error pipe_order", "WaitFlag<MTE1_MTE2>", [&](bool wrong) {
        product.prepare();
        if (!wrong) order<HardEvent::MTE1_MTE2>();
        product.fetch();
    }, kCube);
    twins("error pipe_order", "WaitFlag<M_MTE1>", [&](bool wrong) {
        product.compute();
        if (!wrong) order<HardEvent::M_MTE1>();
        product.load();
    }, kCube);
    twins("error pipe_order", "WaitFlag<FIX_M>", [&](bool wrong) {
        product.compute(), product.store();
        wrong ? PipeBarrier<PIPE_M>() : order<HardEvent::FIX_M>();
        product.multiply();
    }, kCube);
}

TEST(only_small_mmads_need_a_barrier_between_them) {
    const Product small(48, 48, 16), large(32, 80, 16);
    twins("error pipe_order", "PipeBarrier<PIPE_M>", [&](bool wrong) {
        const auto& product = wrong ? small : large;
        product.prepare(), product.multiply(), product.multiply(false);
    }, kCube);
}

TEST(queues_order_the_cubes_pipes) {
    const Product product(16, 16, 16);
    twins("error pipe_order", "Mmad reads", [&](bool wrong) {
        TPipe pipe;
        TQue<TPosition::A1, 1> a1;
        TQue<TPosition::A2, 1> a2;
        TQue<TPosition::B2, 1> b2;
        TQue<TPosition::CO1, 1> co1;
        pipe.InitBuffer(a1, 1, 1024), pipe.InitBuffer(a2, 1, 512), pipe.InitBuffer(b2, 1, 512), pipe.InitBuffer(co1, 1, 1024);
        const auto both = a1.AllocTensor<half>(), left = a2.AllocTensor<half>(), right = b2.AllocTensor<half>();
        const auto sums = co1.AllocTensor<float>();
        DataCopy(both, product.a, 256), DataCopy(both[256], product.b_by_columns, 256);
        a1.EnQue(both), a1.DeQue<half>();
        LoadData(left, both, LoadData2DParams(0, 1, 1, 0, 0, false, 0));
        a2.EnQue(left), a2.DeQue<half>();
        LoadData(right, both, LoadData2DParams(1, 1, 1, 0, 0, false, 0));
        if (!wrong) b2.EnQue(right), b2.DeQue<half>();
        Mmad(sums, left, right, MmadParams(16, 16, 16, 0, false, true));
        co1.EnQue(sums), co1.DeQue<float>();
        Fixpipe(product.c, sums, product.rows());
        a1.FreeTensor(both), a2.FreeTensor(left), b2.FreeTensor(right), co1.FreeTensor(sums);
    }, kCube);
    expect_values(product.c, 256, [&](int index) { return product.expected(index); });
}

TEST(unit_flags_stand_in_for_the_events_of_l0c) {
    const Product product(64, 64, 16);
    twins("error deadlock", "no Mmad has set the unit flags", [&](bool wrong) {
        product.prepare();
        for (int time = 0; time < 2; ++time) product.multiply(true, wrong ? 2 : 3), product.store(3);
    }, kCube);
    twins("error deadlock", "no Fixpipe has cleared them", [&](bool wrong) {
        product.prepare(), product.multiply(true, wrong ? 3 : 2), product.multiply(false, 3), product.store(3);
    }, kCube);
    twins("error flag", "leaves unit flags of L0C set", [&](bool wrong) {
        product.prepare(), product.multiply(true, 3), product.store(wrong ? 2 : 3);
    }, kCube);
}

// Memory

TEST(each_memory_has_its_capacity) {
    const std::tuple<TPosition, uint32_t, const char*> memories[] = {
        {TPosition::A1, 512, "L1 has 524288"},  {TPosition::A2, 64, "L0A has 65536"},        {TPosition::B2, 64, "L0B has 65536"},
        {TPosition::CO1, 128, "L0C has 131072"}, {TPosition::C2, 1, "bias table has 1024"}};
    for (const auto& memory : memories) {
        twins("error cube_capacity", std::get<2>(memory),
              [&](bool wrong) { at<half>(std::get<0>(memory), std::get<1>(memory) << 10, 512 * wrong); }, kCube);
    }
    twins("error cube_capacity", "262144 of the 524288 in L1 are taken", [](bool wrong) {
        TPipe pipe;
        TQue<TPosition::A1, 1> a1;
        TQue<TPosition::B1, 1> b1;
        pipe.InitBuffer(a1, 2, 128 << 10), pipe.InitBuffer(b1, 2, (128 << 10) + wrong);
    }, kCube);
}

TEST(operands_lie_in_their_own_memory_aligned_and_within_their_buffer) {
    const Product product;
    const MmadParams sides(32, 32, 32, 0, false, true);
    twins("error argument", "lies in L1. It must lie in L0A", [&](bool wrong) {
        product.prepare(), Mmad(product.sums(), wrong ? product.a1() : product.a2(), product.b2(), sides);
    }, kCube);
    twins("error alignment", "32 bytes past a multiple of 512 in L0B", [&](bool wrong) {
        product.prepare(), Mmad(product.sums(), product.a2(), product.b2()[16 * wrong], sides);
    }, kCube);
    twins("error local_bounds", "Mmad writes bytes 0 to 4095", [&](bool wrong) {
        TPipe pipe;
        TBuf<TPosition::CO1> sums;
        pipe.InitBuffer(sums, 4096 - 1024 * wrong);
        product.prepare(), Mmad(sums.Get<float>(), product.a2(), product.b2(), sides);
    }, kCube);
    twins("warning local_bounds", "Mmad writes past the end of", [&](bool wrong) {
        product.prepare(), Mmad(at<float>(TPosition::CO1, 4096 - 1024 * wrong), product.a2(), product.b2(), sides);
    }, kCube);
    twins("error global_bounds", "Fixpipe writes bytes", [&](bool wrong) {
        product.compute(), Fixpipe(product.c[wrong], product.sums(), product.rows());
    }, kCube);
    twins("error argument", "Set its quantPre to F322F16", [&](bool wrong) {
        product.compute(), Fixpipe(product.b, product.sums(), product.rows(wrong ? NoQuant : F322F16));
    }, kCube);
}

TEST(junk_follows_its_rows_and_columns_to_the_result) {
    const Product product(20, 32, 32);
    Gm<float> padded(1024, "padded");
    twins("error uninitialised", "stores junk at byte 2560 of padded", [&](bool wrong) {
        product.compute(), Fixpipe(padded, product.sums(), FixpipeParamsV220(32, 20 + wrong, 32, 32, false));
    }, kCube);
    twins("error uninitialised", "stores junk at byte 0 of c", [&](bool wrong) {
        product.prepare(), product.multiply(!wrong), order<HardEvent::M_FIX>(), product.store();
    }, kCube);
}

// Mixed kernels

TEST(a_block_has_one_cube_and_two_vector_cores) {
    Gm<int32_t> seen(16 * 9);
    const auto kernel = [&] { seen.SetValue(16 * (6 * is_cube() + GetBlockIdx()), 100 * GetBlockNum() + 10 * GetSubBlockNum() + GetSubBlockIdx()); };
    run_clean(kernel, on(Cores::mixed, 3));
    for (int core = 0; core < 9; ++core) CHECK_EQ(seen.data[16 * core], core < 6 ? 320 + core % 2 : 310);
}

TEST(vector_cores_read_the_product_after_the_cubes_flag) {
    const Product product;
    Gm<float> doubled(1024);
    const auto kernel = [&](bool waits, bool is_on_fix) {
        if (is_cube()) {
            product.compute(), product.store();
            return is_on_fix ? CrossCoreSetFlag<2, PIPE_FIX>(0) : CrossCoreSetFlag<2, PIPE_M>(0);
        }
        Ub ub;
        const auto part = ub.fresh(512);
        if (waits) CrossCoreWaitFlag(0);
        DataCopy(part, product.c[512 * GetSubBlockIdx()], 512);
        order<HardEvent::MTE2_V>(), Muls(part, part, 2.0f, 512), order<HardEvent::V_MTE3>();
        DataCopy(doubled[512 * GetSubBlockIdx()], part, 512);
    };
    run_clean([&] { kernel(true, true); }, kMixed);
    expect_values(doubled, 1024, [&](int index) { return 2 * product.expected(index); });
    twins("error core_race", "in cube block 0 writes byte 0 of c", [&](bool wrong) { kernel(!wrong, true); }, kMixed);
    twins("error core_race", "CrossCoreSetFlag, on the pipe of the earlier one", [&](bool wrong) { kernel(true, !wrong); }, kMixed);
}

TEST(the_cube_waits_for_both_vector_cores) {
    twins("error deadlock", "would wait for ever in cube block", [](bool wrong) {
        if (is_cube()) return CrossCoreWaitFlag(1);
        if (!wrong || GetSubBlockIdx() == 0) CrossCoreSetFlag<2, PIPE_MTE3>(1);
    }, on(Cores::mixed, 30));
}

TEST(cores_that_both_wait_first_are_a_deadlock) {
    twins("error deadlock", "CrossCoreWaitFlag would wait for ever", [](bool wrong) {
        if (is_cube() || wrong) CrossCoreWaitFlag(is_cube());
        CrossCoreSetFlag<2, PIPE_MTE2>(!is_cube());
        if (!is_cube()) CrossCoreWaitFlag(0);
    }, kMixed);
}

TEST(a_flag_between_the_kinds_counts_to_15) {
    twins("error flag", "may count its flag past 15", [](bool wrong) {
        for (int time = 0; time < 15 + wrong; ++time) is_cube() ? CrossCoreSetFlag<2, PIPE_FIX>(0) : CrossCoreWaitFlag(0);
    }, kMixed);
}

TEST(a_barrier_of_all_cores_needs_a_cube_for_each_block) {
    run_clean([] { SyncAll<false>(); }, on(Cores::mixed, 20));
    CHECK_CONTAINS(findings_of(run([] { SyncAll<false>(); }, on(Cores::mixed, 21))).c_str(), "needs 21 cube cores at once");
}

TEST(an_unmarked_kernel_is_mixed_only_if_its_cube_has_work) {
    const Product product;
    for (const bool has_work : {false, true}) {
        Gm<int32_t> vectors(1);
        run_clean([&] {
            if (is_cube() && has_work) product.compute();
            if (!is_cube() && GetBlockIdx() == 0) vectors.SetValue(0, GetSubBlockNum());
        }, on(Cores::unmarked, 2));
        CHECK_EQ(vectors.data[0], 1 + has_work);
    }
}

TEST(a_cube_core_that_finds_no_work_leaves_no_trace) {
    Gm<int32_t> counter(1);
    run_clean([&] { counter.SetValue(0, counter.GetValue(0) + 1); }, on(Cores::unmarked));
    CHECK_EQ(counter.data[0], 1);
}

TEST(a_cross_core_flag_needs_a_wait_and_a_pipe_that_works) {
    twins("warning flag", "sets flag 3 more often than a core waits", [](bool wrong) {
        if (is_cube()) CrossCoreSetFlag<2, PIPE_FIX>(3);
        if (!is_cube() && !(wrong && GetSubBlockIdx() == 1)) CrossCoreWaitFlag(3);
    }, kMixed);
    twins("warning argument", "names PIPE_S", [](bool wrong) {
        if (!is_cube()) return CrossCoreWaitFlag(3);
        wrong ? CrossCoreSetFlag<2, PIPE_S>(3) : CrossCoreSetFlag<2, PIPE_FIX>(3);
    }, kMixed);
}

namespace {

using Body = const std::function<void()>*;
__global__ __cube__ void as_cube(Body body) { (*body)(); }
__global__ __vector__ void as_vector(Body body) { (*body)(); }
__global__ __mix__(1, 0) void as_mixed_cube(Body body) { (*body)(); }
__global__ __mix__(0, 1) void as_mixed_vector(Body body) { (*body)(); }
template <KernelMetaType kType>
__global__ __aicore__ void as_type(Body body) {
    KERNEL_TASK_TYPE_DEFAULT(kType);
    (*body)();
}

std::string findings_in(void (*entry)(Body), const std::function<void()>& body, int blocks = 2) {
    run([] {});  // for its settings
    entry<<<blocks, nullptr, nullptr>>>(&body);
    CHECK_EQ(aclrtSynchronizeDevice(), ACL_SUCCESS);
    return findings_of(*ascendcTakeReport());
}

}  // namespace

TEST(only_a_mixed_kernel_syncs_its_cores) {
    const auto flag = [] { CrossCoreSetFlag<0, PIPE_MTE2>(0), CrossCoreWaitFlag(0); };
    const auto barrier = [] { SyncAll(); };
    for (const auto& [entry, advice] : {std::pair{&as_cube, "__mix__(1, 0)"}, {&as_type<KERNEL_TYPE_AIC_ONLY>, "__mix__(1, 0)"},
                                        {&as_vector, "__mix__(0, 1)"}, {&as_type<KERNEL_TYPE_AIV_ONLY>, "__mix__(0, 1)"}}) {
        const std::string of_flag = findings_in(entry, flag), of_barrier = findings_in(entry, barrier);
        CHECK(of_flag.find("error flag") == 0 && of_barrier.find("warning flag") == 0 && of_barrier.find("error") == std::string::npos);
        CHECK_CONTAINS(of_flag.c_str(), std::string("CrossCoreSetFlag works only in a mixed kernel. Mark it ") + advice);
        CHECK_CONTAINS(of_barrier.c_str(), advice);
    }
    for (const auto entry : {&as_mixed_cube, &as_mixed_vector, &as_type<KERNEL_TYPE_MIX_AIC_1_0>, &as_type<KERNEL_TYPE_MIX_AIV_1_0>}) {
        CHECK_EQ(findings_in(entry, flag) + findings_in(entry, barrier), "");
    }
}

TEST(a_marked_kernel_is_not_tried_on_a_cube_core) {
    for (const auto entry : {&as_vector, &as_mixed_vector, &as_type<KERNEL_TYPE_AIV_ONLY>}) {
        Gm<int32_t> counter(1);
        CHECK_EQ(findings_in(entry, [&] { counter.data[0] += 1; }, 1), "");
        CHECK_EQ(counter.data[0], 1);
    }
}

TEST(a_cube_core_dumps_its_memories) {
    const Product product;
    const auto kernel = [&] { product.compute(), DumpTensor(product.a1(), 1, 2), asc_dump_cbuf((float*)product.sums().GetPhyAddr(), 2, 1); };
    const std::string output = run(kernel, kMixed).output;
    CHECK_CONTAINS(output.c_str(), "position=L1, dump_size=2\n[-5, -2]");
    CHECK_CONTAINS(output.c_str(), "position=L0C, dump_size=1\n[" + std::to_string(int(product.expected(0))) + "]");
}

int main(int argc, char** argv) { return run_tests(argc, argv); }
