// Handles that are checked without a lock, and without following the caller's pointer.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "error.h"

namespace hostacl {

// A handle is a kind, a serial number and a slot's index, so a stale or foreign one never matches.
// Objects are reused and never freed, so a thread that still holds one touches valid memory.
// T says when it may be reused, with is_reusable().
template <typename T, uint32_t Capacity>
class HandleTable {
public:
    HandleTable(char kind, const char* plural, aclError when_full)
        : kind_(kind), plural_(plural), when_full_(when_full) {}

    // The handle is live only after prepare(object).
    template <typename Prepare>
    std::pair<void*, T&> add(Prepare prepare) {
        const std::lock_guard lock(mutex_);
        const uint32_t index = vacant_index();
        const uintptr_t handle =
            uintptr_t(kind_) << kKindShift | (++serial_ & kSerialMask) << kIndexBits | index;
        prepare(slots_[index]->object);
        slots_[index]->handle = handle;
        return {reinterpret_cast<void*>(handle), slots_[index]->object};
    }

    // Returns whether the handle was live.
    bool remove(void* handle) {
        const std::lock_guard lock(mutex_);
        if (find(handle) == nullptr) return false;
        vacant_.push_back(index_of(handle));
        slots_[index_of(handle)]->handle = 0;
        return true;
    }

    T* find(void* handle) const {
        if (handle == nullptr || index_of(handle) >= used_) return nullptr;
        Slot& slot = *slots_[index_of(handle)];
        return slot.handle == reinterpret_cast<uintptr_t>(handle) ? &slot.object : nullptr;
    }

    // Visits removed objects too, with a null handle.
    template <typename Visit>
    void for_each(Visit visit) const {
        for (uint32_t index = 0, used = used_; index < used; ++index) {
            visit(reinterpret_cast<void*>(slots_[index]->handle.load()), slots_[index]->object);
        }
    }

private:
    static constexpr int kIndexBits = 16;
    static constexpr int kKindShift = 40;  // keeps handles as short as addresses
    static constexpr uintptr_t kSerialMask = (uintptr_t{1} << (kKindShift - kIndexBits)) - 1;
    static_assert(Capacity <= 1 << kIndexBits);

    struct Slot {
        std::atomic<uintptr_t> handle{0};
        T object;
    };

    static uint32_t index_of(void* handle) { return reinterpret_cast<uintptr_t>(handle) % (1 << kIndexBits); }

    uint32_t vacant_index() {
        for (uint32_t& index : vacant_) {
            if (!slots_[index]->object.is_reusable()) continue;
            const uint32_t chosen = std::exchange(index, vacant_.back());
            vacant_.pop_back();
            return chosen;
        }
        if (used_ == Capacity) fail(when_full_, "all ", Capacity, " ", plural_, " are in use; destroy some");
        slots_[used_] = new Slot;
        return used_++;
    }

    const char kind_;
    const char* const plural_;
    const aclError when_full_;
    std::mutex mutex_;
    std::vector<uint32_t> vacant_;
    uintptr_t serial_ = 0;
    std::atomic<uint32_t> used_{0};
    std::array<Slot*, Capacity> slots_;  // only the first used_ are set
};

}  // namespace hostacl
