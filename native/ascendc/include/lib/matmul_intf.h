// Matmul is a cube core's own class if ASCENDC_CUBE_ONLY is defined before this header, and else a vector core's.
#pragma once

#include "ascendc/matmul.h"

namespace AscendC {

ASCENDC_MATMUL_TEMPLATE
#ifdef ASCENDC_CUBE_ONLY
using Matmul = MatmulImpl<A, B, C, Bias, kConfig, Callbacks, MATMUL_POLICY>;
#else
using Matmul = MatmulClient<A, B, C, Bias, kConfig, Callbacks, MATMUL_POLICY>;
#endif

}  // namespace AscendC

// The build step tells from these names which cores an unmarked kernel has.
#ifdef ASCENDC_CUBE_ONLY
#define ASCENDC_REGISTRY ascendc_uses_matmul_on_cube
#else
#define ASCENDC_REGISTRY ascendc_uses_matmul
#endif

// As in CANN, the kind of core that does not call the objects returns here.
#define REGIST_MATMUL_OBJ(pipe, workspace, ...)                                                      \
    do {                                                                                             \
        (void)(pipe);                                                                                \
        ::ascendc::MatmulRegistry ASCENDC_REGISTRY(::ascendc::Call("REGIST_MATMUL_OBJ"), workspace); \
        if (!ASCENDC_REGISTRY.take_all(__VA_ARGS__)) return;                                         \
    } while (false)
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
