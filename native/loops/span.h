// The timed span, with no Python inside it. runner/timing/span.py declares the same for cffi.
#pragma once

#include "loops.h"

// A runtime call that takes up to two pointers and returns a status. A null function is skipped.
struct loops_hook {
  int (*function)(void*, void*);
  void* first;
  void* second;
  int status;
};

// `begin`, the launchers, `end`, `drain` and `after`, with a reading of the clock after each.
struct loops_span {
  loops_hook begin;
  loops_hook end;
  loops_hook after;
  void* targets[2];  // the first launcher and the last, or only one
  int32_t count;
  int32_t relayed;
  int64_t start_ns;
  int64_t launched_ns;
  int64_t stop_ns;
  int64_t after_ns;
  loops_hook drain;
  int64_t drained_ns;
};

// The words that the relay passes on. Six travel in registers on x86-64, and eight on aarch64.
constexpr int kRelayWords = 40;

// Makes `span` the one that this thread's next `count` calls of the relay belong to.
LOOPS_API void loops_open_span(loops_span* span);

// The relay's address. Cast it to a launcher's own type, and call it with the launcher's arguments.
LOOPS_API void* loops_relay();

// A target for a span whose real first or last call cannot be relayed.
LOOPS_API void loops_nothing();
