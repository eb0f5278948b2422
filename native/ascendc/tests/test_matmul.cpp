// The Matmul class and its tilers: the values, and then each rule with a wrong kernel and its right twin.
#include "kernels.h"
#include "lib/matmul_intf.h"
#include "tiling/tiling_api.h"

namespace {

namespace host = matmul_tiling;

template <class T, CubeFormat kFormat = CubeFormat::ND, LayoutMode kLayout = LayoutMode::NONE>
using InGm = MatmulType<TPosition::GM, kFormat, T, true, kLayout>;
template <class T>
using InUb = MatmulType<TPosition::VECIN, CubeFormat::ND, T>;

using OnCube = MatmulImpl<InGm<half>, InGm<half>, InGm<float>>;
using Client = Matmul<InGm<half>, InGm<half>, InGm<float>>;
using IntoUb = Matmul<InGm<half>, InGm<half>, InUb<float>>;

TCubeTiling plan(int m, int n, int k, int tile = 16, host::MatrixTraverse order = host::MatrixTraverse::FIRSTM) {
    host::MatmulApiTiling tiler;
    tiler.SetShape(m, n, k);
    tiler.EnableBias(true);
    tiler.SetFixSplit(tile, tile);
    tiler.SetTraverse(order);
    TCubeTiling tiling;
    CHECK_EQ(tiler.GetTiling(tiling), 0);
    return tiling;
}

int a_at(int row, int step) { return (row * 7 + step * 3) % 11 - 5; }
int b_at(int step, int column) { return (step * 5 + column * 2) % 13 - 6; }
int bias_at(int column) { return column - 9; }

int product_at(int row, int column, int k) {
    int sum = 0;
    for (int step = 0; step < k; ++step) sum += a_at(row, step) * b_at(step, column);
    return sum;
}

// A matrix in memory: row by row, or in columns of fractals that are `width` wide.
struct Storage {
    int rows, columns, width = 0;

    int size() const { return width ? (rows + 15) / 16 * 16 * ((columns + width - 1) / width * width) : rows * columns; }
    int at(int row, int column) const {
        return width ? (column / width * ((rows + 15) / 16 * 16) + row) * width + column % width : row * columns + column;
    }
    template <class T>
    void fill(Gm<T>& gm, const std::function<int(int, int)>& value_at) const {
        for (int index = 0; index < rows * columns; ++index) gm.data[at(index / columns, index % columns)] = T(float(value_at(index / columns, index % columns)));
    }
    template <class T>
    void expect(const Gm<T>& gm, const std::function<double(int, int)>& value_at) const {
        for (int row = 0; row < rows; ++row) {
            for (int column = 0; column < columns; ++column) CHECK_EQ(double(float(gm.data[at(row, column)])), value_at(row, column));
        }
    }
};

// The factors are small whole numbers, so every sum is exact.
struct Problem {
    Problem(int m = 32, int n = 32, int k = 32) : m(m), n(n), k(k) {
        Storage{m, k}.fill(a, a_at);
        Storage{k, n}.fill(b, b_at);
        Storage{1, n}.fill(bias, [](int, int column) { return bias_at(column); });
    }

    template <class Object>
    void give_to(Object& mm) const {
        mm.SetTensorA(a);
        mm.SetTensorB(b);
    }
    void expect(int biases = 0, int times = 1) const {
        Storage{m, n}.expect(c, [&](int row, int column) { return times * product_at(row, column, k) + biases * bias_at(column); });
    }

    // Runs the work on the first vector core of a block, or on the cube core.
    template <class Object>
    void with(const std::function<void(Object&, Ub&)>& work) const {
        Ub ub;
        Object mm;
        REGIST_MATMUL_OBJ(&ub.pipe, system(), mm, &tiling);
        if (GetSubBlockIdx() == 0) work(mm, ub);
    }
    template <class Object>
    void check(const std::function<void(Object&, Ub&)>& work) const {
        CHECK_EQ(findings_of(run([&] { with<Object>(work); }, std::is_same_v<Object, OnCube> ? kCube : kMixed)), "");
    }
    template <class Object>
    void twins(const std::string& finding, const char* words, const std::function<void(Object&, Ub&, bool)>& work) const {
        ::twins(finding, words, [&](bool wrong) { with<Object>([&](Object& mm, Ub& ub) { work(mm, ub, wrong); }); },
                std::is_same_v<Object, OnCube> ? kCube : kMixed);
    }

