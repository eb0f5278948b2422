"""Crosses each job's rows, grid, dtypes and impls into cases."""

from __future__ import annotations

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from runner.cases.case import Case, Job, conditions, digest, make_case
from runner.cases.sources.interface import CaseSource, ListedRows
from runner.cases.stored import tried_cases
from runner.config.domains import listed, sampled_domains, tuned_values
from runner.config.model import MAX_CASES, PLAIN_ROW, RowSpec, Settings
from runner.config.origins import BadKeyError
from runner.config.parameters import defaults_of, typed_values
from runner.config.rows import split_row
from runner.dtypes import parse_dtype
from runner.errors import StoreError, shown
from runner.results.store import read_table


def plan_cases(jobs: Sequence[Job], replayed: Path | None = None) -> list[Case]:
    """Every case once, the impls of a problem side by side. `case` may name one that a search tried."""
    # The shards of one config are a family, and share its positions.
    families = [digest(replace(job.settings, shard=None), job.environment) for job in jobs]
    heads = dict(zip(families, jobs, strict=True))
    _check_size(list(heads.values()))
    positions = itertools.count()
    problems = {family: _problems(job, positions) for family, job in heads.items()}
    planned: list[Case] = []
    variants: dict[str, list[tuple[str, RowSpec]]] = defaultdict(list)
    for job, family in zip(jobs, families, strict=True):
        settings = job.settings
        place = (settings.backend, settings.devices, settings.library_path, job.environment)
        settings_id = digest(conditions(settings), settings.op, place)
        for case in itertools.chain.from_iterable(problems[family][settings.shard or 0 :: settings.shards]):
            seen = variants[case.case_id]
            variant = (settings_id, case.row)
            if variant not in seen and case.is_chosen_by(settings.case or ""):
                is_ready = case.job == job.number and not seen
                planned.append(case if is_ready else replace(case, job=job.number, variant=len(seen)))
                seen.append(variant)
    if not planned and replayed and (wanted := jobs[0].settings.case):
        every = [
            replace(case, job=job.number)
            for job, family in zip(jobs, families, strict=True)
            for case in itertools.chain.from_iterable(problems[family])
        ]
        planned = tried_cases(replayed, jobs, every, lambda row: row.case_id.startswith(wanted))
    if not planned and jobs[0].settings.case:
        problem = f"no case has the id '{jobs[0].settings.case}'. Copy it from `case_id`."
        raise jobs[0].origins.blame(BadKeyError("case", problem))
    return planned if jobs[0].settings.case else _only_failed(jobs, planned)


def _only_failed(jobs: Sequence[Job], cases: list[Case]) -> list[Case]:
    first_jobs = {job.settings.only_failed: job for job in reversed(jobs) if job.settings.only_failed}
    failed = {folder: _not_accepted(job, Path(folder)) for folder, job in first_jobs.items()}
    wanted = {job.number: failed.get(job.settings.only_failed or "") for job in jobs}
    if jobs[0].settings.tune and (stored := jobs[0].settings.only_failed):
        cases = cases + tried_cases(Path(stored), jobs, cases, lambda row: not row.accepted)
    return [
        case for case in cases if (own := wanted[case.job]) is None or (case.case_id, case.row.name) in own
    ]


def _not_accepted(job: Job, folder: Path) -> set[tuple[str, str | None]]:
    """The id and name of each such row of a stored sweep."""
    try:
        rows = read_table(folder).select(["case_id", "name", "accepted"]).to_pylist()
    except (StoreError, OSError):
        problem = f"{shown(str(folder))} holds no results that can be read. Name a sweep folder."
        raise job.origins.blame(BadKeyError("only_failed", problem)) from None
    return {(row["case_id"], row["name"]) for row in rows if not row["accepted"]}


def _check_size(jobs: Sequence[Job]) -> None:
    counts = []
    for job in jobs:
        try:
            counts.append(_count(job))
        except BadKeyError as error:
            raise job.origins.blame(error) from None
    if sum(counts) > MAX_CASES:
        largest = jobs[counts.index(max(counts))]
        problem = (
            f"shapes, grid, dtypes and impls cross to {sum(counts):,} cases, "
            f"and a sweep holds {MAX_CASES:,}. Shorten one, or split the sweep."
        )
        key = "grid" if largest.settings.grid else "sample" if largest.settings.sample else "shapes"
        raise largest.origins.blame(BadKeyError(key, problem))


