"""Keeps a case on its device, to be timed in turns with another, which may be another worker's."""

from __future__ import annotations

import ctypes
import os
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from statistics import median

from runner.backends.locks import DeviceLocks
from runner.config.model import TimingSpec
from runner.errors import CaseError
from runner.timing.lingering import OffStreamError
from runner.timing.measure import watched_timer
from runner.timing.timers import Timer
from runner.worker.bound_case import Launchable
from runner.worker.messages import Turn, TurnTime

_current_core = ctypes.CDLL(None).sched_getcpu
_MOST_IN_BATCH = 32
_LEAST_US = 1e-3  # a timer may read 0 for a launch that does nothing


class HeldCase:
    def __init__(
        self, bound: Launchable, spec: TimingSpec, lock_names: Sequence[str], resources: ExitStack
    ) -> None:
        self._bound = bound
        self._spec = spec
        self._lock_names = lock_names
        self._resources = resources
        self._timer: Timer | None = None
        self._off_stream = False

    def lock(self, locks: DeviceLocks) -> None:
        """Until it is released. One of the two cases does this for both."""
        self._resources.enter_context(locks.shared(self._lock_names))(True)

    def take_turn(self, turn: Turn) -> TurnTime:
        if self._timer is None:
            self._timer, self._off_stream = watched_timer(self._bound.timer, self._spec)
        if turn.core is not None:
            _move_to(turn.core)
        end = time.perf_counter() + turn.seconds
        try:
            if self._spec.cache == "hot":  # the other case has just had the cache
                self._timer.take(1)
            samples = list(self._timer.take(1))
            while time.perf_counter() < end:
                samples += self._timer.take(_MOST_IN_BATCH)
        except OffStreamError as error:
            raise CaseError("timing", str(error)) from None
        time_us = max(median(each.time_us for each in samples), _LEAST_US)
        return TurnTime(time_us, self._off_stream, _current_core())

    def release(self) -> None:
        self._resources.close()


def _move_to(core: int) -> None:
    """Cores differ in speed and in neighbours. It is not pinned there, or new threads would be too."""
    if core != _current_core():
        with suppress(OSError, ValueError):
            allowed = os.sched_getaffinity(0)
            os.sched_setaffinity(0, {core})
            os.sched_setaffinity(0, allowed)
