// HCCL's C API: handles and argument checks.
#include <map>
#include <set>

#include "group.h"
#include "hostacl/extend.h"
#include "runtime/environment.h"

using namespace hccl;
using hostacl::fail;

namespace {

// CANN's defaults, in seconds. An execution timeout of 0 means none.
constexpr uint64_t kConnectTimeout = 120;
constexpr uint64_t kExecuteTimeout = 1836;
constexpr uint64_t kLongestTimeout = INT32_MAX;

struct Communicator {
    std::shared_ptr<Group> group;
    uint32_t rank;
    int32_t device;
};

class Communicators {
public:
    HcclComm add(const Communicator& communicator) {
        const std::lock_guard lock(mutex_);
        return live_.emplace(reinterpret_cast<HcclComm>(++last_handle_), communicator).first->first;
    }

    Communicator find(HcclComm handle) {
        const std::lock_guard lock(mutex_);
        const auto entry = live_.find(handle);
        if (entry == live_.end())
            fail(handle ? HCCL_E_PARA : HCCL_E_PTR, handle, " is not a live communicator");
        return entry->second;
    }

    void remove(HcclComm handle) {
        find(handle);
        const std::lock_guard lock(mutex_);
        live_.erase(handle);
    }

private:
    std::mutex mutex_;
    std::map<HcclComm, Communicator> live_;
    uintptr_t last_handle_ = uintptr_t{'h'} << 40;  // never reused, and unlike the runtime's handles
};

Communicators& communicators() {
    static Communicators* const instance = new Communicators;  // never destroyed: threads may use it at exit
    return *instance;
}

template <typename Body>
HcclResult as_result(const char* function, Body body) noexcept {
    const auto report = [&](HcclResult result, const char* reason) {
        char text[1024];
        std::snprintf(text, sizeof text, "%s: %s", function, reason);
        hostaclSetErrorText(text);
        return result;
    };
    try {
        body();
        return HCCL_SUCCESS;
    } catch (const hostacl::Error& error) {  // a bad environment variable comes with an ACL code
        return report(error.code < HCCL_E_RESERVED ? HcclResult(error.code) : HCCL_E_PARA, error.what());
    } catch (const std::exception& error) {
        return report(HCCL_E_INTERNAL, error.what());
    }
}

template <typename T>
T* given(T* pointer, const char* name) {
    if (pointer == nullptr) fail(HCCL_E_PTR, name, " is NULL");
    return pointer;
}

Timeouts read_timeouts() {
    using hostacl::number_from_environment;
    const auto connect = number_from_environment("HCCL_CONNECT_TIMEOUT", 1, kLongestTimeout);
    const auto execute = number_from_environment("HCCL_EXEC_TIMEOUT", 0, kLongestTimeout);
    return {std::chrono::seconds(connect.value_or(kConnectTimeout)),
            std::chrono::seconds(execute == 0u ? kLongestTimeout : execute.value_or(kExecuteTimeout))};
}

void check_devices(const int32_t* devices, uint32_t count) {
    uint32_t visible = 0;
    check_runtime(aclrtGetDeviceCount(&visible));
    if (count == 0 || count > visible) {
        fail(HCCL_E_PARA, "ndev is ", count, ", and ", visible, " devices are visible; see HOSTACL_DEVICES");
    }
    std::set<uint32_t> seen;
    for (uint32_t rank = 0; rank < count; ++rank) {
        const uint32_t id = devices[rank];
        if (id >= visible)
            fail(HCCL_E_PARA, "there is no device ", devices[rank], ": ", visible, " are visible");
        if (!seen.insert(id).second)
            fail(HCCL_E_PARA, "device ", id, " is listed twice; each rank needs its own");
    }
}

bool is_capturing(aclrtStream stream) {
    aclmdlRICaptureStatus status = ACL_MODEL_RI_CAPTURE_STATUS_NONE;
    check_runtime(aclmdlRICaptureGetInfo(stream, &status, nullptr));
    return status != ACL_MODEL_RI_CAPTURE_STATUS_NONE;
}

// The communicator, once this thread and the stream are known to be on its device.
Communicator usable(HcclComm handle, aclrtStream stream) {
    const Communicator communicator = communicators().find(handle);
    given(stream, "stream");
    int32_t device = 0;
    check_runtime(aclrtGetDevice(&device));
    if (device != communicator.device) {
        fail(HCCL_E_PARA, "rank ", communicator.rank, " is on device ", communicator.device,
             ", this thread on device ", device, "; use one thread per device");
    }
    is_capturing(stream);  // refuses a bad stream
    return communicator;
}

void check_all_reduce(const Request& request, const Buffers& buffers) {
    const size_t width = element_bytes(request.type);
    if (width == 0) {
        fail(HCCL_E_NOT_SUPPORT, "dataType is ", int(request.type),
             "; use int8 to int64, fp16, bf16 or fp32");
    }
    if (uint32_t(request.op) > HCCL_REDUCE_MIN) fail(HCCL_E_PARA, int(request.op), " is not an HcclReduceOp");
    const auto address_of = [&](const void* buffer, const char* name) {
        if (request.count > SIZE_MAX / width ||
            !hostaclIsDeviceRange(given(buffer, name), request.count * width)) {
            fail(HCCL_E_PARA, name, " is not device memory with room for ", request.count, " elements");
        }
        return reinterpret_cast<uintptr_t>(buffer);
    };
    const uintptr_t send = address_of(buffers.send, "sendBuf");
    const uintptr_t receive = address_of(buffers.receive, "recvBuf");
    if (send != receive && std::max(send, receive) - std::min(send, receive) < request.count * width) {
        fail(HCCL_E_PARA, "sendBuf and recvBuf overlap in part; make them the same or separate");
    }
}

struct Join {
    Communicator communicator;
    Request request;
    Buffers buffers;

