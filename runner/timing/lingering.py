"""Tells whether work goes on, on another stream, once the launch stream has drained."""

from __future__ import annotations

from collections.abc import Callable
from statistics import median

from runner.timing.span import Sample
from runner.timing.timers import Timer

# Work left after the stream has drained counts from here; less is the scatter of two idle syncs.
_LEAST_US = 10.0
_LEAST_SHARE = 0.02
_IDLE_SAMPLES = 8
_TOLERATED = 0.25  # of the timed launches
_FEWEST_TO_JUDGE = 16  # among fewer, a disturbance or two would be a quarter


class OffStreamError(Exception):
    """The timed launches did not keep to their stream, as the probed ones had."""


def lingers(sample: Sample, idle_sync_us: float = 0.0) -> bool:
    return sample.after_us - idle_sync_us > max(_LEAST_US, _LEAST_SHARE * sample.time_us)


class OnStreamTimer:
    """Takes a sample again if work lingered after it. `idle` times the same syncs after no launch."""

    def __init__(self, timer: Timer, idle: Callable[[], Timer]) -> None:
        self._timer = timer
        self._idle = idle
        self._idle_sync_us: float | None = None
        self._taken = 0
        self._lingered_us: list[float] = []

    @property
    def retaken(self) -> int:
        return len(self._lingered_us)

    def take(self, most: int) -> list[Sample]:
        while not (kept := self._screened(most)):
            if self._taken >= _FEWEST_TO_JUDGE and 2 * self.retaken > self._taken:
                raise self._error()  # or the retakes might never end
        return kept

    def confirm(self) -> None:
        """Raises if too many samples were discarded."""
        while self.retaken > _TOLERATED * self._taken:
            if self._taken >= _FEWEST_TO_JUDGE:
                raise self._error()
            self._screened(1)

    def _screened(self, most: int) -> list[Sample]:
        batch = self._timer.take(most)
        if self._idle_sync_us is None and any(map(lingers, batch)):  # only suspicion pays for the control
            idle = self._idle()
            self._idle_sync_us = max(each.after_us for _ in range(_IDLE_SAMPLES) for each in idle.take(1))
        idle_us = self._idle_sync_us or 0.0
        self._taken += len(batch)
        self._lingered_us += (each.after_us for each in batch if lingers(each, idle_us))
        return [each for each in batch if not lingers(each, idle_us)]

    def _error(self) -> OffStreamError:
        return OffStreamError(
            f"After {self.retaken} of {self._taken} timed launches, the device stayed busy for about "
            f"{median(self._lingered_us):,.0f} us once the launch stream had drained. The launches before "
            "timing did not do so. Launch on the `stream` argument, or make it wait for your other streams."
        )
