"""Spreads cases over the devices of a sweep, and tells a faulty device from a faulty kernel."""

from __future__ import annotations

import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from runner.backends.interface import DeviceInfo, Install, require_device
from runner.cases.case import Case
from runner.errors import BackendError
from runner.results.row import RAN_RIGHT
from runner.sweep.device import DeviceWorkers
from runner.sweep.inspection import InspectedCase
from runner.sweep.observer import Observer
from runner.sweep.round import run_round
from runner.sweep.schedule import batches
from runner.sweep.tasks import Task, run_tasks
from runner.worker.messages import AvailableDevices
from runner.worker.outcome import Outcome

# One or two faults in a row are what any sweep over a wrong kernel has.
FAULTS_TO_SUSPECT = 3


@dataclass
class Attempt:
    """A case's rounds so far, and then its further trials."""

    case: Case
    started_at: float = 0.0
    outcomes: list[Outcome] = field(default_factory=list)


RecordRow = Callable[[Attempt, DeviceInfo | None], bool]  # False ends the run


class DevicePool:
    def __init__(self, new_device: Callable[[int], DeviceWorkers], observer: Observer) -> None:
        self.devices: list[DeviceWorkers] = []
        self._new_device = new_device
        self._observer = observer
        self._listed: Sequence[int] = ()
        self._retired: list[DeviceWorkers] = []
        self._queue: deque[list[InspectedCase]] = deque()
        self._faults: dict[DeviceWorkers, list[InspectedCase]] = defaultdict(list)  # the latest unbroken run
        self._stopped = False
        self._on_trial: set[DeviceWorkers] = set()

    def open(self, devices: Sequence[int] | str, spread: bool) -> DeviceInfo:
        """Every device that was asked for must open. Without `spread`, only the first is given cases."""
        known = [0] if isinstance(devices, str) else devices
        self._open(known if spread else known[:1])
        info = self.devices[0].info
        assert info is not None
        self._listed = range(info.count) if isinstance(devices, str) else devices
        require_device(info.backend, max(self._listed), info.count)
        if spread:
            self._open(self._listed[len(self.devices) :])
        return info

    def _open(self, device_ids: Sequence[int]) -> None:
        opened = len(self.devices)
        self.devices += map(self._new_device, device_ids)
        run_tasks(device.open() for device in self.devices[opened:])

    @property
    def install(self) -> Install:
        return [*self.devices, *self._retired][0].install

    def working(self) -> list[DeviceWorkers]:
        if not self.devices:
            raise BackendError(
                "No device is left to run the remaining cases. Check them with `python -m runner doctor`."
            )
        return list(self.devices)

    def run(self, cases: Sequence[InspectedCase], folder: Path, record: RecordRow) -> bool:
        """Collectives come last and one at a time, since each takes several devices. False if stopped."""
        work = partial(self._work, folder=folder, record=record)
        self._stopped = False
        self._queue = deque(
            batches([each for each in cases if not _is_collective(each)], len(self.working()))
        )
        while not self._stopped and (self._queue or any(map(self._suspect_for, self.devices))):
            run_tasks(map(work, self.working()))
        self._queue += batches(list(filter(_is_collective, cases)), devices=1)
        while not self._stopped and self._queue:
            run_tasks([work(self.working()[0])])
        for device in self.devices:
            for case, outcome in device.take_late_crashes():
                record(Attempt(case, time.time(), [outcome]), device.info)
        return not (self._stopped and self._queue)

    def _work(self, device: DeviceWorkers, folder: Path, record: RecordRow) -> Task[None]:
        try:
            while device in self.devices and not self._stopped:
                if suspect := self._suspect_for(device):
                    yield from self._try_device(suspect, device, folder)
                elif self._queue:
                    yield from self._run_batch(device, self._queue.popleft(), folder, record)
                else:
                    return
        except BackendError as error:
            self._retire(device, str(error))
        if device not in self.devices:
            device.close(gently=False)

    def _run_batch(
        self, device: DeviceWorkers, cases: Sequence[InspectedCase], folder: Path, record: RecordRow
    ) -> Task[None]:
        """What the device cannot finish goes back to the queue."""
        waiting = deque((each, Attempt(each.case)) for each in cases)
        try:
            while waiting and not self._stopped:
                inspected, attempt = waiting[0]
                attempt.started_at = attempt.started_at or time.time()
                outcome = yield from run_round(
                    device, inspected, self.available(), folder, len(attempt.outcomes)
                )
                if device not in self.devices:
                    break
                self._count_fault(device, inspected, outcome)
                attempt.outcomes.append(outcome)
                is_slow = outcome.measurement is not None and outcome.measurement.stop_reason == "slow"
                if outcome.status in RAN_RIGHT and not is_slow and len(attempt.outcomes) < inspected.passes:
                    waiting.rotate(-1)
                else:
                    waiting.popleft()
                    self._stopped |= not record(attempt, device.info)
        finally:
            if waiting:
                self._queue.appendleft([inspected for inspected, _ in waiting])

    def available(self) -> AvailableDevices:
        retired = [device.device_id for device in self._retired]
        return AvailableDevices(
            tuple(self._listed), tuple(each for each in self._listed if each not in retired)
        )

    def _count_fault(self, device: DeviceWorkers, case: InspectedCase, outcome: Outcome) -> None:
        """A collective's fault is no evidence against any one of its devices."""
        if outcome.ran_cleanly:
            self._faults[device].clear()
        elif outcome.faulted and not _is_collective(case):
            self._faults[device].append(case)

    def _suspect_for(self, witness: DeviceWorkers) -> DeviceWorkers | None:
        """A device that keeps faulting, if this one is sound enough to give a second opinion."""
        if self._faults[witness]:
            return None
        free = (device for device in self.devices if device not in self._on_trial)
        return next((device for device in free if len(self._faults[device]) >= FAULTS_TO_SUSPECT), None)

    def _try_device(self, suspect: DeviceWorkers, witness: DeviceWorkers, folder: Path) -> Task[None]:
        """A wrong kernel faults everywhere. The device is blamed only if the same case runs on another."""
        faults = self._faults[suspect]
        case = faults[-1]
        self._on_trial.add(suspect)
        try:
            outcome = yield from run_round(witness, case, self.available(), folder)
        finally:
            self._on_trial.remove(suspect)
        if case not in faults:  # the suspect has recovered meanwhile
            return
        if not outcome.ran_cleanly:
            faults.remove(case)
            return
        self._retire(
            suspect,
            f"{len(faults)} cases in a row faulted on it, and device {witness.device_id} ran one of them "
            "without a fault. They and the waiting cases go to the other devices.",
        )
        self._queue.extendleft([each] for each in reversed(faults))

    def _retire(self, device: DeviceWorkers, problem: str) -> None:
        """It may be in the middle of a case, so its workers are left for whoever waits on them to close."""
        if device in self.devices:
            self.devices.remove(device)
            self._retired.append(device)
            self._observer.note(f"device {device.device_id} is retired: {problem}")

    def close(self, gently: bool) -> None:
        for device in (*self.devices, *self._retired):
            device.close(gently and device in self.devices)


def _is_collective(inspected: InspectedCase) -> bool:
    return inspected.job.settings.op.ranks is not None
