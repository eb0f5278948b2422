// What a device says about itself. It describes the CPU, and refuses what only a chip has.
#include "machine.h"
#include "objects.h"

using namespace hostacl;

namespace {

int64_t capability(aclDeviceInfo info) {
    switch (info) {
        case ACL_DEVICE_INFO_AI_CORE_NUM:
        case ACL_DEVICE_INFO_VECTOR_CORE_NUM:
            return settings().threads;
        case ACL_DEVICE_INFO_L2_SIZE:
            return settings().cache_bytes;
        default:
            fail(ACL_ERROR_INVALID_PARAM, int(info), " is not an aclDeviceInfo");
    }
}

int64_t attribute(aclrtDevAttr attr) {
    switch (attr) {
        case ACL_DEV_ATTR_AICPU_CORE_NUM:
        case ACL_DEV_ATTR_AICORE_CORE_NUM:
        case ACL_DEV_ATTR_CUBE_CORE_NUM:
        case ACL_DEV_ATTR_VECTOR_CORE_NUM:
            return settings().threads;
        case ACL_DEV_ATTR_TOTAL_GLOBAL_MEM_SIZE:
            return settings().memory_bytes;
        case ACL_DEV_ATTR_L2_CACHE_SIZE:
            return settings().cache_bytes;
        case ACL_DEV_ATTR_IS_VIRTUAL:
            return 1;
        default:
            fail(ACL_ERROR_RT_FEATURE_NOT_SUPPORT, "a host device has no attribute ", int(attr));
    }
}

}  // namespace

aclError aclrtGetVersion(int32_t* majorVersion, int32_t* minorVersion, int32_t* patchVersion) {
    return guarded(__func__, [&] {
        *not_null(majorVersion, "majorVersion") = ACL_MAJOR_VERSION;
        *not_null(minorVersion, "minorVersion") = ACL_MINOR_VERSION;
        *not_null(patchVersion, "patchVersion") = ACL_PATCH_VERSION;
    });
}

aclError aclrtGetDeviceCount(uint32_t* count) {
    return guarded(__func__, [&] {
        *not_null(count, "count") = settings().devices;
        if (*count > 0) return;
        fail(ACL_ERROR_RT_NO_DEVICE,
             "ASCEND_RT_VISIBLE_DEVICES leaves no device; list ids in ascending order, "
             "each below HOSTACL_DEVICES (2 by default), or unset it");
    });
}

aclError aclrtGetRunMode(aclrtRunMode* runMode) {
    return guarded(__func__, [&] { *not_null(runMode, "runMode") = ACL_HOST; });
}

const char* aclrtGetSocName() {
    const char* text = nullptr;
    guarded(__func__, [&] {
        static const std::string* const name = new std::string("host:" + cpu_model());
        text = name->c_str();
    });
    return text;
}

aclError aclGetDeviceCapability(uint32_t deviceId, aclDeviceInfo deviceInfo, int64_t* value) {
    return guarded(__func__, [&] {
        device_with_id(deviceId);
        *not_null(value, "value") = capability(deviceInfo);
    });
}

aclError aclrtGetDeviceInfo(uint32_t deviceId, aclrtDevAttr attr, int64_t* value) {
    return guarded(__func__, [&] {
        device_with_id(deviceId);
        *not_null(value, "value") = attribute(attr);
    });
}

// Mixed kernels pass it to SetSyncBaseAddr. The AscendC model's flags need no memory, so nothing is kept there.
aclError aclrtGetHardwareSyncAddr(void** addr) {
    return guarded(__func__, [&] {
        static uint64_t flags;
        *not_null(addr, "addr") = &flags;
    });
}
