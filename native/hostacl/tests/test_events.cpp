#include "fixtures.h"

// Only bounds that hold on any machine, however busy: a sleep never ends early.
TEST(a_pair_spans_queued_and_inline_work_but_nothing_earlier) {
    const OpenDevice device;
    const aclrtEvent start = new_event(ACL_EVENT_TIME_LINE);
    const aclrtEvent end = new_event(ACL_EVENT_TIME_LINE);
    std::chrono::steady_clock::time_point earlier_work_ended;
    CHECK_OK(launch(device.stream, 1, [&](uint32_t) {
        std::this_thread::sleep_for(20ms);
        earlier_work_ended = std::chrono::steady_clock::now();
    }));
    CHECK_OK(aclrtRecordEvent(start, device.stream));
    std::this_thread::sleep_for(5ms);
    CHECK_OK(launch(device.stream, 1, [](uint32_t) { std::this_thread::sleep_for(5ms); }));
    CHECK_OK(aclrtRecordEvent(end, device.stream));
    CHECK_OK(aclrtSynchronizeEvent(end));

    const std::chrono::duration<float, std::milli> most =
        std::chrono::steady_clock::now() - earlier_work_ended;
    float elapsed_ms = 0;
    CHECK_OK(aclrtEventElapsedTime(&elapsed_ms, start, end));
    CHECK(elapsed_ms >= 10 && elapsed_ms <= most.count());
    CHECK_EQ(aclrtEventElapsedTime(&elapsed_ms, end, start), ACL_ERROR_RT_EVENT_TIMESTAMP_REVERSAL);
}

TEST(a_sync_event_is_asynchronous_and_orders_two_streams) {
    const OpenDevice device;
    const aclrtEvent event = new_event(ACL_EVENT_SYNC);
    const aclrtStream follower = new_stream();
    aclrtEventRecordedStatus status;
    int value = 0;
    Blocker blocker(device.stream);
    CHECK_OK(launch(device.stream, 1, [&](uint32_t) { value = 3; }));
    CHECK_OK(aclrtRecordEvent(event, device.stream));
    CHECK_OK(aclrtStreamWaitEvent(follower, event));
    CHECK_OK(launch(follower, 1, [&](uint32_t) { value *= 5; }));
    CHECK_OK(aclrtQueryEventStatus(event, &status));
    CHECK_EQ(status, ACL_EVENT_RECORDED_STATUS_NOT_READY);
    CHECK_EQ(aclrtSynchronizeEventWithTimeout(event, 5), ACL_ERROR_RT_EVENT_SYNC_TIMEOUT);
    CHECK_OK(aclrtResetEvent(event, follower));
    CHECK_EQ(aclrtSynchronizeStreamWithTimeout(follower, 10), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT);
    blocker.open();
    CHECK_OK(aclrtSynchronizeStream(follower));
    CHECK_EQ(value, 15);
}

TEST(streams_that_wait_for_each_other_do_not_deadlock) {
    const OpenDevice device;
    const aclrtStream streams[] = {device.stream, new_stream()};
    const aclrtEvent baton = new_event(ACL_EVENT_SYNC);
    int turns = 0;
    for (int turn = 0; turn < 41; ++turn) {
        CHECK_OK(launch(streams[turn % 2], 1, [&turns, turn](uint32_t) { turns += turns == turn; }));
        CHECK_OK(aclrtRecordEvent(baton, streams[turn % 2]));
        CHECK_OK(aclrtStreamWaitEvent(streams[1 - turn % 2], baton));
    }
    CHECK_OK(aclrtRecordEvent(new_event(ACL_EVENT_TIME_LINE), streams[1]));
    CHECK_EQ(turns, 41);
}

TEST(an_event_sync_ignores_later_work_and_reports_faults) {
    const OpenDevice device;
    const aclrtEvent event = new_event(ACL_EVENT_SYNC);
    CHECK_OK(launch(device.stream, 1, [](uint32_t) { hostaclFault(507015, "early"); }));
    CHECK_OK(aclrtRecordEvent(event, device.stream));
    const Blocker blocker(device.stream);
    CHECK_REFUSED(aclrtSynchronizeEvent(event), 507015, "early");
    CHECK(blocker.is_blocking());
}

TEST(misused_events_are_refused) {
    const OpenDevice device;
    const aclrtEvent timing = new_event(ACL_EVENT_TIME_LINE);
    const aclrtEvent syncing = new_event(ACL_EVENT_SYNC);
    float elapsed_ms = 0;
    CHECK_REFUSED(aclrtEventElapsedTime(&elapsed_ms, timing, timing), 107006, "record it first");
    CHECK_REFUSED(aclrtStreamWaitEvent(device.stream, syncing), 107000, "not recorded");
    CHECK_OK(aclrtRecordEvent(timing, device.stream));
    CHECK_OK(aclrtRecordEvent(syncing, nullptr));
    CHECK_REFUSED(aclrtEventElapsedTime(&elapsed_ms, timing, syncing), 107006, "ACL_EVENT_TIME_LINE");
    CHECK_REFUSED(aclrtStreamWaitEvent(device.stream, timing), 107000, "ACL_EVENT_SYNC");
    CHECK_REFUSED(aclrtStreamWaitEvent(syncing, device.stream), ACL_ERROR_RT_INVALID_HANDLE,
                  "argument order");
    CHECK_EQ(aclrtResetEvent(timing, device.stream), ACL_ERROR_RT_PARAM_INVALID);
    CHECK_OK(aclrtSetDevice(1));
    CHECK_REFUSED(aclrtRecordEvent(timing, nullptr), ACL_ERROR_RT_STREAM_CONTEXT, "device 0");
}