    static uint8_t* system() { return static_cast<uint8_t*>(workspace); }
    static inline void* workspace;

    int m, n, k;
    Gm<half> a{size_t(m * k), "a"}, b{size_t(k * n), "b"};
    Gm<float> bias{size_t(n), "bias"}, c{size_t(m * n), "c"}, scratch{size_t(2 * m * n), "scratch", true};
    TCubeTiling tiling = plan(m, n, k);
};

template <class T, class Sum, CubeFormat kFormat>
void check_every_transpose() {
    constexpr int m = 37, n = 50, k = 300, width = kFormat == CubeFormat::NZ ? 32 / sizeof(T) : 0;
    for (const int which : {0, 1, 2, 3}) {
        const bool flips_a = which & 1, flips_b = which & 2;
        const Storage left{flips_a ? k : m, flips_a ? m : k, width}, right{flips_b ? n : k, flips_b ? k : n, width};
        Gm<T> a(left.size(), "a"), b(right.size(), "b");
        Gm<Sum> bias(n, "bias"), c(m * n, "c");
        left.fill(a, [&](int row, int column) { return flips_a ? a_at(column, row) : a_at(row, column); });
        right.fill(b, [&](int row, int column) { return flips_b ? b_at(column, row) : b_at(row, column); });
        Storage{1, n}.fill(bias, [](int, int column) { return bias_at(column); });
        const TCubeTiling tiling = plan(m, n, k, 32);
        const auto kernel = [&] {
            MatmulImpl<InGm<T, kFormat>, InGm<T, kFormat>, InGm<Sum>> mm;
            mm.Init(&tiling);
            mm.SetTensorA(a, flips_a);
            mm.SetTensorB(b, flips_b);
            mm.SetBias(bias);
            mm.IterateAll(c);
        };
        CHECK_EQ(findings_of(run(kernel, kCube)), "");
        Storage{m, n}.expect(c, [](int row, int column) { return product_at(row, column, k) + bias_at(column); });
    }
}

constexpr MatmulConfig kNBatch = GetNormalConfig(false, true);

// Eight products with a bias each, two in a round. B is 2, N is 4 and G is 1.
template <LayoutMode kLayout, CubeFormat kFormat = CubeFormat::ND>
struct Rounds : Problem {
    using Factor = InGm<half, CubeFormat::ND, kLayout>;
    using Object = Matmul<Factor, Factor, MatmulType<TPosition::VECIN, kFormat, float, false, kLayout>, InGm<float>, kNBatch>;

    explicit Rounds(int columns) : Problem(20, columns, 16) {
        TCubeTiling& t = tiling;
        t.ALayoutInfoB = t.BLayoutInfoB = t.CLayoutInfoB = 2, t.ALayoutInfoN = t.BLayoutInfoN = t.CLayoutInfoN = 4;
        t.ALayoutInfoG = t.BLayoutInfoG = t.CLayoutInfoG = 1, t.BatchNum = 2;
        t.ALayoutInfoS = t.CLayoutInfoS1 = m, t.BLayoutInfoS = t.CLayoutInfoS2 = n, t.ALayoutInfoD = t.BLayoutInfoD = k;
        for (int matrix = 0; matrix < 8; ++matrix) {
            for (int at = 0; at < m * k; ++at) left.data[index_of(matrix, at / k, m, k) + at % k] = a_at(at / k + matrix, at % k);
            for (int at = 0; at < n * k; ++at) right.data[index_of(matrix, at / k, n, k) + at % k] = b_at(at % k, at / k + 2 * matrix);
            for (int column = 0; column < n; ++column) biases.data[matrix * n + column] = 100 * matrix + column;
        }
    }

