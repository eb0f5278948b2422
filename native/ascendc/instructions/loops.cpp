#include "loops.h"

#include "simd/simd.h"

namespace ascendc::SIMD_ISA {
namespace {

using simd::f32;
using simd::u32;

template <class Function>
f32 each_lane(f32 x, Function function) {
    for (int lane = 0; lane < simd::lanes; ++lane) x[lane] = function(x[lane]);
    return x;
}

f32 relu(f32 x) { return x <= 0 ? f32{} : x; }

// Max and Min pass a NaN on, and take -0 for less than 0.
f32 larger(f32 a, f32 b) { return a == b ? f32(u32(a) & u32(b)) : ((a > b) | (a != a)) ? a : b; }
f32 smaller(f32 a, f32 b) { return a == b ? f32(u32(a) | u32(b)) : ((a < b) | (a != a)) ? a : b; }

template <Operation kOperation>
f32 apply([[maybe_unused]] f32 dst, f32 a, [[maybe_unused]] f32 b) {
    switch (kOperation) {
        case Operation::abs: return simd::abs(a);
        case Operation::exp: return each_lane(a, [](float x) { return __builtin_expf(x); });
        case Operation::ln: return each_lane(a, [](float x) { return __builtin_logf(x); });
        case Operation::reciprocal: return 1 / a;
        case Operation::rsqrt: return 1 / simd::sqrt(a);
        case Operation::sqrt: return simd::sqrt(a);
        case Operation::relu: return relu(a);
        case Operation::add: return a + b;
        case Operation::sub: return a - b;
        case Operation::mul: return a * b;
        case Operation::div: return a / b;
        case Operation::max: return larger(a, b);
        case Operation::min: return smaller(a, b);
        case Operation::add_relu: return relu(a + b);
        case Operation::sub_relu: return relu(a - b);
        case Operation::leaky_relu: return a < 0 ? a * b : a;
        case Operation::mul_add_dst: return a * b + dst;
        case Operation::mul_dst_add: return a * dst + b;
        case Operation::mul_dst_add_relu: return relu(a * dst + b);
        default: return a;
    }
}

// To the nearest, the lowest bit of a float changes nothing but a tie.
f32 break_ties_away(f32, f32 a, f32) { return simd::abs(a) < __builtin_inff() ? f32(u32(a) | 1) : a; }

// The tail takes the same path through a padded copy, so that each function is compiled once.
template <class To, class From>
void run_tail(ElementLoop loop, To* dst, const From* src0, const From* src1, float scalar, uint32_t count) {
    f32 result{}, a{}, b{};
    std::memcpy(&result, dst, count * sizeof(To));
    std::memcpy(&a, src0, count * sizeof(From));
    if (src1) std::memcpy(&b, src1, count * sizeof(From));
    loop(&result, &a, src1 ? &b : nullptr, scalar, simd::lanes);
    std::memcpy(static_cast<void*>(dst), &result, count * sizeof(To));
}

template <class To, class From, f32 (*kFunction)(f32, f32, f32)>
void map(void* target, const void* first, const void* second, float scalar, uint32_t count) {
    auto* dst = static_cast<To*>(target);
    const auto *src0 = static_cast<const From*>(first), *src1 = static_cast<const From*>(second);
    const size_t whole = count / simd::lanes * simd::lanes;
    if (src1) {
        for (size_t at = 0; at < whole; at += simd::lanes) {
            simd::store(dst + at, kFunction(simd::load(dst + at), simd::load(src0 + at), simd::load(src1 + at)));
        }
    } else {
        const f32 b = simd::broadcast(scalar);
#pragma GCC unroll 2
        for (size_t at = 0; at < whole; at += simd::lanes) {
            simd::store(dst + at, kFunction(simd::load(dst + at), simd::load(src0 + at), b));
        }
    }
    if (whole == count) return;
    run_tail(map<To, From, kFunction>, dst + whole, src0 + whole, src1 ? src1 + whole : src1, scalar, count - whole);
}

// The slowest step of most bfloat16 kernels. Split into their halves, 16 floats round in one vector.
void round_to_bfloat16(void* target, const void* source, const void*, float, uint32_t count) {
    auto* dst = static_cast<simd::bf16*>(target);
    const auto* src = static_cast<const float*>(source);
    size_t at = 0;
#if defined(__AVX2__) && !defined(__AVX512F__)
    const __m256i by_half = _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15));
    __m256 nans{};
    for (; at + 16 <= count; at += 16) {
        const __m256 a = _mm256_loadu2_m128(src + at + 8, src + at), b = _mm256_loadu2_m128(src + at + 12, src + at + 4);
        nans = _mm256_or_ps(nans, _mm256_cmp_ps(a, b, _CMP_UNORD_Q));
        const __m256i first = _mm256_shuffle_epi8(__m256i(a), by_half), second = _mm256_shuffle_epi8(__m256i(b), by_half);
        const __m256i low = _mm256_unpacklo_epi64(first, second), high = _mm256_unpackhi_epi64(first, second);
        // The top bit of this mean is the carry of low + 0x7fff + (high & 1).
        const __m256i mean = _mm256_avg_epu16(low, (high & _mm256_set1_epi16(1)) | _mm256_set1_epi16(0x7ffe));
        simd::store_packed(dst + at, _mm256_add_epi16(high, _mm256_srli_epi16(mean, 15)));
    }
    if (_mm256_movemask_ps(nans)) at = 0;
#endif
    map<simd::bf16, float, apply<Operation::copy>>(dst + at, src + at, nullptr, 0, count - at);
}

