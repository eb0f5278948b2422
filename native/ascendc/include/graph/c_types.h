// The numbers of graph/types.h under the names C_DT_FLOAT, C_FORMAT_ND and so on.
#pragma once

#include "types.h"

#define ASCENDC_ENUMERATOR(name, code, ...) C_##name = code,
enum C_DataType { ASCENDC_DATA_TYPES(ASCENDC_ENUMERATOR) };
enum C_Format { ASCENDC_FORMATS(ASCENDC_ENUMERATOR) };
#undef ASCENDC_ENUMERATOR
