// What the instructions compute. Expected values are written out, or come from plain arithmetic.
#include "kernels.h"
#include "simd/include/simd/dispatch.h"

namespace {

using Values = std::vector<double>;
using R = RoundMode;

constexpr double kInf = INFINITY;

// A failed check inside the kernel is reported as its exception.
void on_core(const std::function<void(Ub&)>& kernel, Options options = {}) {
    CHECK_EQ(findings_of(run([&] {
        Ub ub;
        kernel(ub);
    }, options)), "");
}

void expect_values(const std::function<double(int)>& actual, const Values& expected, double tolerance, int line) {
    for (size_t index = 0; index < expected.size(); ++index) {
        const double got = actual(index), wanted = expected[index];
        if (got == wanted || std::abs(got - wanted) <= tolerance || (std::isnan(got) && std::isnan(wanted))) continue;
        std::ostringstream what;
        what.precision(12);
        what << "element " << index << " is " << got << ", expected " << wanted;
        testing::fail(__FILE__, line, what.str());
    }
}

template <class T>
void expect(const LocalTensor<T>& tensor, const Values& expected, double tolerance = 0, int line = __builtin_LINE()) {
    expect_values([&](int index) { return tensor.GetValue(index); }, expected, tolerance, line);
}

Values each(int count, const std::function<double(int)>& value_at) {
    Values values;
    for (int index = 0; index < count; ++index) values.push_back(value_at(index));
    return values;
}

template <class To, class From>
void expect_cast(R mode, const Values& from, const Values& to, Options options = {}, int line = __builtin_LINE()) {
    on_core([&](Ub& ub) {
        const auto result = ub.fresh<To>();
        Cast(result, ub.holding<From>(from), mode, from.size());
        expect(result, to, 0, line);
    }, options);
}

template <class T>
void check_arithmetic(Ub& ub) {
    constexpr int n = 37;  // whole vectors and a tail, in every instruction set
    const auto a = ub.made<T>(n, [](int i) { return i - 20; }), b = ub.filled<T>(n, 3), y = ub.filled<T>(n + 1, 99);
    Add(y, a, b, n), expect(y, each(n, [](int i) { return i - 17; }));
    Sub(y, a, b, n), expect(y, each(n, [](int i) { return i - 23; }));
    Mul(y, a, b, n), expect(y, each(n, [](int i) { return 3 * i - 60; }));
    Max(y, a, b, n), expect(y, each(n, [](int i) { return i < 23 ? 3 : i - 20; }));
    Mins(y, a, T(-5), n), expect(y, each(n, [](int i) { return i < 15 ? i - 20 : -5; }));
    Muls(y, a, T(-2), n), expect(y, each(n, [](int i) { return 40 - 2 * i; }));
    expect(y[n], {99});
}

}  // namespace

TEST(arithmetic_in_each_type) {
    on_core(check_arithmetic<float>);
    on_core(check_arithmetic<half>);
    on_core(check_arithmetic<int16_t>);
    on_core(check_arithmetic<int32_t>);
}

TEST(functions_of_floats) {
    on_core([](Ub& ub) {
        const auto x = ub.holding({4, -1, 0, NAN}), two = ub.filled(4, 2), y = ub.fresh(4);
        Abs(y, x, 4), expect(y, {4, 1, 0, NAN});
        Sqrt(y, x, 4), expect(y, {2, NAN, 0, NAN});
        Ln(y, x, 4), expect(y, {1.3862944, NAN, -kInf, NAN}, 1e-6);
        Exp(y, x, 4), expect(y, {54.59815, 0.3678794, 1, NAN}, 1e-5);
        Div(y, two, x, 4), expect(y, {0.5, -2, kInf, NAN});
        Max(y, two, x, 4), expect(y, {4, 2, 2, NAN});
        Min(y, x, two, 4), expect(y, {2, -1, 0, NAN});
        LeakyRelu(y, x, 0.25f, 4), expect(y, {4, -0.25, 0, NAN});
        Relu(y, x, 4), expect(y, {4, 0, 0, NAN});
        MulAddDst(y, x, two, 3), expect(y, {12, -2, 0});
        FusedMulAdd(y, two, x, 3), expect(y, {28, -5, 0});
        Axpy(y, ub.holding<half>({1, 2, 3}), half(0.5), 3), expect(y, {28.5, -4, 1.5});
        auto product = y[0];
        product.SetSize(3);
        product = x * two, expect(y, {8, -2, 0});
    });
}

