"""The precision rules. Each turns its settings into a Criterion; docs/precision.md has the reasoning.

This module imports no numpy, so that configs can be validated without it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from numbers import Integral, Real
from typing import TypeVar

from runner.dtypes import DType
from runner.errors import nearest
from runner.tensors.limits import FLOAT_FORMATS

_Entry = TypeVar("_Entry")


@dataclass(frozen=True)
class Rule:
    """A setting that the named rule does not use is ignored, so `check.rule` can be switched alone."""

    name: str = "auto"
    atol: float | None = None
    rtol: float | None = None
    reduce_len: int | None = None
    share: float | None = None
    function: str | None = None  # the user's own check

    @property
    def needs_golden(self) -> bool:
        """Otherwise the output is only passed to the function: in place of a rule, or with `rule: none`."""
        return self.name not in ("function", "none")


@dataclass(frozen=True)
class Bound:
    """An element may be off by max(atol + rtol * |golden|, least)."""

    atol: float = 0.0
    rtol: float = 0.0
    least: float = 0.0
    per_binade: bool = False  # |golden| is rounded down to a power of two, so that rtol counts ulps


@dataclass(frozen=True)
class Criterion:
    """What an output must meet. Without a bound it must equal the golden rounded to its dtype."""

    bound: Bound | None = None
    scale_rtol: float = 0.0  # times the golden's typical magnitude: added to atol
    line_rtol: float = 0.0  # times the magnitude of the element's row and column: the least tolerance
    step_rtol: float = 0.0  # times an Allowance's reach: for intermediates that are stored in the dtype
    outlier_share: float = 0.0  # of the elements may pass the bound,
    cap: Bound | None = None  # but none may pass this
    mean_rel_limit: float = math.inf
    norm_rtol: float | None = None  # the error's L2 norm may be this share of the golden's


def validate_rule(rule: Rule, dtype: DType) -> None:
    if rule.needs_golden:
        criterion_for(rule, dtype)


def rule_for(rule: Rule, dtype: DType) -> Rule:
    """A quantiser's scales are floats, and are held to `auto`."""
    return replace(rule, name="auto") if rule.name == "quantised" and dtype.kind == "float" else rule


def criterion_for(rule: Rule, dtype: DType) -> Criterion:
    if not isinstance(rule.name, str) or rule.name not in RULES:
        raise ValueError(f"{rule.name!r} is not a rule. {nearest(rule.name, RULES)}")
    for key, value in (("atol", rule.atol), ("rtol", rule.rtol)):
        if value is not None and not (isinstance(value, float | Real) and 0 <= value < math.inf):
            raise ValueError(f"{key} must be a finite number of 0 or more, not {value!r}.")
    if rule.reduce_len is not None and not (isinstance(rule.reduce_len, Integral) and rule.reduce_len >= 0):
        raise ValueError(f"reduce_len must be a whole number of 0 or more, not {rule.reduce_len!r}.")
    return _build(rule_for(rule, dtype.real), dtype.real)


@lru_cache(maxsize=256)
def _build(rule: Rule, dtype: DType) -> Criterion:
    if dtype.kind != "float" and rule.name not in ("allclose", "quantised", "norm"):
        return Criterion()
    return RULES[rule.name](rule, dtype)


# Sums of a few thousand terms in fp32, in any order, stay within this share of their typical magnitude.
_ACCUMULATION = 2.0**-15
# (share of |golden|, share of the scale)
_AUTO = {
    "fp64": (2.0**-42, 2.0**-42),  # as for fp32, with room for the golden's own error
    "fp32": (_ACCUMULATION, _ACCUMULATION),
    "fp16": (2.0**-9, 2.0**-9),  # four unit roundoffs
    "bf16": (2.0**-6, 2.0**-6),
    "fp8_e4m3": (2.0**-3, 2.0**-6),  # one ulp, on top of arithmetic no coarser than bf16
    "fp8_e5m2": (2.0**-2, 2.0**-6),
}
_HALF_STEPS = 8  # unit roundoffs: twice what attention takes with its scores and weights in 16 bits
_MAY_FLUSH_SUBNORMALS = ("fp64", "fp32", "bf16")


def _auto(rule: Rule, dtype: DType) -> Criterion:
    rtol, scale_rtol = _AUTO[dtype.name]
    limits = FLOAT_FORMATS[dtype.name]
    floor = limits.smallest_normal if dtype.name in _MAY_FLUSH_SUBNORMALS else limits.smallest_subnormal
    return Criterion(
        Bound(floor, rtol),
        scale_rtol=scale_rtol,
        line_rtol=min(rtol, _ACCUMULATION),
        step_rtol=_HALF_STEPS * limits.epsilon / 2 if dtype.bits == 16 else 0,
    )


