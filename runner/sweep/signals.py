"""Ctrl-C, SIGTERM and a closed terminal all end a sweep the same orderly way."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

INTERRUPTED = 130  # the exit code
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interruption:
    def __init__(self) -> None:
        self.happened = False
        self.deferred = False  # a signal is only noted, as during an import or while results are saved

    def handle(self, number: int, frame: FrameType | None) -> None:
        self.happened = True
        cleaning_up = isinstance(sys.exc_info()[1], KeyboardInterrupt)
        if not self.deferred and not cleaning_up:
            raise KeyboardInterrupt

    def allow(self) -> None:
        """Ends the deferral, and raises for a signal that came during it."""
        self.deferred = False
        if self.happened:
            raise KeyboardInterrupt


@contextmanager
def interruptible() -> Iterator[Interruption]:
    """A signal raises KeyboardInterrupt; further ones let the clean-up finish. nohup holds."""
    interruption = Interruption()
    on_main_thread = threading.current_thread() is threading.main_thread()
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    handled = [each for each in _SIGNALS if on_main_thread and not (each == signal.SIGHUP and under_nohup)]
    previous = {each: signal.signal(each, interruption.handle) for each in handled}
    try:
        yield interruption
    finally:
        for each, handler in previous.items():
            signal.signal(each, signal.SIG_DFL if handler is None else handler)
