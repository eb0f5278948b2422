// The compiler's lower-case built-ins, which take raw addresses. Its automatic sync does not follow those.
#pragma once

#include "cast.h"
#include "compare.h"
#include "copy.h"
#include "fill.h"
#include "rearrange.h"
#include "reduce.h"
#include "sync.h"

namespace ascendc {

template <class T>
AscendC::LocalTensor<std::remove_cv_t<T>> in_ub(const Call& call, T* pointer) {
    return AscendC::LocalTensor<std::remove_cv_t<T>>(tensor_at(call, uintptr_t(pointer)));
}

inline Global in_gm(const void* pointer) { return {(uint8_t*)pointer, (const uint8_t*)pointer}; }

inline Rows bursts(uint16_t count, uint16_t blocks, uint16_t source_gap, uint16_t target_gap) {
    return rows_of<uint8_t>({count, blocks, source_gap, target_gap});
}

}  // namespace ascendc

#define ASCENDC_HERE(name) ascendc::Call call = ascendc::Call(#name)

inline void icache_preload(int64_t) {}
inline int64_t get_block_idx() { return ascendc::block_place().block; }
inline int64_t get_block_num() { return ascendc::block_place().blocks; }
inline int64_t get_subblockid() { return ascendc::block_place().sub_block; }
inline int64_t get_subblockdim() { return ascendc::block_place().sub_blocks; }

// A place in UB, to be cast to a pointer.
inline uint64_t get_imm(uint32_t address, ASCENDC_HERE(get_imm)) {
    return ascendc::expose_address(call, ascendc::tensor_at(call, address));
}

inline void pipe_barrier(pipe_t pipe, ASCENDC_HERE(pipe_barrier)) { ascendc::pipe_barrier(call, pipe); }
inline void set_flag(pipe_t from, pipe_t to, int32_t id, ASCENDC_HERE(set_flag)) {
    ascendc::set_flag(call, AscendC::HardEvent(ascendc::event_between(from, to)), id);
}
inline void wait_flag(pipe_t from, pipe_t to, int32_t id, ASCENDC_HERE(wait_flag)) {
    ascendc::wait_flag(call, AscendC::HardEvent(ascendc::event_between(from, to)), id);
}

inline void set_mask_count(ASCENDC_HERE(set_mask_count)) { AscendC::SetMaskCount(call); }
inline void set_mask_norm(ASCENDC_HERE(set_mask_norm)) { AscendC::SetMaskNorm(call); }
inline void set_vector_mask(uint64_t high, uint64_t low, ASCENDC_HERE(set_vector_mask)) { ascendc::set_mask_words(call, high, low); }
inline void set_cmpmask(const void* src, ASCENDC_HERE(set_cmpmask)) {
    ascendc::load_compare_register(call, ascendc::tensor_at(call, uintptr_t(src)));
}
inline void get_cmpmask(void* dst, ASCENDC_HERE(get_cmpmask)) {
    ascendc::store_compare_register(call, ascendc::tensor_at(call, uintptr_t(dst)));
}
inline void set_mov_pad_val(uint64_t bits, ASCENDC_HERE(set_mov_pad_val)) { AscendC::SetPadValue(bits, call); }
inline int64_t get_rsvd_cnt(ASCENDC_HERE(get_rsvd_cnt)) { return ascendc::kept_count(call); }

inline void set_atomic_none(ASCENDC_HERE(set_atomic_none)) { ascendc::set_atomic(call, ascendc::Atomic::none); }
inline void set_atomic_add(ASCENDC_HERE(set_atomic_add)) { ascendc::set_atomic(call, ascendc::Atomic::add); }
inline void set_atomic_f16(ASCENDC_HERE(set_atomic_f16)) { AscendC::SetAtomicType<half>(call); }
inline void set_atomic_f32(ASCENDC_HERE(set_atomic_f32)) { AscendC::SetAtomicType<float>(call); }
inline void set_atomic_s32(ASCENDC_HERE(set_atomic_s32)) { AscendC::SetAtomicType<int32_t>(call); }

#define ASCENDC_RAW_COPY(name, target, source)                                                                  \
    inline void name(void* dst, const void* src, uint8_t, uint16_t count, uint16_t blocks, uint16_t srcGap,     \
                     uint16_t dstGap, ASCENDC_HERE(name)) {                                                     \
        ascendc::copy_rows(call, target, source, ascendc::bursts(count, blocks, srcGap, dstGap));               \
    }

