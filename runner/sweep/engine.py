"""Inspects every case of a plan, then runs those that its folder still lacks."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from runner.backends.discovery import discover
from runner.backends.interface import Install
from runner.cases.case import Case, Job
from runner.config.model import Settings
from runner.errors import ConfigError
from runner.results.journal import Journal
from runner.results.store import stored_fingerprints
from runner.sweep.device_worker import Lane, Observer
from runner.sweep.pool import Crew
from runner.sweep.process import LocalWorker, ProcessWorker, Worker, drive
from runner.sweep.rows import build_row
from runner.sweep.schedule import Attempt, Schedule


class Engine:
    """A context manager: no worker outlives it."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._spare: ProcessWorker | None = None
        self._crews: dict[tuple[object, ...], Crew] = {}
        self._jobs: dict[int, Job] = {}
        self._cases: Sequence[Case] = ()
        self._fingerprints: dict[tuple[str, int], str] = {}

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self.close(gently=error_type is None)

    def close(self, gently: bool) -> None:
        for crew in self._crews.values():
            crew.close(gently)
        self._discard_spare()

    def start_early(self) -> None:
        """Lets a worker import its modules while the config is still being composed."""
        self._spare = ProcessWorker()

    def _discard_spare(self) -> None:
        if self._spare is not None:
            self._spare.close(gently=False)
        self._spare = None

    def _spawn(self, install: Install) -> Worker:
        environment = dict(install.environment)
        if "LD_LIBRARY_PATH" in environment:  # the loader reads it only when a process starts
            self._discard_spare()
        spare, self._spare = self._spare, None
        return spare or ProcessWorker(environment)

    def inspect(self, jobs: Sequence[Job], cases: Sequence[Case]) -> None:
        """Opens the devices, and raises whatever is wrong with the backend or any case's config."""
        self._jobs, self._cases = {job.number: job for job in jobs}, cases
        for job, own in self._by_job(cases):
            (fingerprints,) = drive([self._crew(job).lanes[0].inspect(job, own)])
            self._fingerprints.update(zip((case.slot for case in own), fingerprints, strict=True))

    def inspect_without_devices(self, jobs: Sequence[Job], cases: Sequence[Case]) -> None:
        """For a machine that only submits jobs."""
        self._jobs = {job.number: job for job in jobs}
        lane = Lane(discover("host"), None, self._spawn, self._observer)
        try:
            for job, own in self._by_job(cases):
                drive([lane.inspect(job, own)])
        finally:
            lane.close(gently=False)

    def _by_job(self, cases: Sequence[Case]) -> list[tuple[Job, list[Case]]]:
        return [
            (self._jobs[number], list(own)) for number, own in itertools.groupby(cases, lambda case: case.job)
        ]

    def _crew(self, job: Job) -> Crew:
        settings = job.settings
        key = (settings.backend, settings.devices, settings.isolate)
        if not settings.isolate:
            _require_one_device(settings)
            self._discard_spare()
        if key not in self._crews:
            install = discover(settings.backend)
            spawn = self._spawn if settings.isolate else lambda install: LocalWorker()
            crew = self._crews[key] = Crew(install, spawn, self._observer)
            crew.open(settings.devices, spread=settings.isolate)
            info = crew.lanes[0].info
            assert info is not None
            meaning = "; figures are this CPU's" if info.name.startswith("host:") else ""
            self._observer.note(f"backend {install.backend} ({install.reason}): {info.name}{meaning}")
            for note in install.notes:
                self._observer.note(note)
        return self._crews[key]

    def run(self, folder: Path) -> None:
        stored = stored_fingerprints(folder)
        missing = [case for case in self._cases if stored.get(case.slot) not in self._current(case)]
        if stored and len(missing) < len(self._cases):
            self._observer.note(
                f"{len(self._cases) - len(missing)} of {len(self._cases)} cases are already done"
            )
        self._observer.begin(len(missing))
        with Journal(folder) as journal:
            record = partial(self._record, folder.absolute(), journal)
            for crew, cases in itertools.groupby(missing, lambda case: self._crew(self._jobs[case.job])):
                Schedule(crew, self._jobs, folder.absolute(), record).run(list(cases))

    def _record(self, folder: Path, journal: Journal, attempt: Attempt, lane: Lane) -> None:
        case, last = attempt.case, attempt.outcomes[-1]
        job = self._jobs[case.job]
        fingerprint = None if last.provisional else self._current(case)[last.status == "timeout"]
        row = build_row(folder, job, case, attempt.outcomes, attempt.started_at, lane.info, fingerprint)
        journal.append(row)
        self._observer.finished(case, row)

    def _current(self, case: Case) -> tuple[str, str]:
        """The fingerprint of an ordinary row, and that of a timeout, which another timeout_s outdates."""
        fingerprint = self._fingerprints[case.slot]
        return fingerprint, f"{fingerprint}-{self._jobs[case.job].settings.timeout_s:g}"


def _require_one_device(settings: Settings) -> None:
    """A collective is exempt: its ranks are threads."""
    if settings.op.ranks is None and (settings.devices == "all" or len(settings.devices) > 1):
        raise ConfigError("isolate: false runs one device in this process. Choose it, as in 'devices=[0]'.")
