"""One device's succession of workers: each is kept across cases and jobs, and replaced after a fault."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from runner.backends.interface import DeviceInfo, Install
from runner.cases.case import Case, Job
from runner.errors import BackendError, ConfigError
from runner.results.row import Row
from runner.sweep.process import Waiting, Worker, WorkerLostError
from runner.worker.outcome import Outcome
from runner.worker.ranks import Roster

_START_S = 120.0  # CANN can take tens of seconds to start; a short timeout_s is meant for cases
_IMPORTS_S = 30.0  # for importing a golden, and with it perhaps torch
_CASES_PER_INSPECTION = 500


class Observer(Protocol):
    def note(self, text: str) -> None:
        """Something that the user should see."""

    def output(self, text: str) -> None:
        """What a worker printed."""

    def begin(self, total: int) -> None: ...

    def finished(self, case: Case, row: Row) -> None: ...


class Lane:
    def __init__(
        self, install: Install, device_id: int | None, spawn: Callable[[Install], Worker], observer: Observer
    ) -> None:
        """Without a device, the lane can only inspect."""
        self.install = install
        self.device_id = device_id
        self.info: DeviceInfo | None = None
        self._spawn = spawn
        self._observer = observer
        self._worker: Worker | None = None
        self._jobs: set[Job] = set()
        self._warm = False
        self._told_waiting = False

    def start(self) -> Waiting[None]:
        """Raises BackendError if the device cannot be opened."""
        if self._worker is not None and self._worker.is_alive():
            return
        self.close(gently=False)  # a worker that died between two cases is neither's fault
        self._worker, self._jobs = self._spawn(self.install), set()
        self._worker.on_wait = self._tell_waiting
        if self.device_id is None:
            return
        try:
            self.info = yield from self._request(_START_S, "open", self.install, self.device_id)
        except (WorkerLostError, BackendError) as error:
            self.close(gently=False)
            if isinstance(error, BackendError):
                raise
            raise BackendError(
                f"Backend {self.install.backend} cannot start on device {self.device_id}. {error}"
            ) from None

    def _tell_waiting(self) -> None:
        if not self._told_waiting:
            self._observer.note(
                f"device {self.device_id}: waiting for its lock, so that nothing else runs beside a timing"
            )
        self._told_waiting = True

    def _request(self, timeout_s: float, method: str, *arguments: Any) -> Waiting[Any]:
        worker = self._worker
        assert worker is not None
        try:
            return (yield from worker.request(timeout_s, method, *arguments))
        except WorkerLostError:
            self.close(gently=False)
            raise
        finally:
            if text := worker.take_output():
                self._observer.output(text)

    def _ask(self, job: Job, timeout_s: float, method: str, *arguments: Any) -> Waiting[Any]:
        yield from self.start()
        if job not in self._jobs:
            yield from self._request(_START_S, "define", job)
            self._jobs.add(job)
        return (yield from self._request(timeout_s, method, *arguments))

    def inspect(self, job: Job, cases: Sequence[Case]) -> Waiting[list[str]]:
        """If a library or a `setup` kills the worker, the rest is inspected without them: that costs rows."""
        fingerprints: list[str] = []
        with_device = self.device_id is not None
        while batch := cases[len(fingerprints) : len(fingerprints) + _CASES_PER_INSPECTION]:
            timeout_s = job.settings.timeout_s + (_IMPORTS_S if with_device else _START_S)
            try:
                fingerprints += yield from self._ask(
                    job, timeout_s, "inspect", batch, self.install, with_device
                )
            except WorkerLostError as error:
                if not with_device:
                    raise ConfigError(
                        f"op.golden: importing the functions of {job.settings.op.name} failed. {error}"
                    ) from None
                with_device = False
        return fingerprints

    def run(self, job: Job, case: Case, roster: Roster, dump_folder: Path) -> Waiting[Outcome]:
        try:
            timeout_s = job.settings.timeout_s
            if not self._warm:
                yield from self._ask(job, timeout_s + _IMPORTS_S, "warm_up", case, self.install)
                self._warm = True
            outcome: Outcome = yield from self._ask(job, timeout_s, "run", case, roster, dump_folder)
        except WorkerLostError as error:
            outcome = error.outcome
        if outcome.faulted:
            self.close(gently=False)
        return outcome

    def close(self, gently: bool) -> None:
        worker, self._worker, self._warm = self._worker, None, False
        if worker is not None:
            worker.close(gently)
