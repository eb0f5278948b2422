#include "bulk.h"

#include <cstring>

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

#include "pool.h"
#include "settings.h"

namespace hostacl {
namespace {

// Smaller jobs are over before another thread could help.
constexpr size_t kLeastSharedBytes = 1 << 20;
// Blocks are small enough to balance, and at most a huge page, so that two threads seldom fault on one.
constexpr size_t kLeastBlockBytes = 256 << 10;
constexpr size_t kMostBlockBytes = 2 << 20;
constexpr size_t kBlocksPerThread = 8;

size_t block_bytes(size_t size) {
    if (size < kLeastSharedBytes) return kLeastSharedBytes;
    const size_t share = size / (settings().threads * kBlocksPerThread);
    return std::clamp(share - share % kLeastBlockBytes, kLeastBlockBytes, kMostBlockBytes);
}

void copy_cached(char* to, const char* from, uint8_t, size_t size) { std::memcpy(to, from, size); }

// Does not read the destination first. memcpy decides that by the size of one call, which is only a block.
void copy_past_cache(char* to, const char* from, uint8_t, size_t size) {
    size_t done = 0;
#if defined(__x86_64__)
    constexpr size_t kPrefetchBytes = 1024;  // about what arrives during one trip to memory
    done = std::min(size, -reinterpret_cast<uintptr_t>(to) % kCacheLine);
    std::memcpy(to, from, done);
    for (; done + kCacheLine <= size; done += kCacheLine) {
        const auto* source = reinterpret_cast<const __m128i*>(from + done);
        __builtin_prefetch(from + done + kPrefetchBytes);
        auto* target = reinterpret_cast<__m128i*>(to + done);
        const __m128i line[] = {_mm_loadu_si128(source), _mm_loadu_si128(source + 1),
                                _mm_loadu_si128(source + 2), _mm_loadu_si128(source + 3)};
        for (const __m128i& part : line) _mm_stream_si128(target++, part);
    }
    _mm_sfence();
#endif
    std::memcpy(to + done, from + done, size - done);
}

// memset may use instructions that bypass the cache.
void fill_cached(char* to, const char*, uint8_t value, size_t size) {
    using Vector = uint8_t __attribute__((vector_size(16)));
    const Vector pattern = Vector{} + value;
    size_t done = 0;
    for (; done + kCacheLine <= size; done += kCacheLine) {
        for (size_t part = 0; part < kCacheLine; part += sizeof pattern) {
            std::memcpy(to + done + part, &pattern, sizeof pattern);
        }
        asm volatile("" ::: "memory");  // or the compiler turns the loop back into memset
    }
    std::memset(to + done, value, size - done);
}

void fill_any_way(char* to, const char*, uint8_t value, size_t size) { std::memset(to, value, size); }

void read_lines(char* start, const char*, uint8_t, size_t size) {
    for (size_t done = 0; done < size; done += kCacheLine) static_cast<volatile char*>(start)[done];
}

}  // namespace

Bulk::Bulk(Step step, void* to, const void* from, uint8_t value, size_t size)
    : step_(step),
      to_(static_cast<char*>(to)),
      from_(static_cast<const char*>(from)),
      value_(value),
      size_(size) {}

Bulk Bulk::copy(void* to, const void* from, size_t size) {
    const bool fits_cache = size <= settings().cache_bytes / 4;  // both sides, in the half one can count on
    return {fits_cache ? copy_cached : copy_past_cache, to, from, 0, size};
}

Bulk Bulk::fill(void* to, uint8_t value, size_t size) { return {fill_cached, to, nullptr, value, size}; }

Bulk Bulk::overwrite(void* to, uint8_t value, size_t size) {
    return {fill_any_way, to, nullptr, value, size};
}

Bulk Bulk::prefetch(void* start, size_t size) { return {read_lines, start, nullptr, 0, size}; }

Launch Bulk::launch() const {
    const size_t bytes = block_bytes(size_);
    return {run_block, static_cast<uint32_t>((size_ + bytes - 1) / bytes), this, sizeof *this};
}

void Bulk::run_now() const {
    size_ < kLeastSharedBytes ? step_(to_, from_, value_, size_) : pool().run_now(launch());
}

void Bulk::run_block(uint32_t block, uint32_t, const void* args) {
    const Bulk& job = *static_cast<const Bulk*>(args);
    const size_t bytes = block_bytes(job.size_);
    const size_t start = block * bytes;
    const char* const from = job.from_ ? job.from_ + start : nullptr;
    job.step_(job.to_ + start, from, job.value_, std::min(bytes, job.size_ - start));
}

}  // namespace hostacl
