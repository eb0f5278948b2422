// TQueBind, TQue and TBuf. They hold a number; their state is the core's.
#pragma once

#include "sync.h"

namespace AscendC {

struct TQueConfig {
    bool nd2nz = false;
    bool nz2nd = false;
    bool scmBlockGroup = false;
    uint32_t bufferLen = 0;
    uint32_t bufferNumber = 0;
    uint32_t consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false;
    bool enableLoopQueue = false;
};

constexpr TQueConfig GetTQueConfig(int32_t bits) { return {bool(bits & 1), bool(bits & 2), bool(bits & 4)}; }
constexpr TQueConfig GetTQueConfig(const TQueConfig* config) { return *config; }
constexpr TQueConfig GetTQueConfig(bool nd2nz, bool nz2nd, bool scmBlockGroup, uint32_t bufferLen,
                                   uint32_t bufferNumber, uint32_t consumerSize, const TPosition*,
                                   bool enableStaticEvtId = false, bool enableLoopQueue = false) {
    return {nd2nz, nz2nd, scmBlockGroup, bufferLen, bufferNumber, consumerSize, {}, enableStaticEvtId, enableLoopQueue};
}

}  // namespace AscendC

namespace ascendc {

// EnQue sets this event and DeQue waits for it. FreeTensor and AllocTensor use its reverse.
constexpr AscendC::HardEvent event_of_queue(AscendC::TPosition from, AscendC::TPosition to) {
    using namespace AscendC;
    const Hardware source = GetPhyType(from), target = GetPhyType(to);
    if (source == Hardware::L0C) return HardEvent::M_FIX;
    if (source == Hardware::L1) return target == Hardware::FIXBUF ? HardEvent::MTE1_FIX : HardEvent::MTE1_M;
    if (source == Hardware::UB) return target == Hardware::GM ? HardEvent::V_MTE3 : HardEvent::MTE2_MTE3;
    return target == Hardware::UB ? HardEvent::MTE2_V : target == Hardware::L1 ? HardEvent::MTE2_MTE1 : HardEvent::MTE2_M;
}

// Where the data in a TQue come from, and where they go.
constexpr AscendC::TPosition source_of_queue(AscendC::TPosition position) {
    using namespace AscendC;
    const Hardware memory = GetPhyType(position);
    if (position == TPosition::VECIN || memory == Hardware::L1) return TPosition::GM;
    return memory == Hardware::UB || memory == Hardware::L0C || memory == Hardware::GM ? position : TPosition::A1;
}

constexpr AscendC::TPosition target_of_queue(AscendC::TPosition position) {
    using AscendC::TPosition;
    return position == TPosition::VECOUT || position == TPosition::CO1 ? TPosition::GM : position;
}

struct QueueKind {
    AscendC::TPosition position;
    AscendC::HardEvent event;
    int32_t depth;  // with 0, DeQue takes the tensor to wait for
};

struct QueueState {
    int32_t queued, free;
};

ASCENDC_EXPORT Local allocate_tensor(const Call& call, int32_t queue);
ASCENDC_EXPORT void enqueue(const Call& call, int32_t queue, const Local& tensor, AscendC::HardEvent event);
ASCENDC_EXPORT Local dequeue(const Call& call, int32_t queue, AscendC::HardEvent event, const Local* which);
ASCENDC_EXPORT void free_tensor(const Call& call, int32_t queue, const Local& tensor);
ASCENDC_EXPORT void free_events(const Call& call, int32_t queue);
ASCENDC_EXPORT QueueState queue_state(const Call& call, int32_t queue);
ASCENDC_EXPORT Local part_of_buffer(const Call& call, const Local& buffer, uint32_t offset, uint64_t bytes);

}  // namespace ascendc

namespace AscendC {

template <TPosition kFrom, TPosition kTo, int32_t kDepth, auto kConfig = 0>
class TQueBind {
    using Call = ascendc::Call;
    static constexpr TPosition kPosition = GetPhyType(kTo) == Hardware::GM ? kFrom : kTo;
    ASCENDC_MODEL_NEEDS(ascendc::is_modelled(kPosition), "the positions TSCM, SPM and CO2");
    ASCENDC_MODEL_NEEDS(GetPhyType(kFrom) != Hardware::UB || GetPhyType(kPosition) == Hardware::UB, "a queue from UB to L1");
    ASCENDC_MODEL_NEEDS(!GetTQueConfig(kConfig).enableLoopQueue, "enableLoopQueue");

public:
    static constexpr ascendc::QueueKind kind{kPosition, ascendc::event_of_queue(kFrom, kTo), kDepth};