template <class T, Operation... kChoices>
ElementLoop loop_among(Operation operation) {
    ElementLoop loop = nullptr;
    ((loop = operation == kChoices ? map<T, T, apply<kChoices>> : loop), ...);
    return loop;
}

template <class T>
ElementLoop loop_of(Operation operation) {
    using O = Operation;
    return loop_among<T, O::abs, O::exp, O::ln, O::reciprocal, O::rsqrt, O::sqrt, O::relu, O::add, O::sub, O::mul,
                      O::div, O::max, O::min, O::add_relu, O::sub_relu, O::leaky_relu, O::mul_add_dst,
                      O::mul_dst_add, O::mul_dst_add_relu>(operation);
}

ElementLoop arithmetic(Operation operation, Type dst, Type src) {
    if (dst != src) return map<float, simd::fp16, apply<Operation::mul_add_dst>>;
    return dst == Type::float32 ? loop_of<float>(operation) : loop_of<simd::fp16>(operation);
}

template <class To>
void widen_int8(void* target, const void* source, const void*, float, uint32_t count) {
    constexpr uint32_t kStep = 64;
    const auto* const src = static_cast<const int8_t*>(source);
    int8_t narrow[kStep] = {};
    float wide[kStep];
    for (uint32_t at = 0; at < count; at += kStep) {
        count - at < kStep ? std::memcpy(narrow, src + at, count - at) : std::memcpy(narrow, src + at, kStep);
        for (uint32_t each = 0; each < kStep; ++each) wide[each] = narrow[each];
        map<To, float, apply<Operation::copy>>(static_cast<To*>(target) + at, wide, nullptr, 0, count - at < kStep ? count - at : kStep);
    }
}

ElementLoop cast(Type to, Type from, bool ties_away) {
    constexpr auto same = apply<Operation::copy>;
    if (from == Type::int8) return to == Type::float16 ? widen_int8<simd::fp16> : widen_int8<float>;
    if (to == Type::float32 && from == Type::float16) return map<float, simd::fp16, same>;
    if (to == Type::float32 && from == Type::bfloat16) return map<float, simd::bf16, same>;
    if (from != Type::float32) return nullptr;
    if (to == Type::float16) return ties_away ? map<simd::fp16, float, break_ties_away> : map<simd::fp16, float, same>;
    if (to == Type::bfloat16) return ties_away ? map<simd::bf16, float, break_ties_away> : round_to_bfloat16;
    return nullptr;
}