TEST(an_exact_rsqrt_says_that_the_chips_is_not) {
    const std::string findings = findings_of(run([] {
        Ub ub;
        const auto x = ub.holding({4, 0.25});
        Rsqrt(x, x, 2), expect(x, {0.5, 2});
        Reciprocal(x, x, 2), expect(x, {2, 0.5});
    }));
    CHECK_CONTAINS(findings.c_str(), "Rsqrt is exact here");
    CHECK(findings.find("error") == std::string::npos);
}

TEST(integers_wrap_and_shift) {
    on_core([](Ub& ub) {
        const auto x = ub.holding<int16_t>({32767, -7, 6}), y = ub.fresh<int16_t>();
        Adds(y, x, int16_t(1), 3), expect(y, {-32768, -6, 7});
        ShiftRight(y, x, int16_t(2), 3), expect(y, {8191, -2, 1});
        ShiftRight(y, x, int16_t(2), 3, 1, {}, true), expect(y, {8192, -2, 2});
        ShiftLeft(y, x, int16_t(1), 3), expect(y, {-2, -14, 12});
        Not(y, x, 3), expect(y, {-32768, 6, -7});
        And(y, x, ub.filled<int16_t>(3, 3), 3), expect(y, {3, 1, 2});
        const auto words = ub.filled<uint32_t>(2, 0x10001);
        Or(words, words, ub.filled<uint32_t>(2, 0x20002), 3), expect(words, {0x30003, 0x10003});
    });
}

TEST(masks_choose_lanes_and_strides_choose_blocks) {
    on_core([](Ub& ub) {
        const auto x = ub.counting(256), y = ub.filled(256, -1);
        Adds(y, x, 0.f, 10, 2, {1, 2, 8, 16});
        expect(y, each(128, [](int i) { return i % 64 >= 10 ? -1 : i / 64 * 128 + i % 64 / 8 * 16 + i % 8; }));
        uint64_t bits[2] = {0b101, 1};
        const auto h = ub.filled<half>(128, 0);
        Duplicate(h, half(1), bits, 1, 1, 8);
        expect(h, each(128, [](int i) { return i == 0 || i == 2 || i == 64; }));
        Add(y, x, x, 64, 2, {1, 1, 0, 8, 8, 0});
        expect(y, each(128, [](int i) { return i + i % 8; }));
    });
}

TEST(the_mask_is_the_cores_until_a_count_form_resets_it) {
    on_core([](Ub& ub) {
        const auto y = ub.filled(128, 0);
        SetMaskCount();
        SetVectorMask<float, MaskMode::COUNTER>(70);
        Adds<float, false>(y, y, 1.f, MASK_PLACEHOLDER, 1, {});
        expect(y[69], {1, 0});
        Adds(y, y, 1.f, 1);
        Adds<float, false>(y, y, 1.f, MASK_PLACEHOLDER, 1, {});
        expect(y, {3, 2}), expect(y[63], {2, 1});
    });
}

TEST(copy_takes_a_counting_mask_for_each_repeat) {
    on_core([](Ub& ub) {
        const auto x = ub.counting(512), y = ub.fresh(160);
        SetMaskCount();
        SetVectorMask<float, MaskMode::COUNTER>(80);
        Copy<float, false>(y, x, MASK_PLACEHOLDER, 2, {1, 2, 10, 32});
        expect(y, each(160, [](int i) { return i / 80 * 256 + i % 80 / 8 * 16 + i % 8; }));
    });
}

