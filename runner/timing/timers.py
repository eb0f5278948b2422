"""Takes one sample. Both timers keep one order: restore, evict, start, launch, stop."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from runner.backends.interface import Call, Communicator
from runner.impls.launcher import Launcher
from runner.timing.instruments import Instruments
from runner.timing.span import CallFailedError, Sample, Span


@dataclass(frozen=True)
class Subject:
    """What is timed on one device."""

    instruments: Instruments
    stream: int
    launcher: Launcher
    queue_restore: Callable[[], None]
    communicator: Communicator | None = None


class Timer(ABC):
    def __init__(self, subject: Subject, cold: bool, span: Span) -> None:
        self._subject = subject
        self._device = subject.instruments.device
        self._cold = cold
        self._span = span

    @abstractmethod
    def sample(self) -> Sample:
        """The stream is idle before and after."""

    def _queue_set_up(self) -> None:
        subject = self._subject
        subject.queue_restore()
        if self._cold:
            subject.instruments.queue_eviction(subject.stream)
        if subject.communicator is not None:  # so that no rank's time includes waiting for another to start
            subject.communicator.queue_barrier(subject.stream)

    def _run(self, calls: list[Call]) -> Sample:
        try:
            return self._span.run(calls)
        except CallFailedError as failure:
            if failure.call in calls:
                raise self._subject.launcher.error(failure.call, failure.code) from None
            raise self._device.error("sync", "Timing the launch", failure.code) from None


class WallTimer(Timer):
    """The host's clock round the launch and the wait for its stream, or for the whole device."""

    def __init__(self, subject: Subject, cold: bool, whole_device: bool = False) -> None:
        wait = subject.instruments.device.waiter(None if whole_device else subject.stream)
        super().__init__(subject, cold, Span(wait, wait))

    def sample(self) -> Sample:
        calls = self._subject.launcher.arm()
        self._queue_set_up()
        return self._run(calls)


class Probe(Timer):
    """Its `after_us` is how long the device stays busy once the launch stream has drained."""

    def __init__(self, subject: Subject) -> None:
        waiter = subject.instruments.device.waiter
        wait = waiter(subject.stream)
        super().__init__(subject, cold=False, span=Span(wait, wait, after=waiter(None)))

    def sample(self) -> Sample:
        calls = self._subject.launcher.arm(fresh=True)  # so that a warm phase 1 is timed too
        self._queue_set_up()
        sample = self._run(calls)
        idle_sync_us = self._run([lambda: None]).after_us
        return sample._replace(after_us=sample.after_us - idle_sync_us)


class EventTimer(Timer):
    """Device events round the launch. A delay ahead lets the host queue both before the first fires."""

    def __init__(self, subject: Subject, cold: bool, lead_us: float) -> None:
        self._lead_us = lead_us
        self._events = subject.instruments.events
        start, stop = (subject.instruments.device.recorder(each, subject.stream) for each in self._events)
        super().__init__(subject, cold, Span(start, stop))

    def sample(self) -> Sample:
        calls = self._subject.launcher.arm()
        if self._lead_us:
            self._device.queue_delay(self._lead_us, self._subject.stream)
        self._queue_set_up()
        launch_us = self._run(calls).launch_us
        self._device.synchronize(self._subject.stream)
        return Sample(self._device.elapsed_us(*self._events), launch_us)
