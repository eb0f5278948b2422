// Where the outcome of a launch goes: to the runner's report, or to the terminal of a standalone program.
#pragma once

#include "finding.h"
#include "settings.h"

namespace ascendc {

struct Outcome {
    Findings findings;
    std::string output;
    uint64_t gm_read_bytes = 0, gm_write_bytes = 0, ub_peak_bytes = 0;
    double block_imbalance = 0;
};

void deliver(Outcome& outcome, const Settings& settings);

}  // namespace ascendc
