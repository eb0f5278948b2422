// The Matmul class: MatmulImpl on a cube core, and MatmulClient, which a vector core calls to have its cube core work.
#pragma once

#include "kernel_operator.h"
#include "layout.h"
#include "untyped_matmul.h"

namespace ascendc {

template <class Operand>
constexpr MatmulKind::Operand matmul_operand() {
    return {Operand::pos, Operand::format, type_of<typename Operand::T>(), Operand::isTrans, Operand::layout};
}

constexpr MatmulWait matmul_wait(bool is_sync, bool waits_later) {
    return is_sync ? MatmulWait::now : waits_later ? MatmulWait::later : MatmulWait::never;
}

// What both classes have.
template <class A, class B, class C, class Bias, const auto& kConfig, class Callbacks, class Policy, bool kIsClient>
class TypedMatmul {
protected:
    using AT = typename A::T;
    using CT = typename C::T;
    using Result = EitherTensor<CT>;
    static constexpr MatmulConfig kFlags = constants_of(kConfig).cfg;

    ASCENDC_TAKES(Matmul, AT, half, bfloat16_t, float, int8_t, int4b_t);
    ASCENDC_CHIP_NEEDS((std::is_same_v<AT, typename B::T>), "Matmul takes A and B of one type; Cast one on the vector cores");
    ASCENDC_CHIP_NEEDS((is_one_of<AT, int8_t, int4b_t> ? is_one_of<CT, int32_t, half, int8_t> : is_one_of<CT, float, half, bfloat16_t, int8_t>),
                       "Matmul has no such type of C for this A and B");
    ASCENDC_CHIP_NEEDS((A::format <= CubeFormat::NZ || A::format == CubeFormat::VECTOR || A::format == CubeFormat::SCALAR) &&
                           B::format <= CubeFormat::NZ && (C::format <= CubeFormat::NZ || C::format == CubeFormat::ND_ALIGN),
                       "Matmul takes only ND and NZ, a VECTOR for A, and ND_ALIGN for C");
    ASCENDC_CHIP_NEEDS(!kFlags.enableRelu && !kFlags.intraBlockPartSum && !kFlags.isCO1Shared && kFlags.bmmOutMode == SINGLE_BATCH,
                       "enableRelu, intraBlockPartSum, isCO1Shared and bmmOutMode");
    ASCENDC_CHIP_NEEDS((!kFlags.isEnableChannelSplit || (C::format == CubeFormat::NZ && std::is_same_v<CT, float>)),
                       "isEnableChannelSplit needs a C of float in NZ");
    ASCENDC_MODEL_NEEDS(A::format != CubeFormat::SCALAR, "a Matmul whose A is a SCALAR");
    ASCENDC_MODEL_NEEDS(!kIsClient || kFlags.enableMixDualMaster || !(A::ibShare || B::ibShare), "IBShare");
    ASCENDC_MODEL_NEEDS(!kIsClient || (GetPhyType(A::pos) != AscendC::Hardware::L1 && GetPhyType(B::pos) != AscendC::Hardware::L1 &&
                                       GetPhyType(Bias::pos) != AscendC::Hardware::L1), "TSCM");
    ASCENDC_MODEL_NEEDS(GetPhyType(C::pos) != AscendC::Hardware::L1, "a Matmul whose C goes to TSCM");
    ASCENDC_MODEL_NEEDS((std::is_same_v<Callbacks, AscendC::MatmulCallBackFunc<>>), "the callbacks of MatmulCallBackFunc");

public:
    using AType = A;
    using BType = B;
    using CType = C;
    using BiasType = Bias;

    TypedMatmul() {}
    TypedMatmul(const TypedMatmul&) = delete;
    ~TypedMatmul() { delete &object; }

    void Init(const TCubeTiling* tiling, AscendC::TPipe* = nullptr) { object.init(tiling); }

