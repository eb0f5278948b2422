"""Has workers look at cases before any runs: for wrong configs, and for what each depends on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from runner.build.builder import Builder
from runner.cases.case import Case, Job, blame_case, digest, with_row_check
from runner.cases.sharing import COMPUTED_GOLDENS, golden_case, golden_type
from runner.config.layers import check_value
from runner.config.origins import BadKeyError
from runner.errors import ConfigError
from runner.sweep.device import IMPORTS_S, START_S, DeviceWorkers
from runner.sweep.fingerprints import config_hash
from runner.sweep.keys import WorkerKey, golden_key, impl_key
from runner.sweep.process import WorkerLostError
from runner.sweep.tasks import Task
from runner.worker.messages import FunctionUse, Import, Inspect, Inspected

_CASES_PER_REQUEST = 500


@dataclass(frozen=True, slots=True)
class InspectedCase:
    job: Job
    case: Case
    key: WorkerKey
    impl_functions: tuple[FunctionUse, ...]
    golden_functions: tuple[FunctionUse, ...]
    hash: str  # of its config and the files that it names
    golden: InspectedCase | None  # the case whose outputs are its golden
    slow_us: float | None = None  # from which on its timing is cut short

    @property
    def trials(self) -> int:
        settings = with_row_check(self.job, self.case).settings
        return int(check_value(settings, None, "trials", self.case.dtype)[1] or 1)

    @property
    def passes(self) -> int:
        """How often a worker is asked to run it: the rounds are of the first trial."""
        return self.job.settings.timing.rounds + self.trials - 1

    @property
    def keys(self) -> tuple[WorkerKey, ...]:
        """Of the workers that take part in it."""
        return self.key, golden_key(self.job, self.case), *([self.golden.key] if self.golden else [])


def inspect(
    workers: DeviceWorkers, builder: Builder, job: Job, cases: Sequence[Case]
) -> Task[list[InspectedCase]]:
    """Builds them first. Raises ConfigError."""
    op = job.settings.op
    if op.arrays == "torch" and op.golden and golden_type(job, cases[0]) in COMPUTED_GOLDENS:
        # Importing torch takes seconds, as the builds and the impls' imports may.
        use = FunctionUse("op.golden", op.golden, None, op.arrays)
        yield from workers.start_loading(golden_key(job, cases[0]), job, [use])
    goldens = {_inspected_as(case): golden for case in cases if (golden := golden_case(job, case))}
    every = {_inspected_as(case): case for case in (*goldens.values(), *cases)}
    every = dict(zip(every, builder.attach(job, list(every.values())), strict=True))
    keys = {name: impl_key(job, case, workers.info) for name, case in every.items()}
    by_key = defaultdict(list)
    for name, case in every.items():
        by_key[keys[name]].append(case)
    found: dict[str, Inspected] = {}
    for key, own in by_key.items():
        found.update(zip(map(_inspected_as, own), (yield from _inspect(workers, key, job, own)), strict=True))
    uses: dict[WorkerKey, dict[FunctionUse, Case]] = defaultdict(dict)
    for name, case in reversed(every.items()):
        uses[golden_key(job, case)].update(dict.fromkeys(found[name].golden_functions, case))
    versions: dict[FunctionUse, str] = {}
    for key, own_uses in uses.items():
        versions |= yield from _import(workers, key, job, own_uses)
    device = workers.info and (workers.info.backend, workers.info.name)
    shared = cache(lambda value: value)  # a million cases hold one copy

    def assemble(case: Case, golden: InspectedCase | None) -> InspectedCase:
        own = found[name := _inspected_as(case)]
        files = [own.files_hash, *(versions[use] for use in own.golden_functions), golden and golden.hash]
        return InspectedCase(
            job,
            replace(case, build=build) if (build := every[name].build) else case,
            shared(keys[name]),
            shared(own.impl_functions),
            shared(own.golden_functions),
            digest(case.case_id, case.row, config_hash(job, case.impl), device, files),
            golden,
        )

    return [
        assemble(case, assemble(golden, None) if (golden := goldens.get(_inspected_as(case))) else None)
        for case in cases
    ]


def _inspected_as(case: Case) -> str:
    """A row's `check` may ask for another golden."""
    return case.case_id if case.row.check is None else f"{case.case_id}{case.row.check}"


def _inspect(
    workers: DeviceWorkers, key: WorkerKey, job: Job, cases: Sequence[Case]
) -> Task[list[Inspected]]:
    """If a library or a `setup` kills the worker, the rest is inspected without them."""
    found: list[Inspected] = []
    with_device = workers.device_id is not None
    while batch := cases[len(found) : len(found) + _CASES_PER_REQUEST]:
        timeout_s = job.settings.timeout_s + (IMPORTS_S if with_device else START_S)
        try:
            found += yield from workers.ask(key, job, Inspect(batch, workers.install, with_device), timeout_s)
        except WorkerLostError as error:
            if not with_device:
                raise _import_error(job, f"op.impls.{batch[0].impl}", error) from None
            with_device = False
    return found


def _import(
    workers: DeviceWorkers, key: WorkerKey, job: Job, uses: dict[FunctionUse, Case]
) -> Task[dict[FunctionUse, str]]:
    request = Import(list(uses), job.origins, job.settings.isolate)
    try:
        loaded = yield from workers.ask(key, job, request, job.settings.timeout_s + START_S)
    except WorkerLostError as error:
        raise _import_error(job, "op.golden", error) from None
    versions = {}
    for (use, case), version in zip(uses.items(), loaded, strict=True):
        if isinstance(version, BadKeyError):
            raise blame_case(job, case, version)
        versions[use] = version
    return versions


def _import_error(job: Job, key: str, error: WorkerLostError) -> ConfigError:
    return ConfigError(f"{key}: importing the functions of {job.settings.op.name} failed. {error}")
