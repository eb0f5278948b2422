#include "reduce.h"

#include "simd/simd.h"

namespace hccl::SIMD_ISA {
namespace {

// Every float type accumulates in fp32, and is rounded once.
template <typename T>
struct Floats {
    using Element = T;
    static constexpr uint64_t kLanes = simd::lanes;
    static simd::f32 load(const T* from) { return simd::load(from); }
    static void store(T* to, simd::f32 values) { simd::store(to, values); }
};

template <typename T>
struct Integers {
    using Element = T;
    typedef T Vector __attribute__((vector_size(sizeof(simd::f32))));
    static constexpr uint64_t kLanes = sizeof(Vector) / sizeof(T);
    static Vector load(const T* from) { return simd::load_packed<Vector>(from); }
    static void store(T* to, Vector values) { simd::store_packed(to, values); }
};

struct Span {
    const Buffers* buffers;
    uint32_t ranks;
    uint64_t begin;
    uint64_t end;
};

// One vector's worth at `index`; only `count` elements of it unless kIsWhole.
template <typename Lanes, bool kIsWhole, typename Combine>
void reduce_vector(const Span& span, uint64_t index, uint64_t count, Combine combine) {
    using T = typename Lanes::Element;
    T padded[Lanes::kLanes] = {};
    const auto load = [&](uint32_t rank) {
        const T* const from = static_cast<const T*>(span.buffers[rank].send) + index;
        if (!kIsWhole) std::memcpy(padded, from, count * sizeof(T));
        return Lanes::load(kIsWhole ? from : padded);
    };
    auto total = load(0);
    for (uint32_t rank = 1; rank < span.ranks; ++rank) total = combine(total, load(rank));
    Lanes::store(padded, total);
    for (uint32_t rank = 0; rank < span.ranks; ++rank) {
        T* const to = static_cast<T*>(span.buffers[rank].receive) + index;
        std::memcpy(to, padded, kIsWhole ? sizeof padded : count * sizeof(T));
    }
}

template <typename Lanes, typename Combine>
void reduce_span(const Span span, Combine combine) {
    uint64_t index = span.begin;
    for (; index + Lanes::kLanes <= span.end; index += Lanes::kLanes) {
        reduce_vector<Lanes, true>(span, index, Lanes::kLanes, combine);
    }
    if (index < span.end) reduce_vector<Lanes, false>(span, index, span.end - index, combine);
}

// Sums and products use `Wrapping` lanes, whose overflow is defined. A NaN wins a maximum or minimum.
template <typename Lanes, typename Wrapping = Lanes>
void reduce_by(const Span& span, HcclReduceOp op) {
    switch (op) {
        case HCCL_REDUCE_SUM:
            return reduce_span<Wrapping>(span, [](auto a, auto b) { return a + b; });
        case HCCL_REDUCE_PROD:
            return reduce_span<Wrapping>(span, [](auto a, auto b) { return a * b; });
        case HCCL_REDUCE_MAX:
            return reduce_span<Lanes>(span, [](auto a, auto b) { return ((a > b) | (a != a)) ? a : b; });
        default:
            return reduce_span<Lanes>(span, [](auto a, auto b) { return ((a < b) | (a != a)) ? a : b; });
    }
}

}  // namespace

void reduce(const Buffers* buffers, uint32_t ranks, uint64_t begin, uint64_t end, HcclDataType type,
            HcclReduceOp op) {
    const Span span{buffers, ranks, begin, end};
    switch (type) {
        case HCCL_DATA_TYPE_INT8:
            return reduce_by<Integers<int8_t>, Integers<uint8_t>>(span, op);
        case HCCL_DATA_TYPE_INT16:
            return reduce_by<Integers<int16_t>, Integers<uint16_t>>(span, op);
        case HCCL_DATA_TYPE_INT32:
            return reduce_by<Integers<int32_t>, Integers<uint32_t>>(span, op);
        case HCCL_DATA_TYPE_INT64:
            return reduce_by<Integers<int64_t>, Integers<uint64_t>>(span, op);
        case HCCL_DATA_TYPE_FP16:
            return reduce_by<Floats<simd::fp16>>(span, op);
        case HCCL_DATA_TYPE_BFP16:
            return reduce_by<Floats<simd::bf16>>(span, op);
        default:
            return reduce_by<Floats<float>>(span, op);
    }
}

}  // namespace hccl::SIMD_ISA
