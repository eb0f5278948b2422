// The Matmul class's template arguments. Most choose among schedules, which change no result.
#pragma once

#include "cube_tiling.h"
#include "tensor.h"

enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum IterateMode : uint8_t {
    ITERATE_MODE_NORMAL = 1,
    ITERATE_MODE_ALL = 2,
    ITERATE_MODE_BATCH = 4,
    ITERATE_MODE_N_BATCH = 8,
    ITERATE_MODE_DEFAULT = 255,
};

// Kernels fill these structs in order, so the order is CANN's.
struct MatmulConfig {
    bool doNorm = false, doBasicBlock = false, doMultiDataLoad = false;
    uint32_t basicM = 0, basicN = 0, basicK = 0;
    bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
    uint32_t doMTE2Preload = 0, singleCoreM = 0, singleCoreN = 0, singleCoreK = 0, stepM = 0, stepN = 0, baseMN = 0, singleCoreMN = 0;
    bool enUnitFlag = true, isPerTensor = false, hasAntiQuantOffset = false, doIBShareNorm = false, doSpecialMDL = false;
    bool enableInit = true;
    BatchMode batchMode = BatchMode::NONE;
    bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true, enableSetTail = true;
    bool enableQuantVector = true, enableSetDefineData = true;
    uint8_t iterateMode = ITERATE_MODE_DEFAULT;
    bool enableReuse = true, enableUBReuse = true, enableL1CacheUB = false, intraBlockPartSum = false;
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType = ScheduleType::INNER_PRODUCT;
    bool enableDoubleCache = false, isBiasBatch = true, enableStaticPadZeros = false, isPartialOutput = false;
    bool enableMixDualMaster = false, isA2B2Shared = false, isEnableChannelSplit = false, enableKdimReorderLoad = false;
    bool isCO1Shared = false;
    uint32_t sharedCO1BufferSize = 64 << 10;
    BatchOutMode bmmOutMode = SINGLE_BATCH;
    bool enableL1BankConflictOptimise = false, enableRelu = false;
};

struct MatmulShapeParams {
    uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK;
};

struct MatmulQuantParams {
    bool isPerTensor, hasAntiQuantOffset;
};

struct MatmulBatchParams {
    bool isNBatch;
    BatchMode batchMode;
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode = SINGLE_BATCH;
};

struct MatmulFuncParams {
    bool intrinsicsCheck, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
    uint32_t doMTE2Preload;
    IterateOrder iterateOrder;
    ScheduleType scheduleType;
    bool enableReuse = true, enableUBReuse, isPartialOutput = false, isA2B2Shared = false, isEnableChannelSplit = false;
    bool enableKdimReorderLoad = false, enableL1BankConflictOptimise = false, enableRelu = false;
};

struct MatmulBiasParams {
    bool enableSetBias = true;
};

constexpr MatmulConfig GetNormalConfig(bool hasLongRows = false, bool isNBatch = false, bool = false,
                                       BatchMode batchMode = BatchMode::BATCH_LESS_THAN_L1, bool = true,
                                       IterateOrder order = IterateOrder::UNDEF, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                                       bool hasUnitFlag = true, bool isDualMaster = false, BatchOutMode outMode = SINGLE_BATCH) {
    MatmulConfig to;
    to.doNorm = true, to.intrinsicsCheck = hasLongRows, to.isNBatch = isNBatch, to.batchMode = batchMode;
    to.iterateOrder = order, to.scheduleType = schedule, to.enUnitFlag = hasUnitFlag;
    to.enableMixDualMaster = isDualMaster, to.bmmOutMode = outMode;
    return to;
}

constexpr MatmulConfig GetMDLConfig(bool hasLongRows = false, bool isNBatch = false, uint32_t preload = 0, bool = false, bool = false,
                                    bool = false, bool hasUnitFlag = false, bool = true, bool = true, bool = false,
                                    bool isDualMaster = false, bool = false, bool = false) {
    MatmulConfig to;
    to.doMultiDataLoad = true, to.intrinsicsCheck = hasLongRows, to.isNBatch = isNBatch, to.doMTE2Preload = preload;
    to.enUnitFlag = hasUnitFlag, to.enableMixDualMaster = isDualMaster;
    return to;
}

