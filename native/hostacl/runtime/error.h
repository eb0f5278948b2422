// Errors travel as exceptions inside the runtime, and become a code and a text at the C boundary.
#pragma once

#include <new>
#include <sstream>
#include <stdexcept>
#include <string>

#include "acl/acl.h"

namespace hostacl {

struct Error : std::runtime_error {
    Error(aclError code, const std::string& text) : std::runtime_error(text), code(code) {}
    aclError code;
};

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(aclError code, Parts... parts) {
    std::ostringstream text;
    (text << ... << parts);
    throw Error(code, text.str());
}

template <typename T>
T* not_null(T* pointer, const char* name) {
    if (pointer == nullptr) fail(ACL_ERROR_INVALID_PARAM, name, " is NULL");
    return pointer;
}

// Inside a catch block: keeps the exception's text for aclGetRecentErrMsg, and returns its code.
aclError report_current_exception(const char* function) noexcept;

template <typename Body>
aclError guarded(const char* function, Body&& body) noexcept {
    try {
        body();
        return ACL_SUCCESS;
    } catch (...) {
        return report_current_exception(function);
    }
}

}  // namespace hostacl
