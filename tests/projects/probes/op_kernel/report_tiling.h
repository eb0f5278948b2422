#pragma once

#include <cstdint>

#include "ascendc/host_api/tiling/template_argument.h"
#include "graph/c_types.h"

struct ReportTiling {
    int64_t facts[8];
    uint64_t lastByte;  // of the workspace
};

ASCENDC_TPL_ARGS_DECL(Report,
    ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16, ASCENDC_TPL_INPUT(0)),
    ASCENDC_TPL_UINT_DECL(WIDTH, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 2, 4, 32, 64),
    ASCENDC_TPL_BOOL_DECL(FLAG, 0, 1), );

ASCENDC_TPL_SEL(
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT, C_DT_FLOAT16),
                         ASCENDC_TPL_UINT_SEL(WIDTH, ASCENDC_TPL_UI_LIST, 3, 64), ASCENDC_TPL_BOOL_SEL(FLAG, 0, 1)), );
