// Copies and fills, cut into blocks for the pool.
#pragma once

#include <cstddef>
#include <cstdint>

#include "scheduler.h"

namespace hostacl {

class Bulk {
public:
    static Bulk copy(void* to, const void* from, size_t size);

    // Goes through the cache, so that filling a large buffer evicts it.
    static Bulk fill(void* to, uint8_t value, size_t size);

    // Fills in whichever way is fastest.
    static Bulk overwrite(void* to, uint8_t value, size_t size);

    // Reads the bytes into the cache.
    static Bulk prefetch(void* start, size_t size);

    // Points at this object.
    Launch launch() const;

    void run_now() const;

private:
    using Step = void (*)(char* to, const char* from, uint8_t value, size_t size);

    Bulk(Step step, void* to, const void* from, uint8_t value, size_t size);
    static void run_block(uint32_t block, uint32_t blocks, const void* args);

    Step step_;
    char* to_;
    const char* from_;
    uint8_t value_;
    size_t size_;
};

}  // namespace hostacl
