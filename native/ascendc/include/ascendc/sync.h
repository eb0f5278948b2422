// Ordering the pipes of one core.
#pragma once

#include "tensor.h"

namespace ascendc {

constexpr uint8_t event_between(pipe_t from, pipe_t to) { return from * 8 + to; }

}  // namespace ascendc

namespace AscendC {

using TEventID = int8_t;

#define ASCENDC_EVENT(from, to) from##_##to = ascendc::event_between(PIPE_##from, PIPE_##to)
#define ASCENDC_EVENT_PAIR(a, b) ASCENDC_EVENT(a, b), ASCENDC_EVENT(b, a)
enum class HardEvent : uint8_t {
    ASCENDC_EVENT_PAIR(MTE2, V),
    ASCENDC_EVENT_PAIR(MTE3, V),
    ASCENDC_EVENT_PAIR(MTE2, MTE3),
    ASCENDC_EVENT_PAIR(S, V),
    ASCENDC_EVENT_PAIR(S, MTE2),
    ASCENDC_EVENT_PAIR(S, MTE3),
    ASCENDC_EVENT(V, V),
    ASCENDC_EVENT_PAIR(MTE1, MTE2),
    ASCENDC_EVENT_PAIR(MTE1, MTE3),
    ASCENDC_EVENT_PAIR(MTE1, M),
    ASCENDC_EVENT_PAIR(MTE1, V),
    ASCENDC_EVENT_PAIR(MTE1, FIX),
    ASCENDC_EVENT_PAIR(M, V),
    ASCENDC_EVENT_PAIR(M, MTE2),
    ASCENDC_EVENT_PAIR(M, FIX),
    ASCENDC_EVENT_PAIR(MTE2, FIX),
    ASCENDC_EVENT(M, S),
    ASCENDC_EVENT(FIX, S),
    ASCENDC_EVENT(FIX, MTE3),
    ASCENDC_EVENT(FIX, FIX),
    MAX = 64,
};
#undef ASCENDC_EVENT_PAIR
#undef ASCENDC_EVENT

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

}  // namespace AscendC

namespace ascendc {

ASCENDC_EXPORT void set_flag(const Call& call, AscendC::HardEvent event, int32_t id);
ASCENDC_EXPORT void wait_flag(const Call& call, AscendC::HardEvent event, int32_t id);
ASCENDC_EXPORT void pipe_barrier(const Call& call, pipe_t pipe);
ASCENDC_EXPORT void clean_scalar_cache(const Call& call, const void* address, AscendC::CacheLine extent,
                                       bool writes_whole_lines = true);

}  // namespace ascendc

namespace AscendC {

template <HardEvent kEvent>
void SetFlag(int32_t id, ascendc::Call call = ascendc::Call("SetFlag")) {
    ascendc::set_flag(call, kEvent, id);
}

template <HardEvent kEvent>
void WaitFlag(int32_t id, ascendc::Call call = ascendc::Call("WaitFlag")) {
    ascendc::wait_flag(call, kEvent, id);
}

template <pipe_t kPipe>
void PipeBarrier(ascendc::Call call = ascendc::Call("PipeBarrier")) {
    ASCENDC_CHIP_NEEDS(kPipe != PIPE_S, "PipeBarrier does not take PIPE_S");
    ascendc::pipe_barrier(call, kPipe);
}

template <pipe_t kFrom, pipe_t kTo>
class TQueSync {
    using Call = ascendc::Call;
    static constexpr auto kEvent = HardEvent(ascendc::event_between(kFrom, kTo));

public:
    void SetFlag(TEventID id, Call call = Call("SetFlag")) { ascendc::set_flag(call, kEvent, id); }
    void WaitFlag(TEventID id, Call call = Call("WaitFlag")) { ascendc::wait_flag(call, kEvent, id); }
};

// The model's scalar accesses already finish in order.
template <MemDsbT>
void DataSyncBarrier() {}
inline void Barrier() {}

template <class T, CacheLine kExtent, DcciDst kWhich = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& tensor,
                              ascendc::Call call = ascendc::Call("DataCacheCleanAndInvalid")) {
    if (kWhich != DcciDst::CACHELINE_UB) ascendc::clean_scalar_cache(call, tensor.global.address, kExtent);
}

template <class T>
void WriteGmByPassDCache(T* address, T value, ascendc::Call call = ascendc::Call("WriteGmByPassDCache")) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address);
    tensor.SetValue(0, value, call);
    ascendc::clean_scalar_cache(call, address, CacheLine::SINGLE_CACHE_LINE, false);
}

template <class T>
T ReadGmByPassDCache(T* address, ascendc::Call call = ascendc::Call("ReadGmByPassDCache")) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address);
    ascendc::clean_scalar_cache(call, address, CacheLine::SINGLE_CACHE_LINE);
    return tensor.GetValue(0, call);
}

// Hints for speed, which change no result.
template <class T>
void DataCachePreload(const GlobalTensor<uint64_t>&, T) {}
inline void ICachePreLoad(int64_t) {}

}  // namespace AscendC
