#pragma once

#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "error.h"

namespace hostacl {

// Empty if the variable is unset or blank. Throws if it holds anything but a number in the range.
inline std::optional<uint64_t> number_from_environment(const char* name, uint64_t least, uint64_t most) {
    const char* value = std::getenv(name);
    const std::string_view text = value ? value : "";
    if (text.empty()) return std::nullopt;
    uint64_t number = 0;
    const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
    if (problem != std::errc() || end != text.end() || number < least || number > most) {
        fail(ACL_ERROR_INVALID_PARAM, name, " is '", text, "'; set it to a whole number from ", least, " to ",
             most, ", or unset it");
    }
    return number;
}

}  // namespace hostacl
