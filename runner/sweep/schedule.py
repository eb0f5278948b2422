"""Spreads cases over a crew's lanes, and tells a faulty device from a faulty kernel."""

from __future__ import annotations

import itertools
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from runner.cases.case import Case, Job
from runner.errors import BackendError
from runner.sweep.device_worker import Lane
from runner.sweep.pool import Crew
from runner.sweep.process import Waiting, drive
from runner.worker.outcome import Outcome

# One or two faults in a row are what any sweep over a wrong kernel has.
FAULTS_TO_SUSPECT = 3
# A machine's slow spells last seconds, so a case's rounds lie apart, with those of other problems between.
# A row is stored only after its last round, so this is also how much a kill can cost.
PROBLEMS_PER_ROUND = 8


@dataclass
class Attempt:
    """A case's rounds so far."""

    case: Case
    started_at: float = 0.0
    outcomes: list[Outcome] = field(default_factory=list)


class Schedule:
    def __init__(
        self, crew: Crew, jobs: Mapping[int, Job], folder: Path, record: Callable[[Attempt, Lane], None]
    ) -> None:
        self._crew = crew
        self._jobs = jobs
        self._folder = folder
        self._record = record
        self._queue: deque[list[Case]] = deque()
        self._faults: dict[Lane, list[Case]] = defaultdict(list)  # each lane's latest unbroken run of them
        self._on_trial: set[Lane] = set()

    def run(self, cases: Sequence[Case]) -> None:
        """Collectives come last and one at a time, since each takes several devices."""
        self._queue += self._groups([case for case in cases if not self._is_collective(case)])
        while self._queue or any(map(self._suspect_for, self._crew.lanes)):
            drive(map(self._work, self._lanes()))
        self._queue += self._groups([case for case in cases if self._is_collective(case)])
        while self._queue:
            drive([self._work(self._lanes()[0])])

    def _is_collective(self, case: Case) -> bool:
        return self._jobs[case.job].settings.op.ranks is not None

    def _groups(self, cases: Sequence[Case]) -> Iterator[list[Case]]:
        """Impls that are to be compared stay on one device, and take their rounds in turn."""
        for has_rounds, own in itertools.groupby(cases, lambda case: self._rounds(case) > 1):
            problems = [
                list(each) for _, each in itertools.groupby(own, lambda case: (case.job, case.problem_id))
            ]
            if has_rounds:
                size = min(PROBLEMS_PER_ROUND, max(len(problems) // len(self._lanes()), 1))
                for start in range(0, len(problems), size):
                    yield list(itertools.chain.from_iterable(problems[start : start + size]))
                continue
            for problem in problems:
                has_baseline = self._jobs[problem[0].job].settings.baseline is not None
                yield from [problem] if has_baseline else ([case] for case in problem)

    def _rounds(self, case: Case) -> int:
        return self._jobs[case.job].settings.timing.rounds

    def _lanes(self) -> list[Lane]:
        if not self._crew.lanes:
            raise BackendError(
                "No device is left to run the remaining cases. Check them with `python -m runner doctor`."
            )
        return list(self._crew.lanes)

    def _work(self, lane: Lane) -> Waiting[None]:
        try:
            while lane in self._crew.lanes:
                if suspect := self._suspect_for(lane):
                    yield from self._try_device(suspect, witness=lane)
                elif self._queue:
                    yield from self._run_group(lane, self._queue.popleft())
                else:
                    return
        except BackendError as error:
            self._crew.retire(lane, str(error))
        lane.close(gently=False)

    def _run_group(self, lane: Lane, cases: Sequence[Case]) -> Waiting[None]:
        """What the lane cannot finish goes back to the queue."""
        attempts = deque(map(Attempt, cases))
        try:
            while attempts:
                attempt = attempts[0]
                attempt.started_at = attempt.started_at or time.time()
                outcome = yield from self._run_round(lane, attempt.case)
                if lane not in self._crew.lanes:
                    break
                self._count_fault(lane, attempt.case, outcome)
                attempts.popleft().outcomes.append(outcome)
                if outcome.measurement is None or len(attempt.outcomes) == self._rounds(attempt.case):
                    self._record(attempt, lane)
                else:
                    attempts.append(attempt)
        finally:
            if attempts:
                self._queue.appendleft([attempt.case for attempt in attempts])

    def _run_round(self, lane: Lane, case: Case) -> Waiting[Outcome]:
        name = f"{case.case_id}-{case.variant}" if case.variant else case.case_id
        return lane.run(self._jobs[case.job], case, self._crew.roster, self._folder / "dump" / name)

    def _count_fault(self, lane: Lane, case: Case, outcome: Outcome) -> None:
        """A collective's fault is no evidence against any one of its devices."""
        if outcome.ran_cleanly:
            self._faults[lane].clear()
        elif outcome.faulted and not self._is_collective(case):
            self._faults[lane].append(case)

    def _suspect_for(self, witness: Lane) -> Lane | None:
        """A lane that keeps faulting, if this one is sound enough to give a second opinion."""
        if self._faults[witness]:
            return None
        free = (lane for lane in self._crew.lanes if lane not in self._on_trial)
        return next((lane for lane in free if len(self._faults[lane]) >= FAULTS_TO_SUSPECT), None)

    def _try_device(self, suspect: Lane, witness: Lane) -> Waiting[None]:
        """A wrong kernel faults everywhere. The device is blamed only if the same case runs on another."""
        faults = self._faults[suspect]
        case = faults[-1]
        self._on_trial.add(suspect)
        try:
            outcome = yield from self._run_round(witness, case)
        finally:
            self._on_trial.remove(suspect)
        if case not in faults:  # the suspect has recovered meanwhile
            return
        if not outcome.ran_cleanly:
            faults.remove(case)
            return
        self._crew.retire(
            suspect,
            f"{len(faults)} cases in a row faulted on it, and device {witness.device_id} ran one of them "
            "without a fault. They and the waiting cases go to the other devices.",
        )
        self._queue.extendleft([each] for each in reversed(faults))
