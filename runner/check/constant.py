"""Whether a kernel that ignores its inputs and writes one value would pass."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from runner.check.findings import Findings
from runner.check.sample import Sample
from runner.check.tally import Pair
from runner.tensors.convert import narrow
from runner.tensors.limits import value_range


def passing_constant(pair: Pair, findings: Findings, sample: Sample) -> float | None:
    """Such a value, with zero and NaN before others. Most goldens are cleared by the sample alone."""
    main = findings.main
    if main.nan_goldens == main.judged:
        return math.nan
    if main.zero_misses <= findings.allowed_outliers and passes_with(0, pair, findings):
        return 0
    if main.nan_goldens:
        return None
    return next(
        (each for each in _candidates(pair, findings, sample) if passes_with(each, pair, findings)), None
    )


def passes_with(value: float, pair: Pair, findings: Findings) -> bool:
    if pair.dtype.kind != "float":
        lowest, highest = value_range(pair.dtype)
        value = round(min(max(value, lowest), highest))
    constant = np.broadcast_to(narrow(value, pair.dtype), pair.got.shape)
    return findings.would_pass(replace(pair, got=constant))


def _candidates(pair: Pair, findings: Findings, sample: Sample) -> list[float]:
    criterion, values = findings.criterion, sample.golden
    if values.size == 0:
        return []
    if criterion.norm_rtol is not None:
        mean = float(values.mean())
        return [mean] if values.std() <= 2 * criterion.norm_rtol * abs(mean) else []
    if criterion.outlier_share:
        median = float(np.median(values))
        missed = np.count_nonzero(np.abs(values - median) > 2 * _tolerance(findings, pair, median))
        return [median] if missed <= (2 * criterion.outlier_share + 0.02) * values.size else []
    if _between(sample.lowest, sample.highest, findings, pair) is None:
        return []
    middle = _between(*pair.golden_range(), findings, pair)
    return [] if middle is None else [middle]


def _between(lowest: float, highest: float, findings: Findings, pair: Pair) -> float | None:
    """The middle of the values that are close enough to both."""
    least = highest - _tolerance(findings, pair, highest)
    most = lowest + _tolerance(findings, pair, lowest)
    return least / 2 + most / 2 if least <= most else None


def _tolerance(findings: Findings, pair: Pair, value: float) -> float:
    if (bound := findings.bound) is None:
        return pair.half_ulp(value)
    least = bound.least * math.prod(float(each.min()) for each in findings.factors or ())
    return max(bound.atol + bound.rtol * abs(value), least)
