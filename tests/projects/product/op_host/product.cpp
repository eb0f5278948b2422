#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
#include "tiling/tiling_api.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(ProductTiling)
TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, cube);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Product, ProductTiling)

ge::graphStatus TileProduct(gert::TilingContext* context) {
    using namespace matmul_tiling;
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const gert::Shape &a = context->GetInputShape(0)->GetStorageShape(), &b = context->GetInputShape(1)->GetStorageShape();
    MatmulApiTiling tiler(platform);
    tiler.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    tiler.SetBType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    tiler.SetCType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
    tiler.SetShape(a.GetDim(0), b.GetDim(1), a.GetDim(1));
    tiler.SetOrgShape(a.GetDim(0), b.GetDim(1), a.GetDim(1));
    ProductTiling tiling;
    if (tiler.GetTiling(tiling.cube) == -1) return ge::GRAPH_FAILED;
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetBlockDim(1);
    context->GetWorkspaceSizes(1)[0] = *context->GetAttrs()->GetBool(0) ? platform.GetLibApiWorkSpaceSize() : 0;
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

struct Product : OpDef {
    explicit Product(const char* name) : OpDef(name) {
        Input("a").DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        Input("b").DataType({ge::DT_FLOAT16}).Format({ge::FORMAT_ND});
        Output("c").Follow("a");
        Attr("has_workspace").Bool();
        AICore().SetTiling(optiling::TileProduct).AddConfig("ascend910b");
    }
};
OP_ADD(Product);

}  // namespace ops