    template <class T>
    LocalTensor<T> AllocTensor(Call call = Call("AllocTensor")) {
        ASCENDC_CHIP_NEEDS(kDepth != 0, "a queue of depth 0 takes the tensor as an argument");
        return LocalTensor<T>(ascendc::allocate_tensor(call, id));
    }
    template <class T>
    void AllocTensor(LocalTensor<T>& tensor, Call call = Call("AllocTensor")) {
        ASCENDC_CHIP_NEEDS(kDepth == 0, "only a queue of depth 0 takes the tensor as an argument");
        tensor.local = ascendc::allocate_tensor(call, id);
    }

    template <class T>
    bool EnQue(const LocalTensor<T>& tensor, Call call = Call("EnQue")) {
        return EnQue<kFrom, kTo>(tensor, call);
    }
    template <TPosition kSource, TPosition kTarget, class T>
    bool EnQue(const LocalTensor<T>& tensor, Call call = Call("EnQue")) {
        ascendc::enqueue(call, id, tensor.local, ascendc::event_of_queue(kSource, kTarget));
        return true;
    }

    template <class T>
    LocalTensor<T> DeQue(Call call = Call("DeQue")) {
        return DeQue<kFrom, kTo, T>(call);
    }
    template <TPosition kSource, TPosition kTarget, class T>
    LocalTensor<T> DeQue(Call call = Call("DeQue")) {
        ASCENDC_CHIP_NEEDS(kDepth != 0, "a queue of depth 0 takes the tensor as an argument");
        return LocalTensor<T>(ascendc::dequeue(call, id, ascendc::event_of_queue(kSource, kTarget), nullptr));
    }
    template <class T>
    void DeQue(LocalTensor<T>& tensor, Call call = Call("DeQue")) {
        ASCENDC_CHIP_NEEDS(kDepth == 0, "only a queue of depth 0 takes the tensor as an argument");
        ascendc::dequeue(call, id, kind.event, &tensor.local);
    }

    template <class T>
    void FreeTensor(const LocalTensor<T>& tensor, Call call = Call("FreeTensor")) {
        ascendc::free_tensor(call, id, tensor.local);
    }
    void FreeAllEvent(Call call = Call("FreeAllEvent")) { ascendc::free_events(call, id); }

    int32_t GetTensorCountInQue(Call call = Call("GetTensorCountInQue")) {
        return ascendc::queue_state(call, id).queued;
    }
    bool HasTensorInQue(Call call = Call("HasTensorInQue")) { return GetTensorCountInQue(call) > 0; }
    bool VacantInQue(Call call = Call("VacantInQue")) { return GetTensorCountInQue(call) < kDepth; }
    bool HasIdleBuffer(Call call = Call("HasIdleBuffer")) { return ascendc::queue_state(call, id).free > 0; }

    int32_t id = ascendc::kNone;
};

template <TPosition kPosition, int32_t kDepth, auto kConfig = 0>
class TQue : public TQueBind<ascendc::source_of_queue(kPosition), ascendc::target_of_queue(kPosition), kDepth, kConfig> {};

// It has a queue's methods too, but they order nothing.
template <TPosition kPosition = TPosition::LCM>
class TBuf {
    using Call = ascendc::Call;
    ASCENDC_MODEL_NEEDS(ascendc::is_modelled(kPosition), "the positions TSCM, SPM and CO2");

public:
    template <class T>
    LocalTensor<T> Get(Call call = Call("Get")) {
        return LocalTensor<T>(ascendc::part_of_buffer(call, buffer, 0, buffer.bytes));
    }
    template <class T>
    LocalTensor<T> Get(uint32_t size, Call call = Call("Get")) {
        return GetWithOffset<T>(size, 0, call);
    }
    template <class T>
    LocalTensor<T> GetWithOffset(uint32_t size, uint32_t offset, Call call = Call("GetWithOffset")) {
        return LocalTensor<T>(ascendc::part_of_buffer(call, buffer, offset, uint64_t{size} * ascendc::bits_in<T> / 8));
    }

    template <class T>
    LocalTensor<T> AllocTensor(Call call = Call("AllocTensor")) {
        return Get<T>(call);
    }
    template <class T>
    LocalTensor<T> DeQue(Call call = Call("DeQue")) {
        return Get<T>(call);
    }
    template <class T>
    void EnQue(const LocalTensor<T>&) {}
    template <class T>
    void FreeTensor(const LocalTensor<T>&) {}

    ascendc::Local buffer;
};

}  // namespace AscendC