constexpr MatmulConfig GetSpecialMDLConfig(bool hasLongRows = false, bool isNBatch = false, uint32_t preload = 0, bool = false,
                                           bool = false, bool = false) {
    MatmulConfig to = GetMDLConfig(hasLongRows, isNBatch, preload);
    to.doMultiDataLoad = false, to.doSpecialMDL = true;
    return to;
}

constexpr MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, bool hasLongRows = false, bool isNBatch = false,
                                      BatchMode batchMode = BatchMode::BATCH_LESS_THAN_L1) {
    MatmulConfig to = GetNormalConfig(hasLongRows, isNBatch, false, batchMode);
    to.doNorm = false, to.doBasicBlock = true, to.enUnitFlag = false, to.basicM = m, to.basicN = n, to.basicK = k;
    return to;
}

constexpr MatmulConfig GetIBShareNormConfig(bool hasLongRows = false, bool isNBatch = false, bool = false,
                                            BatchMode batchMode = BatchMode::BATCH_LESS_THAN_L1, bool = false, bool = true) {
    MatmulConfig to = GetNormalConfig(hasLongRows, isNBatch, false, batchMode);
    to.doNorm = false, to.doIBShareNorm = true;
    return to;
}

constexpr MatmulConfig CFG_NORM = GetNormalConfig(), CFG_MDL = GetMDLConfig(), MM_CFG_BB = GetBasicConfig(128, 128, 128),
                       CFG_IBSHARE_NORM = GetIBShareNormConfig();

// A field of -1 is read from the tiling at run time.
struct MatmulApiStaticTiling {
#define ASCENDC_FIELD(name) int32_t name = -1;
    ASCENDC_CUBE_TILING_FIELDS(ASCENDC_FIELD)
#undef ASCENDC_FIELD
    MatmulConfig cfg = CFG_NORM;
};

namespace ascendc {

constexpr void configure(MatmulConfig& to, const MatmulShapeParams& from) {
    to.singleCoreM = from.singleCoreM, to.singleCoreN = from.singleCoreN, to.singleCoreK = from.singleCoreK;
    to.basicM = from.basicM, to.basicN = from.basicN, to.basicK = from.basicK;
}
constexpr void configure(MatmulConfig& to, const MatmulQuantParams& from) {
    to.isPerTensor = from.isPerTensor, to.hasAntiQuantOffset = from.hasAntiQuantOffset;
}
constexpr void configure(MatmulConfig& to, const MatmulBatchParams& from) {
    to.isNBatch = from.isNBatch, to.batchMode = from.batchMode, to.isBiasBatch = from.isBiasBatch, to.bmmOutMode = from.bmmOutMode;
}
constexpr void configure(MatmulConfig& to, const MatmulFuncParams& from) {
    to.intrinsicsCheck = from.intrinsicsCheck, to.doMTE2Preload = from.doMTE2Preload, to.iterateOrder = from.iterateOrder;
    to.scheduleType = from.scheduleType, to.isPartialOutput = from.isPartialOutput, to.isA2B2Shared = from.isA2B2Shared;
    to.isEnableChannelSplit = from.isEnableChannelSplit, to.enableRelu = from.enableRelu;
}
constexpr void configure(MatmulConfig& to, const MatmulBiasParams& from) { to.enableSetBias = from.enableSetBias; }

constexpr MatmulApiStaticTiling constants_of(const MatmulApiStaticTiling& tiling) { return tiling; }
constexpr MatmulApiStaticTiling constants_of(const MatmulConfig& config) {
    MatmulApiStaticTiling tiling;
    tiling.cfg = config;
    return tiling;
}

}  // namespace ascendc

template <MatmulConfigMode kMode, class... Params>
constexpr MatmulConfig GetMMConfig(Params&&... params) {
    constexpr MatmulConfig by_mode[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(), CFG_IBSHARE_NORM};
    MatmulConfig config = by_mode[int(kMode)];
    (ascendc::configure(config, params), ...);
    return config;
}

