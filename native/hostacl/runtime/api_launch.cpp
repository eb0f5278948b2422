// hostacl's own calls that queue work.
#include "capture.h"
#include "hostacl/extend.h"

using namespace hostacl;

namespace {

// The device to blame for a call on this thread; null if there is none.
Faults* nearest_faults(aclrtStream handle) {
    if (const Context* context = objects().contexts.find(current_context_handle())) {
        return &context->device->faults;
    }
    const Stream* const stream = objects().streams.find(handle);
    return stream ? stream->faults.load() : nullptr;
}

void checked_submit(aclrtStream handle, const Launch& launch) {
    Stream& stream = stream_of(handle);
    if (launch.blocks == 0) fail(ACL_ERROR_RT_PARAM_INVALID, "blocks is 0; launch at least one");
    if (!launch.kernel) fail(ACL_ERROR_RT_PARAM_INVALID, "kernel is NULL");
    if (launch.args_size > 0 && !launch.args)
        fail(ACL_ERROR_RT_PARAM_INVALID, "args is NULL, but argsSize is not 0");
    submit(stream, launch);
}

class CallbackGate : public Gate {
public:
    using State = std::unique_ptr<void, void (*)(void*)>;

    CallbackGate(int (*is_open)(void*), State state) : is_open_(is_open), state_(std::move(state)) {}
    bool is_open() override { return is_open_(state_.get()) != 0; }

private:
    int (*const is_open_)(void*);
    const State state_;
};

aclError launch_kernel(const char* function, aclrtStream stream, const Launch& launch) {
    return guarded(function, [&] {
        try {
            checked_submit(stream, launch);
        } catch (const Error& error) {  // most launchers return void, so the next sync tells too
            Faults* const faults = nearest_faults(stream);
            if (faults && error.code != ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED) {  // its end tells of that
                faults->add_refusal(
                    {error.code, std::string("an earlier launch was refused: ") + error.what()});
            }
            throw;
        }
    });
}

}  // namespace

aclError hostaclLaunch(aclrtStream stream, uint32_t blocks, hostaclKernel kernel, const void* args,
                       size_t argsSize) {
    return launch_kernel(__func__, stream, {kernel, blocks, args, argsSize, true});
}

aclError hostaclLaunchNamed(const char* name, aclrtStream stream, uint32_t blocks, hostaclKernel kernel,
                            const void* args, size_t argsSize) {
    return launch_kernel(__func__, stream, {kernel, blocks, args, argsSize, true, name});
}

void hostaclTraceKernels(void (*report)(const hostaclKernelRun*)) {
    guarded(__func__, [&] { pool().scheduler.report_kernel = report; });
}

aclError hostaclHold(aclrtStream stream, int (*isOpen)(void*), void (*release)(void*), void* state) {
    return guarded(__func__, [&] {
        CallbackGate::State owned(state, not_null(release, "release"));
        auto gate = std::make_unique<CallbackGate>(not_null(isOpen, "isOpen"), std::move(owned));
        refuse_if_capturing(stream_of(stream), ACL_ERROR_RT_STREAM_CAPTURED, "hostaclHold");
        pool().scheduler.submit(stream_of(stream), std::move(gate));
    });
}

uint32_t hostaclThreadCount() {
    uint32_t threads = 1;  // with bad settings aclInit fails, and says why
    guarded(__func__, [&] { threads = settings().threads; });
    return threads;
}

void hostaclFault(aclError code, const char* message) {
    guarded(__func__, [&] {
        Faults* const running = Scheduler::running_faults();
        Faults& faults = running ? *running : current_context().device->faults;
        faults.add_fault({code == ACL_SUCCESS ? ACL_ERROR_RT_AICORE_EXCEPTION : code,
                          message ? message : "a kernel faulted"});
    });
}
