"""What users' code can leave behind in a process, to change the verdict of a later case."""

from __future__ import annotations

import ctypes
import os
import platform
import time
from contextlib import suppress
from pathlib import Path

_libm = ctypes.CDLL("libm.so.6")
_FENV_BYTES = 64  # more than fenv_t takes on x86-64 or aarch64

_THREADS = "/proc/self/task"
_SLEEP_CALLS = {"x86_64": ("35", "230"), "aarch64": ("101", "115")}.get(platform.machine(), ())
_PATIENCE_S = 0.5  # a library's own service thread may never come to rest
_POLL_S = 0.002


class FloatMode:
    """This thread's rounding mode, and whether it flushes denormals to zero."""

    def __init__(self) -> None:
        self._saved = ctypes.create_string_buffer(_FENV_BYTES)
        _libm.fegetenv(self._saved)

    def restore(self) -> None:
        _libm.fesetenv(self._saved)


class NewThreads:
    """A thread that a launcher starts and forgets may crash later, so its case waits for it."""

    def __init__(self) -> None:
        self._known = set(os.listdir(_THREADS))  # noqa: PTH208

    def wait_until_at_rest(self) -> None:
        """Until each has ended, or waits for work as a pool's threads do."""
        threads = set(os.listdir(_THREADS))  # noqa: PTH208
        new, self._known = threads - self._known, threads
        deadline = time.monotonic() + _PATIENCE_S
        while any(map(_is_busy, new)) and time.monotonic() < deadline:
            time.sleep(_POLL_S)


def _is_busy(thread: str) -> bool:
    with suppress(OSError):
        return Path(_THREADS, thread, "syscall").read_text().split()[0] in ("running", *_SLEEP_CALLS)
    return False