namespace AscendC {

template <TPosition kPosition, CubeFormat kFormat, class Element, bool kMayTranspose = false, LayoutMode kLayout = LayoutMode::NONE,
          bool kIsShared = false, TPosition kSource = TPosition::GM>
struct MatmulType {
    using T = Element;
    static constexpr TPosition pos = kPosition, srcPos = kSource;
    static constexpr CubeFormat format = kFormat;
    static constexpr LayoutMode layout = kLayout;
    static constexpr bool isTrans = kMayTranspose, ibShare = kIsShared;
};

template <TPosition kPosition, TPosition, CubeFormat kFormat, class T, bool = false, LayoutMode = LayoutMode::NONE, bool = false>
struct SparseMatmulType : MatmulType<kPosition, kFormat, T> {
    ASCENDC_MODEL_NEEDS(sizeof(T) == 0, "sparse matrices");
};

template <class T>
struct GetMmDstType {
    using Type = std::conditional_t<ascendc::is_one_of<T, int8_t, int4b_t>, int32_t, float>;
};

template <class Config>
constexpr MatmulConfig ToMatmulConfig(const Config& config) {
    return ascendc::constants_of(config).cfg;
}

// L1 holds two tiles of each operand, where CANN's plan would fill it.
template <class A, class B, class C, class Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config, int32_t = 0) {
    MatmulApiStaticTiling to = ascendc::constants_of(config);
    if (config.basicM == 0 || config.basicN == 0 || config.basicK == 0) return to;
    const auto copies = [&](uint32_t side) { return 2 * side * config.basicK * sizeof(typename A::T) <= 64 << 10 ? 2 : 1; };
    to.baseM = config.basicM, to.baseN = config.basicN, to.baseK = config.basicK;
    to.dbL0A = copies(config.basicM), to.dbL0B = copies(config.basicN), to.isBias = config.enableSetBias;
    if (config.singleCoreM == 0 || config.singleCoreN == 0 || config.singleCoreK == 0) return to;
    to.M = to.singleCoreM = config.singleCoreM, to.N = to.singleCoreN = config.singleCoreN;
    to.Ka = to.Kb = to.singleCoreK = config.singleCoreK;
    to.stepM = to.stepN = to.stepKa = to.stepKb = to.dbL0C = 1, to.depthA1 = to.depthB1 = 2, to.iterateOrder = 0;
    return to;
}

using MatmulCopyOut = void (*)(void*, const LocalTensor<int8_t>&, const void*, uint64_t, uint64_t);
using MatmulCopyIn = void (*)(const LocalTensor<int8_t>&, const void*, int, int, int, int, uint64_t, uint64_t);

template <MatmulCopyOut kOut = nullptr, MatmulCopyIn kA = nullptr, MatmulCopyIn kB = nullptr>
struct MatmulCallBackFunc {};

}  // namespace AscendC

namespace ascendc {

// Which tiles of C are stored.
enum class Triangle : uint8_t { both, upper, lower };

template <Triangle kTriangle>
struct BuiltInPolicy {
    static constexpr Triangle triangle = kTriangle;
};

}  // namespace ascendc

namespace AscendC::Impl {
constexpr int32_t QUEUE_DEPTH = 1;
}

namespace AscendC::Impl::Detail {

template <const auto&, class...>
struct MatmulPolicy : ascendc::BuiltInPolicy<ascendc::Triangle::both> {};
template <const auto&, class...>
struct NBuffer33MatmulPolicy : ascendc::BuiltInPolicy<ascendc::Triangle::both> {};
template <const auto&, class...>
struct TrianUpperMatmulPolicy : ascendc::BuiltInPolicy<ascendc::Triangle::upper> {};
template <const auto&, class...>
struct TrianLowerMatmulPolicy : ascendc::BuiltInPolicy<ascendc::Triangle::lower> {};

}  // namespace AscendC::Impl::Detail

namespace matmul = AscendC;
