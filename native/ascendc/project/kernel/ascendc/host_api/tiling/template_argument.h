// In a kernel these lists mean nothing. The build reads them from the preprocessed source, where it leaves them standing.
#pragma once

#include "../../../../template_constants.h"

#ifndef ASCENDC_PROJECT_SCAN
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
#endif
