"""The verdict on one output: whether it meets its rule, with the error metrics."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from runner import loops
from runner.check.bias import find_bias
from runner.check.constant import passes_with, passing_constant
from runner.check.explain import describe_element, explain_mismatches
from runner.check.findings import Findings, examine
from runner.check.honest_error import Allowance
from runner.check.inexact import misses_exact_golden, misses_exact_values, scatters
from runner.check.rules import Rule, criterion_for, rule_for
from runner.check.sample import FEWEST, Sample
from runner.check.tally import Pair
from runner.check.ties import open_choice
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
    judged: int = 0
    constant: float | None = None  # a value that would pass in every element; NaN if nothing else is judged
    doubts: Mapping[str, str] = field(default_factory=dict)  # of a pass: the cause, by the warning's name
    message: str | None = None
    wrong_map: str | None = None


def judge(
    got: Array,
    golden: object,
    dtype: DType,
    rule: Rule,
    inputs: Mapping[str, Array] | None = None,
    allowances: Iterable[Allowance] = (),
) -> Judgement:
    """`golden` is any array of numbers of the output's shape. Its masked elements are not judged.

    `allowances` are asked for only if an element fails `auto` without them.
    """
    if dtype.kind == "complex":  # an index ends in 0 for the real part, and in 1 for the imaginary
        got, golden, dtype = complex_parts.split(got), complex_parts.split(golden), dtype.real
    criterion = criterion_for(rule, dtype)
    pair = Pair.of(got, golden, dtype)
    if pair.got.size == 0:
        return Judgement(passed=True)
    findings = examine(pair, criterion, allowances)
    main = findings.main
    if main.judged == 0:
        return Judgement(passed=True, constant=math.nan)
    passed, sample = findings.passed, Sample.of(pair)
    if passed and dtype.kind != "float" and findings.bound is None:
        _require_exact_golden(pair)
    deciding = findings.capped if findings.capped and findings.past_cap and not findings.too_many else main
    return Judgement(
        passed=passed,
        mismatches=deciding.mismatches,
        max_abs_err=main.max_abs,
        max_rel_err=main.max_rel,
        mean_rel_err=findings.mean_rel,
        rmse=findings.rmse,
        tolerance_used=findings.norm_used or deciding.worst_score if findings.bound else None,
        worst_index=deciding.worst,
        judged=main.judged,
        constant=passing_constant(pair, findings, sample),
        doubts=_doubts(pair, findings, sample, inputs or {}) if passed else {},
        message=None if passed else _explain(pair, findings, rule_for(rule, dtype), inputs or {}),
        wrong_map=None if passed or deciding.wrong is None else deciding.wrong.picture(),
    )


def constant_passes(value: float, golden: Array, dtype: DType, rule: Rule) -> bool:
    if dtype.kind == "complex":
        golden, dtype = complex_parts.split(golden), dtype.real
    pair = Pair.of(np.broadcast_to(np.zeros((), dtype.numpy), golden.shape), golden, dtype)
    findings = examine(pair, criterion_for(rule, dtype))
    return findings.main.judged == 0 or passes_with(value, pair, findings)


def _doubts(pair: Pair, findings: Findings, sample: Sample, inputs: Mapping[str, Array]) -> dict[str, str]:
    if findings.bound is None or findings.main.max_abs == 0:
        return {}
    terms = max((size for array in (pair.got, *inputs.values()) for size in array.shape), default=1)
    if cause := misses_exact_golden(pair, sample, findings.main.worst or ()):
        return {"inexact": cause}
    if sample.off_count >= FEWEST:
        with np.errstate(all="ignore"):
            if cause := find_bias(sample, pair.dtype, terms):
                return {"bias": cause}
            if cause := misses_exact_values(pair, sample) or scatters(pair, sample):
                return {"inexact": cause}
    if findings.needs_half_steps:
        return {
            "inexact": f"it passes only as a kernel that keeps intermediates in {pair.dtype.name}, not fp32"
        }
    return {}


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


def _explain(pair: Pair, findings: Findings, rule: Rule, inputs: Mapping[str, Array]) -> str:
    criterion, main = findings.criterion, findings.main
    if criterion.norm_rtol and math.isfinite(main.max_abs):
        share = (findings.norm_used or 0) * criterion.norm_rtol
        return (
            f"the error's norm is {share:.3g} of the golden's; "
            f"the norm rule allows {criterion.norm_rtol:.3g}\n"
            + describe_element("worst", pair, main.worst or ())
        )
    if findings.too_many:
        complaint = f"failed the {rule.name} rule"
        if criterion.outlier_share:
            complaint += f", which lets {100 * criterion.outlier_share:g}% do so"
        lines = explain_mismatches(pair, main, complaint, findings.bound is not None)
        return "\n".join(filter(None, [lines, _pointer(pair, findings, rule, inputs)]))
    if findings.capped and findings.past_cap:
        return explain_mismatches(pair, findings.capped, f"exceeded the {rule.name} rule's cap", True)
    return (
        f"the mean relative error is {findings.mean_rel:.3g}; "
        f"the {rule.name} rule needs under {criterion.mean_rel_limit:.3g}\n"
        + describe_element("worst", pair, main.worst or ())
    )


def _pointer(pair: Pair, findings: Findings, rule: Rule, inputs: Mapping[str, Array]) -> str | None:
    """To the check that would accept the output, where a right kernel may differ so."""
    if choice := open_choice(pair, inputs):
        return choice
    if pair.dtype.kind not in ("int", "uint") or findings.main.max_abs != 1:
        return None
    if findings.main.mismatches > max(1, 0.1 * findings.main.judged):
        return "each is off by one, too often for ties under check.rule=quantised: check how it rounds"
    if rule.name == "quantised":
        return "each is off by one: if so many may round either way, raise check.share"
    return "each is off by one: if it may round either way, use check.rule=quantised"
