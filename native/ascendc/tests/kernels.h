// Runs a lambda as a kernel, and says what the model found.
#pragma once

#include <cmath>
#include <functional>

#include "acl/acl.h"
#include "ascendc_model.h"
#include "kernel_operator.h"
#include "testing/check.h"

using namespace AscendC;

enum class Cores { unmarked, cube, mixed };

struct Options {
    int blocks = 1;
    bool auto_sync = true, saturate = false;
    const char* allowed = nullptr;
    bool is_checked = true;
    Cores cores = Cores::unmarked;
};

constexpr Options on(Cores cores, int blocks = 1) { return {blocks, true, false, nullptr, true, cores}; }
constexpr Options kCube = on(Cores::cube), kMixed = on(Cores::mixed);

inline std::vector<ascendcBuffer> named_buffers;

template <class Kernel>
__global__ __aicore__ void call_kernel(const Kernel* kernel) {
    (*kernel)();
}

template <int kVectors, class Kernel>
__global__ __mix__(1, kVectors) void call_with_cube(const Kernel* kernel) {
    (*kernel)();
}

inline const ascendcReport& run(const std::function<void()>& kernel, Options options = {}) {
    const ascendcSettings settings{nullptr, options.auto_sync, options.saturate, options.allowed};
    CHECK(ascendcConfigure(&settings) == nullptr);
    ascendcSetChecked(options.is_checked);
    ascendcNameBuffers(named_buffers.data(), named_buffers.size());
    if (options.cores == Cores::unmarked) call_kernel<<<options.blocks, nullptr, nullptr>>>(&kernel);
    if (options.cores == Cores::cube) call_with_cube<0><<<options.blocks, nullptr, nullptr>>>(&kernel);
    if (options.cores == Cores::mixed) call_with_cube<2><<<options.blocks, nullptr, nullptr>>>(&kernel);
    CHECK_EQ(aclrtSynchronizeDevice(), ACL_SUCCESS);
    return *ascendcTakeReport();
}

// Each finding on a line, as "error kind: message".
inline std::string findings_of(const ascendcReport& report) {
    std::string lines;
    for (size_t index = 0; index < report.findingCount; ++index) {
        const ascendcFinding& each = report.findings[index];
        lines += std::string(each.isError ? "error " : "warning ") + each.kind + ": " + each.message + "\n";
    }
    return lines;
}

// The wrong kernel must show this finding first, and the right one none.
inline void twins(const std::string& finding, const char* words, const std::function<void(bool)>& kernel, Options options = {}) {
    CHECK_EQ(findings_of(run([&] { kernel(false); }, options)), "");
    const std::string all = findings_of(run([&] { kernel(true); }, options)), first = all.substr(0, all.find('\n'));
    CHECK_CONTAINS(first.c_str(), finding + ": ");
    CHECK_CONTAINS(first.c_str(), words);
    CHECK(all.find("threw an exception") == std::string::npos || first.find("threw") != std::string::npos);  // a failed CHECK
}

// A named buffer in global memory, which starts as zeros.
template <class T>
class Gm : public GlobalTensor<T> {
public:
    explicit Gm(size_t count, const char* name = "gm", bool is_scratch = false) {
        CHECK_EQ(aclrtMalloc(reinterpret_cast<void**>(&data), count * sizeof(T), ACL_MEM_MALLOC_HUGE_FIRST), ACL_SUCCESS);
        std::fill_n(data, count, T(0));
        this->SetGlobalBuffer(data, count);
        named_buffers.push_back({name, data, count * sizeof(T), is_scratch});
    }
    ~Gm() {
        named_buffers.pop_back();
        aclrtFree(data);
    }

    T* data;
};

// Tensors that no queue orders.
struct Ub {
    template <class T = float>
    LocalTensor<T> fresh(uint32_t count = 64) {
        TBuf<TPosition::VECCALC> buffer;
        pipe.InitBuffer(buffer, count * sizeof(T));
        return buffer.Get<T>();
    }

    // Element i is value_at(i), and every pipe may use it.
    template <class T = float>
    LocalTensor<T> made(uint32_t count, const std::function<double(int)>& value_at) {
        const LocalTensor<T> tensor = fresh<T>(count);
        for (uint32_t index = 0; index < count; ++index) tensor.SetValue(index, T(value_at(index)));
        PipeBarrier<PIPE_ALL>();
        return tensor;
    }
    template <class T = float>
    LocalTensor<T> filled(uint32_t count = 64, double value = 1) {
        return made<T>(count, [=](int) { return value; });
    }
    template <class T = float>
    LocalTensor<T> counting(uint32_t count) {
        return made<T>(count, [](int index) { return index; });
    }
    template <class T = float>
    LocalTensor<T> holding(const std::vector<double>& values) {
        return made<T>(values.size(), [&](int index) { return values[index]; });
    }

    TPipe pipe;
};

template <HardEvent kEvent>
void order() {
    const TEventID id = GetTPipePtr()->FetchEventID(kEvent);
    SetFlag<kEvent>(id);
    WaitFlag<kEvent>(id);
}

inline int run_tests(int argc, char** argv) {
    if (aclInit(nullptr) != ACL_SUCCESS || aclrtSetDevice(0) != ACL_SUCCESS) return 1;
    return testing::run_all(argc, argv);
}
