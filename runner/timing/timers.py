"""Takes one sample. Both timers keep one order: restore, evict, start, launch, stop."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter_ns
from typing import NamedTuple

from runner.device.interface import Communicator
from runner.launch.launcher import Launcher
from runner.timing.instruments import Instruments


@dataclass(frozen=True)
class Subject:
    """What is timed on one device."""

    instruments: Instruments
    stream: int
    launcher: Launcher
    queue_restore: Callable[[], None]
    communicator: Communicator | None = None


class Sample(NamedTuple):
    time_us: float
    launch_us: float  # spent inside the launch calls


class Timer(ABC):
    def __init__(self, subject: Subject, cold: bool) -> None:
        self._subject = subject
        self._device = subject.instruments.device
        self._cold = cold

    @abstractmethod
    def sample(self) -> Sample:
        """The device is idle before and after."""

    def _queue_set_up(self) -> None:
        subject = self._subject
        subject.queue_restore()
        if self._cold:
            subject.instruments.queue_eviction(subject.stream)
        if subject.communicator is not None:  # so that no rank's time includes waiting for another to start
            subject.communicator.queue_barrier(subject.stream)


class WallTimer(Timer):
    """The host's clock round the launch and the wait for its stream, or for the whole device."""

    def __init__(self, subject: Subject, cold: bool, whole_device: bool = False) -> None:
        super().__init__(subject, cold)
        self._wait = self._device.waiter(None if whole_device else subject.stream)

    def sample(self, fresh: bool = False) -> Sample:
        launcher, wait, clock = self._subject.launcher, self._wait, perf_counter_ns
        calls = launcher.arm(fresh)
        self._queue_set_up()
        self._device.synchronize(self._subject.stream)
        start = clock()
        for call in calls:
            if code := call():
                raise launcher.error(call, code)
        launched = clock()
        code = wait()
        stop = clock()
        if code:
            raise self._device.error("sync", "Synchronizing", code)
        return Sample((stop - start) / 1000, (launched - start) / 1000)


class EventTimer(Timer):
    """Device events round the launch. A delay ahead lets the host queue both before the first fires."""

    def __init__(self, subject: Subject, cold: bool, lead_us: float) -> None:
        super().__init__(subject, cold)
        self._lead_us = lead_us
        self._events = subject.instruments.events
        self._record_start, self._record_stop = (
            self._device.recorder(each, subject.stream) for each in self._events
        )

    def sample(self) -> Sample:
        launcher, record_stop, clock = self._subject.launcher, self._record_stop, perf_counter_ns
        calls = launcher.arm()
        if self._lead_us:
            self._device.queue_delay(self._lead_us, self._subject.stream)
        self._queue_set_up()
        if code := self._record_start():
            raise self._device.error("timing", "Recording the start event", code)
        start = clock()
        for call in calls:
            if code := call():
                raise launcher.error(call, code)
        launched = clock()
        if code := record_stop():
            raise self._device.error("timing", "Recording the stop event", code)
        self._device.synchronize(self._subject.stream)
        return Sample(self._device.elapsed_us(*self._events), (launched - start) / 1000)