    // Where a row of one of the matrices starts.
    static int index_of(int matrix, int row, int rows, int width) {
        if (kLayout == LayoutMode::BSNGD) return ((matrix / 4 * rows + row) * 4 + matrix % 4) * width;
        return (kLayout == LayoutMode::SBNGD ? row * 8 + matrix : matrix * rows + row) * width;
    }
    void start(Object& mm) const { mm.SetTensorA(left), mm.SetTensorB(right, true), mm.SetBias(biases), mm.SetWorkspace(results); }
    float expected(int matrix, int row, int column) const { return product_at(row + matrix, column + 2 * matrix, k) + 100 * matrix + column; }

    const int width = (n + 7) / 8 * 8;
    Gm<half> left{size_t(8 * m * k), "left"}, right{size_t(8 * n * k), "right"};
    Gm<float> biases{size_t(8 * n), "biases"}, results{size_t(8 * m * width), "results", true};
};

template <LayoutMode kLayout, CubeFormat kFormat>
void check_rounds(int n) {
    const Rounds<kLayout, kFormat> p(n);
    using Object = typename Rounds<kLayout, kFormat>::Object;
    p.template check<Object>([&](Object& mm, Ub&) {
        p.start(mm), mm.IterateNBatch(4, 2, 2, false);
        p.start(mm), mm.template IterateNBatch<false, true>(4, 2, 2, false, 0, 0, 0, false, 1), mm.WaitIterateBatch();
    });
    for (int matrix = 0; matrix < 8; ++matrix) {
        for (int at = 0; at < p.m * n; ++at) {
            CHECK_EQ(p.results.data[p.index_of(matrix, at / n, p.m, p.width) + at % n], 2 * p.expected(matrix, at / n, at % n));
        }
    }
    std::fill_n(p.results.data, 8 * p.m * p.width, -1);
    p.template check<Object>([&](Object& mm, Ub& ub) {
        const auto c = ub.fresh(8 * p.m * p.width);
        p.start(mm), mm.template IterateNBatch<false>(4, 2, 2, false);
        for (int matrix = 0; matrix < 8; ++matrix) {
            if (matrix % 2 == 0) mm.template GetBatchTensorC<false>(c, 2, 2);
            for (int at = 0; at < p.m * p.width; ++at) {
                const int row = at / p.width, column = at % p.width;
                CHECK_EQ(c.GetValue(p.index_of(matrix % 2, row, p.m, p.width) + column), column < n ? p.expected(matrix, row, column) : 0);
            }
        }
    });
}

}  // namespace

// Values

TEST(every_type_format_and_transpose) {
    check_every_transpose<half, float, CubeFormat::ND>();
    check_every_transpose<bfloat16_t, float, CubeFormat::NZ>();
    check_every_transpose<float, float, CubeFormat::NZ>();
    check_every_transpose<int8_t, int32_t, CubeFormat::ND>();
    check_every_transpose<int8_t, int32_t, CubeFormat::NZ>();
}

TEST(c_may_be_half_in_fractals) {
    const Problem p(32, 40, 16);
    const Storage fractals{32, 40, 16};
    Gm<half> c(fractals.size());
    using Object = Matmul<InGm<half>, InGm<half>, InGm<half, CubeFormat::NZ>>;
    p.check<Object>([&](Object& mm, Ub&) { p.give_to(mm), mm.IterateAll(c); });
    fractals.expect(c, [](int row, int column) { return product_at(row, column, 16); });
}

TEST(integers_are_scaled_into_half) {
    Problem p(16, 32, 32);
    Gm<int8_t> a(16 * 32), b(32 * 32);
    Gm<uint64_t> scales(32);
    Gm<half> c(16 * 32);
    Storage{16, 32}.fill(a, a_at), Storage{32, 32}.fill(b, b_at);
    for (int column = 0; column < 32; ++column) scales.data[column] = column < 20 ? 0x3f000000 : 0x40000000;  // 0.5 and 2
    using Object = Matmul<InGm<int8_t>, InGm<int8_t>, InGm<half>, InGm<int32_t>>;
    p.check<Object>([&](Object& mm, Ub&) { mm.SetQuantVector(scales), mm.SetTensorA(a), mm.SetTensorB(b), mm.IterateAll(c); });
    Storage{16, 32}.expect(c, [](int row, int column) { return product_at(row, column, 32) * (column < 20 ? 0.5 : 2); });
    p.twins<Object>("error argument", "needs a scale for a C of half", [&](Object& mm, Ub&, bool wrong) {
        if (!wrong) mm.SetQuantScalar(0x40800000);
        mm.SetTensorA(a), mm.SetTensorB(b), mm.IterateAll(c);
    });
    Storage{16, 32}.expect(c, [](int row, int column) { return 4 * product_at(row, column, 32); });
}

