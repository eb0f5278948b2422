"""Times two cases on one device in turns, in the order A B B A, until their ratio is known well enough."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from runner.cases.case import Job
from runner.sweep.device import IMPORTS_S, DeviceWorkers
from runner.sweep.keys import WorkerKey
from runner.sweep.process import WorkerLostError
from runner.sweep.tasks import Task
from runner.timing.paired import FEWEST_PAIRS, PairedRatio, paired_ratio
from runner.worker.messages import Hold, Lock, Release, Request, Turn, TurnTime
from runner.worker.outcome import Outcome, Workload

T = TypeVar("T")

_TURN_S = 0.002  # about one slice of the scheduler's, so that most pairs meet the machine in one state
_WARMUP_PAIRS = 2
_ENOUGH_PAIRS = 16  # to stop before the time is up


class NotPairedError(Exception):
    """Says why, in a sentence."""


@dataclass(frozen=True)
class Side:
    name: str
    workers: DeviceWorkers
    key: WorkerKey
    job: Job
    hold: Hold
    verify: Callable[[Workload], None] = lambda workload: None  # of what was loaded; raises NotPairedError

    def ask(self, request: Request[T | Outcome]) -> Task[T]:
        try:
            reply = yield from self.workers.ask(
                self.key, self.job, request, self.job.settings.timeout_s + IMPORTS_S
            )
        except WorkerLostError as error:
            reply = error.outcome
        if isinstance(reply, Outcome):
            if reply.faulted:
                self.workers.discard(self.key)
            raise NotPairedError(f"{self.name}: {reply.message}")
        return reply


def time_in_turns(
    a: Side, b: Side, is_clear: Callable[[PairedRatio], bool], seconds: float
) -> Task[PairedRatio]:
    """Stops after about `seconds` at the latest, unless launches are slow. Raises NotPairedError."""
    held: list[Side] = []
    try:
        for side in (a, b):
            workload: Workload = yield from side.ask(side.hold)
            held.append(side)
            side.verify(workload)
        yield from a.ask(Lock(a.hold.case.slot))
        ratio = yield from _take_turns(a, b, is_clear, time.monotonic() + seconds)
    except NotPairedError:
        for side in held:
            with suppress(NotPairedError):
                yield from side.ask(Release(side.hold.case.slot))
        raise
    for side in held:
        yield from side.ask(Release(side.hold.case.slot))
    return ratio


def _take_turns(
    a: Side, b: Side, is_clear: Callable[[PairedRatio], bool], deadline: float
) -> Task[PairedRatio]:
    pairs: list[tuple[float, float]] = []
    core = None
    while True:
        for order in ((0, 1), (1, 0)):
            turns = {}
            for at in order:
                side = (a, b)[at]
                turn: TurnTime = yield from side.ask(Turn(side.hold.case.slot, _TURN_S, core))
                turns[at], core = turn, turn.core
            if turns[0].off_stream != turns[1].off_stream:
                raise NotPairedError("Only one of them works outside its stream, so no timer suits both.")
            pairs.append((turns[0].time_us, turns[1].time_us))
        if len(pairs) >= _WARMUP_PAIRS + FEWEST_PAIRS:
            ratio = paired_ratio(pairs[_WARMUP_PAIRS:])
            if time.monotonic() >= deadline or (
                len(pairs) >= _WARMUP_PAIRS + _ENOUGH_PAIRS and is_clear(ratio)
            ):
                return ratio
