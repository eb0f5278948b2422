// The Matmul class's tiling. CANN has a struct for kernels and a class with the same bytes for hosts; this is both.
#pragma once

#include <cstddef>
#include <cstdint>

// In the order of their bytes.
#define ASCENDC_CUBE_TILING_FIELDS(F)                                                                                  \
    F(usedCoreNum) F(M) F(N) F(Ka) F(Kb) F(singleCoreM) F(singleCoreN) F(singleCoreK) F(baseM) F(baseN) F(baseK)       \
    F(depthA1) F(depthB1) F(stepM) F(stepN) F(isBias) F(transLength) F(iterateOrder) F(shareMode) F(shareL1Size)       \
    F(shareL0CSize) F(shareUbSize) F(batchM) F(batchN) F(singleBatchM) F(singleBatchN) F(stepKa) F(stepKb)             \
    F(depthAL1CacheUB) F(depthBL1CacheUB) F(dbL0A) F(dbL0B) F(dbL0C) F(ALayoutInfoB) F(ALayoutInfoS) F(ALayoutInfoN)   \
    F(ALayoutInfoG) F(ALayoutInfoD) F(BLayoutInfoB) F(BLayoutInfoS) F(BLayoutInfoN) F(BLayoutInfoG) F(BLayoutInfoD)    \
    F(CLayoutInfoB) F(CLayoutInfoS1) F(CLayoutInfoN) F(CLayoutInfoG) F(CLayoutInfoS2) F(BatchNum) F(mxTypePara)

namespace AscendC::tiling {

struct alignas(8) TCubeTiling {
#define ASCENDC_FIELD(name)                           \
    int32_t name = 0;                                 \
    int32_t get_##name() const { return name; }       \
    void set_##name(int32_t value) { name = value; }
    ASCENDC_CUBE_TILING_FIELDS(ASCENDC_FIELD)
#undef ASCENDC_FIELD

    size_t GetDataSize() const { return sizeof *this; }
    void SaveToBuffer(void* buffer, size_t capacity) const {
        __builtin_memcpy(buffer, this, capacity < sizeof *this ? capacity : sizeof *this);
    }
};

}  // namespace AscendC::tiling

using AscendC::tiling::TCubeTiling;

namespace AscendC {
using tiling::TCubeTiling;
}

namespace optiling {
using AscendC::tiling::TCubeTiling;
}