ASCENDC_RAW_COPY(copy_gm_to_ubuf, ascendc::tensor_at(call, uintptr_t(dst)), ascendc::in_gm(src))
ASCENDC_RAW_COPY(copy_ubuf_to_gm, ascendc::in_gm(dst), ascendc::tensor_at(call, uintptr_t(src)))
ASCENDC_RAW_COPY(copy_ubuf_to_ubuf, ascendc::tensor_at(call, uintptr_t(dst)), ascendc::tensor_at(call, uintptr_t(src)))

#define ASCENDC_RAW_PADDED_COPIES(bits)                                                                                 \
    inline void copy_gm_to_ubuf_align_b##bits(void* dst, const void* src, uint8_t, uint16_t count, uint32_t bytes,      \
                                              uint8_t left, uint8_t right, uint32_t srcGap, uint32_t dstGap,            \
                                              ASCENDC_HERE(copy_gm_to_ubuf_align_b##bits)) {                            \
        ascendc::copy_rows(call, ascendc::tensor_at(call, uintptr_t(dst)), ascendc::in_gm(src),                         \
                           {count, bytes, srcGap, dstGap * 32ull, bits / 8, false}, {false, left, right, {}});          \
    }                                                                                                                   \
    inline void copy_ubuf_to_gm_align_b##bits(void* dst, const void* src, uint8_t, uint16_t count, uint32_t bytes,      \
                                              uint8_t, uint8_t, uint32_t srcGap, uint32_t dstGap,                       \
                                              ASCENDC_HERE(copy_ubuf_to_gm_align_b##bits)) {                            \
        ascendc::copy_rows(call, ascendc::in_gm(dst), ascendc::tensor_at(call, uintptr_t(src)),                         \
                           {count, bytes, srcGap * 32ull, dstGap, bits / 8, false});                                    \
    }

ASCENDC_RAW_PADDED_COPIES(8)
ASCENDC_RAW_PADDED_COPIES(16)
ASCENDC_RAW_PADDED_COPIES(32)

#define ASCENDC_RAW_UNARY(name, Name)                                                                             \
    template <class T>                                                                                            \
    void name(T* dst, const T* src, int64_t repeats, uint16_t dstBlk, uint16_t srcBlk, uint8_t dstRep,            \
              uint8_t srcRep, ASCENDC_HERE(name)) {                                                               \
        AscendC::Name<T, false>(ascendc::in_ub(call, dst), ascendc::in_ub(call, src), 0, repeats,                 \
                                {dstBlk, srcBlk, dstRep, srcRep}, call);                                          \
    }

#define ASCENDC_RAW_WITH_SCALAR(name, Name)                                                                       \
    template <class T, class Number>                                                                              \
    void name(T* dst, const T* src, Number scalar, int64_t repeats, uint16_t dstBlk, uint16_t srcBlk,             \
              uint8_t dstRep, uint8_t srcRep, ASCENDC_HERE(name)) {                                               \
        AscendC::Name<T, false>(ascendc::in_ub(call, dst), ascendc::in_ub(call, src), T(scalar), 0, repeats,      \
                                {dstBlk, srcBlk, dstRep, srcRep}, call);                                          \
    }

#define ASCENDC_RAW_BINARY(name, Name)                                                                            \
    template <class T>                                                                                            \
    void name(T* dst, const T* src0, const T* src1, int64_t repeats, uint8_t dstBlk, uint8_t src0Blk,             \
              uint8_t src1Blk, uint8_t dstRep, uint8_t src0Rep, uint8_t src1Rep, ASCENDC_HERE(name)) {            \
        AscendC::Name<T, false>(ascendc::in_ub(call, dst), ascendc::in_ub(call, src0), ascendc::in_ub(call, src1), 0, \
                                repeats, {dstBlk, src0Blk, src1Blk, dstRep, src0Rep, src1Rep}, call);             \
    }

#define ASCENDC_RAW_CAST(name, mode)                                                                              \
    template <class T, class U>                                                                                   \
    void name(T* dst, const U* src, int64_t repeats, uint16_t dstBlk, uint16_t srcBlk, uint8_t dstRep,            \
              uint8_t srcRep, ASCENDC_HERE(name)) {                                                               \
        AscendC::Cast<T, U, false>(ascendc::in_ub(call, dst), ascendc::in_ub(call, src), AscendC::RoundMode::mode, 0, \
                                   repeats, {dstBlk, srcBlk, dstRep, srcRep}, call);                              \
    }

