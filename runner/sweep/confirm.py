"""Runs the builds of two stored sweeps again on one device, and times each pair of cases in turns."""

from __future__ import annotations

import itertools
import os
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from runner.backends.discovery import BACKENDS, discover
from runner.cases.case import Case, Job, checked_case
from runner.cases.plan import make_plan
from runner.config.argv import parse_arguments
from runner.config.model import Settings
from runner.config.overrides import words_of
from runner.errors import ConfigError
from runner.results.row import PARAM_PREFIX
from runner.results.saved import CONFIG
from runner.sweep.fingerprints import LoadedVersions
from runner.sweep.isolated import IsolatedWorkers
from runner.sweep.kept_builds import BUILDS
from runner.sweep.keys import WorkerKey
from runner.sweep.observer import Observer
from runner.sweep.pins import PinnedBuilds
from runner.sweep.restored_build import RestoredBuild
from runner.sweep.starter import WorkerStarter
from runner.sweep.tasks import run_task
from runner.sweep.turns import NotPairedError, Side, Until, time_in_turns
from runner.timing.paired import PairedRatio, Times
from runner.worker.messages import AvailableDevices, Hold
from runner.worker.outcome import Workload

Record = Mapping[str, Any]
_RUN_S = 0.3  # a case may need three runs, and is to take under a second
_RUN_PAIRS = 32


class Confirmer:
    """A context manager. A and B are sweep folders, and B's settings say where and how both are timed."""

    def __init__(self, a: Path, b: Path, observer: Observer) -> None:
        self._resources = ExitStack()
        starter = self._resources.enter_context(WorkerStarter())
        starter.get_ready()
        root = Path(self._resources.enter_context(tempfile.TemporaryDirectory(prefix="runner-builds-")))
        self._a, self._b = (
            self._resources.enter_context(closing(_StoredSweep(name, folder, root / name, starter, observer)))
            for name, folder in (("A", a), ("B", b))
        )

    def __enter__(self) -> Confirmer:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def restart(self) -> None:
        """Later turns are taken by new processes."""
        self._a.close()
        self._b.close()

    def time(self, a: Record, b: Record, threshold: float) -> list[Times]:
        """Until the ratio is clearly within the threshold or beyond it. Raises NotPairedError."""
        factor, settings = 1 + threshold, self._b.job(b["job"]).settings

        def is_clear(ratio: PairedRatio) -> bool:
            is_within = 1 / factor <= ratio.low and ratio.high <= factor
            return is_within or ratio.low > factor or ratio.high < 1 / factor

        sides = self._a.side(a, b["backend"], settings), self._b.side(b, b["backend"], settings)
        return run_task(time_in_turns(*sides, Until(is_clear, _RUN_S, _RUN_PAIRS)))


class _StoredSweep:
    def __init__(
        self, name: str, folder: Path, root: Path, starter: WorkerStarter, observer: Observer
    ) -> None:
        self._name = name
        self._folder = folder.resolve()
        self._root = root
        self._starter = starter
        self._observer = observer
        self._plans: dict[int, tuple[Job, dict[str, Case]]] = {}
        self._builds: dict[str, RestoredBuild] = {}
        self._jobs: dict[tuple[object, ...], Job] = {}
        self._workers: dict[tuple[object, ...], IsolatedWorkers] = {}
        self._loaded = LoadedVersions()
        self._pins = PinnedBuilds()
        self._numbers = itertools.count()

    def job(self, number: int) -> Job:
        if number not in self._plans:
            if not (self._folder / CONFIG).is_file():
                raise NotPairedError(f"{self._name} has no {CONFIG} beside its rows. Name its sweep folder.")
            try:
                plan = make_plan(parse_arguments(words_of({"replay": str(self._folder), "job": number})))
            except ConfigError as error:
                raise NotPairedError(f"The config of {self._name} cannot be run again. {error}") from None
            self._plans[number] = plan.jobs[0], {case.case_id: case for case in plan.cases}
        return self._plans[number][0]

    def side(self, row: Record, backend: str, settings: Settings) -> Side:
        saved = self.job(row["job"])
        build = self._build(row["build_id"], saved)
        timing = (
            replace(settings.timing, timer="event") if settings.timing.timer == "none" else settings.timing
        )
        if (known := (saved, build, timing)) not in self._jobs:
            timed = replace(
                saved, number=next(self._numbers), settings=replace(saved.settings, timing=timing)
            )
            self._jobs[known] = build.job(timed)
        job, key = self._jobs[known], WorkerKey(False, row["build_id"])
        case = replace(
            self._case(row), job=job.number, build=build.build(job, row["impl"], bool(row["model"]))
        )
        ids = tuple(range(row["ranks"] or 1) if isinstance(settings.devices, str) else settings.devices)

        def verify(work: Workload) -> None:
            build.verify([*work.sources, *self._loaded.of([key])])
            if work.library_sha256 != row["library_sha256"]:
                raise NotPairedError(f"The build of {self._name} is gone: {row['library']} has changed.")

        workers = self._workers_for(backend, ids[0], job, build)
        return Side(
            self._name, workers, key, job, Hold(case, AvailableDevices(ids, ids), build.folders), verify
        )

    def _case(self, row: Record) -> Case:
        """A search's cases are in no plan."""
        job, cases = self._plans[row["job"]]
        given = {
            name: value for name, value in row.items() if name.startswith(PARAM_PREFIX) and value is not None
        }
        params = {name.removeprefix(PARAM_PREFIX): value for name, value in given.items()}
        return cases.get(row["case_id"]) or checked_case(job, row["impl"], row["dtype"], params)

    def _build(self, build_id: str | None, job: Job) -> RestoredBuild:
        if build_id is None:
            raise NotPairedError(f"{self._name} did not keep its build. Run that sweep again.")
        if build_id not in self._builds:
            configured = job.origins.folders[0] / Path(job.settings.output_dir).expanduser()
            stores = [each / BUILDS for each in (configured, *self._folder.parents)]
            root = self._root / str(next(self._numbers))
            self._builds[build_id] = RestoredBuild(self._name, build_id, stores, root)
        return self._builds[build_id]

    def _workers_for(self, backend: str, device_id: int, job: Job, build: RestoredBuild) -> IsolatedWorkers:
        install, environment = discover(backend), dict(job.environment)
        if job.settings.timing.timer == "kernel":
            install = BACKENDS[install.backend].tracing_kernels(install)
        if build.has_dependencies:
            before = {**os.environ, **environment, **dict(install.environment)}.get("LD_LIBRARY_PATH")
            search = {"LD_LIBRARY_PATH": ":".join(filter(None, [*build.library_folders, before]))}
            install = replace(install, environment=tuple((dict(install.environment) | search).items()))
        key = (install, device_id, *environment.items())
        if key not in self._workers:
            self.close()  # each holds memory, and a context on the device
            self._workers[key] = IsolatedWorkers(
                install, device_id, self._loaded, self._observer, self._starter, self._pins, environment
            )
        return self._workers[key]

    def close(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close(gently=False)
