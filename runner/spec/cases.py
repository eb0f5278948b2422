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

from runner.dtypes import parse_dtype
from runner.errors import ConfigError, nearest
from runner.spec.model import Settings
from runner.spec.origins import BadKeyError, Origins

MAX_CASES = 1_000_000


@dataclass(frozen=True, eq=False)
class Job:
    number: int  # its document in the saved config
    settings: Settings
    origins: Origins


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


def digest(*parts: Any) -> str:
    text = json.dumps(parts, sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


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


def plan_cases(jobs: Sequence[Job]) -> list[Case]:
    """Every case once, the impls of a problem side by side."""
    total = sum(_count(job.settings) / job.settings.shards for job in jobs)
    if total > MAX_CASES:
        raise ConfigError(
            f"shapes, grid, dtypes and impls cross to {total:,.0f} cases, and a sweep holds {MAX_CASES:,}. "
            "Shorten `grid`, or split the sweep."
        )
    planned: list[Case] = []
    variants: dict[str, list[str]] = defaultdict(list)
    expansions: dict[str, tuple[int, list[list[Case]]]] = {}
    end = 0
    for job in jobs:
        settings = job.settings
        family = digest(replace(settings, shard=None))  # the shards of one config share its positions
        if family not in expansions:
            expansions[family] = (end, _problems(job))
            end += sum(map(len, expansions[family][1]))
        start, problems = expansions[family]
        variant = digest(
            conditions(settings), settings.op, settings.backend, settings.devices, settings.library_path
        )
        for case in itertools.chain.from_iterable(problems[settings.shard or 0 :: settings.shards]):
            seen = variants[case.case_id]
            if variant not in seen and case.case_id.startswith(settings.case or ""):
                planned.append(
                    replace(case, job=job.number, variant=len(seen), position=start + case.position)
                )
                seen.append(variant)
    if not planned and jobs[0].settings.case:
        raise ConfigError(f"case: no case has the id '{jobs[0].settings.case}'. Copy it from `case_id`.")
    return planned


def _axes(settings: Settings) -> dict[str, list[Any]]:
    grid = {name: values for name, values in (settings.grid or {}).items() if values is not None}
    return {name: values if isinstance(values, list) else [values] for name, values in grid.items()}


def _dtypes(settings: Settings) -> list[str]:
    return [parse_dtype(name).name for name in settings.dtypes or settings.op.dtypes or ["fp32"]]


def _count(settings: Settings) -> int:
    crossed = math.prod(
        len(values) for name, values in _axes(settings).items() if name not in (settings.params or {})
    )
    impls = settings.impls or settings.op.impls
    return crossed * len(settings.shapes or [{}]) * len(_dtypes(settings)) * len(impls)


def _problems(job: Job) -> list[list[Case]]:
    """The job's distinct cases, grouped by the problem that they solve."""
    settings, op = job.settings, job.settings.op
    try:
        points = list(_points(settings))
    except BadKeyError as error:
        raise job.origins.blame(error) from None
    problems: dict[str, dict[str, Case]] = defaultdict(dict)
    for dtype, point in itertools.product(_dtypes(settings), points):
        shared = {name: point.get(name, default) for name, default in op.params.items()}
        problem_id = digest(op.name, dtype, shared)
        for impl in settings.impls or op.impls:
            params = shared | {name: point.get(name, own) for name, own in op.impls[impl].params.items()}
            case_id = digest(op.name, impl, dtype, params)
            problems[problem_id][case_id] = Case(job.number, impl, dtype, params, case_id, problem_id)
    positions = itertools.count()
    return [
        [replace(case, position=next(positions)) for case in cases.values()] for cases in problems.values()
    ]


def _points(settings: Settings) -> Iterator[dict[str, Any]]:
    """Each row crossed with the grid, under the pinned parameters."""
    op = settings.op
    owners = {f"op.impls.{name}.params": impl.params for name, impl in op.impls.items()} | {
        "op.params": op.params
    }
    defaults = {name: value for params in owners.values() for name, value in params.items()}
    for key, params in owners.items():
        _typed(key, params, params)
    pinned = _typed("params", settings.params or {}, defaults)
    axes = {}
    for name, values in _axes(settings).items():
        if not values:
            raise BadKeyError(f"grid.{name}", "is empty, so there is nothing to run. List some values.")
        typed = [_typed("grid", {name: value}, defaults)[name] for value in values]
        if name not in pinned:
            axes[name] = typed
    for index, row in enumerate(settings.shapes or [{}]):
        typed_row = _typed(f"shapes.{index}", row, defaults)
        for point in itertools.product(*axes.values()):
            yield typed_row | dict(zip(axes, point, strict=True)) | pinned


def _typed(key: str, values: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    typed = {}
    for name, value in values.items():
        if name not in defaults:
            raise BadKeyError(
                f"{key}.{name}", f"is not a parameter of the op or an impl. {nearest(name, defaults)}"
            )
        typed[name] = _like(f"{key}.{name}", value, defaults[name])
    return typed


def _like(key: str, value: Any, default: Any) -> Any:
    """Gives a number its default's type where that is exact, so that 128 and 128.0 are one case."""
    if isinstance(value, list) and not isinstance(default, int | float | str):
        return [
            _like(key, item, default[0] if default and not isinstance(item, list) else None) for item in value
        ]
    if not isinstance(value, int | float | str | None):
        raise BadKeyError(key, f"{value!r} is not a value for this parameter. To try several, use `grid`.")
    if isinstance(default, int | float) and isinstance(value, str):
        raise BadKeyError(key, f"'{value}' is not a number. Parameters are literals; derive values in `let`.")
    if isinstance(default, bool) and value in (0, 1):
        return bool(value)
    if type(default) is int and isinstance(value, float) and value.is_integer():
        return int(value)
    if type(default) is float and type(value) is int and abs(value) <= 2**53:
        return float(value)
    return value
