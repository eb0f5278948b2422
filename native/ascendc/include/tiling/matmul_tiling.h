// The host's tilers for the Matmul class. They collect a problem, and libascendc_model plans it.
#pragma once

#include "ascendc/cube_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace matmul_tiling {

enum class DataType : int32_t {
    DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16 = 6, DT_UINT16, DT_UINT32, DT_INT64, DT_UINT64, DT_DOUBLE,
    DT_BOOL, DT_BF16 = 27, DT_UNDEFINED, DT_INT4, DT_BFLOAT16 = 33, DT_HIFLOAT8, DT_FLOAT8_E4M3FN, DT_FLOAT8_E5M2,
    DT_FLOAT4_E2M1, DT_FLOAT8_E8M0, DT_FLOAT4_E1M2, DT_MAX,
};
enum class TPosition : int32_t { GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM, MAX };
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

constexpr int32_t C0_SIZE = 16, C0_BYTE_SIZE = 32;

struct SysTilingTempBufSize {
    int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct MatmulConfigParams {
    MatmulConfigParams(int32_t type = 1, bool cachesUb = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                       MatrixTraverse traverse = MatrixTraverse::NOSET, bool convertsOnVector = false)
        : mmConfigType(type), enableL1CacheUB(cachesUb), scheduleType(schedule), traverse(traverse), enVecND2NZ(convertsOnVector) {}

    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;
};

}  // namespace matmul_tiling

namespace ascendc {

struct MatmulProblem {
    struct Matrix {
        matmul_tiling::CubeFormat format = matmul_tiling::CubeFormat::ND;
        matmul_tiling::DataType type = matmul_tiling::DataType::DT_FLOAT;
        bool is_transposed = false;
    };
    struct Sizes {
        int32_t m = -1, n = -1, k = -1;  // -1 leaves it open
    };

    Matrix a, b, c, bias;
    Sizes shape, per_core, per_core_step, tile;
    int32_t cores = 1;
    int32_t l1_bytes = (512 << 10) - 256, l0a_bytes = 64 << 10, l0b_bytes = 64 << 10, l0c_bytes = 128 << 10;
    matmul_tiling::MatrixTraverse traverse = matmul_tiling::MatrixTraverse::NOSET;
    matmul_tiling::ScheduleType schedule = matmul_tiling::ScheduleType::INNER_PRODUCT;
    bool splits_k = false, is_plain_batch = false;
    TCubeTiling given;  // the fields that pass into the result as they are
};

// Returns -1, and says why on stderr, if nothing fits.
__attribute__((visibility("default"))) int64_t plan_matmul(const MatmulProblem& problem, TCubeTiling& tiling);

}  // namespace ascendc

namespace matmul_tiling {

// A setter returns -1 for a value that it does not take.
class MatmulApiTilingBase {
public:
    MatmulApiTilingBase() {}
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC&) {}
    explicit MatmulApiTilingBase(const PlatformInfo& platform) {
        problem_.l1_bytes = platform.l1Size, problem_.l0c_bytes = platform.l0CSize;
        problem_.l0a_bytes = platform.l0ASize, problem_.l0b_bytes = platform.l0BSize;
    }
    virtual ~MatmulApiTilingBase() {}

    int32_t SetAType(TPosition, CubeFormat format, DataType type, bool isTrans = false) { return problem_.a = {format, type, isTrans}, 0; }
    int32_t SetBType(TPosition, CubeFormat format, DataType type, bool isTrans = false) { return problem_.b = {format, type, isTrans}, 0; }
    int32_t SetCType(TPosition, CubeFormat format, DataType type) { return problem_.c = {format, type}, 0; }
    int32_t SetBiasType(TPosition, CubeFormat format, DataType type) { return problem_.bias = {format, type}, 0; }
    int32_t EnableBias(bool hasBias = false) { return problem_.given.isBias = hasBias, 0; }
    int32_t SetBias(bool hasBias = false) { return EnableBias(hasBias); }