TEST(a_repeat_reads_before_it_writes_and_may_accumulate) {
    on_core([](Ub& ub) {
        const auto x = ub.counting(192), sum = ub.filled(64, 0);
        Add(sum, x, sum, 64, 3, {1, 1, 1, 0, 8, 0});
        expect(sum, each(64, [](int i) { return 3 * i + 192; }));
    });
    const std::string findings = findings_of(run([] {
        Ub ub;
        const auto x = ub.counting(72);
        Adds(x[8], x, 0.f, 64);
        expect(x[8], each(64, [](int i) { return i; }));
    }));
    CHECK_CONTAINS(findings.c_str(), "warning argument");
    CHECK(findings.find("error") == std::string::npos);
}

TEST(casts_round_in_every_mode) {
    const Values ties{0.5, 1.5, 2.5, -0.5, -2.5, 2.7, -2.7, 3e9, NAN};
    expect_cast<int32_t, float>(R::CAST_RINT, ties, {0, 2, 2, 0, -2, 3, -3, INT32_MAX, 0});
    expect_cast<int32_t, float>(R::CAST_FLOOR, ties, {0, 1, 2, -1, -3, 2, -3});
    expect_cast<int32_t, float>(R::CAST_CEIL, ties, {1, 2, 3, 0, -2, 3, -2});
    expect_cast<int32_t, float>(R::CAST_ROUND, ties, {1, 2, 3, -1, -3, 3, -3});
    expect_cast<float, float>(R::CAST_TRUNC, ties, {0, 1, 2, 0, -2, 2, -2, 3e9, NAN});

    const Values between{2049, 2051, -2049, 2048.5, 1e6, 0x1p-25, -kInf};  // half has every second integer here
    expect_cast<half, float>(R::CAST_NONE, between, {2048, 2052, -2048, 2048, kInf, 0, -kInf});
    expect_cast<half, float>(R::CAST_ROUND, between, {2050, 2052, -2050, 2048, kInf, 0x1p-24, -kInf});
    expect_cast<half, float>(R::CAST_FLOOR, between, {2048, 2050, -2050, 2048, 65504, 0, -kInf});
    expect_cast<half, float>(R::CAST_CEIL, between, {2050, 2052, -2048, 2050, kInf, 0x1p-24, -kInf});
    expect_cast<half, float>(R::CAST_TRUNC, between, {2048, 2050, -2048, 2048, 65504, 0, -kInf});
    expect_cast<half, float>(R::CAST_ODD, between, {2050, 2050, -2050, 2050, 65504, 0x1p-24, -kInf});
    expect_cast<half, float>(R::CAST_RINT, {1e6, -kInf, NAN}, {65504, -65504, 0}, {1, true, true});
    expect_cast<bfloat16_t, float>(R::CAST_RINT, each(50, [](int i) { return 256 + i; }),
                                   each(50, [](int i) { return 256 + i + (i % 4 == 3) - (i % 4 == 1); }));
    expect_cast<bfloat16_t, float>(R::CAST_RINT, each(16, [](int i) { return 257 + (i - 7.5) / 1024; }),
                                   each(16, [](int i) { return i < 8 ? 256 : 258; }));
    const double full_nan = __builtin_bit_cast(float, ~0u);  // rounding it would carry it to zero
    expect_cast<bfloat16_t, float>(R::CAST_RINT, Values(16, full_nan), Values(16, NAN));
    expect_cast<bfloat16_t, float>(R::CAST_ROUND, {257, -257, 256.9, kInf}, {258, -258, 256, kInf});
    expect_cast<float, bfloat16_t>(R::CAST_NONE, {258, -kInf}, {258, -kInf});
    expect_cast<float, int32_t>(R::CAST_CEIL, {16777217}, {16777218});
    expect_cast<int8_t, half>(R::CAST_NONE, {200, -200, 2.5}, {127, -128, 2});
    expect_cast<int16_t, int32_t>(R::CAST_NONE, {70000, -5}, {32767, -5});
}

