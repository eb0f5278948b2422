// Graph capture, and streams that wait for a value.
#include <vector>

#include "fixtures.h"

namespace {

constexpr auto kGlobal = ACL_MODEL_RI_CAPTURE_MODE_GLOBAL;

aclmdlRICaptureStatus status_of(aclrtStream stream) {
    aclmdlRICaptureStatus status{};
    CHECK_OK(aclmdlRICaptureGetInfo(stream, &status, nullptr));
    return status;
}

// Returns what `call` did, having checked that it spoilt the capture and left the stream usable.
template <typename Call>
aclError spoiling(aclrtStream stream, Call call) {
    aclmdlRI graph = nullptr;
    CHECK_OK(aclmdlRICaptureBegin(stream, kGlobal));
    const aclError code = call();
    CHECK(status_of(stream) == ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED);
    CHECK_REFUSED(launch(stream, 1, [](uint32_t) {}), ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED, "spoilt by");
    CHECK_REFUSED(aclmdlRICaptureEnd(stream, &graph), ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED, "spoilt by");
    CHECK_OK(aclrtSynchronizeStream(stream));
    return code;
}

}  // namespace

TEST(captured_work_runs_only_at_each_replay_and_in_order) {
    const OpenDevice device;
    uint8_t* const bytes = new_buffer(2);
    bytes[0] = bytes[1] = 0;
    aclmdlRI graph = nullptr;
    CHECK_OK(aclmdlRICaptureBegin(device.stream, kGlobal));
    CHECK_OK(aclrtMemsetAsync(bytes, 1, 5, 1, device.stream));
    CHECK_OK(launch(device.stream, 1, [=](uint32_t) { bytes[1] += bytes[0]--; }));
    CHECK(status_of(device.stream) == ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE);
    CHECK_OK(aclmdlRICaptureEnd(device.stream, &graph));
    for (const int expected : {0, 5, 10}) {
        CHECK_OK(aclrtSynchronizeStream(device.stream));
        CHECK_EQ(int(bytes[1]), expected);
        CHECK_OK(aclmdlRIExecuteAsync(graph, device.stream));
    }
    CHECK_OK(aclmdlRIDestroy(graph));
    CHECK_REFUSED(aclmdlRIExecuteAsync(graph, device.stream), ACL_ERROR_RT_INVALID_HANDLE, "not a live graph");
}

TEST(a_capture_refuses_what_cann_refuses) {
    const OpenDevice device;
    const aclrtStream stream = device.stream;
    const aclrtEvent event = new_event(ACL_EVENT_SYNC);
    uint8_t *const buffer = new_buffer(1), pageable = 0;
    aclrtStreamStatus status;
    aclmdlRI graph = nullptr;
    CHECK_EQ(spoiling(stream, [&] { return aclrtSynchronizeStream(stream); }), 107027);
    CHECK_EQ(spoiling(stream, [&] { return aclrtStreamQuery(stream, &status); }), 107027);
    CHECK_EQ(spoiling(stream, aclrtSynchronizeDevice), 107027);
    CHECK_EQ(spoiling(stream, [&] { return aclrtRecordEvent(event, stream), aclrtSynchronizeEvent(event); }), 107028);
    CHECK_EQ(spoiling(stream, [&] { return aclrtMemset(buffer, 1, 0, 1); }), 107030);
    const auto upload = [&] { return aclrtMemcpyAsync(buffer, 1, &pageable, 1, ACL_MEMCPY_HOST_TO_DEVICE, stream); };
    CHECK_EQ(spoiling(stream, upload), 107041);
    CHECK_REFUSED(aclmdlRICaptureEnd(stream, &graph), 107029, "not capturing");
    CHECK_REFUSED(aclmdlRICaptureBegin(nullptr, kGlobal), ACL_ERROR_INVALID_PARAM, "stream is NULL");
    CHECK_OK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_RELAXED));
    CHECK_REFUSED(aclmdlRICaptureBegin(stream, kGlobal), 107027, "already");
    CHECK_OK(aclrtMemset(buffer, 1, 0, 1));
}

TEST(a_stream_that_joins_a_capture_must_be_waited_for) {
    const OpenDevice device;
    const aclrtStream other = new_stream();
    const aclrtEvent event = new_event(ACL_EVENT_SYNC);
    for (const bool joins : {false, true}) {
        aclmdlRI graph = nullptr;
        CHECK_OK(aclmdlRICaptureBegin(device.stream, kGlobal));
        CHECK_OK(aclrtRecordEvent(event, device.stream));
        CHECK_OK(aclrtStreamWaitEvent(other, event));
        CHECK_OK(launch(other, 1, [](uint32_t) {}));
        CHECK_OK(aclrtRecordEvent(event, other));
        if (joins) CHECK_OK(aclrtStreamWaitEvent(device.stream, event));
        CHECK_EQ(aclmdlRICaptureEnd(device.stream, &graph), joins ? 0 : ACL_ERROR_RT_STREAM_UNJOINED);
        CHECK(status_of(other) == ACL_MODEL_RI_CAPTURE_STATUS_NONE);
    }
}

TEST(a_stream_waits_until_another_writes_the_value) {
    const OpenDevice device;
    const aclrtStream other = new_stream();
    uint64_t* const word = new_buffer<uint64_t>(1);
    *word = 0;
    CHECK_OK(aclrtValueWait(word, 2, ACL_STREAM_WAIT_VALUE_GEQ, device.stream));
    CHECK_OK(aclrtValueWrite(word, 1, 0, other));
    CHECK_REFUSED(aclrtSynchronizeStreamWithTimeout(device.stream, 10), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT, "busy");
    CHECK_OK(aclrtValueWrite(word, 3, 0, other));
    CHECK_OK(aclrtSynchronizeStream(device.stream));
}
