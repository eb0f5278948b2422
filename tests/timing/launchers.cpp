// Launchers of y = 2 * x, which differ in how they use the stream.
#include <unistd.h>

#include <fstream>
#include <vector>

#include "../kernels/kernel.h"

#define LAUNCHER(name) extern "C" void name(void* stream, const float* x, float* y, int64_t n)

static void rest(const char* name, void* stream, int microseconds) {
    const auto block = [](uint32_t, uint32_t, const void* args) { usleep(*static_cast<const int*>(args)); };
    hostaclLaunchNamed(name, stream, 1, block, &microseconds, sizeof microseconds);
}

static aclrtStream own_stream() {
    static aclrtStream own = nullptr;
    if (own == nullptr) aclrtCreateStream(&own);
    return own;
}

LAUNCHER(plain) { queue(stream, [=] { twice(x, y, n); }); }

LAUNCHER(lasts_200_us) {
    rest("Rest", stream, 200);
    plain(stream, x, y, n);
}

LAUNCHER(three_kernels) {
    rest("Short", stream, 100);
    rest("Long", stream, 3000);
    plain(stream, x, y, n);
}

LAUNCHER(irregular) {
    static int launches = 0;
    for (int extra = launches++ % 3; extra >= 0; --extra) rest("Rest", stream, 200);
    plain(stream, x, y, n);
}

LAUNCHER(slow_call) {
    usleep(20000);
    plain(stream, x, y, n);
}

LAUNCHER(logged) {
    std::ofstream("launches.txt", std::ios::app) << n << '\n';
    plain(stream, x, y, n);
}

LAUNCHER(computes) { twice(x, y, n); }

LAUNCHER(syncs) {
    aclrtSynchronizeStream(stream);
    plain(stream, x, y, n);
}

LAUNCHER(syncs_later) {
    static int launches = 0;
    (++launches > 12 ? syncs : plain)(stream, x, y, n);
}

LAUNCHER(downloads) {
    std::vector<float> copy(n);
    aclrtMemcpy(copy.data(), 4 * n, x, 4 * n, ACL_MEMCPY_DEVICE_TO_HOST);
    plain(stream, x, y, n);
}

LAUNCHER(leaves) {
    rest("Rest", own_stream(), 20000);
    plain(own_stream(), x, y, n);
}

LAUNCHER(forks_and_joins) {
    static aclrtEvent event = nullptr;
    if (event == nullptr) aclrtCreateEventExWithFlag(&event, ACL_EVENT_SYNC);
    aclrtRecordEvent(event, stream);
    aclrtStreamWaitEvent(own_stream(), event);
    plain(own_stream(), x, y, n);
    aclrtRecordEvent(event, own_stream());
    aclrtStreamWaitEvent(stream, event);
}

// The one wrong launcher.
LAUNCHER(idle_when_captured) {
    aclmdlRICaptureStatus status;
    aclmdlRICaptureGetInfo(stream, &status, nullptr);
    if (status == ACL_MODEL_RI_CAPTURE_STATUS_NONE) plain(stream, x, y, n);
}
