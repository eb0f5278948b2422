"""The timer `kernel`: what the device's profiler records, summed over a launch's kernels."""

from __future__ import annotations

import time

from runner.backends.activity import KernelRun
from runner.errors import CaseError
from runner.timing.span import Sample
from runner.timing.timers import TimedLaunch, WallTimer

# Fetching records from a device takes milliseconds, so one fetch serves several launches.
_BATCH_S = 0.02
_MOST_IN_BATCH = 100


class KernelTimer:
    def __init__(self, launch: TimedLaunch, cold: bool) -> None:
        self._trace = launch.context.device.kernel_trace()
        self._launches = WallTimer(launch, cold)
        self._names = [run.name for run in self._traced(1)[1]]
        self._is_regular = True  # every launch runs the same kernels, so a batch's records can be dealt out

    @property
    def sees_kernels(self) -> bool:
        return bool(self._names)

    def take(self, most: int) -> list[Sample]:
        samples, runs = self._traced(min(most, _MOST_IN_BATCH) if self._is_regular else 1)
        if len(samples) > 1 and [run.name for run in runs] != self._names * len(samples):
            self._is_regular = False
            return self.take(1)
        if not runs or any(run.start_ns == 0 or run.end_ns < run.start_ns for run in runs):
            raise CaseError(
                "timing",
                "The profiler has no kernel time for a launch, though it had for the first. Either the "
                "launcher skipped its kernels, or records were lost. Use timing.timer=event.",
            )
        count = len(runs) // len(samples)
        return [_timed_by(runs[at * count : (at + 1) * count], each) for at, each in enumerate(samples)]

    def _traced(self, most: int) -> tuple[list[Sample], list[KernelRun]]:
        self._trace.start()
        end = time.perf_counter() + _BATCH_S
        samples = self._launches.take(1)
        while len(samples) < most and time.perf_counter() < end:
            samples += self._launches.take(1)
        return samples, self._trace.stop()


def _timed_by(runs: list[KernelRun], sample: Sample) -> Sample:
    kernels_us = tuple((run.name, (run.end_ns - run.start_ns) / 1000) for run in runs)
    return sample._replace(time_us=sum(each for _, each in kernels_us), kernels_us=kernels_us)
