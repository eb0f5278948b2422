// Mmad: the cube core's product of L0A and L0B, summed in L0C.
#pragma once

#include "tensor.h"

namespace AscendC {

struct MmadParams {
    MmadParams() {}
    MmadParams(uint16_t m, uint16_t n, uint16_t k, bool isBias, int32_t fmOffset, bool enSsparse, bool enWinogradA, bool enWinogradB)
        : m(m), n(n), k(k), isBias(isBias), fmOffset(fmOffset), enSsparse(enSsparse), enWinogradA(enWinogradA), enWinogradB(enWinogradB) {}
    MmadParams(uint16_t m, uint16_t n, uint16_t k, uint8_t unitFlag, bool cmatrixSource, bool cmatrixInitVal)
        : m(m), n(n), k(k), unitFlag(unitFlag), cmatrixSource(cmatrixSource), cmatrixInitVal(cmatrixInitVal) {}

    uint16_t m = 0, n = 0, k = 0;
    bool isBias = false;
    int32_t fmOffset = 0;  // the 910B ignores this, the next three and the last
    bool enSsparse = false, enWinogradA = false, enWinogradB = false;
    uint8_t unitFlag = 0;
    bool kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true;
    bool disableGemv = false;
};

enum class HF32Mode { ENABLE, DISABLE };
enum class HF32TransMode { NEAREST_ZERO, NEAREST_EVEN };

}  // namespace AscendC

namespace ascendc {

ASCENDC_EXPORT void multiply_fractals(const Call& call, const Local& sums, const Local& left, const Local& right, const Local* bias,
                                      Type type, const AscendC::MmadParams& params);
ASCENDC_EXPORT void set_hf32(const Call& call, bool is_on);
ASCENDC_EXPORT void set_hf32_ties(const Call& call, bool to_even);

template <class Sum, class Left, class Right>
constexpr Type type_of_factors() {
    ASCENDC_TAKES(Mmad, Left, half, bfloat16_t, float, int8_t, int4b_t);
    ASCENDC_CHIP_NEEDS((std::is_same_v<Left, Right>), "Mmad takes two matrices of one type");
    ASCENDC_CHIP_NEEDS((std::is_same_v<Sum, std::conditional_t<sizeof(Left) == 1, int32_t, float>>),
                       "Mmad sums floats as float, and integers as int32_t");
    return type_of<Left>();
}

}  // namespace ascendc

namespace AscendC {

template <class T, class U, class S>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<S>& right, const MmadParams& params,
          ascendc::Call call = ascendc::Call("Mmad")) {
    ascendc::multiply_fractals(call, dst.local, left.local, right.local, nullptr, ascendc::type_of_factors<T, U, S>(), params);
}

template <class T, class U, class S, class V>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& left, const LocalTensor<S>& right, const LocalTensor<V>& bias,
          const MmadParams& params, ascendc::Call call = ascendc::Call("Mmad")) {
    ascendc::multiply_fractals(call, dst.local, left.local, right.local, &bias.local, ascendc::type_of_factors<T, U, S>(), params);
}

inline void SetHF32Mode(bool is_on, ascendc::Call call = ascendc::Call("SetHF32Mode")) { ascendc::set_hf32(call, is_on); }
inline void SetHF32Mode(HF32Mode mode, ascendc::Call call = ascendc::Call("SetHF32Mode")) {
    SetHF32Mode(mode == HF32Mode::ENABLE, call);
}
inline void SetHF32TransMode(bool to_zero, ascendc::Call call = ascendc::Call("SetHF32TransMode")) {
    ascendc::set_hf32_ties(call, !to_zero);
}
inline void SetHF32TransMode(HF32TransMode mode, ascendc::Call call = ascendc::Call("SetHF32TransMode")) {
    SetHF32TransMode(mode == HF32TransMode::NEAREST_ZERO, call);
}

// The order in which Mmad visits the fractals changes no result.
inline void SetMMRowMajor() {}
inline void SetMMColumnMajor() {}
inline void SetMMLayoutTransform(bool) {}

}  // namespace AscendC
