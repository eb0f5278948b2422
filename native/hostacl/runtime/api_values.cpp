// Words in device memory that streams write and wait for.
#include "capture.h"
#include "memory.h"

using namespace hostacl;

namespace {

struct ValueWrite : Gate {
    ValueWrite(uint64_t* word, uint64_t value) : word(word), value(value) {}
    bool is_open() override {
        __atomic_store_n(word, value, __ATOMIC_SEQ_CST);
        return true;
    }
    uint64_t* const word;
    const uint64_t value;
};

struct ValueWait : Gate {
    ValueWait(uint64_t* word, uint64_t value, uint32_t flag) : word(word), value(value), flag(flag) {}
    bool is_open() override {
        const uint64_t now = __atomic_load_n(word, __ATOMIC_SEQ_CST);
        switch (flag) {
            case ACL_STREAM_WAIT_VALUE_GEQ:
                return int64_t(now - value) >= 0;
            case ACL_STREAM_WAIT_VALUE_EQ:
                return now == value;
            case ACL_STREAM_WAIT_VALUE_AND:
                return (now & value) != 0;
            default:
                return ~(now | value) != 0;
        }
    }
    uint64_t* const word;
    const uint64_t value;
    const uint32_t flag;
};

uint64_t* device_word(void* address) {
    if (!memory().is_device_range(not_null(address, "devAddr"), sizeof(uint64_t))) {
        fail(ACL_ERROR_RT_PARAM_INVALID, "devAddr is not inside a live aclrtMalloc block");
    }
    if (reinterpret_cast<uintptr_t>(address) % sizeof(uint64_t) != 0) {
        fail(ACL_ERROR_RT_ADDR_UNALIGNED, "devAddr is not 8-byte aligned");
    }
    return static_cast<uint64_t*>(address);
}

template <typename Kind>
void queue_gate(aclrtStream handle, const Kind& gate) {
    const Node node = [gate](aclrtStream, Stream& stream) {
        pool().scheduler.submit(stream, std::make_unique<Kind>(gate));
    };
    Stream& stream = stream_of(handle);
    stream.is_capturing ? capture_node(stream, node) : node(handle, stream);
}

}  // namespace

aclError aclrtValueWrite(void* devAddr, uint64_t value, uint32_t flag, aclrtStream stream) {
    return guarded(__func__, [&] {
        if (flag != 0) fail(ACL_ERROR_RT_PARAM_INVALID, "flag is reserved; give 0");
        queue_gate(stream, ValueWrite(device_word(devAddr), value));
    });
}

aclError aclrtValueWait(void* devAddr, uint64_t value, uint32_t flag, aclrtStream stream) {
    return guarded(__func__, [&] {
        if (flag > ACL_STREAM_WAIT_VALUE_NOR) fail(ACL_ERROR_RT_PARAM_INVALID, "flag is ", flag, "; give 0 to 3");
        queue_gate(stream, ValueWait(device_word(devAddr), value, flag));
    });
}