    void operator()(aclrtStream stream) const {
        communicator.group->join(communicator.rank, request, buffers, stream);
    }
};

// A captured collective meets the other ranks anew at each replay.
void queue_join(const Join& join, aclrtStream stream) {
    if (!is_capturing(stream)) return join(stream);
    const auto replay = [](void* state, aclrtStream replaying) -> aclError {
        const HcclResult result = as_result("a replay", [&] { (*static_cast<Join*>(state))(replaying); });
        return result == HCCL_SUCCESS ? ACL_SUCCESS : ACL_ERROR_RT_SUSPECT_REMOTE_ERROR;
    };
    const auto release = [](void* state) { delete static_cast<Join*>(state); };
    check_runtime(hostaclQueue(stream, replay, release, new Join(join)));
}

}  // namespace

HcclResult HcclCommInitAll(uint32_t ndev, int32_t* devices, HcclComm* comms) {
    return as_result(__func__, [&] {
        given(comms, "comms");
        check_devices(given(devices, "devices"), ndev);
        const auto group = std::make_shared<Group>(ndev, read_timeouts());
        for (uint32_t rank = 0; rank < ndev; ++rank)
            comms[rank] = communicators().add({group, rank, devices[rank]});
    });
}

HcclResult HcclCommDestroy(HcclComm comm) {
    return as_result(__func__, [&] { communicators().remove(comm); });
}

HcclResult HcclGetRankSize(HcclComm comm, uint32_t* rankSize) {
    return as_result(__func__,
                     [&] { *given(rankSize, "rankSize") = communicators().find(comm).group->ranks(); });
}

HcclResult HcclGetRankId(HcclComm comm, uint32_t* rank) {
    return as_result(__func__, [&] { *given(rank, "rank") = communicators().find(comm).rank; });
}

HcclResult HcclGetCommAsyncError(HcclComm comm, HcclResult* asyncError) {
    return as_result(__func__, [&] {
        *given(asyncError, "asyncError") = communicators().find(comm).group->async_error();
    });
}

HcclResult HcclAllReduce(void* sendBuf, void* recvBuf, uint64_t count, HcclDataType dataType, HcclReduceOp op,
                         HcclComm comm, aclrtStream stream) {
    return as_result(__func__, [&] {
        const Communicator communicator = usable(comm, stream);
        if (count == 0) return;
        const Request request{count, dataType, op};
        check_all_reduce(request, {sendBuf, recvBuf});
        queue_join({communicator, request, {sendBuf, recvBuf}}, stream);
    });
}

HcclResult HcclBarrier(HcclComm comm, aclrtStream stream) {
    return as_result(__func__, [&] {
        queue_join({usable(comm, stream), {}, {}}, stream);
    });
}

const char* HcclGetErrorString(HcclResult code) {
    switch (code) {
        case HCCL_SUCCESS:
            return "no error";
        case HCCL_E_PARA:
            return "an argument is wrong";
        case HCCL_E_PTR:
            return "a pointer is NULL";
        case HCCL_E_INTERNAL:
            return "internal error";
        case HCCL_E_NOT_SUPPORT:
            return "not supported";
        case HCCL_E_TIMEOUT:
            return "timeout";
        case HCCL_E_RUNTIME:
            return "the ACL runtime refused a call";
        case HCCL_E_REMOTE:
            return "another rank failed";
        default:
            return "unknown error";
    }
}
