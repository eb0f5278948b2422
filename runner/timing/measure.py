"""One round of timing: find out how the launcher behaves, warm up, then sample."""

from __future__ import annotations

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

from runner.config.model import TimingSpec
from runner.errors import CaseError
from runner.timing.graph_timer import GraphTimer, launches_to_capture, not_captured
from runner.timing.kernel_timer import KernelTimer
from runner.timing.lingering import OnStreamTimer, lingers
from runner.timing.span import Sample
from runner.timing.statistics import Measurement, Method
from runner.timing.stopping import Count, Settled, Stable, StoppingRule, UnlessSlow
from runner.timing.timers import EventTimer, IdleTimer, ProbeTimer, TimedLaunch, Timer, WallTimer

MakeTimer = Callable[[TimedLaunch], Timer]

_QUIET_PROBES, _VOTING_PROBES = 2, 5
_WARMUP_SHARE = 0.25  # of timing.max_time_s


@dataclass(frozen=True)
class _Behaviour:
    off_stream: bool
    time_us: float
    launch_us: float
    phase1_us: float | None


def measure(
    attach: Callable[[MakeTimer], Timer], spec: TimingSpec, slow_us: float | None = None
) -> Measurement:
    """`attach` puts a kind of timer on the case's launch. Raises OffStreamError."""
    behaviour = _observe(attach(ProbeTimer))
    methods: list[Method] = []  # alike for all ranks

    def make_timer(launch: TimedLaunch) -> Timer:
        timer, method = _timer(launch, spec, behaviour)
        methods.append(method)
        return timer

    timer = attach(make_timer)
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
    kernels_us: dict[str, float] = {}
    for name, time_us in (kernel for each in samples for kernel in each.kernels_us):
        kernels_us[name] = kernels_us.get(name, 0.0) + time_us
    return Measurement(
        method=methods[0],
        warmup=len(warmups),
        samples_us=tuple(each.time_us for each in samples),
        stop_reason=reason,
        launch_us=median(each.launch_us for each in samples),
        phase1_us=behaviour.phase1_us,
        off_stream=behaviour.off_stream,
        retaken=on_stream.retaken,
        kernels_us=kernels_us,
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


def _timer(launch: TimedLaunch, spec: TimingSpec, behaviour: _Behaviour) -> tuple[Timer, Method]:
    cold = spec.cache == "cold"
    eviction = launch.context.eviction.method if cold else None
    if spec.timer == "graph":
        if behaviour.off_stream:
            raise CaseError("timing", not_captured("it leaves work on another stream"))
        count = launches_to_capture(launch, cold, behaviour.time_us)
        return GraphTimer(launch, cold, count), Method("graph", eviction, count)
    if behaviour.off_stream or spec.timer == "wall":
        return WallTimer(launch, cold, whole_device=behaviour.off_stream), Method("wall", eviction)
    # Most of a collective is transfers and waits, which have no kernel record.
    if spec.timer == "kernel" and launch.context.communicator is None:
        timer = KernelTimer(launch, cold)
        if timer.sees_kernels:
            return timer, Method("kernel", eviction)
    return EventTimer(launch, cold, behaviour.launch_us), Method("event", eviction)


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
        time_us=min(sample.time_us for sample in samples),
        launch_us=min(sample.launch_us for sample in samples),
        phase1_us=min((each.phase1_us for each in samples if each.phase1_us is not None), default=None),
    )


def watched_timer(attach: Callable[[MakeTimer], Timer], spec: TimingSpec) -> tuple[Timer, bool]:
    """The timer that `measure` would sample with, and whether the launcher works off its stream."""
    behaviour = _observe(attach(ProbeTimer))
    timer = attach(lambda launch: _timer(launch, spec, behaviour)[0])
    on_stream = OnStreamTimer(timer, lambda: attach(lambda launch: IdleTimer(launch, spec.cache == "cold")))
    return on_stream, behaviour.off_stream
