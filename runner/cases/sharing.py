"""What cases have in common: their inputs and golden, and the conditions under which they are timed."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from runner.cases.case import Case, Job, digest, make_case, with_row_check
from runner.config.layers import check_value
from runner.config.model import OpSpec

COMPUTED_GOLDENS = ("fp64", "fp32", "native")
_BY_IMPL = "impl:"


def maths(op: OpSpec) -> OpSpec:
    """The op without its impls, and without the defaults, which a case's id covers."""
    return replace(op, impls={}, params={}, dtypes=None, description=None)


def data_id(job: Job, case: Case) -> tuple[str, str]:
    """Equal for cases with the same inputs and the same outputs to judge, whichever job they are of."""
    return _data_settings(job), case.problem_id


@lru_cache(maxsize=256)
def _data_settings(job: Job) -> str:
    settings = job.settings
    return digest(maths(settings.op), settings.seed, settings.check, job.origins.folders, job.environment)


@lru_cache(maxsize=256)
def conditions_id(job: Job) -> str:
    """Equal for jobs whose times of one problem may be set side by side."""
    settings = job.settings
    return digest(maths(settings.op), settings.seed, settings.timing, settings.chip, job.environment)


def golden_is_on_device(job: Job, case: Case) -> bool:
    return bool(check_value(with_row_check(job, case).settings, None, "device", case.dtype)[1])


def _default_golden(job: Job, case: Case) -> str:
    """An NPU has no fp64, and a case is judged alike on every backend."""
    return "fp32" if golden_is_on_device(job, case) else "fp64"


def stated_golden(job: Job, case: Case) -> str:
    stated: str | None = check_value(with_row_check(job, case).settings, None, "golden", case.dtype)[1]
    return stated or _default_golden(job, case)


def golden_type(job: Job, case: Case) -> str:
    """An impl cannot vouch for itself, so the one that check.golden names meets the op's golden, if any."""
    stated = stated_golden(job, case)
    if stated != _BY_IMPL + case.impl:
        return stated
    return _default_golden(job, case) if job.settings.op.golden else "none"


def golden_case(job: Job, case: Case) -> Case | None:
    """The case of another impl whose outputs are this one's golden."""
    kind = golden_type(job, case)
    if not kind.startswith(_BY_IMPL):
        return None
    point = {**(job.settings.params or {}), **{name: case.params[name] for name in job.settings.op.params}}
    return make_case(job, kind.removeprefix(_BY_IMPL), case.dtype, point, case.row)


def golden_id(job: Job, case: Case) -> str:
    """Tells apart the goldens of one `data_id`."""
    other = golden_case(job, case)
    if other is None:
        return golden_type(job, case) + " on the device" * golden_is_on_device(job, case)
    impl = replace(job.settings.op.impls[other.impl], params={})
    return digest(other.case_id, impl, job.settings.library_path)
