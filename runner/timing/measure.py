"""One round of timing: find out how the launcher behaves, warm up, then sample."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from runner.config.model import TimingSpec
from runner.timing.span import Sample
from runner.timing.statistics import Measurement, median
from runner.timing.stopping import Count, Settled, Stable, StoppingRule
from runner.timing.timers import EventTimer, Probe, Subject, Timer, WallTimer

T = TypeVar("T")

# Work left after the stream has drained counts from here; less is the scatter of two idle syncs.
_OFF_STREAM_US = 10.0
_OFF_STREAM_SHARE = 0.02
_QUIET_PROBES, _VOTING_PROBES = 2, 5
# The delay covers twice the launch call, and queueing the events and the set-up. A launcher that syncs
# inside the call lasts as long as its kernel, hence the limit.
_LEAD_BASE_US = 100.0
_LEAD_LIMIT_US = 1000.0
_WARMUP_SHARE = 0.25  # of timing.max_time_s


class EachRank(Protocol):
    def __call__(self, work: Callable[[int], T]) -> list[T]: ...


@dataclass(frozen=True)
class _Behaviour:
    off_stream: bool
    launch_us: float
    phase1_us: float | None


def measure(subjects: Sequence[Subject], each: EachRank, spec: TimingSpec) -> Measurement:
    """A collective takes as long as its slowest rank."""
    behaviour = _observe(subjects, each)
    timers = each(lambda rank: _timer(subjects[rank], spec, behaviour))

    def sample() -> Sample:
        return max(each(lambda rank: timers[rank].sample()))

    collecting = gc.isenabled()
    gc.disable()
    try:
        warm_up = Settled(spec.max_time_s * _WARMUP_SHARE) if spec.warmup == "auto" else Count(spec.warmup)
        warmups, _ = collect(sample, warm_up)
        samples, reason = collect(
            sample, Stable(spec.max_time_s) if spec.repeat == "auto" else Count(spec.repeat)
        )
    finally:
        if collecting:
            gc.enable()
    each(lambda rank: subjects[rank].instruments.device.synchronize())
    return Measurement(
        timer="wall" if behaviour.off_stream else spec.timer,
        warmup=len(warmups),
        samples_us=tuple(each.time_us for each in samples),
        stop_reason=reason,
        launch_us=median([each.launch_us for each in samples]),
        phase1_us=behaviour.phase1_us,
        off_stream=behaviour.off_stream,
    )


def collect(
    sample: Callable[[], Sample], rule: StoppingRule, clock: Callable[[], float] = time.perf_counter
) -> tuple[list[Sample], str]:
    samples: list[Sample] = []
    times: list[float] = []
    start = clock()
    while (reason := rule.reason(times, clock() - start)) is None:
        samples.append(sample())
        times.append(samples[-1].time_us)
    return samples, reason


def _timer(subject: Subject, spec: TimingSpec, behaviour: _Behaviour) -> Timer:
    cold = spec.cache == "cold"
    if behaviour.off_stream or spec.timer == "wall":
        return WallTimer(subject, cold, whole_device=behaviour.off_stream)
    # On the host a timing event waits for the stream, so there is nothing to run ahead of.
    lead_us = min(_LEAD_BASE_US + 2 * behaviour.launch_us, _LEAD_LIMIT_US)
    return EventTimer(subject, cold, 0 if subject.instruments.device.info.is_host else lead_us)


def _observe(subjects: Sequence[Subject], each: EachRank) -> _Behaviour:
    """A disturbance can look like work on another stream, so any suspicion goes to a vote."""
    probes = each(lambda rank: Probe(subjects[rank]))
    samples: list[Sample] = []
    phases: list[float | None] = []
    suspicions = 0
    while len(samples) < (_VOTING_PROBES if suspicions else _QUIET_PROBES):
        sample = max(each(lambda rank: probes[rank].sample()), key=lambda one: one.after_us)
        suspicions += sample.after_us > max(_OFF_STREAM_US, _OFF_STREAM_SHARE * sample.time_us)
        samples.append(sample)
        phases.append(subjects[0].launcher.phase_one_us)
    return _Behaviour(
        off_stream=2 * suspicions > len(samples),
        launch_us=min(sample.launch_us for sample in samples),
        phase1_us=min((phase for phase in phases if phase is not None), default=None),
    )
