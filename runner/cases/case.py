"""Jobs, and the cases that their rows, grids and pinned parameters expand to."""

from __future__ import annotations

import hashlib
import itertools
import json
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from runner.config.model import Settings
from runner.config.origins import BadKeyError, Origins, at_key
from runner.config.parameters import canonical, defaults_of, typed_values
from runner.dtypes import parse_dtype
from runner.errors import ConfigError, nearest

MAX_CASES = 1_000_000  # all are held in memory, and checked before the first runs
_JSON = json.JSONEncoder(sort_keys=True, default=repr)


@dataclass(frozen=True, eq=False)
class Job:
    number: int  # its document in the saved config
    settings: Settings
    origins: Origins
    environment: tuple[tuple[str, str], ...] = ()  # set in its workers


@dataclass(frozen=True, slots=True)
class Case:
    job: int
    impl: str
    dtype: str
    params: Mapping[str, Any]  # the op's, then the impl's
    case_id: str
    problem_id: str
    variant: int = 0
    position: int = 0

    @property
    def slot(self) -> tuple[str, int]:
        return self.case_id, self.variant

    def describe(self) -> str:
        return " ".join([self.impl, self.dtype, *(f"{name}={value}" for name, value in self.params.items())])


def blame_case(job: Job, case: Case, error: BadKeyError) -> ConfigError:
    return job.origins.blame(BadKeyError(error.key, f"{error.problem}\nIn the case: {case.describe()}"))


def digest(*parts: Any) -> str:
    return hashlib.sha256(_JSON.encode(parts).encode()).hexdigest()[:16]


def conditions(settings: Settings) -> str:
    """Hashes the settings that bear on a row, whichever case it holds and wherever it runs."""
    return digest(
        settings.timing,
        settings.check,
        settings.peaks,
        settings.accept,
        settings.seed,
        settings.baseline,
        settings.tag,
        settings.experiment,
    )


def make_case(job: Job, impl: str, dtype: str, point: Mapping[str, Any]) -> Case:
    """A parameter that `point` lacks takes its default."""
    op = job.settings.op
    shared = {name: point.get(name, default) for name, default in op.params.items()}
    params = shared | {name: point.get(name, default) for name, default in op.impls[impl].params.items()}
    case_id = _identity(op.name, impl, dtype, params=params)
    return Case(job.number, impl, dtype, params, case_id, _identity(op.name, dtype, params=shared))


def checked_case(job: Job, impl: str, dtype: str, point: Mapping[str, Any]) -> Case:
    """`make_case` for values that have not been validated. Raises ConfigError."""
    op = job.settings.op
    try:
        if impl not in op.impls:
            raise BadKeyError("impls", f"{op.name} has no impl '{impl}'. {nearest(impl, op.impls)}")
        with at_key("dtypes"):
            name = parse_dtype(dtype).name
        return make_case(job, impl, name, typed_values("params", dict(point), defaults_of(op)))
    except BadKeyError as error:
        raise ConfigError(str(error)) from None


def plan_cases(jobs: Sequence[Job]) -> list[Case]:
    """Every case once, the impls of a problem side by side."""
    # The shards of one config are a family, and share its positions.
    families = [digest(replace(job.settings, shard=None)) for job in jobs]
    heads = dict(zip(families, jobs, strict=True))
    _check_size(list(heads.values()))
    positions = itertools.count()
    problems = {family: _problems(job, positions) for family, job in heads.items()}
    planned: list[Case] = []
    variants: dict[str, list[str]] = defaultdict(list)
    for job, family in zip(jobs, families, strict=True):
        settings = job.settings
        variant = digest(
            conditions(settings), settings.op, settings.backend, settings.devices, settings.library_path
        )
        for case in itertools.chain.from_iterable(problems[family][settings.shard or 0 :: settings.shards]):
            seen = variants[case.case_id]
            if variant not in seen and case.case_id.startswith(settings.case or ""):
                is_ready = case.job == job.number and not seen
                planned.append(case if is_ready else replace(case, job=job.number, variant=len(seen)))
                seen.append(variant)
    if not planned and jobs[0].settings.case:
        problem = f"no case has the id '{jobs[0].settings.case}'. Copy it from `case_id`."
        raise jobs[0].origins.blame(BadKeyError("case", problem))
    return planned


def _check_size(jobs: Sequence[Job]) -> None:
    counts = [_count(job.settings) for job in jobs]
    if sum(counts) > MAX_CASES:
        largest = jobs[counts.index(max(counts))]
        problem = (
            f"shapes, grid, dtypes and impls cross to {sum(counts):,} cases, "
            f"and a sweep holds {MAX_CASES:,}. Shorten one, or split the sweep."
        )
        raise largest.origins.blame(BadKeyError("grid" if largest.settings.grid else "shapes", problem))


def _axes(settings: Settings) -> dict[str, list[Any]]:
    grid = {name: values for name, values in (settings.grid or {}).items() if values is not None}
    return {name: values if isinstance(values, list) else [values] for name, values in grid.items()}


def _dtypes(settings: Settings) -> list[str]:
    return [parse_dtype(name).name for name in settings.dtypes or settings.op.dtypes or ["fp32"]]


def _count(settings: Settings) -> int:
    pinned = settings.params or {}
    crossed = math.prod(len(values) for name, values in _axes(settings).items() if name not in pinned)
    impls = settings.impls or settings.op.impls
    return crossed * len(settings.shapes or [{}]) * len(_dtypes(settings)) * len(impls)


def _problems(job: Job, positions: Iterator[int]) -> list[list[Case]]:
    """The job's distinct cases, grouped by the problem that they solve."""
    settings, op = job.settings, job.settings.op
    try:
        points = list(_points(settings))
    except BadKeyError as error:
        raise job.origins.blame(error) from None
    problems: dict[str, dict[str, Case]] = defaultdict(dict)
    for dtype, point, impl in itertools.product(_dtypes(settings), points, settings.impls or op.impls):
        case = make_case(job, impl, dtype, point)
        problems[case.problem_id].setdefault(case.case_id, case)
    return [
        [replace(case, position=next(positions)) for case in cases.values()] for cases in problems.values()
    ]


def _identity(*names: str, params: Mapping[str, Any]) -> str:
    return digest(*names, {name: canonical(value) for name, value in params.items()})


def _points(settings: Settings) -> Iterator[dict[str, Any]]:
    """Each row crossed with the grid, under the pinned parameters."""
    defaults = defaults_of(settings.op)
    pinned = typed_values("params", settings.params or {}, defaults)
    axes = {}
    for name, values in _axes(settings).items():
        if not values:
            raise BadKeyError(f"grid.{name}", "is empty, so there is nothing to run. List some values.")
        typed = [typed_values("grid", {name: value}, defaults)[name] for value in values]
        if name not in pinned:
            axes[name] = typed
    for index, row in enumerate(settings.shapes or [{}]):
        typed_row = typed_values(f"shapes.{index}", row, defaults)
        for point in itertools.product(*axes.values()):
            yield typed_row | dict(zip(axes, point, strict=True)) | pinned
