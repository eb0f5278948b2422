#include "capture.h"

#include <thread>

namespace hostacl {

struct Capture {
    Stream* origin;
    aclmdlRICaptureMode mode;
    std::thread::id thread = std::this_thread::get_id();
    std::vector<Node> nodes{};
    std::map<Stream*, Progress> members{};
    std::string spoilt_by{};
};

namespace {

struct Captures {
    std::mutex mutex;
    std::vector<std::shared_ptr<Capture>> open;
};

std::atomic<int> open_captures{0};  // lets a blocking copy skip the lock

Captures& captures() {
    static Captures* const instance = new Captures;  // never destroyed: other threads may use it at exit
    return *instance;
}

// The functions below are called under the mutex.
std::shared_ptr<Capture> capture_of(const Stream& stream) {
    for (const auto& capture : captures().open) {
        if (capture->members.count(const_cast<Stream*>(&stream))) return capture;
    }
    return nullptr;
}

[[noreturn]] void spoil(Capture& capture, aclError code, const char* what) {
    if (capture.spoilt_by.empty()) capture.spoilt_by = what;
    fail(code, what, " is not allowed during a capture");
}

Capture& healthy(const std::shared_ptr<Capture>& capture) {
    if (!capture) fail(ACL_ERROR_RT_STREAM_NOT_CAPTURED, "the stream is not capturing");
    if (!capture->spoilt_by.empty()) {
        fail(ACL_ERROR_RT_STREAM_CAPTURE_INVALIDATED, "the capture was spoilt by ", capture->spoilt_by);
    }
    return *capture;
}

void close_capture(const std::shared_ptr<Capture>& capture) {
    for (const auto& member : capture->members) member.first->is_capturing = false;
    auto& open = captures().open;
    open.erase(std::find(open.begin(), open.end(), capture));
    --open_captures;
}

}  // namespace

void begin_capture(Stream& stream, aclmdlRICaptureMode mode) {
    const std::lock_guard lock(captures().mutex);
    if (stream.is_capturing) fail(ACL_ERROR_RT_STREAM_CAPTURED, "the stream is capturing already");
    const auto capture = std::make_shared<Capture>(Capture{&stream, mode});
    capture->members[&stream];
    captures().open.push_back(capture);
    ++open_captures;
    stream.is_capturing = true;
}

std::vector<Node> end_capture(Stream& stream) {
    const std::lock_guard lock(captures().mutex);
    const std::shared_ptr<Capture> capture = capture_of(stream);
    if (capture && capture->origin != &stream) {
        fail(ACL_ERROR_RT_STREAM_CAPTURE_UNMATCHED, "the capture began on another stream");
    }
    if (capture) close_capture(capture);
    Progress& joined = healthy(capture).members[&stream];
    if (capture->mode != ACL_MODEL_RI_CAPTURE_MODE_RELAXED && capture->thread != std::this_thread::get_id()) {
        fail(ACL_ERROR_RT_STREAM_CAPTURE_WRONG_THREAD, "the capture began on another thread");
    }
    for (auto& [member, progress] : capture->members) {
        if (joined[member] >= progress[member]) continue;
        fail(ACL_ERROR_RT_STREAM_UNJOINED, "another stream took part, and this one did not wait for its work");
    }
    return std::move(capture->nodes);
}

aclmdlRICaptureStatus capture_status(const Stream& stream) {
    const std::lock_guard lock(captures().mutex);
    const std::shared_ptr<Capture> capture = capture_of(stream);
    if (!capture) return ACL_MODEL_RI_CAPTURE_STATUS_NONE;
    return capture->spoilt_by.empty() ? ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE
                                      : ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED;
}

void abandon_capture(Stream& stream) {
    const std::lock_guard lock(captures().mutex);
    const std::shared_ptr<Capture> capture = capture_of(stream);
    if (!capture) return;
    if (capture->origin == &stream) return close_capture(capture);
    capture->members.erase(&stream);
    capture->spoilt_by = "destroying a stream that took part";
    stream.is_capturing = false;
}

void capture_node(Stream& stream, Node node) {
    const std::lock_guard lock(captures().mutex);
    Capture& capture = healthy(capture_of(stream));
    capture.nodes.push_back(std::move(node));
    ++capture.members[&stream][&stream];
}

std::shared_ptr<const CapturedMark> capture_mark(Stream& stream) {
    const std::lock_guard lock(captures().mutex);
    const std::shared_ptr<Capture> capture = capture_of(stream);
    return std::make_shared<CapturedMark>(CapturedMark{capture, healthy(capture).members[&stream]});
}

void capture_wait(Stream& stream, const CapturedMark& mark) {
    const std::lock_guard lock(captures().mutex);
    const std::shared_ptr<Capture> capture = mark.capture.lock(), own = capture_of(stream);
    if (!capture) fail(ACL_ERROR_RT_EVENT_CAPTURED, "the event's capture has ended; record it again");
    if (own && own != capture) {
        spoil(*own, ACL_ERROR_RT_CAPTURE_DEPENDENCY, "waiting for an event of another capture");
    }
    Progress& progress = healthy(capture).members[&stream];
    stream.is_capturing = true;
    for (const auto& [other, count] : mark.progress) progress[other] = std::max(progress[other], count);
}

void refuse_if_capturing(Stream& stream, aclError code, const char* what) {
    if (!stream.is_capturing) return;
    const std::lock_guard lock(captures().mutex);
    if (const auto capture = capture_of(stream)) spoil(*capture, code, what);
}

void refuse_if_captured(const Mark& mark, const char* what) {
    if (!mark.captured) return;
    const std::lock_guard lock(captures().mutex);
    if (const auto capture = mark.captured->capture.lock()) spoil(*capture, ACL_ERROR_RT_EVENT_CAPTURED, what);
}

void refuse_blocking_call(const char* what) {
    if (open_captures == 0) return;
    const std::lock_guard lock(captures().mutex);
    for (const auto& capture : captures().open) {
        const bool is_own = capture->thread == std::this_thread::get_id();
        if (capture->mode == ACL_MODEL_RI_CAPTURE_MODE_GLOBAL ||
            (capture->mode == ACL_MODEL_RI_CAPTURE_MODE_THREAD_LOCAL && is_own)) {
            spoil(*capture, ACL_ERROR_RT_CAPTURE_MODE_NOT_SUPPORT, what);
        }
    }
}

}  // namespace hostacl
