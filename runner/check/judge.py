"""The verdict on one output: whether it meets its rule, with the error metrics."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from runner import loops
from runner.check.explain import describe_element, explain_mismatches
from runner.check.rules import Bound, Criterion, Rule, criterion_for
from runner.check.tally import Pair, Tally
from runner.dtypes import DType
from runner.loops import Array
from runner.tensors import complex_parts
from runner.tensors.convert import widen
from runner.tensors.limits import FLOAT_FORMATS, value_range


@dataclass(frozen=True)
class Judgement:
    """A metric is None if no element was judged, and infinite if a NaN or an infinity is out of place."""

    passed: bool
    mismatches: int = 0
    max_abs_err: float | None = None
    max_rel_err: float | None = None
    mean_rel_err: float | None = None
    rmse: float | None = None
    tolerance_used: float | None = None  # the largest error over its tolerance; None under an exact rule
    worst_index: tuple[int, ...] | None = None
    vacuous: bool = False  # zeros would pass, or only NaN and masked elements are there to judge
    message: str | None = None
    wrong_map: str | None = None


@dataclass(frozen=True)
class _Findings:
    criterion: Criterion
    main: Tally
    capped: Tally | None

    @property
    def mean_rel(self) -> float:
        return self.main.sum_rel / self.main.judged

    @property
    def allowed_outliers(self) -> float:
        return self.criterion.outlier_share * self.main.judged

    @property
    def too_many(self) -> bool:
        return self.main.mismatches > self.allowed_outliers

    @property
    def past_cap(self) -> bool:
        return self.capped is not None and self.capped.mismatches > 0

    @property
    def passed(self) -> bool:
        limit = self.criterion.mean_rel_limit
        return not self.too_many and not self.past_cap and (math.isinf(limit) or self.mean_rel < limit)


def judge(got: Array, golden: object, dtype: DType, rule: Rule) -> Judgement:
    """`golden` is any array of numbers of the output's shape. Its masked elements are not judged."""
    if dtype.kind == "complex":  # an index ends in 0 for the real part, and in 1 for the imaginary
        got, golden, dtype = complex_parts.split(got), complex_parts.split(golden), dtype.real
    criterion = criterion_for(rule, dtype)
    pair = Pair.of(got, golden, dtype)
    if pair.got.size == 0:
        return Judgement(passed=True)
    findings = _examine(pair, criterion)
    main = findings.main
    if main.judged == 0:
        return Judgement(passed=True, vacuous=True)
    passed = findings.passed
    if passed and dtype.kind != "float" and criterion.bound is None:
        _require_exact_golden(pair)
    deciding = findings.capped if findings.capped and findings.past_cap and not findings.too_many else main
    return Judgement(
        passed=passed,
        mismatches=deciding.mismatches,
        max_abs_err=main.max_abs,
        max_rel_err=main.max_rel,
        mean_rel_err=findings.mean_rel,
        rmse=_rmse(main),
        tolerance_used=deciding.worst_score if criterion.bound else None,
        worst_index=deciding.worst,
        vacuous=main.nan_goldens == main.judged or _zeros_would_pass(pair, findings),
        message=None if passed else _explain(pair, findings, rule),
        wrong_map=None if passed or deciding.wrong is None else deciding.wrong.picture(),
    )


def _examine(pair: Pair, criterion: Criterion) -> _Findings:
    bound, cap = criterion.bound, criterion.cap
    main = _scaled_tally(pair, criterion, bound) if bound and criterion.scale_rtol else pair.tally(bound)
    return _Findings(criterion, main, pair.tally(cap) if cap else None)


def _scaled_tally(pair: Pair, criterion: Criterion, bound: Bound) -> Tally:
    """Rows and columns can only widen the tolerance, so they are measured only if an element needs it."""
    scale = pair.scale()
    bound = Bound(bound.atol + criterion.scale_rtol * scale, bound.rtol, criterion.line_rtol * scale)
    tally = pair.tally(bound)
    if tally.mismatches > tally.wrong_nans and (factors := pair.line_factors(scale)):
        return pair.tally(bound, factors)
    return tally


def _rmse(tally: Tally) -> float:
    """Kept within what the largest error implies, as the squares of extreme fp64 errors leave its range."""
    rmse = math.sqrt(tally.sum_squares / tally.judged)
    return min(max(rmse, tally.max_abs / math.sqrt(tally.judged)), tally.max_abs)


def _zeros_would_pass(pair: Pair, findings: _Findings) -> bool:
    if findings.main.zero_misses > findings.allowed_outliers:
        return False
    if findings.capped and findings.capped.zero_misses:
        return False
    if math.isinf(findings.criterion.mean_rel_limit):
        return True
    zeros = np.broadcast_to(np.zeros((), pair.got.dtype), pair.got.shape)
    return _examine(replace(pair, got=zeros), findings.criterion).passed


def _require_exact_golden(pair: Pair) -> None:
    """Refuses a float golden so large that it may have been rounded onto a wrong output."""
    stored = loops.dtype_of(pair.golden.dtype)
    if stored is None or stored.kind != "float":
        return
    limit = 2 << FLOAT_FORMATS[stored.name].mantissa_bits
    if max(map(abs, value_range(pair.dtype))) < limit:
        return
    values, judged = widen(pair.golden, "fp32"), True if pair.mask is None else ~pair.mask
    if max(values.max(initial=0, where=judged), -values.min(initial=0, where=judged)) >= limit:
        raise ValueError(
            f"The golden is {stored.name}, which cannot tell integers apart from {limit:,} on, "
            f"and the {pair.dtype.name} output gets that large. Compute the golden in integers."
        )


def _explain(pair: Pair, findings: _Findings, rule: Rule) -> str:
    criterion, main = findings.criterion, findings.main
    if findings.too_many:
        complaint = f"failed the {rule.name} rule"
        if criterion.outlier_share:
            complaint += f", which lets {criterion.outlier_share:.0%} do so"
        return explain_mismatches(pair, main, complaint, criterion.bound is not None)
    if findings.capped and findings.past_cap:
        return explain_mismatches(pair, findings.capped, f"exceeded the {rule.name} rule's cap", True)
    return (
        f"the mean relative error is {findings.mean_rel:.3g}; "
        f"the {rule.name} rule needs under {criterion.mean_rel_limit:.3g}\n"
        + describe_element("worst", pair, main.worst or ())
    )
