"""One device's workers: one for each impl's code, and one for each op's golden. They are kept warm."""

from __future__ import annotations

import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from runner.backends.interface import Install
from runner.cases.case import Case, Job
from runner.cases.sharing import golden_is_on_device
from runner.errors import BackendError
from runner.sweep.device import IMPORTS_S, START_S, DeviceWorkers
from runner.sweep.fingerprints import LoadedVersions
from runner.sweep.keys import WorkerKey, golden_key
from runner.sweep.observer import Observer
from runner.sweep.pins import PinnedBuilds, preferring
from runner.sweep.process import WorkerLostError, WorkerProcess
from runner.sweep.starter import WorkerStarter
from runner.sweep.tasks import Task
from runner.worker.messages import IDLE, Define, FunctionUse, Import, Open, Request, Run, ServeGolden
from runner.worker.outcome import Outcome

T = TypeVar("T")

# Each holds memory, and a context on the device. A further one takes the place of the longest unused.
_MOST_WORKERS = 10
_UNASSIGNED = WorkerKey(False, "unassigned")


@dataclass
class _Worker:
    process: WorkerProcess
    copies: Mapping[str, str] | None  # of the pinned libraries, if one was rebuilt before it started
    other_builds: list[str] = field(default_factory=list)  # libraries that it has in another version
    jobs: set[Job] = field(default_factory=set)
    functions: set[FunctionUse] = field(default_factory=set)
    last_case: Case | None = None
    loading_s: float | None = None  # the time allowed for an import whose reply has not been read