// Eight sums in flight hide the latency of a multiply-add.
template <int kRows>
void multiply_rows(float* c, size_t ldc, const float* a, size_t lda, const float* b, size_t ldb, uint32_t k) {
    constexpr int kVectors = 16 / simd::lanes;
    f32 sums[kRows * kVectors];
#pragma GCC unroll 16
    for (int at = 0; at < kRows * kVectors; ++at) sums[at] = simd::load(c + at / kVectors * ldc + at % kVectors * simd::lanes);
    for (size_t step = 0; step < k; ++step, b += ldb) {
#pragma GCC unroll 16
        for (int at = 0; at < kRows * kVectors; ++at) {
            sums[at] = simd::fma(simd::broadcast(a[at / kVectors * lda + step]), simd::load(b + at % kVectors * simd::lanes), sums[at]);
        }
    }
#pragma GCC unroll 16
    for (int at = 0; at < kRows * kVectors; ++at) simd::store(c + at / kVectors * ldc + at % kVectors * simd::lanes, sums[at]);
}

void multiply(float* c, size_t ldc, const float* a, size_t lda, const float* b, size_t ldb, uint32_t m, uint32_t n, uint32_t k) {
    constexpr int kRows = simd::lanes / 2;
    for (size_t column = 0; column < n; column += 16) {
        size_t row = 0;
        for (; row + kRows <= m; row += kRows) multiply_rows<kRows>(c + row * ldc + column, ldc, a + row * lda, lda, b + column, ldb, k);
        for (; row < m; ++row) multiply_rows<1>(c + row * ldc + column, ldc, a + row * lda, lda, b + column, ldb, k);
    }
}

// Interleaving the upper four rows of a square of 8 by 8 with the lower four, three times over, transposes it.
void transpose_16_bits(void* target, const void* source) {
    using Row = uint16_t __attribute__((vector_size(16)));
    auto* const to = static_cast<uint16_t*>(target);
    const auto* const from = static_cast<const uint16_t*>(source);
    for (int square = 0; square < 4; ++square) {
        const int top = square / 2 * 8, left = square % 2 * 8;
        Row rows[8], next[8];
#pragma GCC unroll 8
        for (int row = 0; row < 8; ++row) rows[row] = simd::load_packed<Row>(from + (top + row) * 16 + left);
#pragma GCC unroll 3
        for (int round = 0; round < 3; ++round) {
#pragma GCC unroll 4
            for (int row = 0; row < 4; ++row) {
                const Row a = rows[row], b = rows[row + 4];
                next[2 * row] = Row{a[0], b[0], a[1], b[1], a[2], b[2], a[3], b[3]};
                next[2 * row + 1] = Row{a[4], b[4], a[5], b[5], a[6], b[6], a[7], b[7]};
            }
#pragma GCC unroll 8
            for (int row = 0; row < 8; ++row) rows[row] = next[row];
        }
#pragma GCC unroll 8
        for (int row = 0; row < 8; ++row) simd::store_packed(to + (left + row) * 16 + top, rows[row]);
    }
}

void fill(uint32_t* to, uint32_t count, uint32_t value) {
    for (size_t at = 0; at < count; ++at) to[at] = value;
}

uint32_t largest(const uint32_t* from, uint32_t count) {
    uint32_t most = 0;
    for (size_t at = 0; at < count; ++at) most = from[at] > most ? from[at] : most;
    return most;
}

void stream(uint8_t* to, const uint8_t* from, size_t bytes) {
    constexpr size_t kLine = 64;
    size_t at = -uintptr_t(to) % kLine < bytes ? -uintptr_t(to) % kLine : bytes;
    std::memcpy(to, from, at);
    for (; at + kLine <= bytes; at += kLine) {
        for (size_t part = 0; part < kLine; part += sizeof(f32)) {
            simd::stream_packed(to + at + part, simd::load_packed<f32>(from + at + part));
        }
    }
    std::memcpy(to + at, from + at, bytes - at);
}

}  // namespace

Loops make_loops() { return {arithmetic, cast, multiply, transpose_16_bits, fill, largest, stream, simd::stream_fence}; }

}  // namespace ascendc::SIMD_ISA
