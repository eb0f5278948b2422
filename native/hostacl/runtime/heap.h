// Address ranges on huge pages. Freed ranges merge and keep their pages, up to a bound, so later requests
// of any size are served without page faults. Not thread-safe.
#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <vector>

namespace hostacl {

class Heap {
public:
    // Sizes are multiples of this, and so are the addresses.
    static constexpr size_t kAlignment = 512;

    // Null if the system refuses the address space.
    char* allocate(size_t size);
    void release(char* start, size_t size);

    // Whether the address is the heap's, allocated or not.
    bool contains(const void* address) const;

    // Pages in memory, in use or kept.
    size_t resident_bytes() const;

private:
    // One mapping. Offsets count from `base`.
    class Segment {
    public:
        Segment(void* mapping, size_t size);
        Segment(const Segment&) = delete;
        ~Segment();

        char* allocate(size_t size);
        void release(char* start, size_t size);
        // Keeps the lowest free pages while `budget` lasts, and gives the others back to the system.
        void trim(size_t& budget);
        bool contains(const void* address) const;
        bool is_unused() const { return !free_.empty() && free_.begin()->second == size_; }
        size_t resident_pages() const;

    private:
        void* const mapping_;
        char* const base_;
        const size_t size_;
        std::map<size_t, size_t> free_;  // offset to size
        std::vector<bool> is_resident_;  // by huge page
    };

    std::list<Segment> segments_;
};

}  // namespace hostacl
