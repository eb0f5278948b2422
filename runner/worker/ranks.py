"""A collective: the same case on several devices at once, with a thread for each, as HCCL requires."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

from runner.backends.acl.model import Extent
from runner.backends.context import DeviceContext
from runner.backends.interface import Runtime
from runner.check.poison import Poison
from runner.errors import CaseError, SkippedError
from runner.results.case_warning import CaseWarning
from runner.timing.measure import MakeTimer
from runner.timing.span import Sample
from runner.timing.timers import Timer
from runner.worker.bound_case import BoundCase, Mark, Written
from runner.worker.buffers import Violation
from runner.worker.inputs import Arrays
from runner.worker.messages import AvailableDevices
from runner.worker.resolve import ResolvedCase

T = TypeVar("T")
Item = TypeVar("Item")
_GRACE_S = 1.0  # for the other ranks to meet the same error, or to finish


class RetiredError(CaseError):
    """A collective lacks devices because some were retired."""


def choose_devices(available: AvailableDevices, ranks: int) -> tuple[int, ...]:
    listed, working = available.listed, available.working
    if len(listed) < ranks:
        raise SkippedError("requires", f"needs {ranks} devices, and `devices` lists {len(listed)}")
    if len(working) < ranks:
        retired = [each for each in listed if each not in working]
        raise RetiredError(
            "init", f"needs {ranks} devices, and {retired} were retired. Repair them, then use resume=."
        )
    return working[:ranks]


class Ranks:
    """Connected devices. They outlive a case."""

    def __init__(self, runtime: Runtime, device_ids: Sequence[int]) -> None:
        self.device_ids = tuple(device_ids)
        self.stuck = False  # a rank failed while others were still waiting for it
        self._threads = [ThreadPoolExecutor(1) for _ in device_ids]
        self.contexts = self.map(lambda device_id: DeviceContext(runtime.open(device_id)), device_ids)
        for context, communicator in zip(self.contexts, runtime.connect(device_ids), strict=True):
            context.communicator = communicator

    def map(self, work: Callable[[Item], T], items: Sequence[Item]) -> list[T]:
        """Gives each rank's item to that rank's thread."""
        futures = [thread.submit(work, item) for thread, item in zip(self._threads, items, strict=True)]
        done, running = wait(futures, return_when=FIRST_EXCEPTION)
        if running:
            self.stuck = bool(wait(running, timeout=_GRACE_S).not_done)
        for rank, future in enumerate(futures):
            error = future.exception() if future in done else None
            if isinstance(error, CaseError):
                raise type(error)(error.stage, f"rank {rank}: {error.message}", error.code) from None
            if error is not None:
                raise error
        return [future.result() for future in futures]

    def close(self) -> None:
        if not self.stuck:
            self.map(DeviceContext.close, self.contexts)
            for thread in self._threads:
                thread.shutdown()


class BoundCollective:
    def __init__(self, resolved: ResolvedCase, runtime: Runtime, ranks: Ranks, mark: Mark) -> None:
        self._ranks = ranks
        self._cases = ranks.map(
            lambda rank: BoundCase(resolved, runtime, ranks.contexts[rank], mark, rank),
            range(len(ranks.contexts)),
        )

    def _each(self, work: Callable[[BoundCase], T]) -> list[T]:
        return self._ranks.map(work, self._cases)

    def _first_violation(self, find: Callable[[BoundCase], Violation | None]) -> Violation | None:
        found = [
            Violation(each.reason, f"rank {rank}: {each.message}")
            for rank, each in enumerate(self._each(find))
            if each
        ]
        return min(found, key=lambda violation: violation.reason != "overrun", default=None)

    def bind(self, data: Arrays) -> None:
        self._each(lambda case: case.bind(data))

    def renew(self, data: Arrays, resolved: ResolvedCase) -> None:
        self._each(lambda case: case.renew(data, resolved))

    def extents(self) -> list[Extent]:
        return [extent for case in self._cases for extent in case.extents()]

    def prepare(self) -> Violation | None:
        return self._first_violation(BoundCase.prepare)

    def launch_checked(self, poison: Poison) -> Violation | None:
        return self._first_violation(lambda case: case.launch_checked(poison))

    def launch_unchecked(self) -> None:
        self._each(BoundCase.launch_unchecked)

    def warnings(self) -> list[CaseWarning]:
        return [
            CaseWarning(name, f"rank {rank}: {detail}")
            for rank, case in enumerate(self._cases)
            for name, detail in case.warnings()
        ]

    def peek(self) -> Arrays:
        return {key: array for part in self._each(BoundCase.peek) for key, array in part.items()}

    def find_overrun(self) -> Violation | None:
        return self._first_violation(BoundCase.find_overrun)

    def read(self) -> Written:
        parts = self._each(BoundCase.read)
        return Written(
            {key: array for part in parts for key, array in part.outputs.items()},
            {key: array for part in parts for key, array in part.storage.items()},
            {key: dtype for part in parts for key, dtype in part.poisoned.items()},
        )

    def still_holds(self, written: Written) -> bool:
        return all(self._each(lambda case: case.still_holds(written)))

    def poison_outputs(self) -> None:
        self._each(BoundCase.poison_outputs)

    def timer(self, make: MakeTimer) -> Timer:
        return _SlowestRank(self._ranks, self._each(lambda case: case.timer(make)))

    def synchronize(self) -> None:
        self._each(BoundCase.synchronize)

    def close(self) -> None:
        if not self._ranks.stuck:
            self._each(BoundCase.close)


class _SlowestRank:
    """A collective takes as long as its slowest rank."""

    def __init__(self, ranks: Ranks, timers: Sequence[Timer]) -> None:
        self._ranks = ranks
        self._timers = timers

    def take(self, most: int) -> list[Sample]:
        batches = self._ranks.map(lambda timer: timer.take(most), self._timers)
        return [
            max(samples, key=lambda each: each.time_us)._replace(
                after_us=max(each.after_us for each in samples)
            )
            for samples in zip(*batches, strict=True)
        ]