TEST(casts_of_the_odd_types) {
    on_core([](Ub& ub) {
        const auto nibbles = ub.fresh<uint8_t>();
        const auto h = ub.holding<half>({1, -2, 9, -9});
        Cast(nibbles.ReinterpretCast<int4b_t>(), h, R::CAST_NONE, 4), expect(nibbles, {0xe1, 0x87});
        Cast(h, nibbles.ReinterpretCast<int4b_t>(), R::CAST_NONE, 4), expect(h, {1, -2, 7, -8});
        SetDeqScale(half(0.5));
        Cast(h, ub.holding<int32_t>({3, -100000}), R::CAST_NONE, 2), expect(h, {1.5, -49984});
        const auto wide = ub.fresh<int64_t>();
        const auto y = ub.fresh();
        wide.SetValue(0, (int64_t{1} << 60) + 1);
        Cast(y, wide, R::CAST_CEIL, 1), expect(y, {0x1p60 + 0x1p37});
    });
}

TEST(copies_count_gaps_in_blocks_or_bytes_and_pad) {
    Gm<float> x(64), y(16);
    for (int i = 0; i < 64; ++i) x.data[i] = i;
    on_core([&](Ub& ub) {
        const auto a = ub.filled(64, -1), b = ub.filled(64, -1), c = ub.filled(64, -1);
        DataCopy(a, x[1], DataCopyParams{2, 1, 2, 1});
        expect(a[7], {8, -1}), expect(a[15], {-1, 25});
        DataCopyPad(b, x, {2, 12, 8, 0, 0}, DataCopyPadExtParams<float>{true, 1, 2, 9});
        expect(b, {9, 0, 1, 2, 9, 9, 9, 9, 9, 5, 6, 7, 9, 9, 9, 9, -1});
        DataCopyPad(c, x[4], {1, 12, 0, 0, 0}, DataCopyPadExtParams<float>{true, 0, 0, 9});
        expect(c, {4, 5, 6, 4, 4, 4, 4, 4, -1});
        DataCopyPad(y[1], b, DataCopyExtParams{2, 8, 0, 4, 0});
    });
    expect_values([&](int i) { return y.data[i]; }, {0, 9, 0, 0, 9, 5, 0}, 0, __LINE__);
}

TEST(a_large_output_is_stored_whole_at_any_alignment) {
    Gm<half> y(5 << 20);
    on_core([&](Ub& ub) { DataCopyPad(y[3], ub.counting<half>(1001), DataCopyExtParams{1, 2002, 0, 0, 0}); });
    expect_values([&](int i) { return y.data[i]; }, each(1100, [](int i) { return i < 3 || i > 1003 ? 0 : i - 3; }), 0, __LINE__);
}

TEST(atomics_combine_the_blocks) {
    Gm<float> sum(8);
    Gm<int32_t> most(8);
    on_core([&](Ub& ub) {
        if (GetBlockIdx() == 0) InitOutput(sum, 8, 100.f);
        SyncAll();
        SetAtomicAdd<float>();
        DataCopy(sum, ub.filled(8, GetBlockIdx()), 8);
        SetAtomicMax<int32_t>();
        DataCopy(most, ub.filled<int32_t>(8, GetBlockIdx()), 8);
        SetAtomicNone();
    }, {10});
    CHECK_EQ(sum.data[7], 145);
    CHECK_EQ(most.data[0], 9);
}

TEST(sums_are_trees_within_a_repeat) {
    on_core([](Ub& ub) {
        const auto y = ub.fresh<half>(), tmp = ub.fresh<half>();
        ReduceSum(y, ub.holding<half>({2048, 1, 1, 1}), tmp, 4), expect(y, {2050});  // in order it would be 2048
        ReduceSum(y, ub.holding<half>({60000, 60000, -30000, 100}), tmp, 4), expect(y, {kInf});
        const auto x = ub.made<half>(512, [](int i) { return i == 0 ? 2048 : i % 128 == 0; });
        ReduceSum(y, x, tmp, 512), expect(y, {2048});
        ReduceSum(y, x, tmp, 128, 4, 8), expect(y, {2050});
    });
}