class IsolatedWorkers(DeviceWorkers):
    def __init__(
        self,
        install: Install,
        device_id: int | None,
        loaded: LoadedVersions,
        observer: Observer,
        starter: WorkerStarter,
        pins: PinnedBuilds,
        environment: Mapping[str, str],
    ) -> None:
        super().__init__(install, device_id, loaded, observer)
        self._starter = starter
        self._pins = pins
        # The loader reads its path only when a process starts. The rest is set when the runtime loads.
        early = (
            dict(install.environment)
            if any(name.startswith("LD_") for name, _ in install.environment)
            else {}
        )
        self._environment = {**environment, **early}
        self._workers: dict[WorkerKey, _Worker] = {}  # the longest unused first
        self._late_crashes: list[tuple[Case, Outcome]] = []

    def open(self) -> Task[None]:
        yield from self._worker(_UNASSIGNED)

    def _worker(self, key: WorkerKey) -> Task[_Worker]:
        self._drop_if_dead(key)
        if key in self._workers and self._is_unpinned(key, self._workers[key]):
            self._end(key, gently=False)
        worker = self._workers.pop(key, None)
        copies = self._pins.write_copies(key) if worker is None and self._pins.is_rebuilt(key) else None
        if worker is None and not key.is_golden and copies is None:
            self._drop_if_dead(_UNASSIGNED)
            worker = self._workers.pop(_UNASSIGNED, None)
        if worker is not None:
            self._workers[key] = worker
            timeout_s, worker.loading_s = worker.loading_s, None
            if timeout_s is not None:
                yield from self._reply(key, timeout_s)
            return worker
        while len(self._workers) >= _MOST_WORKERS:
            self._end(next(iter(self._workers)), gently=True)
        process = self._starter.start(preferring(copies or {}, self._environment))
        worker = self._workers[key] = _Worker(process, copies)
        if not key.is_golden and self.device_id is not None:
            yield from self._open_device(key, Open(self.install, self.device_id, copies or {}))
        return worker

    def _is_unpinned(self, key: WorkerKey, worker: _Worker) -> bool:
        """Whether a fresh worker would have the pinned builds, where this one has not."""
        return worker.copies is None and (bool(worker.other_builds) or self._pins.is_overwritten(key))

    def _open_device(self, key: WorkerKey, request: Open) -> Task[None]:
        try:
            self.info = yield from self._request(key, request, START_S)
        except BackendError:
            self._end(key, gently=False)
            raise
        except WorkerLostError as error:
            raise BackendError(
                f"Backend {self.install.backend} cannot start on device {self.device_id}. {error}"
            ) from None

    def _request(
        self, key: WorkerKey, request: Request[T], timeout_s: float, beside: Sequence[WorkerProcess] = ()
    ) -> Task[T]:
        self._workers[key].process.send(request)
        return self._reply(key, timeout_s, beside)

    def _reply(self, key: WorkerKey, timeout_s: float, beside: Sequence[WorkerProcess] = ()) -> Task[Any]:
        worker = self._workers[key]
        try:
            done = yield from worker.process.reply(timeout_s, self._tell_waiting, beside)
        except WorkerLostError:
            del self._workers[key]
            raise
        finally:
            self._pass_on_output(worker.process)
        originals = {copy: path for path, copy in (worker.copies or {}).items()}
        loaded = {originals.get(path, path): version for path, version in done.loaded.items()}
        if not key.is_golden:
            worker.other_builds += self._pins.add(key, loaded, self.install.root)
        if not worker.other_builds:
            self._loaded.add(key, loaded, done.read)
        return done.value

    def _pass_on_output(self, process: WorkerProcess) -> None:
        if text := process.take_output():
            self._observer.output(text)

    def _worker_for(self, key: WorkerKey, job: Job) -> Task[_Worker]:
        worker = yield from self._worker(key)
        if job not in worker.jobs and not key.is_golden:
            yield from self._request(key, Define(job), START_S)
            worker.jobs.add(job)
        return worker

    def ask(self, key: WorkerKey, job: Job, request: Request[T], timeout_s: float) -> Task[T]:
        yield from self._worker_for(key, job)
        return (yield from self._request(key, request, timeout_s))

    def load(self, key: WorkerKey, job: Job, functions: Sequence[FunctionUse]) -> Task[None]:
        if key not in self._workers or not self._workers[key].functions.issuperset(functions):
            yield from self.ask(
                key, job, Import(functions, job.origins, key.is_golden), job.settings.timeout_s + IMPORTS_S
            )
            self._workers[key].functions.update(functions)

    def start_loading(self, key: WorkerKey, job: Job, functions: Sequence[FunctionUse]) -> Task[None]:
        if key not in self._workers:
            worker = yield from self._worker(key)
            worker.process.send(Import(functions, job.origins, key.is_golden))
            worker.loading_s = job.settings.timeout_s + START_S

    def run(self, key: WorkerKey, job: Job, request: Run) -> Task[Outcome]:
        while True:
            worker = yield from self._worker_for(key, job)
            outcome = yield from self._run(key, worker, job, request)
            if not self._is_unpinned(key, worker):
                break
            worker.last_case = None
        if worker.other_builds or (worker.copies is not None and outcome.stage == "library"):
            return _rebuilt(worker.other_builds or list(worker.copies or ()))
        return outcome

    def _run(self, key: WorkerKey, worker: _Worker, job: Job, request: Run) -> Task[Outcome]:
        judge = golden_key(job, request.case)
        golden = (yield from self._worker(judge)).process
        ours, theirs = socket.socketpair()
        with ours, theirs:
            golden.send(ServeGolden(theirs))
            worker.process.send(replace(request, link=ours))
        worker.last_case = None
        try:
            outcome: Outcome = yield from self._reply(key, job.settings.timeout_s, beside=[golden])
        except WorkerLostError as error:
            if error.outcome.status == "timeout" and golden.stage != IDLE:
                raise self._lose(judge, job.settings.timeout_s) from None
            outcome = error.outcome
        if outcome.faulted:
            self._end(key, gently=False)
        yield from self._reply(judge, job.settings.timeout_s)
        # A device keeps its error for the life of the process.
        may_have_faulted = outcome.stage == "golden" and golden_is_on_device(job, request.case)
        if may_have_faulted or (outcome.stage == "memory" and outcome.faulted):
            self._end(judge, gently=False)
        worker.last_case = request.case if outcome.ran_cleanly and request.golden_for is None else None
        return outcome

    def _lose(self, key: WorkerKey, timeout_s: float | None = None) -> WorkerLostError:
        process = self._workers.pop(key).process
        error = process.lose(timeout_s)
        self._pass_on_output(process)
        return error

    def _drop_if_dead(self, key: WorkerKey) -> None:
        worker = self._workers.get(key)
        if worker is None or worker.process.is_alive():
            return
        outcome = self._lose(key).outcome
        if worker.last_case is not None and not outcome.provisional and not self._is_unpinned(key, worker):
            cause = (
                "That was after the case's last launch, so look for a thread that the launcher left running."
            )
            self._late_crashes.append(
                (worker.last_case, replace(outcome, message=f"{outcome.message}\n{cause}"))
            )

    def take_late_crashes(self) -> list[tuple[Case, Outcome]]:
        for key in list(self._workers):
            self._drop_if_dead(key)
        crashes, self._late_crashes = self._late_crashes, []
        return crashes

    def release_idle(self, *kept: WorkerKey) -> bool:
        idle = [key for key in self._workers if key not in kept]
        for key in idle:
            self._end(key, gently=True)
        return bool(idle)

    def discard(self, key: WorkerKey) -> None:
        self._end(key, gently=False)

    def _end(self, key: WorkerKey, gently: bool) -> None:
        if gently:
            self._drop_if_dead(key)
        if worker := self._workers.pop(key, None):
            worker.process.close(gently and not key.is_golden)

    def close(self, gently: bool) -> None:
        for key in list(self._workers):
            self._end(key, gently)


def _rebuilt(paths: Sequence[str]) -> Outcome:
    message = (
        f"{', '.join(paths) or 'A library'} changed during the sweep, and the build that it started with "
        "cannot be loaded any more. `resume` runs its cases again on the new one."
    )
    return Outcome("error", stage="library", message=message, provisional=True)
