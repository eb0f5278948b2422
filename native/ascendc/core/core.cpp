#include "core.h"

#include <cstdio>
#include <cstring>
#include <exception>

#include "ascendc/system.h"
#include "instructions/loops.h"

namespace ascendc {
namespace {

struct Stop {};

// Kernels wait for flags in destructors too, which let no exception out. A core that stops there jumps to its end.
void leave_destructor();
const std::terminate_handler earlier_handler = std::set_terminate(leave_destructor);

void leave_destructor() {
    if (running_core && running_core->is_stopped) std::longjmp(running_core->end, 1);
    earlier_handler();
}

// Huawei's own libraries read members that nothing has set, and take them for zero. A kernel's objects will lie here.
__attribute__((noinline, no_sanitize("address"))) void clear_stack() {
    char bytes[16 << 10];
    explicit_bzero(bytes, sizeof bytes);
}

}  // namespace

void Core::run(Launch& new_launch, uint32_t new_index, void (*kernel)(void*), void* arguments) {
    launch = &new_launch;
    settings = launch->settings.get();
    index = new_index;
    is_checked = settings->is_checked;
    is_stopped = has_cube_work = is_withdrawn = is_unmixed = false;
    is_cube = launch->is_cube(index);
    if (is_cube && !cube) cube = std::make_unique<CubeUnit>(junk_origins);
    if (pipes.now() > UINT32_MAX / 4) {  // ticks go on from block to block, so that nothing needs clearing
        pipes.restart();
        ub.forget_ticks();
        for (size_t each = 0; cube && each < cube->memories.size(); ++each) cube->memories[each].forget_ticks();
    }
    pipes.begin_block(is_cube);
    registers = {};
    registers.saturates = settings->saturate;
    events.clear();
    buffers.clear();
    arrivals.clear();
    findings.all.clear();
    output.clear();
    ub.begin_block();
    ub.junk.forget_origins();
    if (is_cube) {
        cube->begin_block();
        std::memset(ub.at(0), 0, kUbBytes);  // where the vector instructions that it ignores play
    }
    gm.begin_block(is_checked);
    scalar_cache.begin_block();

    running_core = this;
    if (setjmp(end) == 0) run_kernel(kernel, arguments);
    running_core = nullptr;
    loops.fence();
    scalar_cache.end_block(*this);
    gm.end_block();
}

void Core::run_kernel(void (*kernel)(void*), void* arguments) {
    try {
        clear_stack();
        kernel(arguments);
        events.take_from_pipe(launch->call);
        events.report_leftovers();
        if (is_cube) cube->unit_flags.report_leftovers(*this);
        if (registers.atomic != Atomic::none) {
            warn(Kind::flag, registers.atomic_call, {" is still in force when the kernel ends, and may change the copies of "
                                                     "the next. Call SetAtomicNone."});
        }
        for (size_t pool = 0; pool < buffers.pools.size(); ++pool) buffers.report_leaks(pool);
    } catch (const Stop&) {
    } catch (const std::exception& error) {
        findings.add(Kind::argument, true, block(), launch->call, {" threw an exception: ", error.what()});
        is_stopped = true;
    } catch (...) {
        findings.add(Kind::argument, true, block(), launch->call, {" threw an exception."});
        is_stopped = true;
    }
}

// After a stop only destructors run, and what they meet follows from it.
void Core::warn(Kind kind, const Call& call, Parts parts, const Call& other) {
    if (is_checked && !is_stopped) findings.add(kind, false, block(), call, parts, other);
}

void Core::fail(Kind kind, const Call& call, Parts parts, const Call& other) {
    if (is_checked && !is_stopped) findings.add(kind, !(settings->allowed >> int(kind) & 1), block(), call, parts, other);
}

void Core::stop(Kind kind, const Call& call, Parts parts, const Call& other) {
    if (!is_stopped) findings.add(kind, true, block(), call, parts, other);
    stop_quietly();
}

void Core::stop_quietly() {
    is_stopped = true;
    throw Stop();
}

void Core::withdraw() {
    is_withdrawn = true;
    stop_quietly();
}

bool Core::owns(const Local& tensor) {
    const AscendC::Hardware memory = GetPhyType(tensor.position);
    return memory == AscendC::Hardware::UB || memory == AscendC::Hardware::MAX ? !is_cube : takes_cube_work();
}

bool is_cube_core() { return running_core && running_core->is_cube; }

bool excuse_zero_divisor(const Call& call) {
    if (running_core) running_core->warn(Kind::argument, call, {" takes a remainder by zero. The result is 0 here, and undefined on a chip."});
    return running_core != nullptr;
}

void use_cube(const Call& call) { this_core(call).takes_cube_work(); }

void refuse_outside_kernel(const Call& call) {
    std::fprintf(stderr, "ascendc: %s\n",
                 text({call, " is called outside a kernel. Launch the kernel with <<<blocks, nullptr, stream>>>."}).c_str());
    std::abort();
}

void refuse(const Call& call, const char* what) {
    this_core(call).stop(Kind::unsupported, call, {" is used with ", what, ", which the model lacks. It may still run on an NPU."});
}

void reset_registers(const Call& call) {
    reset_mask(this_core(call));
    this_core(call).registers.atomic = Atomic::none;
}

uint8_t*& system_workspace(const Call& call) { return this_core(call).registers.workspace; }

void note_workspace_bytes(uint64_t bytes, const Call& call) { this_core(call).registers.workspace_bytes = bytes; }

bool& saturates(const Call& call) { return this_core(call).registers.saturates; }

int64_t ticks(const Call& call) { return this_core(call).pipes.now(); }

const ascendcChip& imitated_chip() { return *(running_core ? running_core->settings : current_settings().get())->chip; }

}  // namespace ascendc
