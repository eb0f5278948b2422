"""Ctrl-C, SIGTERM and a closed terminal all end a sweep the same orderly way."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interruption:
    def __init__(self) -> None:
        self.happened = False
        self.deferred = False  # set once the results are being saved, which no signal may cut short

    def handle(self, number: int, frame: FrameType | None) -> None:
        first, self.happened = not self.happened, True
        if first and not self.deferred:
            raise KeyboardInterrupt


@contextmanager
def interruptible() -> Iterator[Interruption]:
    """The first signal raises KeyboardInterrupt; later ones let the clean-up finish. nohup holds."""
    interruption = Interruption()
    on_main_thread = threading.current_thread() is threading.main_thread()
    handled = [
        each
        for each in _SIGNALS
        if on_main_thread and (each != signal.SIGHUP or signal.getsignal(each) != signal.SIG_IGN)
    ]
    previous = {each: signal.signal(each, interruption.handle) for each in handled}
    try:
        yield interruption
    finally:
        for each, handler in previous.items():
            signal.signal(each, signal.SIG_DFL if handler is None else handler)
