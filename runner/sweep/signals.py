"""Ctrl-C, SIGTERM and a closed terminal all end a sweep the same orderly way."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class ReportedInterrupt(KeyboardInterrupt):
    """The user has been told how to finish the sweep."""


def interruptible() -> AbstractContextManager[None]:
    """A signal raises KeyboardInterrupt; further ones let the clean-up finish."""
    return _handling(_interrupt)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Puts the interrupt off until the end, as while results are saved or a module is imported.

    An import that is cut short can fail, or swallow the interrupt.
    """
    came: list[bool] = []
    with _handling(lambda: came.append(True)):
        yield
    if came:
        _interrupt()


def _interrupt() -> None:
    if not isinstance(sys.exc_info()[1], KeyboardInterrupt):
        raise KeyboardInterrupt


@contextmanager
def _handling(action: Callable[[], None]) -> Iterator[None]:
    on_main_thread = threading.current_thread() is threading.main_thread()
    under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    handled = [each for each in _SIGNALS if on_main_thread and not (each == signal.SIGHUP and under_nohup)]
    previous = {each: signal.signal(each, lambda *_: action()) for each in handled}
    try:
        yield
    finally:
        for each, handler in previous.items():
            signal.signal(each, signal.SIG_DFL if handler is None else handler)