def _sources(job: Job, others: Sequence[dict[str, Any]] = ()) -> list[CaseSource]:
    settings = job.settings
    if settings.sample is None or not settings.sample.count:
        return [ListedRows(settings.shapes or [{}])]
    from runner.cases.sources.sampled import SampledRows  # which brings in numpy

    return [ListedRows(settings.shapes or []), SampledRows(job, settings.sample, _dtypes(settings), others)]


def _axes(settings: Settings) -> dict[str, list[Any]]:
    grid = {name: values for name, values in (settings.grid or {}).items() if values is not None}
    return {name: listed(f"grid.{name}", values) for name, values in grid.items()}


def _first_variant(settings: Settings) -> dict[str, Any]:
    """A tuned case is planned as this one, and the search makes the others."""
    tuned = tuned_values(settings)
    for name in tuned.keys() & sampled_domains(settings).keys():
        raise BadKeyError(f"tune.params.{name}", "is in `sample` too. Remove one.")
    if settings.tune is None or settings.shrink:
        return {}
    if not settings.tune.params:
        raise BadKeyError("tune.params", "is empty. Name some, as in {tile: [256, 512]}.")
    if settings.timing.timer == "none" and not (settings.case or settings.only_failed):
        raise BadKeyError("tune", "needs times, and timing.timer is none. Set it to event, or add tune=null.")
    return {name: values[0] for name, values in tuned.items()}


def _dtypes(settings: Settings) -> list[str]:
    return [parse_dtype(name).name for name in settings.dtypes or settings.op.dtypes or ["fp32"]]


def _count(job: Job) -> int:
    settings = job.settings
    pinned = settings.params or {}
    crossed = math.prod(len(values) for name, values in _axes(settings).items() if name not in pinned)
    impls = settings.impls or settings.op.impls
    dtypes = len(_dtypes(settings))
    return crossed * len(impls) * sum(source.count(dtypes) for source in _sources(job))


def _problems(job: Job, positions: Iterator[int]) -> list[list[Case]]:
    """The job's distinct cases, grouped by the problem that they solve."""
    settings, op = job.settings, job.settings.op
    try:
        points = list(_points(job))
    except BadKeyError as error:
        raise job.origins.blame(error) from None
    own_dtypes = [row.dtype for _, row in points if row.dtype]
    listed = _dtypes(settings)
    problems: dict[str, dict[tuple[str, str], Case]] = defaultdict(dict)
    for dtype in dict.fromkeys([*listed, *own_dtypes]):
        for point, row in points:
            if dtype == row.dtype or (row.dtype is None and dtype in listed):
                row = replace(row, dtype=None) if row.dtype else row  # the case has it
                told_apart = "" if row == PLAIN_ROW else repr(row)
                for impl in settings.impls or op.impls:
                    case = make_case(job, impl, dtype, point, row)
                    problems[case.problem_id].setdefault((case.case_id, told_apart), case)
    return [list(_numbered(list(cases.values()), positions)) for cases in problems.values()]


def _numbered(cases: Sequence[Case], positions: Iterator[int]) -> Iterator[Case]:
    ids = [case.case_id for case in cases]
    twins = {case_id: itertools.count(1) for case_id, count in Counter(ids).items() if count > 1}
    for case in cases:
        twin = next(twins[case.case_id]) if case.case_id in twins else None
        yield replace(case, position=next(positions), twin=twin)


def _points(job: Job) -> Iterator[tuple[dict[str, Any], RowSpec]]:
    """Each row crossed with the grid, under the pinned parameters."""
    settings = job.settings
    defaults = defaults_of(settings.op)
    pinned = _first_variant(settings) | typed_values("params", settings.params or {}, defaults)
    axes = {}
    for name, values in _axes(settings).items():
        if not values:
            raise BadKeyError(f"grid.{name}", "is empty, so there is nothing to run. List some values.")
        typed = [typed_values("grid", {name: value}, defaults)[name] for value in values]
        if name not in pinned:
            axes[name] = typed
    crossed = [dict(zip(axes, point, strict=True)) | pinned for point in itertools.product(*axes.values())]
    for source in _sources(job, crossed):
        for index, given in enumerate(source):
            own, row = split_row(f"{source.key}.{index}", given, settings.op, defaults)
            for point in crossed:
                yield own | point, row
