// LocalTensor and GlobalTensor: typed views of a core's own memory and of global memory.
#pragma once

#include "constants.h"

namespace ascendc {

constexpr int32_t kNone = -1;

// A LocalTensor without its type. Addresses count from the start of the position's memory.
struct Local {
    uint32_t address = 0;
    uint32_t bytes = 0;
    uint32_t buffer_begin = 0, buffer_end = 0;  // what it may touch, whatever its size says
    int32_t queue_buffer = kNone;
    AscendC::TPosition position = AscendC::TPosition::MAX;
    bool is_pointer = false;  // made from a raw address, which the compiler's automatic sync does not follow
};

// A GlobalTensor without its type.
struct Global {
    uint8_t* address = nullptr;
    const uint8_t* origin = nullptr;  // as given to SetGlobalBuffer; tells which buffer is meant
};

// `lend` is for operator(), whose reference may be read or written.
enum class Use : uint8_t { read, write, lend };

// These check one scalar access, and say where its bytes are.
ASCENDC_EXPORT void* scalar_address(const Call& call, const Local& tensor, uint64_t offset, uint32_t bytes, Use use);
ASCENDC_EXPORT void* scalar_address(const Call& call, const Global& tensor, uint32_t bytes, Use use);

ASCENDC_EXPORT Local place_tensor(const Call& call, AscendC::TPosition position, uint32_t address, uint64_t bytes);

// A pointer that works on the host. Its low 32 bits are the address that the chip would give.
ASCENDC_EXPORT uint64_t expose_address(const Call& call, const Local& tensor);

ASCENDC_EXPORT int32_t& user_tag(const Call& call, const Local& tensor);

template <class T>
struct TensorExpression;

// An operator takes no default argument, but the conversion of its operand does.
template <class T>
struct Located {
    Located(const TensorExpression<T>& expression, Call call = Call("operator=")) : expression(expression), call(call) {}

    const TensorExpression<T>& expression;
    Call call;
};

}  // namespace ascendc

namespace AscendC {

template <class T>
using PrimT = T;
using TTagType = int32_t;

struct ShapeInfo {
    ShapeInfo() = default;
    ShapeInfo(uint8_t dim, const uint32_t sizes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(dim, sizes, dim, sizes, format) {}
    ShapeInfo(uint8_t dim, const uint32_t sizes[], uint8_t originalDim, const uint32_t originalSizes[],
              DataFormat format)
        : shapeDim(dim), originalShapeDim(originalDim), dataFormat(format) {
        for (int axis = 0; axis < dim && axis < K_MAX_DIM; ++axis) shape[axis] = sizes[axis];
        for (int axis = 0; axis < originalDim && axis < K_MAX_DIM; ++axis) originalShape[axis] = originalSizes[axis];
    }

    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    uint32_t shape[K_MAX_DIM] = {};
    uint32_t originalShape[K_MAX_DIM] = {};
    DataFormat dataFormat = DataFormat::ND;
};

inline uint64_t GetShapeSize(const ShapeInfo& info) {
    uint64_t size = 1;
    for (int axis = 0; axis < info.shapeDim; ++axis) size *= info.shape[axis];
    return size;
}

template <class T>
class LocalTensor {
    using Call = ascendc::Call;

public:
    using PrimType = T;

    LocalTensor() {}
    explicit LocalTensor(const ascendc::Local& local) : local(local) {}
    LocalTensor(TPosition position, uint32_t address, uint32_t size, Call call = Call("LocalTensor"))
        : local(ascendc::place_tensor(call, position, address, bytes_of(size))) {}

    T GetValue(uint32_t index, Call call = Call("GetValue")) const { return element(call, index, ascendc::Use::read); }
    template <class U>
    void SetValue(uint32_t index, U value, Call call = Call("SetValue")) const {
        element(call, index, ascendc::Use::write) = static_cast<T>(value);
    }
    T& operator()(uint32_t index, Call call = Call("operator()")) const {
        return element(call, index, ascendc::Use::lend);
    }

    LocalTensor operator[](uint32_t offset) const {
        LocalTensor rest = *this;
        rest.local.address += bytes_of(offset);
        rest.local.bytes -= bytes_of(offset);
        return rest;
    }
    template <class U>
    LocalTensor<U> ReinterpretCast() const {
        return LocalTensor<U>(local);
    }
    template <class U>
    void SetAddrWithOffset(const LocalTensor<U>& source, uint32_t offset) {
        local = source[offset].local;
    }
    template <class Address>
    void SetAddr(const Address&) {
        ASCENDC_MODEL_NEEDS(sizeof(Address) == 0, "SetAddr");
    }
    void operator=(const ascendc::Located<T>& assigned) {
        assigned.expression.store(assigned.call, *this, assigned.expression.left, assigned.expression.right);
    }

