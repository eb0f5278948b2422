// The loops share one translation unit because parsing the intrinsics costs more than compiling them.
#include "loops/maps.h"
#include "loops/rows.h"
#include "loops/sums.h"
