// Each rule has a wrong kernel, which must show that one finding first, and a right twin, which must show none.
#include "kernels.h"

namespace {

using In = TQue<TPosition::VECIN, 1>;
using Out = TQue<TPosition::VECOUT, 1>;

constexpr Options kTwoBlocks{2}, kNoAutoSync{1, false};

void clean_cache(const GlobalTensor<float>& tensor) {
    DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(tensor);
}

}  // namespace

// Memory

TEST(vector_operands_start_on_a_block) {
    twins("error alignment", "x[wrong ? 1 : 8], which starts 4 bytes past", [](bool wrong) {
        Ub ub;
        const auto x = ub.filled(), y = ub.fresh();
        Abs(y, x[wrong ? 1 : 8], 8);
    });
}

TEST(copies_start_on_a_block_of_ub_but_anywhere_in_gm) {
    Gm<float> gm(64);
    twins("error alignment", "DataCopy uses", [&](bool wrong) { DataCopy(Ub().fresh()[wrong], gm[1], 8); });
}

TEST(scalars_and_results_of_reductions_need_no_block) {
    twins("error alignment", "ReduceSum uses x[wrong]", [](bool wrong) {
        Ub ub;
        const auto x = ub.filled(), y = ub.fresh(), tmp = ub.fresh();
        ReduceSum(y[3], x[wrong], tmp, 8);
        y.SetValue(5, y.GetValue(3));
    });
}

TEST(a_copy_that_drops_its_tail_warns) {
    Gm<float> gm(64);
    twins("warning alignment", "drops the last 4 of its 36", [&](bool wrong) { DataCopy(Ub().fresh(), gm, 8 + wrong); });
}

TEST(buffers_are_rounded_up_before_they_fill_ub) {
    twins("error ub_capacity", "needs 32 bytes, but 196608 of the 196608", [](bool wrong) {
        Ub ub;
        ub.fresh<uint8_t>(192 * 1024 - 32 + wrong);
        ub.fresh<uint8_t>(1);
    });
}

