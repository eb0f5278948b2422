"""One round of timing: find out how the launcher behaves, warm up, then sample."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from runner.config.model import TimingSpec
from runner.timing.lingering import OnStreamTimer, lingers
from runner.timing.span import Sample
from runner.timing.statistics import Measurement
from runner.timing.stopping import Count, Settled, Stable, StoppingRule, UnlessSlow
from runner.timing.timers import EventTimer, IdleTimer, ProbeTimer, TimedLaunch, Timer, WallTimer

MakeTimer = Callable[[TimedLaunch], Timer]

_QUIET_PROBES, _VOTING_PROBES = 2, 5
_WARMUP_SHARE = 0.25  # of timing.max_time_s


@dataclass(frozen=True)
class _Behaviour:
    off_stream: bool
    launch_us: float
    phase1_us: float | None


def measure(
    attach: Callable[[MakeTimer], Timer], spec: TimingSpec, slow_us: float | None = None
) -> Measurement:
    """`attach` puts a kind of timer on the case's launch. Raises OffStreamError."""
    behaviour = _observe(attach(ProbeTimer))
    timer = attach(lambda launch: _timer(launch, spec, behaviour))
    on_stream = OnStreamTimer(timer, lambda: attach(lambda launch: IdleTimer(launch, spec.cache == "cold")))
    warm_up: StoppingRule = (
        Settled(spec.max_time_s * _WARMUP_SHARE) if spec.warmup == "auto" else Count(spec.warmup)
    )
    repeat: StoppingRule = Stable(spec.max_time_s) if spec.repeat == "auto" else Count(spec.repeat)
    if slow_us is not None:
        warm_up, repeat = UnlessSlow(warm_up, slow_us, Settled.least_s), UnlessSlow(repeat, slow_us)
    collecting = gc.isenabled()
    gc.disable()
    try:
        warmups, _ = collect(timer, warm_up)
        samples, reason = collect(on_stream, repeat)
        on_stream.confirm()
    finally:
        if collecting:
            gc.enable()
    return Measurement(
        timer="wall" if behaviour.off_stream else spec.timer,
        warmup=len(warmups),
        samples_us=tuple(each.time_us for each in samples),
        stop_reason=reason,
        launch_us=median(each.launch_us for each in samples),
        phase1_us=behaviour.phase1_us,
        off_stream=behaviour.off_stream,
    )


def collect(
    timer: Timer, rule: StoppingRule, clock: Callable[[], float] = time.perf_counter
) -> tuple[list[Sample], str]:
    samples: list[Sample] = []
    times: list[float] = []
    start = clock()
    while (reason := rule.reason(times, clock() - start)) is None:
        batch = timer.take(rule.most - len(samples))
        samples += batch
        times += (each.time_us for each in batch)
    return samples, reason


def _timer(launch: TimedLaunch, spec: TimingSpec, behaviour: _Behaviour) -> Timer:
    cold = spec.cache == "cold"
    if behaviour.off_stream or spec.timer == "wall":
        return WallTimer(launch, cold, whole_device=behaviour.off_stream)
    return EventTimer(launch, cold, behaviour.launch_us)


def _observe(probe: Timer) -> _Behaviour:
    """A disturbance can look like work on another stream, so any suspicion goes to a vote."""
    samples: list[Sample] = []
    suspicions = 0
    while len(samples) < (_VOTING_PROBES if suspicions else _QUIET_PROBES):
        (sample,) = probe.take(1)
        suspicions += lingers(sample)
        samples.append(sample)
    return _Behaviour(
        off_stream=2 * suspicions > len(samples),
        launch_us=min(sample.launch_us for sample in samples),
        phase1_us=min((each.phase1_us for each in samples if each.phase1_us is not None), default=None),
    )


def watched_timer(attach: Callable[[MakeTimer], Timer], spec: TimingSpec) -> tuple[Timer, bool]:
    """The timer that `measure` would sample with, and whether the launcher works off its stream."""
    behaviour = _observe(attach(ProbeTimer))
    timer = attach(lambda launch: _timer(launch, spec, behaviour))
    on_stream = OnStreamTimer(timer, lambda: attach(lambda launch: IdleTimer(launch, spec.cache == "cold")))
    return on_stream, behaviour.off_stream
