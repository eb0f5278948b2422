"""Takes samples. Every timer keeps one order: restore, evict, start, launch, stop."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Protocol

from runner.backends.context import DeviceContext
from runner.backends.interface import Call
from runner.errors import CaseError
from runner.timing.lead import Lead
from runner.timing.span import CallFailedError, Sample, Span

# A longer launch outlasts any lead, so what it leaves on another stream shows without a second look.
_SECOND_LOOK_US = 10_000.0


class Timer(Protocol):
    def take(self, most: int) -> Sequence[Sample]:
        """From 1 to `most` samples, as suits the timer. The device is idle before and after."""


class Armable(Protocol):
    """What a timer needs of a Launcher."""

    @property
    def phase1_us(self) -> float | None: ...

    def arm(self, fresh: bool = False) -> list[Call]: ...

    def error(self, call: Call, code: int) -> CaseError: ...


@dataclass(frozen=True)
class TimedLaunch:
    """What is timed on one device."""

    context: DeviceContext
    stream: int
    launcher: Armable
    queue_restore: Callable[[], None]
    writes_inputs: bool  # so that each launch needs them restored
    watch_outputs: Callable[[], Callable[[], bool]]  # poisons them; its result tells if they are still so
    resources: ExitStack  # unwound with the case

    def queue_set_up(self, cold: bool) -> None:
        self.queue_restore()
        if cold:
            self.context.eviction.queue(self.stream)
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
            self._launch.context.eviction.queue(self._launch.stream)
        return [self._launch.run(self._span, [lambda: None])]


class EventTimer:
    """Device events round the launch. A lead lets the host queue both before the first fires."""

    def __init__(self, launch: TimedLaunch, cold: bool, launch_us: float) -> None:
        self._launch = launch
        self._cold = cold
        self._device = device = launch.context.device
        start, stop = (device.recorder(each, launch.stream) for each in launch.context.events)
        if device.info.is_host:  # there a timing event waits for the stream, so nothing runs ahead
            self._lead = None
            self._span = Span(start, stop, device.waiter(launch.stream), device.waiter(None))
        else:
            self._lead = Lead(launch.context, launch_us)
            self._span = Span(start, stop)
            self._drain, self._second_look = IdleTimer(launch, cold=False), WallTimer(launch, cold=False)

    def take(self, most: int) -> list[Sample]:
        if self._lead is not None:
            return [self._behind(self._lead)]
        return [self._queue(self._launch.launcher.arm())._replace(time_us=self._elapsed_us())]

    def _behind(self, lead: Lead) -> Sample:
        """Short work on another stream ends during the lead, so a launch with no lead looks for it."""
        while True:
            calls = self._launch.launcher.arm()
            with lead.ahead(self._launch.stream):
                launch_us = self._queue(calls).launch_us
            looks = self._drain.take(1)
            if lead.sufficed(launch_us):
                break
        time_us = self._elapsed_us()
        if time_us < _SECOND_LOOK_US or self._launch.context.communicator:  # all ranks must launch alike
            looks += self._second_look.take(1)
        return Sample(time_us, launch_us, max(each.after_us for each in looks))

    def _queue(self, calls: list[Call]) -> Sample:
        self._launch.queue_set_up(self._cold)
        return self._launch.run(self._span, calls)

    def _elapsed_us(self) -> float:
        return self._device.elapsed_us(*self._launch.context.events)
