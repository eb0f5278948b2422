// TPipe and TBufPool, which hand out a core's memory and its event ids.
#pragma once

#include "queue.h"

namespace AscendC {
class TPipe;
}

namespace ascendc {

constexpr int32_t kPipePool = 0;

ASCENDC_EXPORT void open_pipe(const Call& call, AscendC::TPipe* pipe);
ASCENDC_EXPORT void close_pipe(const Call& call, bool drains_pipes);
ASCENDC_EXPORT AscendC::TPipe* current_pipe(const Call& call);
ASCENDC_EXPORT void reset_pipe(const Call& call);

// A pool takes `bytes` from its parent, or else lies over the pool `shared`.
ASCENDC_EXPORT int32_t init_pool(const Call& call, int32_t parent, AscendC::Hardware memory, uint32_t bytes, int32_t shared,
                                 uint32_t most_buffers);
ASCENDC_EXPORT void reset_pool(const Call& call, int32_t pool);
ASCENDC_EXPORT int32_t init_queue(const Call& call, int32_t pool, const QueueKind& kind, uint32_t buffers, uint32_t bytes);
ASCENDC_EXPORT Local init_buffer(const Call& call, int32_t pool, AscendC::TPosition position, uint32_t bytes);

// The UB behind the pipe's buffers.
ASCENDC_EXPORT Local unallocated_ub(const Call& call);

ASCENDC_EXPORT AscendC::TEventID free_event_id(const Call& call, AscendC::HardEvent event, bool takes_it);
ASCENDC_EXPORT void release_event_id(const Call& call, AscendC::HardEvent event, int32_t id);

// What TPipe and TBufPool have in common.
class BufferPool {
public:
    template <AscendC::TPosition kFrom, AscendC::TPosition kTo, int32_t kDepth, auto kConfig>
    bool InitBuffer(AscendC::TQueBind<kFrom, kTo, kDepth, kConfig>& queue, uint8_t buffers, uint32_t bytes,
                    Call call = Call("InitBuffer")) {
        queue.id = init_queue(call, id_, queue.kind, buffers, bytes);
        return true;
    }
    template <AscendC::TPosition kPosition>
    bool InitBuffer(AscendC::TBuf<kPosition>& buffer, uint32_t bytes, Call call = Call("InitBuffer")) {
        buffer.buffer = init_buffer(call, id_, kPosition, bytes);
        return true;
    }

    bool InitBufPool(BufferPool& pool, uint32_t bytes, Call call = Call("InitBufPool")) {
        pool.id_ = init_pool(call, id_, pool.memory_, bytes, kNone, pool.most_buffers_);
        return true;
    }
    bool InitBufPool(BufferPool& pool, uint32_t bytes, BufferPool& shared, Call call = Call("InitBufPool")) {
        pool.id_ = init_pool(call, id_, pool.memory_, bytes, shared.id_, pool.most_buffers_);
        return true;
    }

protected:
    BufferPool(const Call& made, int32_t id, AscendC::Hardware memory, uint32_t most_buffers)
        : made_(made), id_(id), memory_(memory), most_buffers_(most_buffers) {}

    Call made_;  // a destructor has no place of its own
    int32_t id_;
    AscendC::Hardware memory_;
    uint32_t most_buffers_;
};

}  // namespace ascendc

namespace AscendC {

template <TPosition kPosition, uint32_t kMostBuffers = 4>
class TBufPool : public ascendc::BufferPool {
    using Call = ascendc::Call;
    ASCENDC_MODEL_NEEDS(ascendc::is_modelled(kPosition), "the positions TSCM, SPM and CO2");

public:
    TBufPool(Call call = Call("TBufPool")) : BufferPool(call, ascendc::kNone, GetPhyType(kPosition), kMostBuffers) {}
    ~TBufPool() { Reset(made_); }

    void Reset(Call call = Call("Reset")) {
        if (id_ != ascendc::kNone) ascendc::reset_pool(call, id_);
    }
};

class TPipe : public ascendc::BufferPool {
    using Call = ascendc::Call;

public:
    TPipe(Call call = Call("TPipe")) : BufferPool(call, ascendc::kPipePool, Hardware::UB, 0) { Init(call); }
    ~TPipe() {
        if (is_open_) Destroy(made_);
    }

    void Init(Call call = Call("Init")) {
        ascendc::open_pipe(call, this);
        is_open_ = true;
    }
    void Reset(Call call = Call("Reset")) { ascendc::reset_pipe(call); }
    void Destroy(Call call = Call("Destroy")) { close(call, true); }
    void DestroyWithoutPipeAll(Call call = Call("DestroyWithoutPipeAll")) { close(call, false); }

    TEventID FetchEventID(HardEvent event, Call call = Call("FetchEventID")) {
        return ascendc::free_event_id(call, event, false);
    }
    template <HardEvent kEvent>
    TEventID FetchEventID(Call call = Call("FetchEventID")) {
        return FetchEventID(kEvent, call);
    }
    template <HardEvent kEvent>
    TEventID AllocEventID(Call call = Call("AllocEventID")) {
        return ascendc::free_event_id(call, kEvent, true);
    }
    template <HardEvent kEvent>
    void ReleaseEventID(TEventID id, Call call = Call("ReleaseEventID")) {
        ascendc::release_event_id(call, kEvent, id);
    }

private:
    void close(const Call& call, bool drains_pipes) {
        ascendc::close_pipe(call, drains_pipes);
        is_open_ = false;
    }

    bool is_open_ = false;
};

template <class T, TPosition>
bool PopStackBuffer(LocalTensor<T>& tensor, ascendc::Call call = ascendc::Call("PopStackBuffer")) {
    tensor.local = ascendc::unallocated_ub(call);
    return true;
}

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr(ascendc::Call call = ascendc::Call("GetTPipePtr")) {
    return ascendc::current_pipe(call);
}
