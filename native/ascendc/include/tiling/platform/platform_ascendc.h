// Tells host code about the chip that the model imitates.
#pragma once

#include <cstdint>

#include "ascendc_model.h"

namespace fe {
class PlatFormInfos;
}

namespace ascendc {
__attribute__((visibility("default"))) const ascendcChip& imitated_chip();
}

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class SocVersion { ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_93, RESERVED_VERSION = 99999 };

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos*) {}

    SocVersion GetSocVersion() const { return SocVersion::ASCEND910B; }
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetCoreNumAiv() const { return ascendc::imitated_chip().vectorCores; }
    uint32_t GetCoreNumAic() const { return ascendc::imitated_chip().cubeCores; }
    uint32_t GetCoreNumVector() const { return 0; }
    uint32_t GetLibApiWorkSpaceSize() const { return 16 << 20; }

    // The sizes of L2 and HBM are those of a 910B3.
    void GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const {
        constexpr uint64_t kibibytes[] = {64, 64, 128, 512, 192 << 10, 192, 64 << 20, 2, 1, 0};
        bytes = kibibytes[int(memory)] << 10;
    }

    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubes, uint32_t vectors) const {
        if (cubes == 0 || vectors < cubes) return slices;
        return (slices + vectors / cubes - 1) / (vectors / cubes);
    }
};

class PlatformAscendCManager {
public:
    static PlatformAscendC* GetInstance(const char* = nullptr) {
        static PlatformAscendC platform(nullptr);
        return &platform;
    }
};

}  // namespace platform_ascendc
