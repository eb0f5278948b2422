// AscendC for the vector cores of the Ascend 910B, on a CPU. These headers check types and forward each call,
// with its place in the source, to libascendc_model. Namespace AscendC is the API; namespace ascendc is ours.
#pragma once

#include "ascendc/arithmetic.h"
#include "ascendc/cast.h"
#include "ascendc/copy.h"
#include "ascendc/cross_core.h"
#include "ascendc/fill.h"
#include "ascendc/language.h"
#include "ascendc/pipe.h"
#include "ascendc/print.h"
#include "ascendc/queue.h"
#include "ascendc/rearrange.h"
#include "ascendc/sync.h"
#include "ascendc/system.h"
#include "ascendc/tensor.h"
