// Tells host code about the chip that the model imitates.
#pragma once

#include <cstdint>

#include "ascendc_model.h"

namespace fe {
class PlatFormInfos;
}

enum class NpuArch : uint32_t { DAV_1001 = 1001, DAV_2002 = 2002, DAV_2201 = 2201, DAV_3002 = 3002, DAV_3510 = 3510, DAV_5102 = 5102, DAV_RESV = 0xFFFF };

namespace ascendc {
__attribute__((visibility("default"))) const ascendcChip& imitated_chip();
}

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class SocVersion {
    ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_55, ASCEND910_95 = ASCEND950, ASCEND910_93 = 12,
    KIRINX90 = 20, KIRIN9030, RESERVED_VERSION = 99999
};
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos*) {}

    SocVersion GetSocVersion() const { return SocVersion::ASCEND910B; }
    NpuArch GetCurNpuArch() const { return NpuArch::DAV_2201; }
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetCoreNumAiv() const { return ascendc::imitated_chip().vectorCores; }
    uint32_t GetCoreNumAic() const { return ascendc::imitated_chip().cubeCores; }
    uint32_t GetCoreNumVector() const { return 0; }
    uint32_t GetLibApiWorkSpaceSize() const { return 16 << 20; }

    // The sizes of L2 and HBM are those of a 910B3. CANN keeps 256 bytes of UB and of L1 for the Matmul class.
    void GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const {
        constexpr uint64_t kibibytes[] = {64, 64, 128, 512, 192 << 10, 192, 64 << 20, 2, 1, 0};
        bytes = kibibytes[int(memory)] << 10;
        if (memory == CoreMemType::UB || memory == CoreMemType::L1) bytes -= 256;
        if (memory == CoreMemType::UB) bytes -= reserved_bytes_;
    }
    void ReserveLocalMemory(ReservedSize size) { reserved_bytes_ = 8192 << int(size); }

    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubes, uint32_t vectors) const {
        if (cubes == 0 || vectors < cubes) return slices;
        return (slices + vectors / cubes - 1) / (vectors / cubes);
    }
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubes, uint32_t vectors) const {
        return CalcTschBlockDim(slices, cubes, vectors);
    }

private:
    uint32_t reserved_bytes_ = 0;
};

class PlatformAscendCManager {
public:
    static PlatformAscendC* GetInstance(const char* = nullptr) {
        static PlatformAscendC platform(nullptr);
        return &platform;
    }
};

}  // namespace platform_ascendc
