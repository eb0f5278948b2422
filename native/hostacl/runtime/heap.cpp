#include "heap.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>

namespace hostacl {
namespace {

constexpr size_t kPage = 2 << 20;            // a huge page
constexpr size_t kSegmentBytes = 512 << 20;  // only address space; larger requests get a segment each
constexpr size_t kKeptPages = (128 << 20) / kPage;

size_t pages_for(size_t bytes) { return (bytes + kPage - 1) / kPage; }

// One page more than `size`, to start on a page's edge.
void* map_for(size_t size) {
    void* mapping = mmap(nullptr, size + kPage, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return mapping == MAP_FAILED ? nullptr : mapping;
}

}  // namespace

Heap::Segment::Segment(void* mapping, size_t size)
    : mapping_(mapping),
      base_(static_cast<char*>(mapping) + -reinterpret_cast<uintptr_t>(mapping) % kPage),
      size_(size),
      free_{{0, size}},
      is_resident_(size / kPage) {
    madvise(base_, size_, MADV_HUGEPAGE);  // a hint: small pages work too
}

Heap::Segment::~Segment() { munmap(mapping_, size_ + kPage); }

// The lowest range that fits: those are the pages that trim() keeps.
char* Heap::Segment::allocate(size_t size) {
    const auto fit =
        std::find_if(free_.begin(), free_.end(), [&](auto range) { return range.second >= size; });
    if (fit == free_.end()) return nullptr;
    const auto [offset, room] = *fit;
    if (room > size) free_[offset + size] = room - size;
    free_.erase(fit);
    std::fill(is_resident_.begin() + offset / kPage, is_resident_.begin() + pages_for(offset + size), true);
    return base_ + offset;
}

void Heap::Segment::release(char* start, size_t size) {
    const auto merge_with_next = [&](auto range) {
        const auto next = std::next(range);
        if (next == free_.end() || range->first + range->second != next->first) return;
        range->second += next->second;
        free_.erase(next);
    };
    const auto range = free_.emplace(start - base_, size).first;
    merge_with_next(range);
    if (range != free_.begin()) merge_with_next(std::prev(range));
}

void Heap::Segment::trim(size_t& budget) {
    for (const auto& [offset, size] : free_) {
        const auto end = is_resident_.begin() + (offset + size) / kPage;
        auto page = is_resident_.begin() + pages_for(offset);
        for (; page < end && budget > 0; ++page) budget -= *page;
        if (page >= end || std::find(page, end, true) == end) continue;
        madvise(base_ + (page - is_resident_.begin()) * kPage, (end - page) * kPage, MADV_DONTNEED);
        std::fill(page, end, false);
    }
}

bool Heap::Segment::contains(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(base_) < size_;
}

size_t Heap::Segment::resident_pages() const {
    return std::count(is_resident_.begin(), is_resident_.end(), true);
}

char* Heap::allocate(size_t size) {
    for (Segment& segment : segments_) {
        if (char* start = segment.allocate(size)) return start;
    }
    const size_t least = pages_for(size) * kPage;
    for (const size_t bytes : {std::max(least, kSegmentBytes), least}) {  // the second is for `ulimit -v`
        if (void* mapping = map_for(bytes)) return segments_.emplace_back(mapping, bytes).allocate(size);
    }
    return nullptr;
}

void Heap::release(char* start, size_t size) {
    size_t budget = kKeptPages;
    for (Segment& segment : segments_) {
        if (segment.contains(start)) segment.release(start, size);
        segment.trim(budget);
    }
    segments_.remove_if(
        [](const Segment& segment) { return segment.is_unused() && !segment.resident_pages(); });
}

bool Heap::contains(const void* address) const {
    return std::any_of(segments_.begin(), segments_.end(),
                       [&](const Segment& segment) { return segment.contains(address); });
}

size_t Heap::resident_bytes() const {
    size_t pages = 0;
    for (const Segment& segment : segments_) pages += segment.resident_pages();
    return pages * kPage;
}

}  // namespace hostacl
