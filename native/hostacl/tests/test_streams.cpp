#include <array>
#include <future>

#include "fixtures.h"

TEST(launches_run_in_order_and_each_block_once) {
    const OpenDevice device;
    const auto exercise = [](int32_t id, bool on_default_stream) {
        CHECK_OK(aclrtSetDevice(id));
        const aclrtStream stream = on_default_stream ? nullptr : new_stream();
        std::array<uint64_t, 9> actual{};
        std::array<uint64_t, 9> expected{};
        for (uint32_t step = 0; step < 3000; ++step) {
            const uint32_t blocks = 1 + step * 7 % actual.size();
            CHECK_OK(launch(stream, blocks,
                            [&actual, step](uint32_t block) { actual[block] = actual[block] * 3 + step; }));
            for (uint32_t block = 0; block < blocks; ++block) expected[block] = expected[block] * 3 + step;
            if (step % 37 == 0) CHECK_OK(aclrtSynchronizeStream(stream));
        }
        CHECK_OK(aclrtSynchronizeDevice());
        CHECK(actual == expected);
    };
    auto same_device = std::async(std::launch::async, exercise, 0, false);
    auto other_device = std::async(std::launch::async, exercise, 1, true);
    exercise(0, true);
    same_device.get();
    other_device.get();
}

TEST(work_proceeds_with_nobody_waiting) {
    const OpenDevice device;
    std::atomic<int> done{0};
    for (const uint32_t blocks : {1, 8, 1})
        CHECK_OK(launch(device.stream, blocks, [&](uint32_t) { ++done; }));
    aclrtStreamStatus status = ACL_STREAM_STATUS_NOT_READY;
    CHECK(eventually([&] { return aclrtStreamQuery(device.stream, &status) == 0 && status == 0; }));
    CHECK_EQ(done.load(), 10);
}

TEST(a_launch_uses_every_thread_and_no_more) {
    const OpenDevice device;
    const uint32_t threads = hostaclThreadCount();
    for (const int32_t timeout_ms : {-1, 60000}) {
        std::atomic<uint32_t> inside{0};
        std::atomic<bool> was_full{false};
        CHECK_OK(launch(device.stream, 3 * threads, [&](uint32_t) {
            const uint32_t together = ++inside;
            if (together > threads) hostaclFault(1, "too many");
            if (together == threads) was_full = true;
            if (!eventually([&] { return was_full.load(); })) hostaclFault(2, "too few");
            std::this_thread::sleep_for(10ms);
            --inside;
        }));
        CHECK_OK(aclrtSynchronizeStreamWithTimeout(device.stream, timeout_ms));
    }
}

TEST(a_stuck_stream_holds_up_no_other) {
    const OpenDevice device;
    const Blocker blocker(device.stream, 2 * hostaclThreadCount());
    const aclrtStream other = new_stream();
    std::atomic<int> done{0};
    CHECK_OK(launch(other, 4, [&](uint32_t) { ++done; }));
    CHECK(eventually([&] { return done == 4; }));
    CHECK_OK(launch(other, 4, [&](uint32_t) { ++done; }));
    CHECK_OK(aclrtSynchronizeStream(other));
    CHECK_EQ(done.load(), 8);
    CHECK_OK(aclrtSetDevice(1));
    CHECK_OK(aclrtSynchronizeDevice());
    CHECK(blocker.is_blocking());
}

