#include "settings.h"

#include <strings.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <sstream>

#include "finding.h"

namespace ascendc {
namespace {

constexpr uint32_t kChipUbBytes = AscendC::TOTAL_UB_SIZE;

// The default comes first.
constexpr ascendcChip kChips[] = {
    {"Ascend910B3", 20, 40, kChipUbBytes},    {"Ascend910B1", 24, 48, kChipUbBytes},
    {"Ascend910B2", 24, 48, kChipUbBytes},    {"Ascend910B2C", 24, 48, kChipUbBytes},
    {"Ascend910B4", 20, 40, kChipUbBytes},    {"Ascend910B4-1", 20, 40, kChipUbBytes},
    {"Ascend910_9362", 20, 40, kChipUbBytes}, {"Ascend910_9372", 20, 40, kChipUbBytes},
    {"Ascend910_9381", 24, 48, kChipUbBytes}, {"Ascend910_9382", 24, 48, kChipUbBytes},
    {"Ascend910_9391", 24, 48, kChipUbBytes}, {"Ascend910_9392", 24, 48, kChipUbBytes},
    {"Ascend910_9363", 20, 40, kChipUbBytes},
};

// Returns what is wrong, or nothing.
std::string apply(const ascendcSettings& given, Settings& settings) {
    settings.auto_sync = given.autoSync;
    settings.saturate = given.saturate;
    settings.chip = nullptr;
    std::string names;
    for (const ascendcChip& chip : kChips) {
        if (strcasecmp(chip.name, given.chip ? given.chip : kChips[0].name) == 0) settings.chip = &chip;
        names += (names.empty() ? "" : ", ") + std::string(chip.name);
    }
    if (!settings.chip) return text({"the model cannot imitate the chip '", given.chip, "'. Use one of ", names, "."});

    settings.allowed = 0;
    std::istringstream list(given.allowed ? given.allowed : "");
    for (std::string name; std::getline(list >> std::ws, name, ',');) {
        int kind = 0;
        for (names.clear(); kind < kHazardKinds && name != name_of(Kind(kind)); ++kind) {
            names += (kind ? ", " : "") + std::string(name_of(Kind(kind)));
        }
        if (kind == kHazardKinds) return text({"'", name, "' is no kind of hazard. Use any of ", names, "."});
        settings.allowed |= 1u << kind;
    }
    return "";
}

[[noreturn]] void refuse_environment(const std::string& why) {
    std::fprintf(stderr, "ascendc: %s\n", why.c_str());
    std::exit(2);
}

const char* variable(const char* name) {
    const char* value = std::getenv(name);
    return value && *value ? value : nullptr;
}

bool switch_in_environment(const char* name, bool otherwise) {
    const char* value = variable(name);
    if (!value) return otherwise;
    if (std::strcmp(value, "0") && std::strcmp(value, "1")) {
        refuse_environment(text({name, " is '", value, "'. Set it to 0 or 1."}));
    }
    return *value == '1';
}

Settings from_environment() {
    Settings settings;
    const std::string problem = apply({variable("ASCENDC_CHIP"), switch_in_environment("ASCENDC_AUTO_SYNC", true),
                                       switch_in_environment("ASCENDC_SATURATE", false), variable("ASCENDC_ALLOW")},
                                      settings);
    if (!problem.empty()) refuse_environment("In ASCENDC_CHIP or ASCENDC_ALLOW, " + problem);
    settings.is_checked = switch_in_environment("ASCENDC_CHECK", true);
    return settings;
}

std::mutex settings_mutex;
auto& latest_settings = *new std::shared_ptr<const Settings>;  // never destroyed: launches may outlive main

template <class Change>
void change_settings(Change change) {
    const std::lock_guard lock(settings_mutex);
    Settings next = latest_settings ? *latest_settings : from_environment();
    change(next);
    latest_settings = std::make_shared<const Settings>(std::move(next));
}

}  // namespace

std::shared_ptr<const Settings> current_settings() {
    const std::lock_guard lock(settings_mutex);
    if (!latest_settings) latest_settings = std::make_shared<const Settings>(from_environment());
    return latest_settings;
}

}  // namespace ascendc

const ascendcChip* ascendcChipAt(size_t index) {
    return index < std::size(ascendc::kChips) ? &ascendc::kChips[index] : nullptr;
}

const char* ascendcConfigure(const ascendcSettings* given) {
    using namespace ascendc;
    thread_local std::string problem;
    const std::lock_guard lock(settings_mutex);
    Settings next = latest_settings ? *latest_settings : Settings();
    problem = given ? apply(*given, next) : "settings is NULL.";
    if (!problem.empty()) return problem.c_str();
    next.is_checked |= next.is_standalone;
    next.is_standalone = false;
    latest_settings = std::make_shared<const Settings>(std::move(next));
    return nullptr;
}

void ascendcSetChecked(int isChecked) {
    ascendc::change_settings([&](ascendc::Settings& settings) { settings.is_checked = isChecked; });
}

void ascendcNameBuffers(const ascendcBuffer* buffers, size_t count) {
    ascendc::change_settings([&](ascendc::Settings& settings) {
        settings.buffers.clear();
        for (const ascendcBuffer* buffer = buffers; buffer != buffers + count; ++buffer) {
            const auto begin = uintptr_t(buffer->start);
            settings.buffers.push_back({buffer->name, begin, begin + buffer->bytes, true, buffer->isScratch != 0});
        }
    });
}
