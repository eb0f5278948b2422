"""Takes samples. Every timer keeps one order: restore, evict, start, launch, stop."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from runner.backends.context import DeviceContext
from runner.backends.interface import Call
from runner.impls.interface import Launcher
from runner.timing.span import CallFailedError, Sample, Span

# The delay covers twice the launch call, and queueing the events and the set-up. A launcher that syncs
# inside the call lasts as long as its kernel, hence the limit.
_LEAD_BASE_US = 100.0
_LEAD_LIMIT_US = 1000.0


class Timer(Protocol):
    def take(self, most: int) -> Sequence[Sample]:
        """From 1 to `most` samples, as suits the timer. The device is idle before and after."""


@dataclass(frozen=True)
class TimedLaunch:
    """What is timed on one device."""

    context: DeviceContext
    stream: int
    launcher: Launcher
    queue_restore: Callable[[], None]

    def queue_set_up(self, cold: bool) -> None:
        self.queue_restore()
        if cold:
            self.context.queue_eviction(self.stream)
        if self.context.communicator is not None:  # so that no rank's time includes waiting for another
            self.context.communicator.queue_barrier(self.stream)

    def run(self, span: Span, calls: list[Call]) -> Sample:
        try:
            return span.run(calls)
        except CallFailedError as failure:
            if failure.call in calls:
                raise self.launcher.error(failure.call, failure.code) from None
            raise self.context.device.error("sync", "Timing the launch", failure.code) from None


class WallTimer:
    """The host's clock round the launch and the wait for its stream, or for the whole device."""

    def __init__(self, launch: TimedLaunch, cold: bool, whole_device: bool = False) -> None:
        waiter = launch.context.device.waiter
        wait = waiter(None if whole_device else launch.stream)
        self._launch = launch
        self._cold = cold
        self._span = Span(wait, wait, after=None if whole_device else waiter(None))

    def take(self, most: int) -> list[Sample]:
        calls = self._launch.launcher.arm()
        self._launch.queue_set_up(self._cold)
        return [self._launch.run(self._span, calls)]


class ProbeTimer:
    """Its `after_us` is how long the device stays busy once the launch stream has drained."""

    def __init__(self, launch: TimedLaunch) -> None:
        waiter = launch.context.device.waiter
        self._launch = launch
        self._span = Span(waiter(launch.stream), waiter(launch.stream), after=waiter(None))

    def take(self, most: int) -> list[Sample]:
        launch = self._launch
        calls = launch.launcher.arm(fresh=True)  # so that a warm phase 1 is timed too
        launch.queue_set_up(cold=False)
        sample = launch.run(self._span, calls)
        idle_sync_us = launch.run(self._span, [lambda: None]).after_us
        return [sample._replace(after_us=sample.after_us - idle_sync_us, phase1_us=launch.launcher.phase1_us)]


class IdleTimer:
    """Launches nothing, so its `after_us` is what a sync of the idle device costs."""

    def __init__(self, launch: TimedLaunch, cold: bool) -> None:
        waiter = launch.context.device.waiter
        self._launch = launch
        self._cold = cold
        self._span = Span(waiter(launch.stream), waiter(launch.stream), after=waiter(None))

    def take(self, most: int) -> list[Sample]:
        if self._cold:
            self._launch.context.queue_eviction(self._launch.stream)
        return [self._launch.run(self._span, [lambda: None])]


class EventTimer:
    """Device events round the launch. A delay ahead lets the host queue both before the first fires."""

    def __init__(self, launch: TimedLaunch, cold: bool, launch_us: float) -> None:
        self._launch = launch
        self._cold = cold
        self._device = launch.context.device
        self._lead_us = _lead_us(launch_us)
        start, stop = (self._device.recorder(each, launch.stream) for each in launch.context.events)
        self._span = Span(start, stop, self._device.waiter(launch.stream), self._device.waiter(None))

    def take(self, most: int) -> list[Sample]:
        launch = self._launch
        delayed = not self._device.info.is_host  # there a timing event waits for the stream
        while True:
            calls = launch.launcher.arm()
            if delayed:
                self._device.queue_delay(self._lead_us, launch.stream)
            launch.queue_set_up(self._cold)
            sample = launch.run(self._span, calls)
            if not delayed or sample.launch_us < self._lead_us or self._lead_us == _LEAD_LIMIT_US:
                return [sample._replace(time_us=self._device.elapsed_us(*launch.context.events))]
            self._lead_us = _lead_us(sample.launch_us)  # the call outlasted the delay: the device sat idle


def _lead_us(launch_us: float) -> float:
    return min(_LEAD_BASE_US + 2 * launch_us, _LEAD_LIMIT_US)