TEST(select_needs_the_last_8_kib) {
    twins("error ub_capacity", "Select overwrites UB at 184 KiB", [](bool wrong) {
        Ub ub;
        const auto x = ub.filled();
        const auto bits = ub.filled<uint8_t>(32);
        ub.fresh<uint8_t>(184 * 1024 - 288 + wrong);
        Select(x, bits, x, 0.f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
    });
}

TEST(add_deq_relu_needs_the_last_8_kib) {
    twins("error ub_capacity", "AddDeqRelu overwrites", [](bool wrong) {
        Ub ub;
        const auto x = ub.filled<int32_t>();
        const auto y = ub.fresh<half>(wrong ? 92 * 1024 : 64);
        SetDeqScale(half(1));
        AddDeqRelu(y, x, x, 64);
    });
}

TEST(a_library_call_needs_ub_to_work_in) {
    twins("error ub_capacity", "Pass it a sharedTmpBuffer", [](bool wrong) {
        Ub ub;
        const auto x = ub.filled();
        const auto tmp = ub.fresh<uint8_t>(192 * 1024 - 256);
        wrong ? Tanh(x, x, 64) : Tanh(x, x, tmp, 64);
    });
}

TEST(a_kernel_has_64_buffers) {
    twins("error ub_capacity", "makes 65 buffers", [](bool wrong) {
        Ub ub;
        for (int made = 0; made < 64 + wrong; ++made) ub.fresh();
    });
}

TEST(a_position_has_8_queue_buffers) {
    twins("error queue", "ninth event id", [](bool wrong) {
        TPipe pipe;
        In queue;
        pipe.InitBuffer(queue, 8 + wrong, 32);
        for (int tile = 0; tile < 20; ++tile) queue.FreeTensor(queue.AllocTensor<float>());
    });
}

TEST(junk_may_be_computed_on_but_not_stored) {
    Gm<float> out(64, "out");
    twins("error uninitialised", "stores junk at byte 32 of out: Abs at", [&](bool wrong) {
        Ub ub;
        const auto x = ub.fresh(), y = ub.fresh();
        Duplicate(x, 1.f, 8);
        Abs(y, x, 64);
        order<HardEvent::V_MTE3>();
        DataCopy(out, y, wrong ? 16 : 8);
    });
}

TEST(junk_may_be_left_in_a_workspace_or_overwritten) {
    Gm<float> workspace(64, "workspace", true), out(64);
    twins("error uninitialised", "stores junk", [&](bool wrong) {
        Ub ub;
        const auto junk = ub.fresh(), ones = ub.filled();
        DataCopy(workspace, junk, 64);
        DataCopy(out, junk, 64);
        PipeBarrier<PIPE_MTE3>();
        if (!wrong) DataCopy(out, ones, 64);
    });
}

TEST(junk_spreads_through_a_sum_to_a_scalar) {
    twins("error uninitialised", "GetValue gives junk: ReduceSum at", [](bool wrong) {
        Ub ub;
        const auto x = ub.fresh(), sum = ub.fresh();
        Duplicate(x, 1.f, 9);
        ReduceSum(sum, x, sum, 9 + wrong);
        sum.GetValue(0);
    });
}

TEST(select_passes_on_only_the_junk_that_it_takes) {
    twins("error uninitialised", "gives junk", [](bool wrong) {
        Ub ub;
        const auto x = ub.filled(), junk = ub.fresh();
        Select(x, ub.filled<uint8_t>(32, wrong ? 0xfe : 0xff), x, junk, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);
        x.GetValue(0);
    });
}

TEST(padding_is_junk_unless_it_has_a_value) {
    Gm<float> gm(64);
    twins("error uninitialised", "padded x with undefined values", [&](bool wrong) {
        Ub ub;
        const auto x = ub.fresh();
        DataCopyPad(x, gm, {1, 20, 0, 0, 0}, DataCopyPadExtParams<float>{!wrong, 0, 3, 0});
        x.GetValue(7);
    });
}

TEST(a_write_stays_in_its_buffer) {
    twins("error local_bounds", "writes bytes 0 to 259 of the buffer of x, which has 256", [](bool wrong) {
        Ub ub;
        const auto x = ub.fresh();
        Duplicate(x, 1.f, 64 + wrong);
    });
}

TEST(a_write_stays_in_ub) {
    twins("error local_bounds", "leaves UB", [](bool wrong) { Duplicate(Ub().fresh(), 1.f, wrong ? 1 << 30 : 1); });
}

TEST(a_write_stays_in_its_tensor_whatever_set_global_buffer_says) {
    Gm<float> out(60, "out");
    twins("error global_bounds", "writes bytes 0 to 255 of out (of 240 bytes)", [&](bool wrong) {
        Ub ub;
        GlobalTensor<float> view;
        view.SetGlobalBuffer(out.data, wrong ? 1000 : 1);
        DataCopy(view, ub.filled(), wrong ? 64 : 56);
    });
    twins("error global_bounds", "set check.slack_bytes", [&](bool wrong) {
        Ub ub;
        DataCopy(out, ub.filled(), wrong ? 64 : 56);
    });
}

TEST(a_read_past_the_end_warns_until_its_value_is_stored) {
    Gm<float> x(60, "x"), y(64);
    const auto copy = [&](int read, int stored) {
        Ub ub;
        const auto tile = ub.fresh();
        DataCopy(tile, x, read);
        order<HardEvent::MTE2_MTE3>();
        DataCopy(y, tile, stored);
    };
    twins("warning overread", "reads bytes 0 to 255 of x", [&](bool wrong) { copy(wrong ? 64 : 56, 56); });
    twins("error global_bounds", "read past the end of x", [&](bool wrong) { copy(wrong ? 64 : 56, wrong ? 64 : 56); });
}

TEST(a_scalar_stays_in_its_tensor) {
    Gm<float> x(8, "x");
    twins("error global_bounds", "reads byte 32 of x", [&](bool wrong) { x.GetValue(7 + wrong); });
}

// Cores

TEST(two_blocks_write_different_bytes) {
    Gm<float> out(64, "out");
    twins("error core_race", "in block 1 writes byte 32 of out, which DataCopy at", [&](bool wrong) {
        Ub ub;
        DataCopy(out[GetBlockIdx() * (wrong ? 8 : 16)], ub.filled(), 16);
    }, kTwoBlocks);
}

TEST(atomic_copies_may_meet) {
    Gm<float> out(64);
    twins("error core_race", "use atomics", [&](bool wrong) {
        Ub ub;
        if (!wrong) SetAtomicAdd<float>();
        DataCopy(out, ub.filled(), 16);
        SetAtomicNone();
    }, kTwoBlocks);
}

TEST(an_atomic_mode_is_not_left_on) {
    twins("warning flag", "SetAtomicNone", [&](bool wrong) {
        SetAtomicAdd<float>();
        if (!wrong) SetAtomicNone();
    });
}

TEST(a_block_reads_anothers_bytes_after_a_barrier) {
    Gm<float> shared(8 * 40), counters(8 * 40);
    const auto exchange = [&](const std::function<void(Ub&)>& barrier) {
        return [&, barrier](bool wrong) {
            Ub ub;
            const auto mine = ub.filled(8, GetBlockIdx()), next = ub.fresh(8);
            DataCopy(shared[8 * GetBlockIdx()], mine, 8);
            if (!wrong) barrier(ub);
            DataCopy(next, shared[(GetBlockIdx() + 1) % 40 * 8], 8);
            ascendc_assert(wrong || next.GetValue(0) == (GetBlockIdx() + 1) % 40);
        };
    };
    twins("error core_race", "put SyncAll between", exchange([](Ub&) { SyncAll(); }), {40});
    twins("error core_race", "put SyncAll between",
          exchange([&](Ub& ub) { SyncAll(counters.ReinterpretCast<int32_t>(), ub.fresh<int32_t>(8 * 40)); }), {40});
    twins("error core_race", "put SyncAll between", exchange([](Ub&) {
              CrossCoreSetFlag<0, PIPE_MTE3>(3);
              CrossCoreWaitFlag(3);
          }), {40});
}

TEST(a_cross_core_flag_promises_only_its_pipe) {
    Gm<float> shared(16);
    twins("error core_race", "reads byte", [&](bool wrong) {
        Ub ub;
        DataCopy(shared[8 * GetBlockIdx()], ub.filled(), 8);
        wrong ? CrossCoreSetFlag<0, PIPE_V>(0) : CrossCoreSetFlag<0, PIPE_MTE3>(0);
        CrossCoreWaitFlag(0);
        DataCopy(ub.fresh(), shared[8 - 8 * GetBlockIdx()], 8);
    }, kTwoBlocks);
}

TEST(two_blocks_set_values_in_different_cache_lines) {
    Gm<float> out(64);
    twins("error core_race", "the same 64-byte cache line", [&](bool wrong) { out.SetValue(GetBlockIdx() * (16 - wrong), 1); },
          kTwoBlocks);
}

TEST(a_copy_sees_a_set_value_after_the_cache_is_cleaned) {
    Gm<float> gm(64);
    twins("error pipe_order", "has left a line in the scalar cache", [&](bool wrong) {
        gm.SetValue(0, 1);
        if (!wrong) clean_cache(gm);
        DataCopy(Ub().fresh(), gm, 8);
    });
}

TEST(another_block_sees_a_set_value_after_the_cache_is_cleaned) {
    Gm<float> gm(64);
    twins("error core_race", "SetValue needs DataCacheCleanAndInvalid", [&](bool wrong) {
        if (GetBlockIdx() == 0) gm.SetValue(0, 1);
        if (!wrong) clean_cache(gm);
        SyncAll();
        if (GetBlockIdx() == 1) gm.GetValue(0);
    }, kTwoBlocks);
}

TEST(get_value_is_stale_until_the_cache_is_cleaned) {
    Gm<float> gm(64);
    twins("error pipe_order", "fetched before DataCopy", [&](bool wrong) {
        Ub ub;
        gm.GetValue(0);
        DataCopy(gm, ub.filled(), 8);
        PipeBarrier<PIPE_ALL>();
        if (!wrong) clean_cache(gm);
        gm.GetValue(0);
    });
}

TEST(a_polled_flag_orders_two_blocks_and_one_that_nobody_sets_is_a_deadlock) {
    Gm<float> flag(16), data(8);
    twins("error deadlock", "keeps reading the same address", [&](bool wrong) {
        Ub ub;
        if (GetBlockIdx() == 1) {
            DataCopy(data, ub.filled(), 8);
            order<HardEvent::MTE3_S>();
            flag.SetValue(0, 1);
            return clean_cache(flag);
        }
        do clean_cache(flag);
        while (flag.GetValue(0) != 1 + wrong);
        DataCopy(ub.fresh(), data, 8);
    }, kTwoBlocks);
}

TEST(every_block_reaches_sync_all) {
    twins("error deadlock", "every other block has ended or waits too", [](bool wrong) {
        if (!wrong || GetBlockIdx() != 3) SyncAll();
    }, {8});
}

TEST(sync_all_needs_a_core_for_each_block) {
    CHECK_EQ(findings_of(run([] { SyncAll(); }, {40})), "");
    CHECK_CONTAINS(findings_of(run([] { SyncAll(); }, {41})).c_str(), "it needs 41 cores at once, and the Ascend910B3 has 40");
}

TEST(the_software_barrier_counts_from_zero) {
    Gm<int32_t> zeros(16), dirty(16);
    dirty.data[8] = 5;
    twins("error uninitialised", "is not zero", [&](bool wrong) { SyncAll(wrong ? dirty : zeros, Ub().fresh<int32_t>()); },
          kTwoBlocks);
}

TEST(cross_core_flags_have_16_ids_and_count_to_15) {
    const auto signal = [](int id, int times) {
        for (int time = 0; time < times; ++time) CrossCoreSetFlag<0, PIPE_MTE3>(id);
        for (int time = 0; time < times; ++time) CrossCoreWaitFlag(id);
    };
    twins("warning flag", "which SyncAll uses too. Use 0 to 10", [&](bool wrong) { signal(10 + wrong, 1); });
    twins("error flag", "Ids are 0 to 15", [&](bool wrong) { signal(15 + wrong, 1); });
    twins("error flag", "past 15", [&](bool wrong) { signal(0, 15 + wrong); });
}

TEST(an_event_that_is_set_twice_lets_two_waits_pass) {
    const ascendcReport& report = run([] {
        for (int time = 0; time < 2; ++time) SetFlag<HardEvent::V_MTE2>(0);
        for (int time = 0; time < 2; ++time) WaitFlag<HardEvent::V_MTE2>(0);
    });
    CHECK_EQ(report.findingCount, 1u);
    CHECK_CONTAINS(report.findings[0].message, "sets event 0 again");
}

TEST(a_remainder_by_zero_warns) {
    twins("warning argument", "takes a remainder by zero", [](bool wrong) {
        const int count = wrong ? 0 : 4, rest = 7 % count;
        CHECK_EQ(rest, wrong ? 0 : 3);
    });
}

// The jump out of a destructor leaves the exception behind.
extern "C" __attribute__((visibility("default"))) const char* __lsan_default_suppressions() { return "leak:__cxa_allocate_exception"; }

TEST(a_core_may_stop_in_a_destructor_or_with_some_left_to_run) {
    struct Waits {
        ~Waits() { WaitFlag<HardEvent::MTE2_V>(0); }
    };
    twins("error deadlock", "nothing has set event 0 of MTE2_V", [](bool wrong) {
        const Waits waits;
        if (!wrong) SetFlag<HardEvent::MTE2_V>(0);
    });
    const ascendcReport& report = run([] {
        const Waits waits;
        Trap();
    });
    CHECK_EQ(report.findingCount, 1u);
    CHECK_CONTAINS(report.findings[0].message, "Trap stopped the kernel");
}

// Queues

TEST(alloc_tensor_needs_a_free_buffer) {
    twins("error deadlock", "queue has no free buffer of its 1", [](bool wrong) {
        TPipe pipe;
        In queue;
        pipe.InitBuffer(queue, 2 - wrong, 32);
        const auto first = queue.AllocTensor<float>();
        queue.FreeTensor(queue.AllocTensor<float>());
        queue.FreeTensor(first);
    });
}

TEST(a_queues_cycle_is_kept) {
    // A letter for each step: AllocTensor, EnQue, DeQue, FreeTensor, Use.
    const auto cycle = [](const char* right_steps, const char* wrong_steps) {
        return [=](bool wrong) {
            TPipe pipe;
            In queue;
            pipe.InitBuffer(queue, 2, 32);
            LocalTensor<float> x;
            for (const char* step = wrong ? wrong_steps : right_steps; *step; ++step) {
                if (*step == 'A') x = queue.AllocTensor<float>();
                if (*step == 'E') queue.EnQue(x);
                if (*step == 'D') x = queue.DeQue<float>();
                if (*step == 'F') queue.FreeTensor(x);
                if (*step == 'U') Duplicate(x, 0.f, 8);
            }
        };
    };
    twins("error queue", "DeQue finds nothing in queue", cycle("AEDF", "ADF"));
    twins("error queue", "has freed already", cycle("AF", "AFF"));
    twins("error queue", "Duplicate uses x after FreeTensor", cycle("AEDUF", "AEDFU"));
    twins("error queue", "nothing takes out", cycle("AEDF", "AE"));
    twins("warning queue", "never freed", cycle("AEDF", "AED"));
    twins("error queue", "whose depth is 1", cycle("AEDFAEDF", "AEAEDFDF"));
}

TEST(flags_may_stand_for_enque_and_deque) {
    Gm<float> gm(64);
    twins("error pipe_order", "Abs reads x, which DataCopy at test_hazards.cpp:", [&](bool wrong) {
        TPipe pipe;
        In queue;
        pipe.InitBuffer(queue, 1, 256);
        const auto x = queue.AllocTensor<float>();
        DataCopy(x, gm, 64);
        if (!wrong) order<HardEvent::MTE2_V>();
        Abs(LocalTensor<float>(TPosition::VECCALC, 256, 64), x, 64);
        queue.FreeTensor(x);
    });
}

// Pipes

TEST(queues_order_a_double_buffered_loop) {
    Gm<float> x(512), y(512);
    const auto loop = [&](bool queues_input, bool queues_output) {
        TPipe pipe;
        In inputs;
        Out outputs;
        pipe.InitBuffer(inputs, 2, 256);
        pipe.InitBuffer(outputs, 2, 256);
        for (int at = 0; at < 512; at += 64) {
            auto input = inputs.AllocTensor<float>(), output = outputs.AllocTensor<float>();
            DataCopy(input, x[at], 64);
            if (queues_input) inputs.EnQue(input), input = inputs.DeQue<float>();
            Abs(output, input, 64);
            inputs.FreeTensor(input);
            if (queues_output) outputs.EnQue(output), output = outputs.DeQue<float>();
            DataCopy(y[at], output, 64);
            outputs.FreeTensor(output);
        }
    };
    twins("error pipe_order", "may still be writing. Order them with EnQue and DeQue, or SetFlag and WaitFlag<MTE2_V>.",
          [&](bool wrong) { loop(!wrong, true); });
    twins("error pipe_order", "WaitFlag<V_MTE3>", [&](bool wrong) { loop(true, !wrong); });
}

TEST(only_a_bound_queue_orders_a_copy_in_with_a_copy_out) {
    Gm<float> x(256), y(256);
    const auto pass_through = [&](auto queue) {
        TPipe pipe;
        pipe.InitBuffer(queue, 1, 256);
        for (int at = 0; at < 256; at += 64) {
            const auto tile = queue.template AllocTensor<float>();
            DataCopy(tile, x[at], 64);
            queue.EnQue(tile);
            DataCopy(y[at], queue.template DeQue<float>(), 64);
            queue.FreeTensor(tile);
        }
    };
    twins("error pipe_order", "WaitFlag<MTE2_MTE3>", [&](bool wrong) {
        wrong ? pass_through(In()) : pass_through(TQueBind<TPosition::VECIN, TPosition::VECOUT, 1>());
    });
}

TEST(a_buffer_is_reused_after_its_readers) {
    Gm<float> gm(64);
    twins("error pipe_order", "may still be reading. Order them with FreeTensor and AllocTensor, or SetFlag and WaitFlag<V_MTE2>",
          [&](bool wrong) {
              Ub ub;
              const auto x = ub.filled();
              Abs(ub.fresh(), x, 64);
              if (!wrong) order<HardEvent::V_MTE2>();
              DataCopy(x, gm, 64);
          });
    twins("error pipe_order", "WaitFlag<MTE3_V>", [&](bool wrong) {
        Ub ub;
        const auto x = ub.filled();
        DataCopy(gm, x, 64);
        if (!wrong) PipeBarrier<PIPE_ALL>();
        Abs(x, x, 64);
    });
}

TEST(a_flag_promises_only_the_work_before_it) {
    Gm<float> gm(64);
    twins("error pipe_order", "WaitFlag<MTE2_V>", [&](bool wrong) {
        Ub ub;
        const auto x = ub.fresh();
        if (wrong) SetFlag<HardEvent::MTE2_V>(0);
        DataCopy(x, gm, 64);
        if (!wrong) SetFlag<HardEvent::MTE2_V>(0);
        WaitFlag<HardEvent::MTE2_V>(0);
        Abs(x, x, 64);
    });
}

TEST(the_automatic_sync_orders_vector_with_vector_and_scalars_with_all) {
    Gm<float> x(64), y(64);
    const auto kernel = [&](int left_out) {
        Ub ub;
        const auto a = ub.fresh(), b = ub.fresh();
        DataCopy(a, x, 64);
        if (left_out != 1) order<HardEvent::MTE2_S>();
        a.SetValue(0, a.GetValue(1));
        if (left_out != 2) order<HardEvent::S_V>();
        Abs(b, a, 64);
        if (left_out != 3) PipeBarrier<PIPE_V>();
        Abs(b, b, 64);
        if (left_out != 4) order<HardEvent::V_S>();
        b(0) += 1;
        if (left_out != 5) order<HardEvent::S_MTE3>();
        DataCopy(y, b, 64);
    };
    const char* const advice[] = {"<MTE2_S>", "<S_V>", "PipeBarrier<PIPE_V>", "<V_S>", "<S_MTE3>"};
    for (int sync = 1; sync <= 5; ++sync) {
        twins("error pipe_order", advice[sync - 1], [&](bool wrong) { kernel(wrong ? sync : 0); }, kNoAutoSync);
        CHECK_EQ(findings_of(run([&] { kernel(sync); })), "");
    }
}

TEST(the_automatic_sync_does_not_follow_raw_addresses) {
    twins("error pipe_order", "PipeBarrier<PIPE_V>", [](bool wrong) {
        auto* const x = reinterpret_cast<__ubuf__ float*>(get_imm(0));
        vector_dup(x, 1.f, 1, 1, 1, 8, 8);
        if (!wrong) pipe_barrier(PIPE_V);
        vadd(x + 64, x, x, 1, 1, 1, 1, 8, 8, 8);
    });
}

TEST(two_copies_to_the_same_bytes_need_a_barrier) {
    Gm<float> gm(64);
    twins("error pipe_order", "PipeBarrier<PIPE_MTE2>", [&](bool wrong) {
        Ub ub;
        const auto x = ub.fresh();
        DataCopy(x, gm, 16);
        if (!wrong) PipeBarrier<PIPE_MTE2>();
        DataCopy(x[8], gm, 16);
    });
    twins("error pipe_order", "PipeBarrier<PIPE_MTE3>", [&](bool wrong) {
        Ub ub;
        const auto x = ub.filled();
        DataCopy(gm, x, 16);
        if (!wrong) PipeBarrier<PIPE_MTE3>();
        DataCopy(gm[15], x, 16);
    });
}

TEST(a_block_reads_its_own_stores_after_they_end) {
    Gm<float> gm(64);
    twins("error pipe_order", "WaitFlag<MTE3_MTE2>", [&](bool wrong) {
        Ub ub;
        DataCopy(gm, ub.filled(), 64);
        if (!wrong) order<HardEvent::MTE3_MTE2>();
        DataCopy(ub.fresh(), gm, 64);
    });
}

TEST(order_passes_through_other_pipes_and_through_the_scalar_unit) {
    Gm<float> x(64), y(64);
    const auto kernel = [&](const std::function<void()>& sync) {
        Ub ub;
        const auto tile = ub.fresh();
        DataCopy(tile, x, 64);
        sync();
        DataCopy(y, tile, 64);
    };
    const auto in = order<HardEvent::MTE2_V>, out = order<HardEvent::V_MTE3>;
    twins("error pipe_order", "<MTE2_MTE3>", [&](bool wrong) { kernel([&] { wrong ? (out(), in()) : (in(), out()); }); });
    twins("error pipe_order", "<MTE2_MTE3>", [&](bool wrong) { kernel(wrong ? order<HardEvent::V_S> : order<HardEvent::MTE2_S>); });
}

TEST(events_are_set_once_and_waited_for_once) {
    const auto flags = [](int id, int sets, int waits) {
        for (int set = 0; set < sets; ++set) SetFlag<HardEvent::V_S>(id);
        for (int wait = 0; wait < waits; ++wait) WaitFlag<HardEvent::V_S>(id);
    };
    twins("error flag", "Ids are 0 to 7", [&](bool wrong) { flags(wrong ? 8 : 5, 1, 1); });
    twins("warning flag", "which CANN reserves", [&](bool wrong) { flags(wrong ? 6 : 5, 1, 1); });
    twins("error deadlock", "nothing has set event 0 of V_S", [&](bool wrong) { flags(0, !wrong, 1); });
    twins("error flag", "sets event 0 again", [&](bool wrong) { flags(0, 1 + wrong, 1); });
    twins("error flag", "leaves event 0 set", [&](bool wrong) { flags(0, 1, !wrong); });
}

TEST(fetch_event_id_takes_no_id) {
    twins("error flag", "again", [](bool wrong) {
        TPipe pipe;
        const auto id = [&] { return wrong ? pipe.FetchEventID<HardEvent::V_S>() : pipe.AllocEventID<HardEvent::V_S>(); };
        const TEventID ids[] = {id(), id()};
        for (const TEventID each : ids) SetFlag<HardEvent::V_S>(each);
        for (const TEventID each : ids) WaitFlag<HardEvent::V_S>(each);
    });
}

// Arguments

TEST(arguments_stay_within_the_chips_limits) {
    twins("error argument", "256 repeats, which wrap round to 0", [](bool wrong) {
        Duplicate(Ub().fresh(256 * 64), 0.f, 64, 255 + wrong, 1, 8);
    });
    twins("error argument", "a mask of 65 lanes", [](bool wrong) { Duplicate(Ub().fresh(128), 0.f, 64 + wrong, 1, 1, 8); });
    twins("error argument", "from float to bfloat16_t has no mode CAST_NONE", [](bool wrong) {
        Ub ub;
        Cast(ub.fresh<bfloat16_t>(), ub.filled(), wrong ? RoundMode::CAST_NONE : RoundMode::CAST_RINT, 64);
    });
    twins("error argument", "assert(!wrong) failed: block 0", [](bool wrong) { assert(!wrong, "block %d\n", GetBlockIdx()); });
}

TEST(a_repeat_does_not_read_an_earlier_ones_result) {
    twins("error argument", "an earlier repeat of the same call writes", [](bool wrong) {
        Ub ub;
        const auto halves = ub.filled<half>(512);
        Cast(halves.ReinterpretCast<float>(), halves[wrong ? 0 : 256], RoundMode::CAST_NONE, 256);
    });
}

TEST(a_source_and_its_result_coincide_or_lie_apart) {
    twins("warning argument", "writes over a part of x[wrong ? 24 : 32]", [](bool wrong) {
        Ub ub;
        const auto x = ub.filled();
        Add(x, x, x[wrong ? 24 : 32], 32);
    });
    twins("warning argument", "widens halves[wrong ? 0 : 64] in place", [](bool wrong) {
        Ub ub;
        const auto halves = ub.filled<half>(128);
        Cast(halves.ReinterpretCast<float>(), halves[wrong ? 0 : 64], RoundMode::CAST_NONE, 64);
        Cast(halves, halves.ReinterpretCast<float>(), RoundMode::CAST_NONE, 64);
    });
    twins("warning argument", "dstBlkStride of 0", [](bool wrong) { Duplicate(Ub().fresh(), 0.f, 8 + wrong, 1, 0, 8); });
}

TEST(gather_and_brcb_in_place_warn_and_read_each_repeat_first) {
    twins("warning argument", "Gather reads bytes of x that it also writes", [](bool wrong) {
        Ub ub;
        const auto x = ub.counting(64);
        const auto offsets = ub.made<uint32_t>(32, [](int index) { return 4 * (31 - index); });
        Gather(x[wrong ? 0 : 32], x, offsets, 0, 32);
        CHECK_EQ(x.GetValue(wrong ? 30 : 62), 1.f);
    });
    twins("warning argument", "Brcb reads bytes of x that it also writes", [](bool wrong) {
        Ub ub;
        const auto x = ub.counting(72);
        Brcb(x[wrong ? 0 : 8], x, 1, {1, 8});
        CHECK_EQ(x.GetValue(wrong ? 63 : 71), 7.f);
    });
}

TEST(an_index_needs_room_for_each_round_of_a_reduction) {
    twins("error local_bounds", "of the buffer of tmp, which has 32", [](bool wrong) {
        Ub ub;
        const auto x = ub.filled(256), y = ub.fresh(), tmp = ub.fresh(wrong ? 8 : ConstCeil(10, 8) * 8);
        ReduceMax(y, x, tmp, 256, likely(x.GetSize() > 0));
    });
}

TEST(the_tail_of_a_reduction_needs_no_room_of_its_own) {
    twins("error local_bounds", "of the buffer of tmp, which has 32", [](bool wrong) {
        Ub ub;
        const auto x = ub.filled(320), y = ub.fresh(), tmp = ub.fresh(8);
        ReduceMax(y, x, tmp, wrong ? 320 : 319);
    });
}

// Settings and counters

TEST(an_allowed_hazard_warns_and_an_unchecked_launch_finds_only_what_stops_it) {
    const auto misaligned = [] { Duplicate(Ub().fresh()[1], 0.f, 8); };
    CHECK_CONTAINS(findings_of(run(misaligned, {1, true, false, "flag,alignment"})).c_str(), "warning alignment");
    const Options unchecked{1, true, false, nullptr, false};
    CHECK_EQ(findings_of(run(misaligned, unchecked)), "");
    CHECK_CONTAINS(findings_of(run([] { WaitFlag<HardEvent::V_S>(0); }, unchecked)).c_str(), "error deadlock");
}

TEST(counters_add_up_bytes_and_compare_blocks) {
    Gm<float> x(64), y(128);
    for (const bool is_checked : {true, false}) {
        const ascendcReport& report = run([&] {
            Ub ub;
            const auto tile = ub.filled(GetBlockIdx() ? 65 : 64);
            DataCopy(y[64 * GetBlockIdx()], tile, 16);
            if (GetBlockIdx() == 0) DataCopy(tile[32], x, 32);
        }, {2, true, false, nullptr, is_checked});
        CHECK_EQ(report.gmReadBytes, 128u);
        CHECK_EQ(report.gmWriteBytes, 128u);
        CHECK_EQ(report.ubPeakBytes, 288u);
        CHECK_EQ(report.blockImbalance, 1.5);
    }
}

TEST(output_comes_block_by_block) {
    const ascendcReport& report = run([] {
        printf("%d%% of %s: %.1f %5lx\n", GetBlockIdx() - (int64_t{1} << 40), "it", half(1.5), 255);
        if (GetBlockIdx() == 1) DumpTensor(Ub().counting<half>(16), 7, 3);
    }, kTwoBlocks);
    CHECK_EQ(std::string(report.output), "-1099511627776% of it: 1.5    ff\n-1099511627775% of it: 1.5    ff\n"
                                         "DumpTensor: desc=7, block=1, data_type=half, position=UB, dump_size=3\n[0, 1, 2]\n");
}

int main(int argc, char** argv) { return run_tests(argc, argv); }
