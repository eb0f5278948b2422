// What a launch imitates and checks. A launch keeps the settings that held when it was queued.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ascendc_model.h"

namespace ascendc {

// A range of global memory that an access may not leave: a named buffer, or else an allocation.
struct Region {
    std::string name;
    uintptr_t begin = 0, end = 0;
    bool is_named = false;
    bool is_scratch = false;

    bool holds(uintptr_t address) const { return begin <= address && address < end; }
};

struct Settings {
    const ascendcChip* chip = ascendcChipAt(0);
    bool auto_sync = true;
    bool saturate = false;
    bool is_checked = true;
    bool is_standalone = true;  // no runner takes the reports
    uint32_t allowed = 0;       // a bit for each Kind
    std::vector<Region> buffers;
};

std::shared_ptr<const Settings> current_settings();

}  // namespace ascendc