TEST(a_sync_times_out_even_if_the_block_never_returns) {
    const OpenDevice device;
    std::atomic<bool> is_open{false};
    CHECK_OK(launch(device.stream, 1, [&](uint32_t) { eventually([&] { return is_open.load(); }); }));
    CHECK_REFUSED(aclrtSynchronizeStreamWithTimeout(device.stream, 5), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT,
                  "5 ms");
    CHECK_EQ(aclrtSynchronizeDeviceWithTimeout(5), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
    CHECK_EQ(aclrtSynchronizeStreamWithTimeout(device.stream, 0), ACL_ERROR_RT_PARAM_INVALID);
    is_open = true;
    CHECK_OK(aclrtSynchronizeDeviceWithTimeout(60000));
}

TEST(the_first_fault_sticks_to_its_device_until_reset) {
    const OpenDevice device;
    CHECK_OK(launch(device.stream, 1, [](uint32_t) { hostaclFault(507035, "first"); }));
    CHECK_OK(launch(device.stream, 1, [](uint32_t) { hostaclFault(507015, "second"); }));
    CHECK_REFUSED(aclrtSynchronizeStream(device.stream), 507035, "first");
    CHECK_REFUSED(aclrtSynchronizeStream(new_stream()), 507035, "first");
    CHECK_REFUSED(aclrtSynchronizeDevice(), 507035, "first");
    CHECK_OK(aclrtSetDevice(1));
    CHECK_OK(aclrtSynchronizeDevice());
    CHECK_OK(aclrtResetDevice(0));
    CHECK_OK(aclrtSetDevice(0));
    CHECK_OK(aclrtSynchronizeDevice());
}

TEST(an_exception_is_a_fault_that_may_stop_the_stream) {
    for (const uint64_t mode : {ACL_CONTINUE_ON_FAILURE, ACL_STOP_ON_FAILURE}) {
        const OpenDevice device;
        bool has_continued = false;
        CHECK_OK(aclrtSetStreamFailureMode(device.stream, mode));
        Blocker blocker(device.stream);
        CHECK_OK(launch(device.stream, 3, [](uint32_t) { throw std::runtime_error("broken"); }));
        CHECK_OK(launch(device.stream, 1, [&](uint32_t) { has_continued = true; }));
        blocker.open();
        CHECK_REFUSED(aclrtSynchronizeStream(device.stream), ACL_ERROR_RT_AICORE_EXCEPTION, "broken");
        CHECK_EQ(has_continued, mode == ACL_CONTINUE_ON_FAILURE);
    }
}

TEST(a_refused_launch_shows_at_the_next_sync) {
    const OpenDevice device;
    const auto nothing = [](uint32_t) {};
    CHECK_EQ(launch(device.stream, 0, nothing), ACL_ERROR_RT_PARAM_INVALID);
    CHECK_REFUSED(aclrtSynchronizeStream(device.stream), ACL_ERROR_RT_PARAM_INVALID, "blocks is 0");
    CHECK_OK(aclrtSynchronizeStream(device.stream));

    const aclrtStream destroyed = new_stream();
    CHECK_OK(aclrtDestroyStream(destroyed));
    new_stream();  // takes the destroyed one's slot
    for (void* wrong : {destroyed, static_cast<void*>(new_buffer(1)), new_event(ACL_EVENT_SYNC)}) {
        CHECK_EQ(launch(wrong, 1, nothing), ACL_ERROR_RT_INVALID_HANDLE);
        CHECK_REFUSED(aclrtSynchronizeDevice(), ACL_ERROR_RT_INVALID_HANDLE, "not a live stream");
    }
}

TEST(destroying_finishes_the_work_and_forcing_drops_it) {
    const OpenDevice device;
    int done = 0;
    const aclrtStream gentle = new_stream();
    CHECK_OK(launch(gentle, 1, [&](uint32_t) { ++done; }));
    CHECK_OK(aclrtDestroyStream(gentle));
    CHECK_EQ(done, 1);

    Blocker blocker(device.stream);
    CHECK_OK(launch(device.stream, 1, [&](uint32_t) { ++done; }));
    CHECK_OK(aclrtDestroyStreamForce(device.stream));
    CHECK_OK(aclrtSynchronizeStream(new_stream()));
    CHECK(blocker.is_blocking());
    blocker.open();
    CHECK_OK(aclrtSynchronizeDevice());
    CHECK_EQ(done, 1);
}