    int32_t SetShape(int32_t m, int32_t n, int32_t k) {
        problem_.shape = {m, n, k};
        return problem_.given.M == 0 ? SetOrgShape(m, n, k) : 0;
    }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
        TCubeTiling& to = problem_.given;
        return to.M = m, to.N = n, to.Ka = ka, to.Kb = kb, 0;
    }

    int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
        TCubeTiling& to = problem_.given;
        return to.ALayoutInfoB = b, to.ALayoutInfoS = s, to.ALayoutInfoN = n, to.ALayoutInfoG = g, to.ALayoutInfoD = d, 0;
    }
    int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
        TCubeTiling& to = problem_.given;
        return to.BLayoutInfoB = b, to.BLayoutInfoS = s, to.BLayoutInfoN = n, to.BLayoutInfoG = g, to.BLayoutInfoD = d, 0;
    }
    int32_t SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
        TCubeTiling& to = problem_.given;
        return to.CLayoutInfoB = b, to.CLayoutInfoS1 = s, to.CLayoutInfoN = n, to.CLayoutInfoG = g, to.CLayoutInfoS2 = d, 0;
    }
    int32_t SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k) {
        if (batchA <= 0 || batchB <= 0 || m <= 0 || n <= 0 || k <= 0) return -1;
        problem_.is_plain_batch = true;
        SetALayout(batchA, m, 1, 1, k);
        SetBLayout(batchB, n, 1, 1, k);
        return SetCLayout(batchA > batchB ? batchA : batchB, m, 1, 1, n);
    }
    int32_t SetBatchNum(int32_t batches) { return batches > 0 ? (problem_.given.BatchNum = batches, 0) : -1; }

    int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
        const int32_t k_step = problem_.a.type == DataType::DT_FLOAT ? 8 : problem_.a.type == DataType::DT_INT8 ? 32 : 16;
        return fix(problem_.tile.m, m, 16) && fix(problem_.tile.n, n, 16) && fix(problem_.tile.k, k, k_step) ? 0 : -1;
    }
    int32_t SetBufferSpace(int32_t l1 = -1, int32_t l0c = -1, int32_t ub = -1, int32_t biasTable = -1) {
        if (l1 < -1 || l1 > problem_.l1_bytes || l0c < -1 || l0c > problem_.l0c_bytes) return -1;
        if (ub < -1 || ub > 192 << 10 || biasTable < -1 || biasTable > 1024) return -1;
        if (l1 != -1) problem_.l1_bytes = l1;
        if (l0c != -1) problem_.l0c_bytes = l0c;
        return 0;
    }
    int32_t SetTraverse(MatrixTraverse traverse) { return problem_.traverse = traverse, 0; }
    void SetMatmulConfigParams(const MatmulConfigParams& params) {
        problem_.schedule = params.scheduleType;
        problem_.traverse = params.traverse;
    }
    void SetMatmulConfigParams(int32_t type = 1, bool cachesUb = false, ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                               MatrixTraverse traverse = MatrixTraverse::NOSET, bool convertsOnVector = false) {
        SetMatmulConfigParams(MatmulConfigParams(type, cachesUb, schedule, traverse, convertsOnVector));
    }

    // These change no plan here.
    int32_t SetDequantType(DequantType) { return 0; }
    int32_t SetSplitRange(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1) { return 0; }
    int32_t SetMadType(MatrixMadType) { return 0; }
    int32_t SetSparse(bool = false) { return 0; }
    int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
    bool EnableL1BankConflictOptimise() { return false; }

    int64_t GetTiling(TCubeTiling& tiling) {
        if (ascendc::plan_matmul(problem_, tiling_) != 0) return -1;
        return tiling = tiling_, 0;
    }
    int32_t GetBaseM() const { return tiling_.baseM ? tiling_.baseM : problem_.tile.m; }
    int32_t GetBaseN() const { return tiling_.baseN ? tiling_.baseN : problem_.tile.n; }
    int32_t GetBaseK() const { return tiling_.baseK ? tiling_.baseK : problem_.tile.k; }

    TCubeTiling tiling_;

protected:
    int32_t count_cores(int32_t& cores, int32_t& alongM, int32_t& alongN) const {
        if (tiling_.usedCoreNum == 0) return -1;
        cores = tiling_.usedCoreNum;
        alongM = ((problem_.shape.m > 0 ? problem_.shape.m : tiling_.M) - 1) / tiling_.singleCoreM + 1;
        alongN = ((problem_.shape.n > 0 ? problem_.shape.n : tiling_.N) - 1) / tiling_.singleCoreN + 1;
        return 0;
    }

    ascendc::MatmulProblem problem_;

private:
    static bool fix(int32_t& size, int32_t value, int32_t step) {
        if (value > 0 && value % step == 0) return size = value, true;
        return value == -1;
    }
};

class MatmulApiTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t SetDim(int32_t cores) { return problem_.cores = cores, 0; }
    int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return problem_.per_core = {m, n, k}, 0; }
    void EnableMultiCoreSplitK(bool splits) { problem_.splits_k = splits; }
    void SetSplitK(bool splits) { EnableMultiCoreSplitK(splits); }

    // CANN's plans for operands in GM do not heed the range.
    int32_t SetSingleRange(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1) { return 0; }
    int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) { return problem_.per_core_step = {m, n, k}, 0; }

    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) {
        return m = tiling_.singleCoreM, n = tiling_.singleCoreN, k = tiling_.singleCoreK, 0;
    }
    int32_t GetCoreNum(int32_t& cores, int32_t& alongM, int32_t& alongN) { return count_cores(cores, alongM, alongN); }
};

class BatchMatmulTiling : public MatmulApiTilingBase {
public:
    using MatmulApiTilingBase::MatmulApiTilingBase;

    int32_t GetCoreNum(int32_t& cores, int32_t& alongM, int32_t& alongN, int32_t& alongBatchM, int32_t& alongBatchN) {
        alongBatchM = alongBatchN = 1;
        return count_cores(cores, alongM, alongN);
    }
};

}  // namespace matmul_tiling

inline int32_t MatmulGetTmpBufSize(TCubeTiling& tiling, matmul_tiling::SysTilingTempBufSize& sizes) {
    if (tiling.shareL1Size > sizes.l1Size) sizes.l1Size = tiling.shareL1Size;
    if (tiling.shareL0CSize > sizes.l0cSize) sizes.l0cSize = tiling.shareL0CSize;
    return 0;
}
inline constexpr auto &MatmulGetTmpBufSizeV2 = MatmulGetTmpBufSize, &MultiCoreMatmulGetTmpBufSize = MatmulGetTmpBufSize,
                      &MultiCoreMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSize, &BatchMatmulGetTmpBufSize = MatmulGetTmpBufSize,
                      &BatchMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSize;
