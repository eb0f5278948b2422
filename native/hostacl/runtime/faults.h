// The errors of a device that only a later sync can report.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "error.h"

namespace hostacl {

class Faults {
public:
    // Queued work failed. The first such error stays until clear().
    void add_fault(const Error& error) {
        const std::lock_guard lock(mutex_);
        if (!fault_) fault_ = error;
        has_fault_ = true;
    }

    // A launch was refused, and its caller may have no way to say so. Reported once.
    void add_refusal(const Error& error) {
        const std::lock_guard lock(mutex_);
        if (!refusal_) refusal_ = error;
        has_refusal_ = true;
    }

    bool has_fault() const { return has_fault_; }

    void throw_if_any() {
        if (!has_fault_ && !has_refusal_) return;
        const std::lock_guard lock(mutex_);
        if (fault_) throw *fault_;
        has_refusal_ = false;
        if (refusal_) throw *std::exchange(refusal_, std::nullopt);
    }

    void clear() {
        const std::lock_guard lock(mutex_);
        fault_ = refusal_ = std::nullopt;
        has_fault_ = has_refusal_ = false;
    }

private:
    std::atomic<bool> has_fault_{false};  // the flags let a healthy sync skip the lock
    std::atomic<bool> has_refusal_{false};
    std::mutex mutex_;
    std::optional<Error> fault_;
    std::optional<Error> refusal_;
};

}  // namespace hostacl
