"""Spreads cases over one lane per device."""

from __future__ import annotations

import itertools
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from runner.device.interface import Install
from runner.errors import BackendError
from runner.spec.cases import Case, Job
from runner.sweep.lane import Lane, Observer
from runner.sweep.outcome import Outcome
from runner.sweep.worker import Waiting, Worker, drive

FAULTS_TO_RETIRE = 3


@dataclass
class Attempt:
    """A case's rounds so far."""

    case: Case
    started_at: float = 0.0
    outcomes: list[Outcome] = field(default_factory=list)


class Crew:
    def __init__(
        self,
        install: Install,
        devices: Sequence[int] | str,
        spawn: Callable[[Install], Worker],
        observer: Observer,
    ) -> None:
        self._observer = observer
        self._devices = devices
        self._new_lane = partial(Lane, install, spawn=spawn, observer=observer)
        self.lanes = [self._new_lane(each) for each in ([0] if isinstance(devices, str) else devices)]

    def open(self) -> None:
        """Every device that was asked for must open."""
        drive(lane.start() for lane in self.lanes)
        info = self.lanes[0].info
        if self._devices == "all" and info is not None:
            self.lanes += [self._new_lane(device_id) for device_id in range(1, info.count)]
            drive(lane.start() for lane in self.lanes)

    def run(
        self,
        jobs: Mapping[int, Job],
        cases: Sequence[Case],
        folder: Path,
        record: Callable[[Attempt, Lane], None],
    ) -> None:
        """Collectives come last and one at a time, since each takes several devices."""
        for collective in (False, True):
            chosen = [case for case in cases if (jobs[case.job].settings.op.ranks is not None) == collective]
            queue = deque(_groups(jobs, chosen))
            while queue:
                if not self.lanes:
                    raise BackendError(
                        "No device is left to run the remaining cases. Check them with `doctor`."
                    )
                lanes = self.lanes[:1] if collective else list(self.lanes)
                drive(self._work(lane, jobs, queue, folder, record) for lane in lanes)

    def _work(
        self,
        lane: Lane,
        jobs: Mapping[int, Job],
        queue: deque[list[Case]],
        folder: Path,
        record: Callable[[Attempt, Lane], None],
    ) -> Waiting[None]:
        while queue:
            attempts = deque(map(Attempt, queue.popleft()))
            job = jobs[attempts[0].case.job]
            while attempts:
                try:
                    yield from self._run_round(lane, job, attempts[0], folder)
                    problem = self._keeps_faulting(lane, job, attempts[0].case)
                except BackendError as error:
                    problem = str(error)
                else:
                    attempt = attempts.popleft()
                    if (
                        attempt.outcomes[-1].measurement is None
                        or len(attempt.outcomes) == job.settings.timing.rounds
                    ):
                        record(attempt, lane)
                    else:
                        attempts.append(attempt)
                if problem:
                    self._retire(lane, problem)
                    queue.extendleft([[attempt.case for attempt in attempts]] if attempts else [])
                    return

    def _run_round(self, lane: Lane, job: Job, attempt: Attempt, folder: Path) -> Waiting[None]:
        case = attempt.case
        attempt.started_at = attempt.started_at or time.time()
        device_ids = [each.device_id for each in self.lanes if each.device_id is not None]
        dump_folder = folder / "dump" / (f"{case.case_id}-{case.variant}" if case.variant else case.case_id)
        attempt.outcomes.append((yield from lane.run(job, case, device_ids, dump_folder)))

    def _keeps_faulting(self, lane: Lane, job: Job, case: Case) -> str | None:
        """A wrong kernel faults everywhere. The device is blamed only if another ran that impl meanwhile."""
        if len(lane.faults) < FAULTS_TO_RETIRE:
            return None
        impl = (job.settings.op.name, case.impl)
        if any(other.successes.get(impl, 0) > lane.faults[0] for other in self.lanes):
            return f"{len(lane.faults)} cases in a row faulted on it while another device ran that impl."
        return None

    def _retire(self, lane: Lane, problem: str) -> None:
        self.lanes.remove(lane)
        lane.close(gently=False)
        self._observer.note(
            f"device {lane.device_id} is retired, and the waiting cases go to the others: {problem}"
        )

    def close(self, gently: bool) -> None:
        for lane in self.lanes:
            lane.close(gently)


def _groups(jobs: Mapping[int, Job], cases: Sequence[Case]) -> Iterator[list[Case]]:
    """Impls that are to be compared stay on one device, and take their rounds in turn."""
    for (job, _), group in itertools.groupby(cases, lambda case: (case.job, case.problem_id)):
        settings = jobs[job].settings
        if settings.timing.rounds > 1 or settings.baseline is not None:
            yield list(group)
        else:
            yield from ([case] for case in group)