    void SetOrgShape(int m, int n, int k, Call call = Call("SetOrgShape")) { SetOrgShape(m, n, k, k, 0, call); }
    void SetOrgShape(int m, int n, int ka, int kb, int kc = 0, Call call = Call("SetOrgShape")) {
        object.set_whole_shape(call, m, n, ka, kb, kc);
    }
    void SetSingleShape(int m, int n, int k) { object.set_shape(m, n, k); }
    void SetTail(int m = -1, int n = -1, int k = -1) { object.set_shape(m, n, k); }

    void SetTensorA(const EitherTensor<AT>& tensor, bool isTransposed = false, Call call = Call("SetTensorA")) {
        object.set_input(call, UntypedMatmul::a, tensor, isTransposed);
    }
    void SetTensorB(const EitherTensor<AT>& tensor, bool isTransposed = false, Call call = Call("SetTensorB")) {
        object.set_input(call, UntypedMatmul::b, tensor, isTransposed);
    }
    void SetBias(const EitherTensor<typename Bias::T>& tensor, Call call = Call("SetBias")) {
        using T = typename Bias::T;
        ASCENDC_CHIP_NEEDS((sizeof(AT) == 1 ? std::is_same_v<T, int32_t> : is_one_of<T, half, float>),
                           "Matmul takes a bias of half or float, and of int32_t for integers");
        object.set_input(call, UntypedMatmul::bias, tensor);
    }
    void DisableBias() { object.disable_bias(); }
    void ClearBias() { DisableBias(); }
    void SetQuantScalar(uint64_t scale) { object.set_scale(scale); }
    void SetQuantVector(const EitherTensor<uint64_t>& scales, Call call = Call("SetQuantVector")) {
        object.set_input(call, UntypedMatmul::scales, scales);
    }
    void SetHF32(bool isOn = false, int32_t tiesToZero = 0) { object.set_hf32(isOn, tiesToZero); }

    template <class T>
    void SetWorkspace(const AscendC::GlobalTensor<T>& tensor) {
        object.set_workspace(tensor.global);
    }
    template <class T>
    void SetWorkspace(const T* address, int) {
        object.set_workspace({(uint8_t*)address, (const uint8_t*)address});
    }

    // The first is for other chips, and the others for callbacks.
    void SetLocalWorkspace(const AscendC::LocalTensor<uint8_t>&) {}
    void SetUserDefInfo(uint64_t) {}
    template <class T>
    void SetSelfDefineData(T) {}

    template <bool kSync = true>
    bool Iterate(bool adds = false, Call call = Call("Iterate")) {
        ASCENDC_CHIP_NEEDS(!kFlags.enableMixDualMaster, "with enableMixDualMaster, Matmul has only IterateAll");
        ASCENDC_MODEL_NEEDS(kFlags.scheduleType == ScheduleType::INNER_PRODUCT, "Iterate with OUTER_PRODUCT");
        return object.iterate(call, kSync, adds);
    }
    template <bool kSync = true>
    void GetTensorC(const Result& c, uint8_t atomic = 0, bool isSequential = false, Call call = Call("GetTensorC")) {
        object.get_tile(call, {c, atomic, isSequential}, kSync);
    }
    template <bool kSync = true>
    void IterateAll(const Result& c, uint8_t atomic = 0, bool isSequential = false, bool waitsLater = false, bool isFake = false,
                    Call call = Call("IterateAll")) {
        ASCENDC_CHIP_NEEDS(!kFlags.isPartialOutput, "with isPartialOutput, Matmul has no IterateAll");
        if (isFake) refuse(call, "fakeMsg");
        object.iterate_all(call, {c, atomic, isSequential}, matmul_wait(kSync, waitsLater));
    }
    void WaitIterateAll(Call call = Call("WaitIterateAll")) { object.wait(call); }
    void End() {}