    uint64_t GetPhyAddr(uint32_t offset = 0, Call call = Call("GetPhyAddr")) const {
        return ascendc::expose_address(call, local) + bytes_of(offset);
    }
    int32_t GetPosition() const { return int32_t(local.position); }
    uint32_t GetSize() const { return uint64_t{local.bytes} * 8 / ascendc::bits_in<T>; }
    void SetSize(uint32_t size) { local.bytes = bytes_of(size); }
    uint32_t GetLength() const { return local.bytes; }
    void SetBufferLen(uint32_t bytes) { local.bytes = bytes; }
    TTagType GetUserTag(Call call = Call("GetUserTag")) const { return ascendc::user_tag(call, local); }
    void SetUserTag(TTagType tag, Call call = Call("SetUserTag")) { ascendc::user_tag(call, local) = tag; }
    ShapeInfo GetShapeInfo() const { return shape_; }
    void SetShapeInfo(const ShapeInfo& shape) { shape_ = shape; }

    ascendc::Local local;

private:
    static constexpr uint64_t bytes_of(uint64_t count) { return count * ascendc::bits_in<T> / 8; }

    T& element(const Call& call, uint32_t index, ascendc::Use use) const {
        ASCENDC_MODEL_NEEDS((!std::is_same_v<T, int4b_t>), "scalar access to int4b_t");
        return *static_cast<T*>(ascendc::scalar_address(call, local, bytes_of(index), sizeof(T), use));
    }

    ShapeInfo shape_;
};

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };

template <class T>
class GlobalTensor {
    using Call = ascendc::Call;

public:
    using PrimType = T;

    GlobalTensor() {}

    void SetGlobalBuffer(T* buffer, uint64_t size = 0) {
        global.origin = global.address = (uint8_t*)buffer;
        size_ = size;
    }

    T GetValue(uint64_t index, Call call = Call("GetValue")) const { return element(call, index, ascendc::Use::read); }
    void SetValue(uint64_t index, T value, Call call = Call("SetValue")) {
        element(call, index, ascendc::Use::write) = value;
    }
    T& operator()(uint64_t index, Call call = Call("operator()")) const {
        return element(call, index, ascendc::Use::lend);
    }

    GlobalTensor operator[](uint64_t offset) const {
        GlobalTensor rest = *this;
        rest.global = at(offset);
        rest.size_ -= offset;
        return rest;
    }
    template <class U>
    GlobalTensor<U> ReinterpretCast() const {
        GlobalTensor<U> other;
        other.SetGlobalBuffer((U*)global.address, size_ * ascendc::bits_in<T> / ascendc::bits_in<U>);
        other.global = global;
        return other;
    }

    const T* GetPhyAddr() const { return (T*)global.address; }
    T* GetPhyAddr(uint64_t offset) const { return (T*)at(offset).address; }
    uint64_t GetSize() const { return size_; }
    ShapeInfo GetShapeInfo() const { return shape_; }
    void SetShapeInfo(const ShapeInfo& shape) { shape_ = shape; }

    // A hint for speed, which changes no result.
    template <CacheRwMode = CacheRwMode::RW>
    void SetL2CacheHint(CacheMode) {}

    ascendc::Global global;

private:
    // The offset may be a negative number that was converted.
    ascendc::Global at(uint64_t offset) const {
        const uint64_t bytes = std::is_same_v<T, int4b_t> ? int64_t(offset) / 2 : offset * sizeof(T);
        return {(uint8_t*)(uintptr_t(global.address) + bytes), global.origin};
    }

    T& element(const Call& call, uint64_t index, ascendc::Use use) const {
        ASCENDC_MODEL_NEEDS((!std::is_same_v<T, int4b_t>), "scalar access to int4b_t");
        return *static_cast<T*>(ascendc::scalar_address(call, at(index), sizeof(T), use));
    }

    uint64_t size_ = 0;
    ShapeInfo shape_;
};

constexpr TPosition GetDefaultPosition(Hardware memory) {
    using P = TPosition;
    constexpr P by_memory[] = {P::MAX, P::VECCALC, P::A1, P::A2, P::B2, P::CO1, P::C2, P::C2PIPE2GM, P::MAX};
    return by_memory[int(memory)];
}

template <Hardware kMemory = Hardware::UB>
class LocalMemAllocator {
    using Call = ascendc::Call;

public:
    uint32_t GetCurAddr() const { return next_; }

    template <TPosition kPosition, class T>
    LocalTensor<T> Alloc(uint32_t size, Call call = Call("Alloc")) {
        const LocalTensor<T> tensor(kPosition, next_, size, call);
        next_ = tensor.local.buffer_end;
        return tensor;
    }
    template <TPosition kPosition, class T, uint32_t kSize>
    LocalTensor<T> Alloc(Call call = Call("Alloc")) {
        return Alloc<kPosition, T>(kSize, call);
    }
    template <class T>
    LocalTensor<T> Alloc(uint32_t size, Call call = Call("Alloc")) {
        return Alloc<GetDefaultPosition(kMemory), T>(size, call);
    }
    template <class T, uint32_t kSize>
    LocalTensor<T> Alloc(Call call = Call("Alloc")) {
        return Alloc<GetDefaultPosition(kMemory), T>(kSize, call);
    }

private:
    uint32_t next_ = 0;
};

}  // namespace AscendC