TEST(tiles_come_in_the_order_of_the_tiling) {
    Problem p(32, 48, 16);
    const auto order_of = [&](int traverse, int step_m, int step_n) {
        p.tiling.iterateOrder = traverse, p.tiling.stepM = step_m, p.tiling.stepN = step_n;
        std::string order;
        p.check<IntoUb>([&](IntoUb& mm, Ub& ub) {
            const auto tile = ub.fresh(256);
            for (p.give_to(mm); mm.Iterate();) {
                mm.GetTensorC(tile, 0, true);
                for (int at = 0; at < 6; ++at) {
                    const auto is_at = [&](int index) { return tile.GetValue(index) == product_at(at / 3 * 16 + index / 16, at % 3 * 16 + index % 16, 16); };
                    if (is_at(0) && is_at(1) && is_at(16) && is_at(255)) order += char('0' + at);
                }
            }
        });
        return order;
    };
    CHECK_EQ(order_of(0, 1, 1), "031425");
    CHECK_EQ(order_of(1, 1, 1), "012345");
    CHECK_EQ(order_of(0, 1, 2), "013425");
    CHECK_EQ(order_of(1, 2, 1), "031425");
}

TEST(a_vector_core_sends_its_bias_once_but_a_cube_core_keeps_it) {
    const auto twice = [](const Problem& p, auto& mm) {
        mm.SetBias(p.bias);
        for (const int atomic : {0, 1}) p.give_to(mm), mm.IterateAll(p.c, atomic);
    };
    const Problem p;
    p.check<Client>([&](Client& mm, Ub&) { twice(p, mm); });
    p.expect(1, 2);
    p.check<OnCube>([&](OnCube& mm, Ub&) { twice(p, mm); });
    p.expect(2, 2);
}

TEST(partial_sums_stay_in_l0c) {
    const Problem p(16, 16, 64);
    p.check<OnCube>([&](OnCube& mm, Ub&) {
        mm.SetSingleShape(16, 16, 32);
        for (const int k : {0, 32}) mm.SetTensorA(p.a[k]), mm.SetTensorB(p.b[k * 16]), mm.Iterate(k > 0);
        mm.GetTensorC(p.c);
    });
    p.expect();
}

TEST(batches_follow_their_layout) {
    Problem p(16, 16, 16);
    Gm<half> a(3 * 256), b(256);
    Gm<float> c(3 * 256);
    Storage{16, 48}.fill(a, [](int row, int column) { return a_at(column / 16 * 16 + row, column % 16); });
    Storage{16, 16}.fill(b, b_at);
    TCubeTiling& t = p.tiling;
    t.ALayoutInfoS = t.ALayoutInfoD = t.BLayoutInfoS = t.BLayoutInfoD = t.CLayoutInfoS1 = t.CLayoutInfoS2 = 16;
    t.ALayoutInfoG = t.CLayoutInfoG = 3;
    using Rows = InGm<half, CubeFormat::ND, LayoutMode::BSNGD>;
    using Object = Matmul<Rows, Rows, InGm<float, CubeFormat::ND, LayoutMode::BNGS1S2>>;
    p.check<Object>([&](Object& mm, Ub&) { mm.SetTensorA(a), mm.SetTensorB(b), mm.IterateBatch(c, 3, 1, false); });
    Storage{48, 16}.expect(c, [](int row, int column) { return product_at(row, column, 16); });
}