TEST(reductions_of_pairs_blocks_and_repeats) {
    on_core([](Ub& ub) {
        const auto x = ub.counting(128), y = ub.filled(128, -1), tmp = ub.fresh();
        const auto indices = y.ReinterpretCast<uint32_t>();
        BlockReduceSum(y, x, 2, 12, 1, 1, 8), expect(y, {28, 38, -1, -1, -1, -1, -1, -1, 540, 294, -1});
        PairReduceSum(y, x, 2, 64, 1, 1, 8), expect(y, each(64, [](int i) { return 4 * i + 1; }));
        WholeReduceSum(y, x, 4, 2, 2, 1, 8), expect(y, {6, 5, 262});
        CHECK_EQ(GetAccVal<float>(), 268);
        WholeReduceMax(y, x, 10, 2, 1, 1, 8), expect(y, {9}), expect(y[2], {73}), expect(indices[3], {9});
        WholeReduceMin(y, x, 10, 2, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE), expect(y, {0, 64});
        x.SetValue(70, 500), x.SetValue(90, 500);
        ReduceMax(y, x, tmp, 100, true), expect(y, {500}), expect(indices[1], {70});
    });
}

TEST(compare_gives_bits_that_select_takes) {
    on_core([](Ub& ub) {
        const auto x = ub.counting(128), y = ub.fresh(128), five = ub.filled(128, 5);
        const auto bits = ub.fresh<uint8_t>(32);
        CompareScalar(bits, x, 66.f, CMPMODE::GE, 128), expect(bits[7], {0, 0xfc, 0xff});
        Select(y, bits, x, -1.f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 128), expect(y[65], {-1, 66});
        Compare(bits, x, five, CMPMODE::LT, 128), expect(bits, {0x1f, 0});
        Select(y, bits, x, five, SELMODE::VSEL_TENSOR_TENSOR_MODE, 128), expect(y[3], {3, 4, 5, 5}), expect(y[64], {5});
        Select(y, bits, x, five, SELMODE::VSEL_CMPMASK_SPR, 128), expect(y[68], {68, 5});
    });
}

TEST(gathers_and_broadcasts) {
    on_core([](Ub& ub) {
        const auto x = ub.counting(64), y = ub.fresh(128);
        Gather(y, x, ub.holding<uint32_t>({8, 0, 40}), 4, 3), expect(y, {3, 1, 11});
        Brcb(y, x, 2, {1, 8}), expect(y, each(128, [](int i) { return i / 8; }));
        uint64_t kept = 0;
        GatherMask(y, x, 2, false, 0, {1, 1, 8, 0}, kept), expect(y, {1, 3, 5});
        CHECK_EQ(kept, 32u);
        GatherMask(y, x, ub.holding<uint32_t>({0b10010}), true, 32, {1, 1, 8, 0}, kept), expect(y, {1, 4});
        const uint32_t full[] = {2, 8}, column[] = {2, 1}, row[] = {1, 8};
        Broadcast<float, 2, 1>(y, x, full, column), expect(y[7], {0, 1});
        Broadcast<float, 2, 0>(y, x, full, row), expect(y[7], {7, 0, 1});
        ArithProgression(y, 5.f, -2.f, 3), expect(y, {5, 3, 1});
    });
}

TEST(transposes) {
    on_core([](Ub& ub) {
        const auto square = ub.counting<half>(256);
        Transpose(square, square), expect(square, each(256, [](int i) { return i % 16 * 16 + i / 16; }));
        const auto x = ub.counting(128), y = ub.fresh(128);
        LocalTensor<float> from[16], to[16];
        for (int i = 0; i < 16; ++i) from[i] = x[8 * i], to[i] = y[8 * i];
        TransDataTo5HD(to, from, {}), expect(y, each(128, [](int i) { return i % 16 * 8 + i / 16; }));
    });
}

