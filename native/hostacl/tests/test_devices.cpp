#include <cmath>
#include <future>

#include "fixtures.h"
#include "hostacl/extend.h"
#include "hostacl/inspect.h"

// Many of CANN's own samples never call aclInit.
TEST(a_device_works_without_init) {
    CHECK_OK(aclrtSetDevice(0));
    CHECK_OK(aclrtResetDevice(0));
}

TEST(init_and_finalize_pair_up) {
    CHECK_REFUSED(aclInit("/no/such/acl.json"), ACL_ERROR_INVALID_FILE, "/no/such/acl.json");
    CHECK_OK(aclInit(nullptr));
    CHECK_EQ(aclInit(nullptr), ACL_ERROR_REPEAT_INITIALIZE);
    CHECK_OK(aclFinalize());
    CHECK_EQ(aclFinalize(), ACL_ERROR_REPEAT_FINALIZE);
}

TEST(a_device_describes_the_cpu) {
    const OpenDevice device;
    uint32_t count = 0;
    int64_t value = 0;
    void* address = nullptr;
    CHECK_OK(aclrtGetDeviceCount(&count));
    CHECK_EQ(count, 2u);
    CHECK_EQ(std::string(aclrtGetSocName()).substr(0, 5), "host:");
    CHECK_OK(aclGetDeviceCapability(1, ACL_DEVICE_INFO_VECTOR_CORE_NUM, &value));
    CHECK_EQ(value, std::atoi(std::getenv("HOSTACL_THREADS")));
    CHECK_OK(aclrtGetDeviceInfo(0, ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE, &value));
    CHECK_EQ(value, 512 << 20);
    CHECK_REFUSED(aclrtSetDevice(2), ACL_ERROR_RT_INVALID_DEVICEID, "HOSTACL_DEVICES");
    CHECK_EQ(aclrtSetDevice(-1), ACL_ERROR_RT_INVALID_DEVICEID);
    CHECK_EQ(aclrtGetDeviceInfo(0, ACL_DEV_ATTR_NPU_ARCH, &value), ACL_ERROR_RT_FEATURE_NOT_SUPPORT);
    CHECK_EQ(aclrtGetHardwareSyncAddr(&address), ACL_SUCCESS);
    CHECK(address != nullptr);
}

TEST(the_device_and_the_error_text_belong_to_a_thread) {
    const OpenDevice device;
    hostaclSetErrorText("mine");
    std::async(std::launch::async, [&] {
        CHECK(aclGetRecentErrMsg() == nullptr);
        CHECK_REFUSED(aclrtSynchronizeStream(device.stream), ACL_ERROR_RT_CONTEXT_NULL, "aclrtSetDevice");
        CHECK_OK(aclrtSetDevice(1));
        CHECK_EQ(aclrtGetLastError(ACL_RT_THREAD_LEVEL), ACL_ERROR_RT_CONTEXT_NULL);
        CHECK_OK(aclrtGetLastError(ACL_RT_THREAD_LEVEL));
        CHECK_EQ(aclrtSynchronizeStream(device.stream), ACL_ERROR_RT_STREAM_CONTEXT);
    }).get();
    int32_t id = -1;
    CHECK_OK(aclrtGetDevice(&id));
    CHECK_EQ(id, 0);
    CHECK_CONTAINS(aclGetRecentErrMsg(), "mine");
    CHECK(aclGetRecentErrMsg() == nullptr);
}

TEST(contexts_own_their_streams) {
    const OpenDevice device;
    aclrtContext first = nullptr;
    aclrtContext second = nullptr;
    CHECK_OK(aclrtGetCurrentContext(&first));
    CHECK_OK(aclrtCreateContext(&second, 0));
    const aclrtStream stream = new_stream();
    CHECK_EQ(aclrtSynchronizeStream(device.stream), ACL_ERROR_RT_STREAM_CONTEXT);
    CHECK_OK(aclrtDestroyContext(second));
    CHECK_EQ(aclrtSynchronizeDevice(), ACL_ERROR_RT_CONTEXT_NULL);
    CHECK_OK(aclrtSetCurrentContext(first));
    CHECK_OK(aclrtSynchronizeStream(device.stream));
    CHECK_EQ(aclrtSynchronizeStream(stream), ACL_ERROR_RT_INVALID_HANDLE);
    CHECK_REFUSED(aclrtDestroyContext(first), ACL_ERROR_RT_PARAM_INVALID, "aclrtResetDevice");
}

TEST(the_last_reset_sweeps_up_but_leaks_stay_counted) {
    const auto live = [] { return hostaclLiveAllocations() + hostaclLiveStreams() + hostaclLiveEvents(); };
    const OpenDevice device;
    const uint64_t before = live();
    CHECK_OK(aclrtFree(new_buffer(1)));
    CHECK_OK(aclrtDestroyStream(new_stream()));
    CHECK_OK(aclrtDestroyEvent(new_event(ACL_EVENT_SYNC)));
    CHECK_EQ(live(), before);

    const void* buffer = new_buffer(1);
    const aclrtEvent event = new_event(ACL_EVENT_SYNC);
    new_stream();
    CHECK_OK(aclrtSetDevice(0));
    CHECK_OK(aclrtResetDevice(0));
    CHECK(hostaclIsDeviceRange(buffer, 1));
    CHECK_OK(aclrtResetDevice(0));
    CHECK(!hostaclIsDeviceRange(buffer, 1));
    CHECK_EQ(aclrtDestroyEvent(event), ACL_ERROR_RT_INVALID_HANDLE);
    CHECK_EQ(aclrtResetDevice(0), ACL_ERROR_RT_CONTEXT_NULL);
    CHECK_EQ(live(), before + 3);
}

TEST(halves_convert_exactly_and_round_to_even) {
    CHECK_EQ(aclFloat16ToFloat(0xC000), -2.0f);
    CHECK_EQ(aclFloat16ToFloat(0x7BFF), 65504.0f);
    CHECK_EQ(aclFloat16ToFloat(0x0001), 0x1p-24f);
    CHECK_EQ(aclFloatToFloat16(65520.0f), 0x7C00);
    CHECK_EQ(aclFloatToFloat16(-0.0f), 0x8000);
    CHECK(std::isnan(aclFloat16ToFloat(aclFloatToFloat16(NAN))));
    for (aclFloat16 bits = 0; bits < 0x7BFF; ++bits) {
        const float value = aclFloat16ToFloat(bits);
        CHECK_EQ(aclFloatToFloat16(value), bits);
        CHECK_EQ(aclFloatToFloat16((value + aclFloat16ToFloat(bits + 1)) / 2), bits + bits % 2);
    }
}

int main(int argc, char** argv) { return testing::run_all(argc, argv); }