def _exact(rule: Rule, dtype: DType) -> Criterion:
    return Criterion()


# The (atol, rtol) of torch.testing.assert_close, which wants every other type equal.
_ALLCLOSE = {"fp64": (1e-7, 1e-7), "fp32": (1e-5, 1.3e-6), "fp16": (1e-5, 1e-3), "bf16": (1e-5, 1.6e-2)}


def _allclose(rule: Rule, dtype: DType) -> Criterion:
    default_atol, default_rtol = _ALLCLOSE.get(dtype.name, (0.0, 0.0))
    atol = default_atol if rule.atol is None else rule.atol
    rtol = default_rtol if rule.rtol is None else rule.rtol
    if atol == rtol == 0:
        return Criterion()
    return Criterion(Bound(atol, rtol))


_QUANTISED_SHARE = 0.01


def _quantised(rule: Rule, dtype: DType) -> Criterion:
    return Criterion(outlier_share=_QUANTISED_SHARE if rule.share is None else rule.share, cap=Bound(atol=1))


def _norm(rule: Rule, dtype: DType) -> Criterion:
    rtol = _AUTO.get(dtype.name, (0.0, 0.0))[0] if rule.rtol is None else rule.rtol
    return Criterion(norm_rtol=rtol) if rtol else Criterion()


_CATLASS_LONG_SUM = 2048  # terms from which CATLASS doubles its tolerance


def _catlass(rule: Rule, dtype: DType) -> Criterion:
    if rule.reduce_len is None:
        raise ValueError("The catlass rule needs reduce_len, the number of terms in a sum (k for a matmul).")
    share, floor = (2.0**-7, 2.0**-8) if dtype.name == "bf16" else (2.0**-8, 1.0)
    if rule.reduce_len >= _CATLASS_LONG_SUM:
        share *= 2
    return Criterion(Bound(rtol=share, least=share * floor))


# (atol, rtol, cap) of CANN's mixed tolerance standard
_CANN = {
    "fp32": (2.0**-16, 2.0**-10, 0.01),
    "fp16": (2.0**-9, 2.0**-9, 0.1),
    "bf16": (2.0**-6, 2.0**-6, 1.0),
    "fp8_e4m3": (2.0**-4, 2.0**-2, 1.0),
    "fp8_e5m2": (2.0**-3, 2.0**-1, 0.1),
}
_CANN_CAP_ULPS = 32
_CANN_OUTLIERS = 0.01


def _cann(rule: Rule, dtype: DType) -> Criterion:
    atol, rtol, least_cap = _entry(_CANN, rule, dtype)
    cap = Bound(rtol=_CANN_CAP_ULPS * FLOAT_FORMATS[dtype.name].epsilon, least=least_cap, per_binade=True)
    return Criterion(Bound(atol, rtol), outlier_share=_CANN_OUTLIERS, cap=cap)


# The limit on the mean relative error (MERE); that on the largest (MARE) is ten times as much.
_CANN_LEGACY = {"fp32": 2.0**-13, "fp16": 2.0**-10, "bf16": 2.0**-7, "fp8_e4m3": 2.0**-3, "fp8_e5m2": 2.0**-2}
_RELATIVE_GUARD = 1e-7  # equals kRelativeGuard in native/loops/blocks.h


def _cann_legacy(rule: Rule, dtype: DType) -> Criterion:
    limit = _entry(_CANN_LEGACY, rule, dtype)
    largest = 10 * limit * (1 - 2.0**-50)  # the standard's limit is strict
    return Criterion(Bound(largest * _RELATIVE_GUARD, largest), mean_rel_limit=limit)


def _entry(table: Mapping[str, _Entry], rule: Rule, dtype: DType) -> _Entry:
    if dtype.name not in table:
        raise ValueError(
            f"The {rule.name} rule has no tolerance for {dtype.name}, only for {', '.join(table)}. "
            "Use auto or allclose for this dtype."
        )
    return table[dtype.name]


RULES: Mapping[str, Callable[[Rule, DType], Criterion]] = {
    "auto": _auto,
    "exact": _exact,
    "allclose": _allclose,
    "quantised": _quantised,
    "norm": _norm,
    "catlass": _catlass,
    "cann": _cann,
    "cann_legacy": _cann_legacy,
}
