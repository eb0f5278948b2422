#include "unified_buffer.h"

#include <cstring>

namespace ascendc {

UnifiedBuffer::UnifiedBuffer() : memory_(static_cast<uint8_t*>(std::aligned_alloc(kAlignment, kAlignment)), std::free) {
    if (!memory_) throw std::bad_alloc();
    forget_ticks();
}

void UnifiedBuffer::begin_block() {
    reached_ = peak_bytes = 0;
    junk.forget_origins();
}

void UnifiedBuffer::forget_ticks() {
    std::memset(touched, 0, sizeof touched);
    std::memset(written, 0, sizeof written);
}

void UnifiedBuffer::poison_up_to(uint32_t end) {
    constexpr uint32_t kStep = 1024;
    const uint32_t bytes = (end + kStep - 1) / kStep * kStep - reached_;
    std::memset(at(reached_), kPoison, bytes);
    junk.set(reached_, bytes, kFresh);
    reached_ += bytes;
}

}  // namespace ascendc
