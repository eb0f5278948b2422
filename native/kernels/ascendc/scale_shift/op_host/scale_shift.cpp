// y = scale * x + shift, as an operator project: its definition and its tiling function.
#include <algorithm>

#include "log/log.h"
#include "register/op_def_registry.h"
#include "scale_shift_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

constexpr uint64_t kKeyPlain = 1, kKeyShifted = 2;
constexpr uint64_t kGranule = 256;  // elements. A block takes a multiple, so that no two share a line of GM
constexpr uint64_t kBytesPerElement = 32;  // three queues of two buffers, and two of floats

static ge::graphStatus TileScaleShift(gert::TilingContext* context) {
    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const gert::StorageShape* shift = context->GetOptionalInputShape(1);
    if (shift != nullptr && shift->GetStorageShape() != shape) {
        OP_LOGE(context, "shift has %ld elements, and must have the shape of x", shift->GetStorageShape().GetShapeSize());
        return ge::GRAPH_FAILED;
    }

    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    const uint64_t length = shape.GetShapeSize();
    const uint64_t granules = std::max<uint64_t>(1, (length + kGranule - 1) / kGranule);
    const uint64_t granulesPerBlock = (granules + platform.GetCoreNumAiv() - 1) / platform.GetCoreNumAiv();

    ScaleShiftTiling tiling;
    tiling.set_length(length);
    tiling.set_blockLength(granulesPerBlock * kGranule);
    tiling.set_tileLength(std::min(granulesPerBlock, ubBytes / kBytesPerElement / kGranule) * kGranule);
    tiling.set_scale(*context->GetAttrs()->GetFloat(0));
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim((granules + granulesPerBlock - 1) / granulesPerBlock);
    context->SetTilingKey(shift != nullptr ? kKeyShifted : kKeyPlain);
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class ScaleShift : public OpDef {
public:
    explicit ScaleShift(const char* name) : OpDef(name) {
        const std::vector<ge::DataType> dtypes = {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16};
        const std::vector<ge::Format> formats(dtypes.size(), ge::FORMAT_ND);
        Input("x").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        Input("shift").ParamType(OPTIONAL).DataType(dtypes).Format(formats);
        Attr("scale").AttrType(OPTIONAL).Float(1);
        Output("y").ParamType(REQUIRED).DataType(dtypes).Format(formats);
        AICore().SetTiling(optiling::TileScaleShift).AddConfig("ascend910b").AddConfig("ascend910_93");
    }
};

OP_ADD(ScaleShift);

}  // namespace ops
