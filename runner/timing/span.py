"""Runs a launch between runtime calls and clock readings, with no Python among them.

A cffi call costs about a microsecond, and ten after a cache eviction. So the launcher is called through
a native relay (native/loops/span.h), which does the rest once the arguments are in place.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from cffi import FFI

from runner.backends.interface import Call
from runner.loops import open_library

# kRelayWords, less those that may stay in unused registers.
_RELAY_STACK_WORDS = 32

_ffi: Any = FFI()
_ffi.cdef("""
typedef struct { void *function, *first, *second; int status; } hook;
typedef struct {
    hook begin, end, after;
    void* targets[2];
    int32_t count, relayed;
    int64_t start_ns, launched_ns, stop_ns, after_ns;
    hook drain;
    int64_t drained_ns;
} span;
void loops_open_span(span*);
void* loops_relay(void);
void loops_nothing(void);
""")


@cache
def _library() -> Any:
    return open_library(_ffi)


class Sample(NamedTuple):
    time_us: float
    launch_us: float  # spent inside the launch calls
    after_us: float = 0.0  # spent waiting for the device, once the stream had drained
    phase1_us: float | None = None
    kernels_us: tuple[tuple[str, float], ...] = ()  # by name, where a profiler took the time


class CallFailedError(Exception):
    def __init__(self, call: Call, code: int) -> None:
        self.call = call
        self.code = code


class Span:
    """The hooks are partials of C functions with up to two pointers, as a Device gives them."""

    def __init__(self, begin: Call, end: Call, drain: Call | None = None, after: Call | None = None) -> None:
        hooks = {"begin": begin, "end": end, "drain": drain, "after": after}
        self._hooks = {name: call for name, call in hooks.items() if call}
        self._native = _ffi.new("span*", {name: _hook(call) for name, call in self._hooks.items()})
        self._calls: Sequence[Call] = ()
        self._route: list[tuple[Call, Call]] = []

    def run(self, calls: Sequence[Call]) -> Sample:
        if calls != self._calls:
            self._plan(calls)
        native = self._native
        _library().loops_open_span(native)
        for call, through in self._route:
            if code := through():
                raise CallFailedError(call, code)
        for name, hook in self._hooks.items():
            if code := getattr(native, name).status:
                raise CallFailedError(hook, code)
        start, drained = native.start_ns, native.drained_ns
        return Sample(
            (native.stop_ns - start) / 1000,
            (native.launched_ns - start) / 1000,
            (native.after_ns - drained) / 1000,
        )

    def _plan(self, calls: Sequence[Call]) -> None:
        """Relays the first call and the last. If one cannot be, a call that does nothing stands in."""
        nothing = partial(_library().loops_nothing)
        padded: list[Any] = (
            [nothing] * (not _can_relay(calls[0])) + [*calls] + [nothing] * (not _can_relay(calls[-1]))
        )
        self._calls = calls
        self._route = [(call, call) for call in padded]
        ends = sorted({0, len(padded) - 1})
        self._native.count = len(ends)
        for slot, index in enumerate(ends):
            call = padded[index]
            self._native.targets[slot] = _ffi.cast("void*", call.func)
            relay = _ffi.cast(_ffi.typeof(call.func), _library().loops_relay())
            self._route[index] = (call, partial(relay, *call.args))


def _hook(call: Any) -> list[Any]:
    return [_ffi.cast("void*", each) for each in (call.func, *call.args)]


def _can_relay(call: Call) -> bool:
    """Whether it is a bare C call whose arguments would fit even if all went on the stack."""
    if not isinstance(call, partial) or not isinstance(call.func, _ffi.CData):
        return False
    words: int = sum(-(-_ffi.sizeof(kind) // 8) for kind in _ffi.typeof(call.func).args)
    return words <= _RELAY_STACK_WORDS