TEST(rounds_of_batches_reach_the_workspace_and_ub) {
    check_rounds<LayoutMode::BNGS1S2, CubeFormat::ND>(24);
    check_rounds<LayoutMode::BSNGD, CubeFormat::ND>(24);
    check_rounds<LayoutMode::SBNGD, CubeFormat::ND>(24);
    check_rounds<LayoutMode::BNGS1S2, CubeFormat::ND_ALIGN>(21);
    check_rounds<LayoutMode::BSNGD, CubeFormat::ND_ALIGN>(21);
}

TEST(each_round_has_its_own_wait) {
    const Rounds<LayoutMode::BNGS1S2> p(24);
    using Object = Rounds<LayoutMode::BNGS1S2>::Object;
    p.twins<Object>("error pipe_order", "IterateNBatch", [&](Object& mm, Ub& ub, bool wrong) {
        p.start(mm), mm.IterateNBatch<false>(2, 2, 2, false);
        GlobalTensor<float> second = mm.GetBatchTensorC<false>(2, 2)[2 * 20 * 24];
        if (!wrong) second = mm.GetBatchTensorC<false>(2, 2);
        const auto c = ub.fresh();
        DataCopy(c, second, 64);
        CHECK_EQ(c.GetValue(25), p.expected(2, 1, 1));
    });
    p.twins<Object>("error deadlock", "no asynchronous call has a result left", [&](Object& mm, Ub&, bool wrong) {
        p.start(mm), mm.IterateNBatch<false>(1, 2, 2, false);
        for (int round = 0; round <= wrong; ++round) mm.GetBatchTensorC<false>(2, 2);
    });
    p.twins<Object>("error local_bounds", "GetBatchTensorC writes", [&](Object& mm, Ub& ub, bool wrong) {
        p.start(mm), mm.IterateNBatch<false>(1, 2, 2, false);
        mm.GetBatchTensorC<false>(ub.fresh(2 * 20 * 24), 2 + wrong, 2);
    });
}

TEST(a_plan_covers_the_matrix_once_and_fits_the_core) {
    for (const auto& [m, n, k, cores] : {std::array{1, 700, 64, 20}, {333, 77, 40, 8}, {130, 530, 24, 40}, {17, 17, 2000, 3}}) {
        Problem p(m, n, k);
        host::MultiCoreMatmulTiling tiler;
        tiler.SetAType(host::TPosition::GM, host::CubeFormat::ND, host::DataType::DT_FLOAT16);
        tiler.SetDim(cores);
        tiler.SetShape(m, n, k);
        tiler.SetAlignSplit(48, -1, -1);
        const TCubeTiling& t = p.tiling;
        CHECK_EQ(tiler.GetTiling(p.tiling), 0);
        CHECK(t.usedCoreNum <= cores && (t.singleCoreM % 48 == 0 || t.singleCoreM >= m));
        const auto work = [&](OnCube& mm, Ub&) {
            const int down = (t.M + t.singleCoreM - 1) / t.singleCoreM;
            const int row = GetBlockIdx() % down * t.singleCoreM, column = GetBlockIdx() / down * t.singleCoreN;
            mm.SetTail(std::min(t.singleCoreM, t.M - row), std::min(t.singleCoreN, t.N - column));
            mm.SetTensorA(p.a[row * t.Ka]), mm.SetTensorB(p.b[column]), mm.IterateAll(p.c[row * t.N + column]);
        };
        CHECK_EQ(findings_of(run([&] { p.with<OnCube>(work); }, on(Cores::cube, t.usedCoreNum))), "");
        p.expect();
    }
}

// Bounds and races

TEST(a_missing_tail_leaves_c) {
    Problem p(20, 16, 16);
    p.tiling.singleCoreM = 32;
    const auto kernel = [&] { p.with<OnCube>([&](OnCube& mm, Ub&) { p.give_to(mm), mm.IterateAll(p.c); }); };
    const std::string found = findings_of(run(kernel, kCube));
    CHECK_CONTAINS(found.c_str(), "error global_bounds: test_matmul.cpp:");
    CHECK_CONTAINS(found.c_str(), "IterateAll writes bytes 1280 to 1343 of c");
    CHECK_CONTAINS(found.c_str(), "of a (of 640 bytes) through its A");
}

