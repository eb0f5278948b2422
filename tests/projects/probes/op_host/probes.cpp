#include "../op_kernel/report_tiling.h"
#include "log/log.h"
#include "op_host/tiling_base_class.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/math/power_tiling.h"
#include "util/const_util.h"

namespace optiling {

enum Fault { kNone, kRefuses, kNoBlocks, kSmallWorkspace, kThrows, kCrashes, kHugeData };

static ge::graphStatus TileReport(gert::TilingContext* context) {
    const gert::RuntimeAttrs* attributes = context->GetAttrs();
    const int64_t width = *attributes->GetInt(0), fault = *attributes->GetInt(5);
    OP_CHECK_IF(fault == kRefuses, OP_LOGE(context, "a width of %ld is refused", width), return ge::GRAPH_FAILED);
    if (fault == kThrows) throw std::runtime_error("out of ideas");
    if (fault == kCrashes) std::abort();

    const size_t parts = context->GetIrInputInstanceInfo(0)->GetInstanceNum();
    gert::Shape limits = {-1, -1};
    if (context->GetOptionalInputTensor(1) && !Ops::Base::GetConstIntToShape(context, parts, limits)) return ge::GRAPH_FAILED;
    const auto* sizes = attributes->GetListInt(4);
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    *context->GetTilingData<ReportTiling>() = {
        {int64_t(parts), context->GetDynamicInputShape(0, parts - 1)->GetStorageShape().GetDim(1),
         limits[1], int64_t(*attributes->GetFloat(1) * 100), attributes->GetStr(3)[0],
         int64_t(sizes->GetSize()), sizes->GetData()[sizes->GetSize() - 1], platform.GetCoreNumAiv()},
        1023};
    context->GetWorkspaceSizes(1)[0] = platform.GetLibApiWorkSpaceSize() + (fault == kSmallWorkspace ? 512 : 1024);
    if (fault == kHugeData) context->GetRawTilingData()->SetDataSize(1 << 20);
    context->SetBlockDim(fault == kNoBlocks ? 0 : parts);
    ASCENDC_TPL_SEL_PARAM(context, context->GetInputDesc(0)->GetDataType(), width, *attributes->GetBool(2));
    return ge::GRAPH_SUCCESS;
}

struct NoInfo {};
IMPL_OP_OPTILING(Report).Tiling(TileReport).TilingParse<NoInfo>([](gert::TilingParseContext*) { return ge::GRAPH_SUCCESS; });

BEGIN_TILING_DATA_DEF(OneStep)
TILING_DATA_FIELD_DEF(int32_t, step);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(AddSteps, OneStep)

BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF_ARR(int16_t, 3, steps);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(InnerOp, Inner)

BEGIN_TILING_DATA_DEF(ManySteps)
TILING_DATA_FIELD_DEF(uint8_t, first);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
TILING_DATA_FIELD_DEF(uint8_t, last);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(AddSteps_1, ManySteps)

template <class Struct, uint64_t kKey>
class Steps : public Ops::Base::TilingBaseClass {
public:
    Steps(gert::TilingContext* context, const Struct& tiling) : TilingBaseClass(context), tiling_(tiling) {}

private:
    ge::graphStatus GetShapeAttrsInfo() override { return tilingKey_ = *context_->GetAttrs()->GetBool(0), ge::GRAPH_SUCCESS; }
    ge::graphStatus GetPlatformInfo() override { return ge::GRAPH_SUCCESS; }
    bool IsCapable() override { return tilingKey_ == kKey; }
    ge::graphStatus DoOpTiling() override { return context_->SetBlockDim(1); }
    ge::graphStatus DoLibApiTiling() override { return ge::GRAPH_SUCCESS; }
    ge::graphStatus GetWorkspaceSize() override { return ge::GRAPH_SUCCESS; }
    uint64_t GetTilingKey() const override { return kKey; }
    ge::graphStatus PostTiling() override {
        tiling_.SaveToBuffer(context_->GetRawTilingData()->GetData(), context_->GetRawTilingData()->GetCapacity());
        context_->GetRawTilingData()->SetDataSize(tiling_.GetDataSize());
        return ge::GRAPH_SUCCESS;
    }

    Struct tiling_;
};

static ge::graphStatus TileAddSteps(gert::TilingContext* context) {
    OneStep one;
    one.set_step(5);
    ManySteps many;
    int16_t steps[] = {7, 8, 20};
    many.set_first(1);
    many.inner.set_steps(steps);
    many.set_last(200);
    const ge::graphStatus first = Steps<OneStep, 0>(context, one).DoTiling();
    return first == ge::GRAPH_PARAM_INVALID ? Steps<ManySteps, 1>(context, many).DoTiling() : first;
}

}  // namespace optiling

namespace ops {

class Report : public OpDef {
public:
    explicit Report(const char* name) : OpDef(name) {
        Input("parts").ParamType(DYNAMIC).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND});
        Input("limits").ParamType(OPTIONAL).DataTypeList({ge::DT_INT32}).FormatList({ge::FORMAT_ND}).ValueDepend(OPTIONAL);
        Attr("tileWidth").Int();
        Attr("factor").AttrType(OPTIONAL).Float(0.25);
        Attr("flag").AttrType(OPTIONAL).Bool(false);
        Attr("mode").AttrType(OPTIONAL).String("sum");
        Attr("sizes").AttrType(OPTIONAL).ListInt({4, 5});
        Attr("fault").AttrType(OPTIONAL).Int(0);
        Output("facts").DataType({ge::DT_INT64, ge::DT_INT64}).FormatList({ge::FORMAT_ND}).InitValue(7);
        AICore().AddConfig("ascend910b");
    }
};
OP_ADD(Report);

class AddSteps : public OpDef {
public:
    explicit AddSteps(const char* name) : OpDef(name) {
        OpAICoreConfig config;  // which alone has the tensors
        config.Input("x").DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Attr("many").AttrType(OPTIONAL).Bool(false);
        config.Output("x").Follow("x");
        AICore().SetTiling(optiling::TileAddSteps).AddConfig("ascend910b", config);
    }
};
OP_ADD(AddSteps);

}  // namespace ops