    UntypedMatmul& object = *new_matmul({matmul_operand<A>(), matmul_operand<B>(), matmul_operand<C>(), matmul_operand<Bias>(),
                                         constants_of(kConfig), Policy::triangle,
                                         !kIsClient                   ? MatmulKind::Caller::cube
                                         : kFlags.enableMixDualMaster ? MatmulKind::Caller::both
                                                                      : MatmulKind::Caller::vector});
};

// The arguments of REGIST_MATMUL_OBJ: objects, each of which its tiling may follow.
class MatmulRegistry {
public:
    MatmulRegistry(const Call& call, uint8_t* workspace) : call_(call), workspace_(workspace) {}

    // Returns whether this core goes on with the kernel.
    template <class... Arguments>
    bool take_all(Arguments&&... arguments) {
        (take(arguments), ...);
        return goes_on_;
    }

private:
    template <class Object>
    auto take(Object& typed) -> decltype(void(typed.object)) {
        last_ = &typed.object;
        goes_on_ = last_->enlist(call_, workspace_, count_++);
    }
    void take(const TCubeTiling* tiling) {
        if (goes_on_) last_->init(tiling);
    }

    Call call_;
    uint8_t* workspace_;
    UntypedMatmul* last_ = nullptr;
    int count_ = 0;
    bool goes_on_ = true;
};

}  // namespace ascendc

#define MATMUL_POLICY_DEFAULT_OF(Name) template <const auto&, class...> class MATMUL_POLICY = AscendC::Impl::Detail::Name
#define ASCENDC_MATMUL_TEMPLATE                                                            \
    template <class A, class B, class C, class Bias = C, const auto& kConfig = CFG_NORM,   \
              class Callbacks = MatmulCallBackFunc<>, MATMUL_POLICY_DEFAULT_OF(MatmulPolicy)>
#define ASCENDC_TYPED_MATMUL(is_client) \
    ascendc::TypedMatmul<A, B, C, Bias, kConfig, Callbacks, MATMUL_POLICY<kConfig, void, A, B, C, Bias>, is_client>

namespace AscendC {

ASCENDC_MATMUL_TEMPLATE
class MatmulImpl : public ASCENDC_TYPED_MATMUL(false) {
    using Base = ASCENDC_TYPED_MATMUL(false);
    using Call = ascendc::Call;

public:
    void SetSubBlockIdx(uint8_t index) { sub_block_ = index; }
    uint8_t GetSubBlockIdx() { return sub_block_; }

    using Base::Iterate;
    template <bool = true, class T>
    bool Iterate(bool adds, const LocalTensor<T>& l0c, Call call = Call("Iterate")) {
        ASCENDC_CHIP_NEEDS(C::pos == TPosition::CO1 && C::format == CubeFormat::NZ, "Iterate into a tensor needs a C at CO1 in NZ");
        return this->object.iterate_into(call, adds, l0c.local);
    }

    void SetBatchNum(int32_t a, int32_t b) { batch_a_ = a, batch_b_ = b; }
    void IterateBatch(const typename Base::Result& c, bool adds, uint8_t atomic, bool isSequential, uint32_t aStride = 0,
                      uint32_t bStride = 0, uint32_t = 0, Call call = Call("IterateBatch")) {
        this->object.iterate_batch(call, {c, atomic, isSequential}, {batch_a_, batch_b_, aStride, bStride, adds}, ascendc::MatmulWait::now);
    }

private:
    uint8_t sub_block_ = 0;
    int32_t batch_a_ = -1, batch_b_ = -1;  // as in the tiling
};

ASCENDC_MATMUL_TEMPLATE
class MatmulClient : public ASCENDC_TYPED_MATMUL(true) {
    using Base = ASCENDC_TYPED_MATMUL(true);
    using Call = ascendc::Call;
    using CT = typename C::T;

public:
    uint8_t GetSubBlockIdx() { return AscendC::GetSubBlockIdx(); }