TEST(what_lies_beyond_an_input_is_junk) {
    const Problem p;
    const auto kernel = [&] { p.with<OnCube>([&](OnCube& mm, Ub&) { p.give_to(mm), mm.SetBias(p.bias[1]), mm.IterateAll(p.c); }); };
    CHECK_CONTAINS(findings_of(run(kernel, kCube)).c_str(), "IterateAll stores junk at byte 124 of c");
}

TEST(both_vector_cores_of_a_block_make_calls) {
    const Problem p;
    twins("error core_race", "IterateAll in block 1 writes", [&](bool wrong) {
        Client mm;
        REGIST_MATMUL_OBJ(nullptr, p.system(), mm, &p.tiling);
        const int row = wrong ? 0 : 16 * GetBlockIdx();
        mm.SetTail(16), mm.SetTensorA(p.a[row * 32]), mm.SetTensorB(p.b), mm.IterateAll(p.c[row * 32]);
    }, kMixed);
    p.expect();
}

TEST(a_tile_must_fit_its_tensor) {
    const Problem p(16, 16, 16);
    p.twins<IntoUb>("error local_bounds", "GetTensorC writes bytes", [&](IntoUb& mm, Ub& ub, bool wrong) {
        p.give_to(mm), mm.Iterate(), mm.GetTensorC(ub.fresh(wrong ? 128 : 256), 0, true);
    });
}

TEST(a_short_tile_is_packed_and_leaves_junk) {
    const Problem p(16, 24, 16);
    p.twins<IntoUb>("error uninitialised", "GetValue gives junk", [&](IntoUb& mm, Ub& ub, bool wrong) {
        const auto tile = ub.fresh(256);
        for (p.give_to(mm); mm.Iterate();) mm.GetTensorC(tile, 0, true);
        CHECK_EQ(tile.GetValue(9), product_at(1, 17, 16));
        tile.GetValue(wrong ? 128 : 127);
    });
}

// Order

TEST(only_a_wait_ends_an_asynchronous_call) {
    const Problem p;
    const auto after = [&](const char* words, const std::function<void(Ub&)>& use) {
        p.twins<Client>("error pipe_order", words, [&](Client& mm, Ub& ub, bool wrong) {
            p.give_to(mm), mm.IterateAll<false>(p.c, 0, false, true);
            wrong ? PipeBarrier<PIPE_ALL>() : mm.WaitIterateAll();
            use(ub);
        });
    };
    after("may still be writing. Wait for the cube core first", [&](Ub& ub) { DataCopy(ub.fresh(), p.c, 64); });
    after("GetValue reads", [&](Ub&) { p.c.GetValue(0); });
    after("DataCopy writes p.a, which IterateAll", [&](Ub& ub) { DataCopy(p.a, ub.filled<half>(), 64); });
}

TEST(a_wait_needs_a_call_that_answers) {
    const Problem p;
    p.twins<Client>("error deadlock", "WaitIterateAll would wait for ever", [&](Client& mm, Ub&, bool wrong) {
        p.give_to(mm), mm.IterateAll<false>(p.c, 0, false, !wrong), mm.WaitIterateAll();
    });
}

TEST(a_call_follows_stores_but_not_loads) {
    const Problem p;
    p.twins<Client>("error pipe_order", "IterateAll writes p.c, which DataCopy", [&](Client& mm, Ub& ub, bool wrong) {
        DataCopy(p.a, ub.filled<half>(), 64);
        DataCopy(ub.fresh(), p.c, 64);
        if (!wrong) order<HardEvent::MTE2_MTE3>();
        p.give_to(mm), mm.IterateAll(p.c);
    });
}

TEST(a_tile_must_not_land_on_one_that_is_in_use) {
    const Problem p;
    for (const bool waits : {true, false}) {
        p.twins<IntoUb>("error pipe_order", "GetTensorC writes tile, which Abs", [&](IntoUb& mm, Ub& ub, bool wrong) {
            const auto tile = ub.fresh(256), result = ub.fresh(256);
            mm.SetWorkspace(p.scratch);
            int count = 0;
            for (p.give_to(mm); waits ? mm.Iterate() : mm.Iterate<false>(); ++count) {
                mm.GetTensorC(tile, 0, true);
                Abs(result, tile, 256);
                if (!wrong) order<HardEvent::V_MTE2>();
            }
            CHECK_EQ(count, 4);
            CHECK_EQ(tile.GetValue(1), product_at(16, 17, 32));
        });
    }
}