TEST(sorting_is_descending_and_stable) {
    on_core([](Ub& ub) {
        const auto scores = ub.made(64, [](int i) { return i % 32 / 2; }), runs = ub.fresh(128), merged = ub.fresh(128);
        const auto indices = ub.counting<uint32_t>(64);
        Sort32(runs, scores, indices, 2);
        const uint16_t lengths[4] = {32, 32};
        MrgSort(merged, MrgSortSrcList<float>(runs, runs[GetSortOffset<float>(32)], runs, runs), {lengths, false, 3, 1});
        Sort<float, true>(runs, scores, indices, ub.fresh(128), 2);
        for (const auto& sorted : {merged, runs}) {
            Extract(scores, indices, sorted, 2);
            expect(scores, each(64, [](int i) { return 15 - i / 4; }));
            expect(indices, {30, 31, 62, 63, 28});
        }
    });
}

TEST(library_calls) {
    on_core([](Ub& ub) {
        const auto x = ub.holding({-1.5, 0, 2}), y = ub.fresh(16);
        Floor(y, x, 3), expect(y, {-2, 0, 2});
        Ceil(y, x, 3), expect(y, {-1, 0, 2});
        Sign(y, x, 3), expect(y, {-1, 0, 1});
        Sigmoid(y, x, 3), expect(y, {0.1824255, 0.5, 0.8807971}, 1e-6);
        Tanh(y, x, 3), expect(y, {-0.9051483, 0, 0.9640276}, 1e-6);
        Gelu(y, x, 3), expect(y, {-0.1004284, 0, 1.9545977}, 1e-6);
        Power(y, x, 2.f, 3), expect(y, {2.25, 0, 4});
        Power(y, 4.f, x, 3), expect(y, {0.125, 1, 16});

        const auto rows = ub.counting(16), sum = ub.fresh(16), most = ub.fresh(16);
        Sum(y, rows, SumParams{2, 8, 3}), expect(y, {3, 27});
        const uint32_t shape[] = {2, 3};
        ReduceMax<float, Pattern::Reduce::RA>(y, rows, shape, true), expect(y, {8, 9, 10});
        SoftMax(y, sum, most, rows, SoftMaxTiling{}, {2, 8, 2, 2});
        expect(y[8], {0.2689414, 0.7310586}, 1e-6), expect(most[7], {1, 9}), expect(sum, {1.3678794}, 1e-6);
    });
}

TEST(raw_intrinsics) {
    Gm<half> x(128), y(128);
    for (int i = 0; i < 128; ++i) x.data[i] = i;
    on_core([&](Ub&) {
        auto* const tile = reinterpret_cast<__ubuf__ half*>(256);
        copy_gm_to_ubuf(tile, x.data, 0, 1, 8, 0, 0);
        set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0), wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
        set_vector_mask(0, 0b110);
        vmuls(tile, tile, 10, 1, 1, 1, 8, 8);
        pipe_barrier(PIPE_ALL);
        copy_ubuf_to_gm(y.data, tile, 0, 1, 8, 0, 0);
    });
    expect_values([&](int i) { return y.data[i]; }, {0, 10, 20, 3}, 0, __LINE__);
}

TEST(means_and_sums_of_repeats) {
    on_core([](Ub& ub) {
        const auto x = ub.counting(128), y = ub.fresh();
        Mean(y, x, MeanParams{2, 8, 3}), expect(y, {1, 9});
        RepeatReduceSum(y, x, 2, 4, 0, 1, 1, 8), expect(y, {6, 262});
        const auto large = ub.filled<half>(16, 60000), mean = ub.fresh<half>();
        Mean(mean, large, MeanParams{1, 16, 4}), expect(mean, {kInf});
        Mean<half, float>(mean, large, MeanParams{1, 16, 4}), expect(mean, {60000});
        DataCopy(y, x[8], DataCopyParams(1, 1, 0, 0), DataCopyEnhancedParams()), expect(y, {8, 9});
        SoftMaxTiling tiling;
        SoftMaxTilingFunc(1024, {4, 32, 4, 30}, tiling, 2, 4);
        CHECK_EQ(tiling.srcSize + tiling.outMaxSize, 128u + 32u);
    });
}