#define ASCENDC_RAW_ROUNDING_CASTS(name)  \
    ASCENDC_RAW_CAST(name##r, CAST_RINT)  \
    ASCENDC_RAW_CAST(name##f, CAST_FLOOR) \
    ASCENDC_RAW_CAST(name##c, CAST_CEIL)  \
    ASCENDC_RAW_CAST(name##a, CAST_ROUND) \
    ASCENDC_RAW_CAST(name##z, CAST_TRUNC)

// vcmp_ fills the compare register. vcmpv_, and vcmpvs_ with a scalar, write the bits to UB.
#define ASCENDC_RAW_COMPARE(suffix, mode)                                                                                  \
    template <class T>                                                                                                     \
    void vcmp_##suffix(const T* src0, const T* src1, uint8_t, uint8_t dstBlk, uint8_t src0Blk, uint8_t src1Blk,            \
                       uint8_t dstRep, uint8_t src0Rep, uint8_t src1Rep, ASCENDC_HERE(vcmp_##suffix)) {                    \
        AscendC::Compare<T, false>(ascendc::in_ub(call, src0), ascendc::in_ub(call, src1), AscendC::CMPMODE::mode, 0,      \
                                   {dstBlk, src0Blk, src1Blk, dstRep, src0Rep, src1Rep}, call);                            \
    }                                                                                                                      \
    template <class T>                                                                                                     \
    void vcmpv_##suffix(uint8_t* dst, const T* src0, const T* src1, int64_t repeats, uint8_t dstBlk, uint8_t src0Blk,      \
                        uint8_t src1Blk, uint8_t dstRep, uint8_t src0Rep, uint8_t src1Rep, ASCENDC_HERE(vcmpv_##suffix)) { \
        AscendC::Compare(ascendc::in_ub(call, dst), ascendc::in_ub(call, src0), ascendc::in_ub(call, src1),                \
                         AscendC::CMPMODE::mode, 0, repeats, {dstBlk, src0Blk, src1Blk, dstRep, src0Rep, src1Rep}, call);  \
    }                                                                                                                      \
    template <class T, class Number>                                                                                       \
    void vcmpvs_##suffix(uint8_t* dst, const T* src, Number scalar, int64_t repeats, uint16_t dstBlk, uint16_t srcBlk,     \
                         uint8_t dstRep, uint8_t srcRep, ASCENDC_HERE(vcmpvs_##suffix)) {                                  \
        AscendC::Compares(ascendc::in_ub(call, dst), ascendc::in_ub(call, src), T(scalar), AscendC::CMPMODE::mode, 0,      \
                          repeats, {dstBlk, srcBlk, dstRep, srcRep}, call);                                                \
    }

#define ASCENDC_RAW_BLOCK_REDUCE(name, Name)                                                                       \
    template <class T>                                                                                             \
    void name(T* dst, const T* src, int32_t repeats, uint16_t dstRep, uint16_t srcBlk, uint16_t srcRep,            \
              ASCENDC_HERE(name)) {                                                                                \
        AscendC::Name<T, false>(ascendc::in_ub(call, dst), ascendc::in_ub(call, src), repeats, 0, dstRep, srcBlk,  \
                                srcRep, call);                                                                     \
    }

enum Order_t : uint8_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

#define ASCENDC_RAW_EXTREME(name, Name)                                                                            \
    template <class T>                                                                                             \
    void name(T* dst, const T* src, int32_t repeats, uint16_t dstRep, uint16_t srcBlk, uint16_t srcRep,            \
              Order_t order, ASCENDC_HERE(name)) {                                                                 \
        AscendC::Name<T, false>(ascendc::in_ub(call, dst), ascendc::in_ub(call, src), 0, repeats, dstRep, srcBlk,  \
                                srcRep, AscendC::ReduceOrder(order), call);                                        \
    }

ASCENDC_RAW_UNARY(vabs, Abs)
ASCENDC_RAW_UNARY(vexp, Exp)
ASCENDC_RAW_UNARY(vln, Ln)
ASCENDC_RAW_UNARY(vrec, Reciprocal)
ASCENDC_RAW_UNARY(vrsqrt, Rsqrt)
ASCENDC_RAW_UNARY(vsqrt, Sqrt)
ASCENDC_RAW_UNARY(vrelu, Relu)
ASCENDC_RAW_UNARY(vnot, Not)
ASCENDC_RAW_WITH_SCALAR(vadds, Adds)
ASCENDC_RAW_WITH_SCALAR(vmuls, Muls)
ASCENDC_RAW_WITH_SCALAR(vmaxs, Maxs)
ASCENDC_RAW_WITH_SCALAR(vmins, Mins)
ASCENDC_RAW_WITH_SCALAR(vlrelu, LeakyRelu)
ASCENDC_RAW_BINARY(vadd, Add)
ASCENDC_RAW_BINARY(vsub, Sub)
ASCENDC_RAW_BINARY(vmul, Mul)
ASCENDC_RAW_BINARY(vdiv, Div)
ASCENDC_RAW_BINARY(vmax, Max)
ASCENDC_RAW_BINARY(vmin, Min)
ASCENDC_RAW_BINARY(vand, And)
ASCENDC_RAW_BINARY(vor, Or)
ASCENDC_RAW_BINARY(vmadd, FusedMulAdd)
ASCENDC_RAW_CAST(vconv_f162f32, CAST_NONE)
ASCENDC_RAW_CAST(vconv_bf162f32, CAST_NONE)
ASCENDC_RAW_CAST(vconv_f322f16, CAST_NONE)
ASCENDC_RAW_CAST(vconv_s322f32, CAST_NONE)
ASCENDC_RAW_CAST(vconv_s82f16, CAST_NONE)
ASCENDC_RAW_CAST(vconv_u82f16, CAST_NONE)
ASCENDC_RAW_CAST(vconv_f162s8, CAST_NONE)
ASCENDC_RAW_CAST(vconv_f162u8, CAST_NONE)
ASCENDC_RAW_CAST(vconv_s162f16, CAST_NONE)
ASCENDC_RAW_CAST(vconv_s162f32, CAST_NONE)
ASCENDC_RAW_CAST(vconv_s322s16, CAST_NONE)
ASCENDC_RAW_CAST(vconv_s322s64, CAST_NONE)
ASCENDC_RAW_CAST(vconv_s642s32, CAST_NONE)
ASCENDC_RAW_CAST(vconv_f322f16o, CAST_ODD)
ASCENDC_RAW_ROUNDING_CASTS(vconv_f322f32)
ASCENDC_RAW_ROUNDING_CASTS(vconv_f322f16)
ASCENDC_RAW_ROUNDING_CASTS(vconv_f322bf16)
ASCENDC_RAW_ROUNDING_CASTS(vconv_f322s16)
ASCENDC_RAW_ROUNDING_CASTS(vconv_f322s32)
ASCENDC_RAW_ROUNDING_CASTS(vconv_f322s64)
ASCENDC_RAW_ROUNDING_CASTS(vconv_f162s8)
ASCENDC_RAW_ROUNDING_CASTS(vconv_f162u8)
ASCENDC_RAW_ROUNDING_CASTS(vconv_f162s16)
ASCENDC_RAW_ROUNDING_CASTS(vconv_f162s32)
ASCENDC_RAW_ROUNDING_CASTS(vconv_bf162s32)
ASCENDC_RAW_ROUNDING_CASTS(vconv_s162f16)
ASCENDC_RAW_ROUNDING_CASTS(vconv_s322f32)
ASCENDC_RAW_ROUNDING_CASTS(vconv_s642f32)
ASCENDC_RAW_COMPARE(lt, LT)
ASCENDC_RAW_COMPARE(gt, GT)
ASCENDC_RAW_COMPARE(eq, EQ)
ASCENDC_RAW_COMPARE(le, LE)
ASCENDC_RAW_COMPARE(ge, GE)
ASCENDC_RAW_COMPARE(ne, NE)
ASCENDC_RAW_BLOCK_REDUCE(vcgadd, BlockReduceSum)
ASCENDC_RAW_BLOCK_REDUCE(vcgmax, BlockReduceMax)
ASCENDC_RAW_BLOCK_REDUCE(vcgmin, BlockReduceMin)
ASCENDC_RAW_BLOCK_REDUCE(vcpadd, PairReduceSum)
ASCENDC_RAW_EXTREME(vcmax, WholeReduceMax)
ASCENDC_RAW_EXTREME(vcmin, WholeReduceMin)

template <class T>
void vcadd(T* dst, const T* src, int32_t repeats, uint16_t dstRep, uint16_t srcBlk, uint16_t srcRep, bool accumulates,
           ASCENDC_HERE(vcadd)) {
    if (accumulates) ascendc::refuse(call, "its accumulating mode");
    AscendC::WholeReduceSum<T, false>(ascendc::in_ub(call, dst), ascendc::in_ub(call, src), 0, repeats, dstRep, srcBlk,
                                      srcRep, AscendC::ReduceOrder::ORDER_ONLY_VALUE, call);
}

template <class T, class Number>
void vector_dup(T* dst, Number value, int64_t repeats, uint16_t dstBlk, uint16_t, uint8_t dstRep, uint8_t,
                ASCENDC_HERE(vector_dup)) {
    AscendC::Duplicate<T, false>(ascendc::in_ub(call, dst), T(value), 0, repeats, dstBlk, dstRep, call);
}

template <class T>
void vbrcb(T* dst, const T* src, uint16_t dstBlk, uint16_t dstRep, int64_t repeats, ASCENDC_HERE(vbrcb)) {
    AscendC::Brcb(ascendc::in_ub(call, dst), ascendc::in_ub(call, src), repeats, {dstBlk, dstRep}, call);
}

// With a scalar, which set_cmpmask gave, src1 holds the bits.
template <class T>
void vsel(T* dst, const T* src0, const void* src1, int64_t repeats, uint8_t dstBlk, uint8_t src0Blk, uint8_t src1Blk,
          uint8_t dstRep, uint8_t src0Rep, uint8_t src1Rep, uint8_t mode = 0, ASCENDC_HERE(vsel)) {
    const AscendC::BinaryRepeatParams params{dstBlk, src0Blk, src1Blk, dstRep, src0Rep, src1Rep};
    const auto to = ascendc::in_ub(call, dst), first = ascendc::in_ub(call, src0), second = ascendc::in_ub(call, (const T*)src1);
    if (AscendC::SELMODE(mode) == AscendC::SELMODE::VSEL_TENSOR_SCALAR_MODE) return AscendC::Select(to, second, first, repeats, params, call);
    ascendc::choose_tensors(call, to, nullptr, first, second, AscendC::SELMODE(mode), ascendc::repeated(0, repeats, false), params);
}

// `base` is an address in UB.
template <class T>
void vgather(T* dst, const uint32_t* offsets, uint32_t base, uint16_t dstRep, int64_t repeats, ASCENDC_HERE(vgather)) {
    ASCENDC_TAKES_16_OR_32_BITS(vgather, T);
    ascendc::gather_elements(call, {ascendc::in_ub(call, dst), 1, dstRep}, ascendc::tensor_at(call, 0),
                             ascendc::in_ub(call, offsets).local, ascendc::tensor_at(call, base).address,
                             ascendc::repeated(0, repeats, false));
}

template <class T>
void vreducev2(T* dst, const T* src0, const T* src1, uint16_t repeats, uint8_t src0Blk, uint8_t pattern, uint16_t src0Rep,
               uint8_t src1Rep, ASCENDC_HERE(vreducev2)) {
    ASCENDC_TAKES_16_OR_32_BITS(vreducev2, T);
    const ascendc::Local bits = ascendc::in_ub(call, src1).local;
    ascendc::gather_by_bits_under_mask(call, ascendc::in_ub(call, dst), ascendc::in_ub(call, src0).local,
                                       pattern ? nullptr : &bits, pattern, {src0Blk, repeats, src0Rep, src1Rep});
}

#undef ASCENDC_RAW_EXTREME
#undef ASCENDC_RAW_COMPARE
#undef ASCENDC_RAW_BLOCK_REDUCE
#undef ASCENDC_RAW_ROUNDING_CASTS
#undef ASCENDC_RAW_CAST
#undef ASCENDC_RAW_BINARY
#undef ASCENDC_RAW_WITH_SCALAR
#undef ASCENDC_RAW_UNARY
#undef ASCENDC_RAW_PADDED_COPIES
#undef ASCENDC_RAW_COPY
#undef ASCENDC_HERE
