"""Jobs and cases, and what identifies them."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from runner.cases.recipe import Build
from runner.config.layers import RowCheck
from runner.config.model import PLAIN_ROW, RowSpec, Settings
from runner.config.origins import BadKeyError, Origins, at_key
from runner.config.parameters import canonical, defaults_of, typed_values
from runner.dtypes import parse_dtype
from runner.errors import ConfigError, nearest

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
    row: RowSpec = PLAIN_ROW  # what its row of `shapes` says besides parameters
    variant: int = 0
    position: int = 0
    twin: int | None = None  # from 1, where several rows of its job's `shapes` give this id
    build: Build | None = field(default=None, compare=False)  # set before a worker sees the case

    @property
    def slot(self) -> tuple[str, int]:
        return self.case_id, self.variant

    @property
    def selector(self) -> str:
        """The value of the key `case` that chooses it alone in its job."""
        return f"{self.case_id}.{self.twin}" if self.twin else self.case_id

    def is_chosen_by(self, selector: str) -> bool:
        start, _, twin = selector.partition(".")
        return self.case_id.startswith(start) and twin in ("", str(self.twin))

    def describe(self) -> str:
        values = [f"{name}={value}" for name, value in self.params.items()]
        return " ".join([self.impl, self.dtype, *values, *[f"({self.row.name})"] * bool(self.row.name)])


def with_row_check(job: Job, case: Case) -> Job:
    """The job as this case sees it: its row's `check` lies over the experiment's."""
    settings = job.settings
    if case.row.check is None or isinstance(settings.check, RowCheck):
        return job
    return replace(
        job, settings=replace(settings, check=RowCheck(**vars(case.row.check), below=settings.check))
    )


def blame_case(job: Job, case: Case, error: BadKeyError) -> ConfigError:
    return job.origins.blame(BadKeyError(error.key, f"{error.problem}\nIn the case: {case.describe()}"))


def digest(*parts: Any) -> str:
    return hashlib.sha256(_JSON.encode(parts).encode()).hexdigest()[:16]


def conditions(settings: Settings) -> str:
    """Hashes the settings that bear on a row, whichever case it holds and wherever it runs."""
    return digest(
        settings.timing,
        settings.check,
        settings.chip,
        settings.model,
        settings.peaks,
        settings.accept,
        settings.seed,
        settings.baseline,
        settings.tag,
        settings.experiment,
    )


def make_case(job: Job, impl: str, dtype: str, point: Mapping[str, Any], row: RowSpec = PLAIN_ROW) -> Case:
    """A parameter that `point` lacks takes its default."""
    op = job.settings.op
    shared = {name: point.get(name, default) for name, default in op.params.items()}
    params = shared | {name: point.get(name, default) for name, default in op.impls[impl].params.items()}
    case_id = _identity(op.name, impl, dtype, params=params)
    return Case(job.number, impl, dtype, params, case_id, _identity(op.name, dtype, params=shared), row)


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


def _identity(*names: str, params: Mapping[str, Any]) -> str:
    return digest(*names, {name: canonical(value) for name, value in params.items()})