    using Base::GetTensorC;
    template <bool = true>
    GlobalTensor<CT> GetTensorC(uint8_t = 0, bool = false, Call call = Call("GetTensorC")) {
        GlobalTensor<CT> tile;
        tile.global = this->object.next_result(call);
        return tile;
    }
    template <bool, bool kPads>
    void GetTensorC(const LocalTensor<CT>&, uint8_t, bool, uint32_t, uint32_t, uint32_t = 0, uint32_t = 0) {
        ASCENDC_MODEL_NEEDS(sizeof(CT) == 0, "GetTensorC with doPad");
    }
    template <bool kSync = true>
    void GetTensorC(const GlobalTensor<CT>& gm, const LocalTensor<CT>& copy, uint8_t atomic = 0, bool isSequential = false,
                    Call call = Call("GetTensorC")) {
        Base::template GetTensorC<kSync>(gm, atomic, isSequential, call);
        DataCopy(copy, gm, copy.GetSize(), call);
        WaitGetTensorC(call);
    }
    void AsyncGetTensorC(const LocalTensor<CT>& c, Call call = Call("AsyncGetTensorC")) {
        this->object.get_tile(call, {typename Base::Result(c)}, false, false);
    }
    void WaitGetTensorC(Call call = Call("WaitGetTensorC")) {
        const TEventID id = ascendc::free_event_id(call, HardEvent::MTE2_V, false);
        ascendc::set_flag(call, HardEvent::MTE2_V, id);
        ascendc::wait_flag(call, HardEvent::MTE2_V, id);
    }

    template <bool kSync = true, bool kWaitsLater = false>
    void IterateBatch(const typename Base::Result& c, uint32_t batchA, uint32_t batchB, bool isSequential, uint32_t aStride = 0,
                      uint32_t bStride = 0, uint32_t = 0, bool adds = false, uint8_t atomic = 0, Call call = Call("IterateBatch")) {
        this->object.iterate_batch(call, {c, atomic, isSequential}, {batchA, batchB, aStride, bStride, adds},
                                   ascendc::matmul_wait(kSync, kWaitsLater));
    }
    template <bool kSync = true, bool kWaitsLater = false>
    void IterateNBatch(uint32_t rounds, uint32_t batchA, uint32_t batchB, bool isSequential, uint32_t aStride = 0,
                       uint32_t bStride = 0, uint32_t = 0, bool adds = false, uint8_t atomic = 0, Call call = Call("IterateNBatch")) {
        ASCENDC_CHIP_NEEDS(Base::kFlags.isNBatch && A::layout != LayoutMode::NORMAL,
                           "IterateNBatch needs isNBatch, and a layout other than NORMAL");
        this->object.iterate_batches(call, rounds, {batchA, batchB, aStride, bStride, adds}, atomic, isSequential,
                                     ascendc::matmul_wait(kSync, kWaitsLater));
    }
    void WaitIterateBatch(Call call = Call("WaitIterateBatch")) { this->object.wait(call); }

#define ASCENDC_GET_BATCH(Name)                                                                                    \
    template <bool = true>                                                                                         \
    GlobalTensor<CT> Name(uint32_t batchA, uint32_t batchB, bool = false, Call call = Call(#Name)) {               \
        GlobalTensor<CT> results;                                                                                  \
        results.global = this->object.next_batch(call, {batchA, batchB, 0, 0, false});                             \
        return results;                                                                                            \
    }                                                                                                              \
    template <bool = true>                                                                                         \
    void Name(const LocalTensor<CT>& c, uint32_t batchA, uint32_t batchB, bool = false, Call call = Call(#Name)) { \
        this->object.get_batch(call, c.local, {batchA, batchB, 0, 0, false});                                      \
    }
    ASCENDC_GET_BATCH(GetBatchTensorC)
    ASCENDC_GET_BATCH(GetBatchC)
#undef ASCENDC_GET_BATCH
};

}  // namespace AscendC

#undef ASCENDC_TYPED_MATMUL
