// An ordinary ACL host program: y = 2x + 1 on a stream, timed with events.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "acl/acl.h"
#include "hostacl/launch.h"

namespace {

void check(aclError status) {
    if (status == ACL_SUCCESS) return;
    std::fprintf(stderr, "error %d: %s\n", status, aclGetRecentErrMsg());
    std::exit(1);
}

struct Args {
    float* values;
    size_t count;
};

void affine_block(uint32_t block, uint32_t blocks, const void* raw) {
    const Args& args = *static_cast<const Args*>(raw);
    const size_t end = args.count * (block + 1) / blocks;
    for (size_t i = args.count * block / blocks; i < end; ++i) args.values[i] = 2 * args.values[i] + 1;
}

float run_on_device(std::vector<float>& values, aclrtStream stream) {
    const size_t bytes = values.size() * aclDataTypeSize(ACL_FLOAT);
    void* buffer = nullptr;
    aclrtEvent start = nullptr;
    aclrtEvent end = nullptr;
    check(aclrtMalloc(&buffer, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    check(aclrtCreateEvent(&start));
    check(aclrtCreateEvent(&end));
    check(aclrtMemcpy(buffer, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));

    const Args args{static_cast<float*>(buffer), values.size()};
    check(aclrtRecordEvent(start, stream));
    check(hostaclLaunch(stream, hostaclThreadCount(), affine_block, &args, sizeof args));
    check(aclrtRecordEvent(end, stream));
    check(aclrtSynchronizeStream(stream));

    float elapsed_ms = 0;
    check(aclrtEventElapsedTime(&elapsed_ms, start, end));
    check(aclrtMemcpy(values.data(), bytes, buffer, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
    check(aclrtDestroyEvent(start));
    check(aclrtDestroyEvent(end));
    check(aclrtFree(buffer));
    return elapsed_ms;
}

}  // namespace

int main() {
    aclrtStream stream = nullptr;
    check(aclInit(nullptr));
    check(aclrtSetDevice(0));
    check(aclrtCreateStream(&stream));

    std::vector<float> values(1000003);
    for (size_t i = 0; i < values.size(); ++i) values[i] = i;
    const float elapsed_ms = run_on_device(values, stream);
    size_t wrong = 0;
    for (size_t i = 0; i < values.size(); ++i) wrong += values[i] != 2 * i + 1;
    std::printf("%s: %.3f ms, %zu wrong\n", aclrtGetSocName(), elapsed_ms, wrong);

    check(aclrtDestroyStream(stream));
    check(aclrtResetDevice(0));
    check(aclFinalize());
    return wrong == 0 ? 0 : 1;
}
