// What can only be judged when all the blocks of a launch have ended.
#pragma once

#include "launch.h"

namespace ascendc {

// Accesses of two cores to the same bytes of global memory, with no sync between them.
void find_races(const std::vector<CoreRecord>& records, const Settings& settings, Findings& findings);

// Junk that was stored in global memory, and is still there.
void find_stored_junk(const std::vector<CoreRecord>& records, const Settings& settings, Findings& findings);

}  // namespace ascendc
