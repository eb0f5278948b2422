// Graph capture. A capturing stream notes its work in a list, and a replay queues that list in order.
#pragma once

#include <functional>
#include <map>

#include "objects.h"

namespace hostacl {

// Queues its work on the stream of a replay.
using Node = std::function<void(aclrtStream, Stream&)>;

// How many nodes of each stream are known to come before a point.
using Progress = std::map<const Stream*, size_t>;

// Where in a capture an event was recorded.
struct CapturedMark {
    std::weak_ptr<Capture> capture;
    Progress progress;
};

void begin_capture(Stream& stream, aclmdlRICaptureMode mode);
std::vector<Node> end_capture(Stream& stream);
aclmdlRICaptureStatus capture_status(const Stream& stream);

// For a stream that is destroyed.
void abandon_capture(Stream& stream);

// These are for a stream that is capturing.
void capture_node(Stream& stream, Node node);
std::shared_ptr<const CapturedMark> capture_mark(Stream& stream);

// Draws the stream into the mark's capture, behind the mark.
void capture_wait(Stream& stream, const CapturedMark& mark);

// Each throws, and spoils the capture, if there is one that forbids `what`.
void refuse_if_capturing(Stream& stream, aclError code, const char* what);
void refuse_if_captured(const Mark& mark, const char* what);
void refuse_blocking_call(const char* what);

}  // namespace hostacl