TEST(an_input_in_ub_is_copied_at_once) {
    const Problem p;
    using Object = Matmul<InUb<half>, InGm<half>, InGm<float>>;
    p.twins<Object>("error uninitialised", "IterateAll stores junk at byte 3968 of c", [&](Object& mm, Ub& ub, bool wrong) {
        const auto a = ub.fresh<half>(1024);
        DataCopy(a, p.a, wrong ? 1008 : 1024), order<HardEvent::MTE2_V>();
        mm.SetTensorA(a), mm.SetTensorB(p.b), mm.IterateAll(p.c);
    });
    CHECK_EQ(p.c.data[70], product_at(2, 6, 32));
}

TEST(a_cube_core_orders_its_own_results) {
    const Problem p;
    p.twins<OnCube>("error pipe_order", "WaitFlag<FIX_MTE2>", [&](OnCube& mm, Ub&, bool wrong) {
        p.give_to(mm), mm.IterateAll(p.c);
        if (!wrong) order<HardEvent::FIX_MTE2>();
        p.give_to(mm), mm.SetBias(p.c), mm.IterateAll(p.scratch);
    });
}

TEST(dual_masters_meet_round_each_call) {
    const Problem p;
    static constexpr MatmulConfig kDual = GetNormalConfig(false, false, false, BatchMode::BATCH_LESS_THAN_L1, true, IterateOrder::UNDEF,
                                                          ScheduleType::INNER_PRODUCT, true, true);
    twins("error core_race", "IterateAll in cube block 0 writes", [&](bool wrong) {
        Ub ub;
        Matmul<InGm<half>, InGm<half>, InGm<float>, InGm<float>, kDual> mm;
        REGIST_MATMUL_OBJ(&ub.pipe, p.system(), mm, &p.tiling);
        p.give_to(mm);
        wrong ? mm.IterateAll<false>(p.c) : mm.IterateAll(p.c);
        DataCopy(ub.fresh(), p.c, 64);
    }, kMixed);
    p.expect();
}

// Calls and settings

TEST(settings_must_agree_with_the_calls) {
    Problem p;
    p.twins<Client>("error argument", "SetOrgShape drops what SetTensorA", [&](Client& mm, Ub&, bool wrong) {
        p.give_to(mm), mm.SetOrgShape(32, 32, 32);
        if (!wrong) p.give_to(mm);
        mm.IterateAll(p.c);
    });
    p.twins<OnCube>("error argument", "finds no tile left", [&](OnCube& mm, Ub&, bool wrong) {
        p.give_to(mm), mm.IterateAll(p.c);
        if (wrong) mm.IterateAll(p.c);
    });
    p.twins<OnCube>("error deadlock", "no tile is ready", [&](OnCube& mm, Ub&, bool wrong) {
        p.give_to(mm), mm.Iterate(), mm.GetTensorC(p.c);
        if (wrong) mm.GetTensorC(p.c);
    });
    p.twins<OnCube>("error argument", "is for a part of -32 by 32", [&](OnCube& mm, Ub&, bool wrong) {
        mm.SetTail(wrong ? -32 : 32), p.give_to(mm), mm.IterateAll(p.c);
    });
    using Plain = Matmul<InUb<half>, InGm<half>, InGm<float>>;
    p.twins<Plain>("warning argument", "Set its ISTRANS", [&](Plain& mm, Ub& ub, bool wrong) { mm.SetTensorA(ub.filled<half>(), wrong); });
    using Wide = Matmul<InUb<float>, InGm<float>, InGm<float>>;
    p.twins<Wide>("error argument", "Set its ISTRANS", [&](Wide& mm, Ub& ub, bool wrong) { mm.SetTensorA(ub.filled(), wrong); });
    const auto with_tiling = [&](const char* finding, const char* words, int TCubeTiling::*field, int value) {
        p.twins<OnCube>(finding, words, [&](OnCube& mm, Ub&, bool wrong) {
            TCubeTiling tiling = p.tiling;
            if (wrong) tiling.*field = value;
            mm.Init(&tiling), p.give_to(mm), mm.SetBias(p.bias), mm.IterateAll(p.c);
        });
    };
    with_tiling("error argument", "Call EnableBias", &TCubeTiling::isBias, 0);
    with_tiling("error argument", "from a GetTiling that did not return -1", &TCubeTiling::baseM, 0);
    with_tiling("error cube_capacity", "needs 131072 bytes of L0A", &TCubeTiling::baseK, 2048);
    with_tiling("error cube_capacity", "of L1", &TCubeTiling::depthA1, 600);
}

