"""Times two cases on one device in turns, in the order A B B A, until their ratio is known well enough."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from typing import TypeVar

from runner.cases.case import Job
from runner.sweep.device import IMPORTS_S, DeviceWorkers
from runner.sweep.keys import WorkerKey
from runner.sweep.process import WorkerLostError
from runner.sweep.tasks import Task
from runner.timing.paired import FEWEST_PAIRS, PairedRatio, Times, paired_ratio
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


@dataclass(frozen=True)
class Until:
    is_clear: Callable[[PairedRatio], bool]
    seconds: float
    # A busy machine needs more pairs and gives fewer. So this many are taken, unless launches are slow.
    pairs: int = FEWEST_PAIRS

    def is_over(self, pairs: Sequence[Times], elapsed_s: float) -> bool:
        if len(pairs) < FEWEST_PAIRS:
            return False
        is_slow = median(map(sum, pairs)) * len(pairs) >= 1e6 * self.seconds
        if elapsed_s >= self.seconds and (is_slow or len(pairs) >= self.pairs):
            return True
        return len(pairs) >= _ENOUGH_PAIRS and self.is_clear(paired_ratio(pairs))


def time_in_turns(a: Side, b: Side, until: Until) -> Task[list[Times]]:
    """Raises NotPairedError."""
    held: list[Side] = []
    try:
        for side in (a, b):
            workload: Workload = yield from side.ask(side.hold)
            held.append(side)
            side.verify(workload)
        yield from a.ask(Lock(a.hold.case.slot))
        pairs = yield from _take_turns(a, b, until)
    except NotPairedError:
        for side in held:
            with suppress(NotPairedError):
                yield from side.ask(Release(side.hold.case.slot))
        raise
    for side in held:
        yield from side.ask(Release(side.hold.case.slot))
    return pairs


def _take_turns(a: Side, b: Side, until: Until) -> Task[list[Times]]:
    pairs: list[Times] = []
    core, start = None, time.monotonic()
    while not until.is_over(pairs[_WARMUP_PAIRS:], time.monotonic() - start):
        for order in ((0, 1), (1, 0)):
            turns = {}
            for at in order:
                side = (a, b)[at]
                turn: TurnTime = yield from side.ask(Turn(side.hold.case.slot, _TURN_S, core))
                turns[at], core = turn, turn.core
            if turns[0].off_stream != turns[1].off_stream:
                raise NotPairedError("Only one of them works outside its stream, so no timer suits both.")
            pairs.append((turns[0].time_us, turns[1].time_us))
    return pairs[_WARMUP_PAIRS:]
