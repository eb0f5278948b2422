"""Where one device's cases run: the interface, and its form for isolate=false."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeVar

from runner.backends.interface import DeviceInfo, Install
from runner.cases.case import Case, Job
from runner.sweep.fingerprints import LoadedVersions
from runner.sweep.keys import WorkerKey
from runner.sweep.observer import Observer
from runner.sweep.tasks import Task, run_task
from runner.worker.messages import FunctionUse, Inspect, Request, Run
from runner.worker.outcome import Outcome

T = TypeVar("T")

START_S = 120.0  # CANN can take tens of seconds to start; a short timeout_s is meant for cases
IMPORTS_S = 30.0  # for importing a golden, and with it perhaps torch


class DeviceWorkers(ABC):
    def __init__(
        self, install: Install, device_id: int | None, loaded: LoadedVersions, observer: Observer
    ) -> None:
        """Without a device, they can only inspect."""
        self.install = install
        self.device_id = device_id
        self.info: DeviceInfo | None = None
        self._loaded = loaded
        self._observer = observer
        self._told_waiting = False

    @abstractmethod
    def open(self) -> Task[None]:
        """Sets `info`. Like every other task here, raises BackendError if the device cannot be opened."""

    @abstractmethod
    def ask(self, key: WorkerKey, job: Job, request: Request[T], timeout_s: float) -> Task[T]:
        """Raises WorkerLostError."""

    @abstractmethod
    def run(self, key: WorkerKey, job: Job, request: Run) -> Task[Outcome]:
        """Raises WorkerLostError."""

    @abstractmethod
    def discard(self, key: WorkerKey) -> None:
        """The next request for this key finds a fresh device."""

    @abstractmethod
    def close(self, gently: bool) -> None: ...

    def load(self, key: WorkerKey, job: Job, functions: Sequence[FunctionUse]) -> Task[None]:
        """Imports the functions outside a case's timeout. The case itself will say what is wrong with one."""
        yield from ()

    def start_loading(self, key: WorkerKey, job: Job, functions: Sequence[FunctionUse]) -> Task[None]:
        """Has a worker that is not running yet import them, while the caller goes on."""
        yield from ()

    def release_idle(self, *kept: WorkerKey) -> bool:
        """Ends the other workers, for their memory. False if there were none."""
        return False

    def take_late_crashes(self) -> list[tuple[Case, Outcome]]:
        """The cases after whose end their worker died."""
        return []

    def _tell_waiting(self) -> None:
        if not self._told_waiting:
            self._observer.note(
                f"device {self.device_id}: waiting for its lock, so that nothing else runs beside a timing"
            )
        self._told_waiting = True


class InProcess(DeviceWorkers):
    """Runs everything in this process, where a debugger or a profiler can see it."""

    def open(self) -> Task[None]:
        from runner.worker.session import Session

        assert self.device_id is not None
        self._session = Session(lambda stage: None, lambda waiting: self._tell_waiting() if waiting else None)
        self.info = self._session.open(self.install, self.device_id, copies={})
        yield from ()

    def ask(self, key: WorkerKey, job: Job, request: Request[T], timeout_s: float) -> Task[T]:
        from runner.worker.session import refuse_rebuilt_libraries

        yield from ()
        if isinstance(request, Inspect):  # a `build` command has just run
            refuse_rebuilt_libraries()
        self._session.jobs[job.number] = job
        done = self._session.answer(request)
        self._loaded.add(None, done.loaded, done.read)
        return done.value

    def run(self, key: WorkerKey, job: Job, request: Run) -> Task[Outcome]:
        outcome = yield from self.ask(key, job, request, job.settings.timeout_s)
        if outcome.faulted:  # a device keeps its error until it is reset
            self.discard(key)
        return outcome

    def discard(self, key: WorkerKey) -> None:
        self.close(gently=False)
        run_task(self.open())

    def close(self, gently: bool) -> None:
        self._session.close()
