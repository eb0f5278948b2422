#include "error.h"

#include <cstdio>
#include <cstring>
#include <utility>

#include "hostacl/extend.h"

namespace {

// Plain arrays stay usable when memory has run out, and in destructors that run at exit.
constexpr size_t kTextBytes = 2048;
thread_local char recent_text[kTextBytes];
thread_local bool is_unread = false;
thread_local aclError last_code = ACL_SUCCESS;

aclError report(aclError code, const char* function, const char* text) {
    std::snprintf(recent_text, kTextBytes, "%s: %s", function, text);
    is_unread = true;
    return last_code = code;
}

}  // namespace

aclError hostacl::report_current_exception(const char* function) noexcept {
    try {
        throw;
    } catch (const Error& error) {
        return report(error.code, function, error.what());
    } catch (const std::bad_alloc&) {
        return report(ACL_ERROR_BAD_ALLOC, function, "the host is out of memory");
    } catch (const std::exception& error) {
        return report(ACL_ERROR_RT_INTERNAL_ERROR, function, error.what());
    } catch (...) {
        return report(ACL_ERROR_RT_INTERNAL_ERROR, function, "unknown exception");
    }
}

void hostaclSetErrorText(const char* text) {
    is_unread = text != nullptr;
    if (!is_unread) return;
    const size_t length = strnlen(text, kTextBytes - 1);
    std::memmove(recent_text, text, length);  // `text` may have come from aclGetRecentErrMsg
    recent_text[length] = '\0';
}

aclError aclrtGetLastError(aclrtLastErrLevel) { return std::exchange(last_code, ACL_SUCCESS); }

const char* aclGetRecentErrMsg() { return std::exchange(is_unread, false) ? recent_text : nullptr; }