TEST(the_built_ins_compare_select_and_gather) {
    on_core([](Ub& ub) {
        const auto x = ub.counting<float>(64), other = ub.filled(64, 2), y = ub.filled(64, 99);
        const auto bits = ub.filled<uint8_t>(32, 0);
        const auto offsets = ub.made<uint32_t>(64, [](int i) { return 4 * (63 - i); });
        const auto at = [](const auto& tensor) { return tensor.GetPhyAddr(); };
        const auto raw = [&](const auto& tensor) { return reinterpret_cast<__ubuf__ float*>(at(tensor)); };
        const auto words = [&](const auto& tensor) { return reinterpret_cast<__ubuf__ uint32_t*>(at(tensor)); };
        const auto then = [&](const Values& expected, int line = __builtin_LINE()) {
            pipe_barrier(PIPE_ALL), expect(y, expected, 0, line), pipe_barrier(PIPE_ALL);
        };
        set_vector_mask(0, ~0ull);
        vcmp_gt(raw(x), raw(other), 1, 1, 1, 1, 8, 8, 8);
        vsel(raw(y), raw(x), raw(other), 1, 1, 1, 1, 8, 8, 8), then({2, 2, 2, 3, 4});
        vcmpvs_ne(reinterpret_cast<__ubuf__ uint8_t*>(at(bits)), raw(x), 1, 1, 1, 1, 8, 8), pipe_barrier(PIPE_V);
        set_cmpmask(raw(other));
        vsel(raw(y), raw(x), raw(bits), 1, 1, 1, 1, 8, 8, 8, 1), then({0, 2, 2, 3});
        vgather(words(y), words(offsets), uint32_t(uint64_t(at(x))), 8, 1), then({63, 62, 61});
        vcmpv_le(reinterpret_cast<__ubuf__ uint8_t*>(at(bits)), raw(other), raw(x), 1, 1, 1, 1, 8, 8, 8), pipe_barrier(PIPE_V);
        set_mask_count(), set_vector_mask(0, 5);
        vreducev2(words(y), words(x), words(bits), 1, 1, 0, 8, 0), then({2, 3, 4, 60});
        CHECK_EQ(get_rsvd_cnt(), 3);
        vreducev2(words(y), words(x), words(x), 1, 1, 2, 8, 0), then({1, 3, 4});  // the odd ones, still of 5
        set_mask_norm();
    });
}

TEST(cast_deq_scales_shifts_and_saturates_into_half_of_each_block) {
    on_core([](Ub& ub) {
        const auto x = ub.made<int16_t>(32, [](int i) { return i == 2 ? 1000 : i == 3 ? -1000 : 2 * i; });
        const auto y = ub.filled<int8_t>(64, 7);
        SetDeqScale(1.5f, -4, true);
        CastDeq<int8_t, int16_t, false, false>(y, x, 17), expect(y, {-4, -1, 127, -128, 8}), expect(y[15], {41, 7});
        expect(y[32], {44, 7});
        VdeqInfo table;
        for (int i = 0; i < 16; ++i) table.vdeqScale[i] = i, table.vdeqOffset[i] = 200;
        SetDeqScale(ub.fresh<uint64_t>(16), table);
        const auto unsigned_y = y.ReinterpretCast<uint8_t>();
        CastDequant(unsigned_y, x, 32), expect(unsigned_y[16], {200, 202, 255, 0, 232}), expect(unsigned_y[48], {200, 234});
    });
}

#ifndef __SANITIZE_THREAD__  // whose runtime now and then works on the stack as a kernel is entered
__global__ __aicore__ __attribute__((no_sanitize("address"))) void reads_unset_variables(int* seen) {
    struct {
        volatile int margin[256], values[256], other_margin[256];
    } unset;
    for (volatile int& value : unset.values) seen[GetBlockIdx()] |= value, value = 7;
}

TEST(a_block_finds_nothing_of_an_earlier_one_in_its_variables) {
    int seen[64] = {};
    reads_unset_variables<<<64, nullptr, nullptr>>>(seen);
    CHECK_EQ(aclrtSynchronizeDevice(), ACL_SUCCESS);
    CHECK_EQ(std::count(seen, seen + 64, 0), 64);
}
#endif

int main(int argc, char** argv) { return simd::isa_missing() ? simd::skip_exit_code : run_tests(argc, argv); }