TEST(a_vector_core_needs_a_cube_core_and_the_systems_workspace) {
    const Problem p;
    const auto enlist = [&](uint8_t* workspace) {
        Client mm;
        REGIST_MATMUL_OBJ(nullptr, workspace, mm, &p.tiling);
    };
    twins("error global_bounds", "has no system workspace", [&](bool wrong) { enlist(wrong ? nullptr : p.system()); }, kMixed);
    twins("error global_bounds", "Add GetLibApiWorkSpaceSize", [&](bool wrong) { enlist(p.system() + wrong); }, kMixed);
    CHECK_CONTAINS(findings_of(run([&] { enlist(p.system()); }, kCube)).c_str(), "needs cube and vector cores");
}

TEST(an_object_takes_two_cross_core_flags) {
    const Problem p;
    twins("warning flag", "which a Matmul object uses too. Use 2 to 10", [&](bool wrong) {
        Client mm;
        REGIST_MATMUL_OBJ(nullptr, p.system(), mm, &p.tiling);
        CrossCoreSetFlag<1, PIPE_MTE3>(2 - wrong), CrossCoreWaitFlag(2 - wrong);
    }, kMixed);
}

TEST(layouts_and_constant_tilings) {
    static_assert(MakeLayout(MakeShape(4, 8), MakeStride(8, 1))(MakeCoord(2, 3)) == 19);
    static constexpr uint8_t kBytes[] = {1, 2, 0, 0};
    static_assert(convert_from_bytes<int32_t>(kBytes) == 513);
    static constexpr auto kConfig = GetMMConfig<MatmulConfigMode::CONFIG_MDL>(MatmulShapeParams{32, 32, 32, 16, 16, 16});
    static constexpr auto kTiling = GetMatmulApiTiling<InGm<half>, InGm<half>, InGm<float>, InGm<float>>(kConfig);
    const Problem p;
    run([&] {
        MatmulImpl<InGm<half>, InGm<half>, InGm<float>, InGm<float>, kTiling> mm;
        mm.Init(nullptr), p.give_to(mm), mm.IterateAll(p.c);
    }, kCube);
    p.expect();
}

TEST(fill_needs_a_vector_core) {
    Gm<float> c(64);
    CHECK_CONTAINS(findings_of(run([&] { Fill<float>(c, 64, 0); }, kCube)).c_str(), "Fill does nothing on a cube core");
}

__global__ __mix__(1, 2) void notes_workspaces(__kfc_workspace__ GM_ADDR workspace, uint8_t** seen) {
    if (GetSubBlockIdx() == 1) seen[0] = GetSysWorkSpacePtr(), seen[1] = workspace;
}

TEST(a_marked_workspace_is_split) {
    uint8_t* seen[2] = {};
    notes_workspaces<<<1, nullptr, nullptr>>>(Problem::system(), seen);
    CHECK_EQ(aclrtSynchronizeDevice(), ACL_SUCCESS);
    CHECK(seen[0] == Problem::system() && seen[1] == seen[0] + (16 << 20));
}

int main(int argc, char** argv) {
    if (aclrtSetDevice(0) != ACL_SUCCESS || aclrtMalloc(&Problem::workspace, 16 << 20, ACL_MEM_MALLOC_HUGE_FIRST) != ACL_SUCCESS) return 1;
    return testing::run_all(argc, argv);
}
