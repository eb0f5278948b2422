"""Holds a stream on a word of device memory, as CANN can from 8.5 on A2 and later chips."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from runner.backends.acl.api import ffi
from runner.backends.acl.calls import AclCalls
from runner.backends.interface import Device, Hold
from runner.backends.library import address_of

_LONGEST_S = 0.1


class ValueHold(Hold):
    """Another thread lets go, so a launcher that waits for the held stream is late, and not stuck."""

    def __init__(self, calls: AclCalls, device: Device, owner: ExitStack) -> None:
        self._calls = calls
        self._count = 0
        word, zero = device.allocate(8), ffi.new("uint64_t*")
        owner.callback(device.free, word)
        device.upload(word, address_of(zero), 8)
        helper = device.create_stream()
        owner.callback(device.destroy_stream, helper)
        self._word, self._helper = ffi.cast("void*", word), ffi.cast("void*", helper)
        context = ffi.new("aclrtContext*")
        calls.call("timing", "aclrtGetCurrentContext", context)
        self._thread = owner.enter_context(ThreadPoolExecutor(1))
        self._thread.submit(calls.call, "timing", "aclrtSetCurrentContext", context[0]).result()

    def is_supported(self) -> bool:
        """Tries a wait that is over already."""
        at_least = self._calls.api.ACL_STREAM_WAIT_VALUE_GEQ
        return self._calls.try_call("timing", "aclrtValueWait", self._word, 0, at_least, self._helper)

    @contextmanager
    def holding(self, stream: int) -> Iterator[None]:
        self._count += 1
        at_least = self._calls.api.ACL_STREAM_WAIT_VALUE_GEQ
        queued = threading.Event()
        release = self._thread.submit(self._release, queued)
        try:
            self._calls.call(
                "timing", "aclrtValueWait", self._word, self._count, at_least, ffi.cast("void*", stream)
            )
            yield
        finally:
            queued.set()
            self.ran_out = not release.result()

    def _release(self, queued: threading.Event) -> bool:
        in_time = queued.wait(_LONGEST_S)
        self._calls.call("timing", "aclrtValueWrite", self._word, self._count, 0, self._helper)
        return in_time
