"""Inspects cases on the devices that their jobs ask for, runs them, and stores their rows."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from runner.backends.discovery import BACKENDS, discover
from runner.backends.interface import DeviceInfo
from runner.build.builder import Builder
from runner.cases.case import Case, Job
from runner.config.model import Settings
from runner.errors import ConfigError
from runner.results.journal import Journal
from runner.results.row import RAN_RIGHT, Row, Slot
from runner.results.store import stored_fingerprints
from runner.sweep.device import DeviceWorkers, InProcess
from runner.sweep.fingerprints import LoadedVersions
from runner.sweep.inspection import InspectedCase, inspect
from runner.sweep.isolated import IsolatedWorkers
from runner.sweep.kept_builds import KeptBuilds
from runner.sweep.observer import Observer
from runner.sweep.pins import PinnedBuilds
from runner.sweep.pool import Attempt, DevicePool
from runner.sweep.revision import find_revision
from runner.sweep.rows import build_row
from runner.sweep.speedups import Speedups
from runner.sweep.starter import WorkerStarter
from runner.sweep.tasks import run_task
from runner.worker.outcome import Outcome


class Engine:
    def __init__(self, jobs: Sequence[Job], starter: WorkerStarter, observer: Observer) -> None:
        self._jobs = {job.number: job for job in jobs}
        self._starter = starter
        self._observer = observer
        self._pools: dict[tuple[object, ...], DevicePool] = {}
        self._inspected: dict[Slot, InspectedCase] = {}
        self._builders: dict[tuple[object, ...], Builder] = {}
        self._loaded = LoadedVersions()
        self._pins = PinnedBuilds()
        self._kept = KeptBuilds(self._pins, observer)
        self._speedups = Speedups(self._inspected, observer)
        self._revisions = {each: find_revision(each) for each in {job.origins.folders for job in jobs}}
        self._failed_fast = False

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self.close(gently=error_type is None)

    def inspect(self, cases: Sequence[Case]) -> None:
        """Opens the devices, and raises whatever is wrong with the backend or any case's config."""
        new = [
            case for case in cases if (known := self._inspected.get(case.slot)) is None or known.case != case
        ]
        for job, own in self._by_job(new):
            workers = self._pool(job).working()[0]
            inspected = run_task(inspect(workers, self._builder(workers), job, own))
            self._inspected.update((each.case.slot, each) for each in inspected)

    def inspect_without_devices(self, cases: Sequence[Case]) -> None:
        """For a machine that only submits jobs."""
        workers = IsolatedWorkers(
            discover("host"), None, self._loaded, self._observer, self._starter, self._pins, {}
        )
        try:
            for job, own in self._by_job(cases):
                run_task(inspect(workers, self._builder(workers), job, own))
        finally:
            workers.close(gently=False)

    def _builder(self, workers: DeviceWorkers) -> Builder:
        key = (workers.install, workers.info and workers.info.name)
        if key not in self._builders:
            self._builders[key] = Builder(workers.install, workers.info, self._observer)
        return self._builders[key]

    def _by_job(self, cases: Sequence[Case]) -> list[tuple[Job, list[Case]]]:
        return [
            (self._jobs[number], list(own)) for number, own in itertools.groupby(cases, lambda case: case.job)
        ]

    def _pool(self, job: Job) -> DevicePool:
        settings = job.settings
        traced = settings.timing.timer == "kernel"  # other timers get workers with no profiler in them
        key = (settings.backend, settings.devices, settings.isolate, job.environment, traced)
        if not settings.isolate:
            _require_one_device(settings)
        if key not in self._pools:
            install = discover(settings.backend)
            if traced:
                install = BACKENDS[install.backend].tracing_kernels(install)

            def new_device(device_id: int) -> DeviceWorkers:
                shared = (install, device_id, self._loaded, self._observer)
                return (
                    IsolatedWorkers(*shared, self._starter, self._pins, dict(job.environment))
                    if settings.isolate
                    else InProcess(*shared)
                )

            pool = self._pools[key] = DevicePool(new_device, self._observer)
            info = pool.open(settings.devices, spread=settings.isolate)
            meaning = "; figures are this CPU's" if info.is_host else ""
            self._observer.note(f"backend {install.backend} ({install.reason}): {info.name}{meaning}")
            for note in install.notes:
                self._observer.note(note)
        return self._pools[key]

    def missing(self, cases: Sequence[Case], folder: Path) -> list[Case]:
        """Those of the inspected cases that have no row in the folder that still stands."""
        stored = stored_fingerprints(folder)
        missing = [case for case in cases if not self.stands(case, stored.get(case.slot), folder)]
        if len(missing) < len(cases):
            self._observer.note(f"{len(cases) - len(missing)} of {len(cases)} cases are already done")
            if missing and any(job.settings.baseline for job in self._jobs.values()):
                self._speedups.add_stored(folder)
        return missing

    def stands(self, case: Case, fingerprint: str | None, folder: Path) -> bool:
        inspected = self._inspected[case.slot]
        named, _, loaded = (fingerprint or "").rpartition("-")
        current = named in (_named_part(inspected, timed_out) for timed_out in (False, True))
        return current and self._loaded.match(folder, loaded, inspected.keys)

    def run(
        self,
        cases: Sequence[Case],
        folder: Path,
        on_row: Callable[[Row], None] = lambda row: None,
        earlier: dict[Slot, list[Outcome]] | None = None,
        slow_us: float | None = None,
        in_turns: bool = True,
        open_journal: Journal | None = None,
    ) -> bool:
        """Runs inspected cases. False if `fail_fast` has left some.

        A row also covers its case's outcomes in `earlier`, which gains the new ones.
        """
        by_pool: dict[DevicePool, list[InspectedCase]] = defaultdict(list)
        for case in cases:
            inspected = self._inspected[case.slot]
            own = by_pool[self._pool(self._jobs[case.job])]
            own.append(inspected if slow_us is None else replace(inspected, slow_us=slow_us))
        self._observer.begin(len(cases))
        with nullcontext(open_journal) if open_journal else Journal(folder) as journal:

            def store(row: Row) -> None:
                journal.append(row)
                on_row(row)

            record = partial(self._record, folder.absolute(), store, earlier)
            self._failed_fast = False
            for pool, own in by_pool.items():
                if self._failed_fast or not pool.run(own, folder.absolute(), record):
                    self._observer.note("fail_fast: stopped at the first row that is not accepted")
                    self._speedups.pass_over()
                    return False
                if in_turns:
                    self._speedups.measure(pool, store)
                self._speedups.pass_over()
        return True

    def timed_in_turns(self, row: Row) -> Row:
        """The row of an inspected case, with its speedup measured if it has a baseline."""
        rows = [row]
        self._speedups.add(row)
        self._speedups.measure(self._pool(self._jobs[row.job]), rows.append)
        return rows[-1]

    def _record(
        self,
        folder: Path,
        store: Callable[[Row], None],
        earlier: dict[Slot, list[Outcome]] | None,
        attempt: Attempt,
        device: DeviceInfo | None,
    ) -> bool:
        inspected, last = self._inspected[attempt.case.slot], attempt.outcomes[-1]
        fingerprint, outcomes = None, attempt.outcomes
        if earlier is not None:
            outcomes = earlier[attempt.case.slot] = [*earlier.get(attempt.case.slot, ()), *outcomes]
        if not last.provisional:
            named = _named_part(inspected, timed_out=last.status == "timeout")
            fingerprint = f"{named}-{self._loaded.save(folder, inspected.keys)}"
        code = self._revisions[inspected.job.origins.folders]._asdict()
        if last.status in RAN_RIGHT:
            vendor, loaded = self._pool(inspected.job).install.root, self._loaded.of(inspected.keys)
            code["build_id"] = self._kept.keep(inspected, last.workload, loaded, vendor)
        row = build_row(
            folder, inspected.job, attempt.case, outcomes, attempt.started_at, device, fingerprint, **code
        )
        store(row)
        self._speedups.add(row)
        if printed := attempt.outcomes[0].printed:
            self._observer.printed(attempt.case, printed)
        self._observer.finished(attempt.case, row)
        self._failed_fast |= inspected.job.settings.fail_fast and not row.accepted
        return not self._failed_fast

    def close(self, gently: bool) -> None:
        while self._pools:
            self._pools.popitem()[1].close(gently)
        while self._builders:
            self._builders.popitem()[1].close()
        self._pins.close()


def _named_part(inspected: InspectedCase, timed_out: bool) -> str:
    """Another timeout_s outdates a timeout."""
    return f"{inspected.hash}-{inspected.job.settings.timeout_s:g}" if timed_out else inspected.hash


def _require_one_device(settings: Settings) -> None:
    """A collective is exempt: its ranks are threads."""
    if settings.op.ranks is None and (settings.devices == "all" or len(settings.devices) > 1):
        raise ConfigError("isolate: false runs one device in this process. Choose it, as in 'devices=[0]'.")
