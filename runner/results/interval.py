"""The ratio of two timings, with an interval that allows for what one run cannot see."""

from __future__ import annotations

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from runner.results.records import Record

Verdict = Literal["slower", "faster", "same", "inconclusive"]

_STATISTICS: dict[str, Callable[[Sequence[float]], float]] = {
    "median": statistics.median,
    "mean": statistics.fmean,
    "min": min,
}
# Two-sided 95% points of Student's t, for 1 to 10 degrees of freedom.
_T_95 = (12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23)
# Neighbouring samples move together, so a run without rounds counts as only this many stretches.
_STRETCHES = 5
# Clocks, page placement and neighbours shift a whole run, which nothing inside that run reveals.
# These are twice the standard deviation allowed for it. Rounds lie apart in time, so they reveal some of it.
_DRIFT, _DRIFT_WITH_ROUNDS = 0.04, 0.02
_UNKNOWN = 10.0  # the half-width, in log time, of a timing whose spread is unknown


@dataclass(frozen=True)
class Ratio:
    """B's time over A's, so above 1 is slower."""

    a_us: float
    b_us: float
    margin: float  # half the width of the interval, in log time

    @property
    def value(self) -> float:
        return self.b_us / self.a_us

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.margin >= _UNKNOWN:
            return None
        return self.value * math.exp(-self.margin), self.value * math.exp(self.margin)

    def verdict(self, threshold: float) -> Verdict:
        change, floor = math.log(self.value), math.log1p(threshold)
        if abs(change) > max(floor, self.margin):
            return "slower" if change > 0 else "faster"
        if abs(change) <= floor and self.margin <= 2 * floor:
            return "same"
        return "inconclusive"


def time_ratio(a: Record, b: Record) -> Ratio | None:
    """None unless both rows were timed. Rows with different statistics are compared by their medians."""
    alike = a["statistic"] == b["statistic"]
    column, statistic = ("time_us", a["statistic"]) if alike else ("median_us", "median")
    if not all(row[column] and 0 < row[column] < math.inf for row in (a, b)):
        return None
    return Ratio(a[column], b[column], math.hypot(_margin(a, statistic), _margin(b, statistic)))


def _margin(record: Record, statistic: str) -> float:
    values, drift = _positive(record["rounds_us"]), _DRIFT_WITH_ROUNDS
    if len(values) < 2:
        drift = _DRIFT
        values = _stretches(_positive(record["samples_us"]), _STATISTICS.get(statistic, statistics.median))
    if len(values) < 2:
        return _UNKNOWN
    logs = [math.log(value) for value in values]
    mean = statistics.fmean(logs)
    error = math.sqrt(sum((each - mean) ** 2 for each in logs) / (len(logs) - 1) / len(logs))
    return math.hypot(_t_95(len(logs) - 1) * error, drift)


def _stretches(samples: Sequence[float], statistic: Callable[[Sequence[float]], float]) -> list[float]:
    count = min(_STRETCHES, len(samples))
    return [
        statistic(samples[len(samples) * at // count : len(samples) * (at + 1) // count])
        for at in range(count)
    ]


def _positive(values: Sequence[float] | None) -> list[float]:
    return [value for value in values or () if 0 < value < math.inf]


def _t_95(freedom: int) -> float:
    return _T_95[freedom - 1] if freedom <= len(_T_95) else 1.96 + 2.6 / freedom
