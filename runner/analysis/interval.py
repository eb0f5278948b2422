"""The ratio of two timings, with an interval that allows for what one run cannot see."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median, pstdev
from typing import Literal

from runner.analysis.records import Record
from runner.timing.statistics import STATISTICS

Verdict = Literal["slower", "faster", "same", "inconclusive"]
DEFAULT_THRESHOLD = 0.05

# Two-sided 95% points of Student's t, for 1 to 10 degrees of freedom.
_T_95 = (12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23)
# Neighbouring samples move together, so a run without rounds counts as only this many stretches.
_STRETCHES = 5
# Clocks, page placement and neighbours shift a whole run, which nothing inside that run reveals.
# These are twice the standard deviation allowed for it. Rounds lie apart in time, so they reveal some of it.
_DRIFT, _DRIFT_WITH_ROUNDS = 0.06, 0.04
# A neighbour on the same core was seen to add up to this share, so it explains no larger a change.
_MAX_DISTURBANCE = 0.3
# The timers' own share of a sample moves by this much between runs, which swamps a very short kernel.
LEAST_CHANGE_US = 0.5


@dataclass(frozen=True)
class Ratio:
    """B's time over A's, so above 1 is slower."""

    a_us: float
    b_us: float
    interval: tuple[float, float] | None  # None where a side has too few samples to tell

    @property
    def value(self) -> float:
        return self.b_us / self.a_us

    def verdict(self, threshold: float) -> Verdict:
        if self.interval is None:
            return "inconclusive"
        (low, high), factor = self.interval, 1 + threshold
        resolved = abs(self.b_us - self.a_us) >= LEAST_CHANGE_US
        if resolved and self.value > factor and low > 1:
            return "slower"
        if resolved and self.value < 1 / factor and high < 1:
            return "faster"
        if 1 / factor <= self.value <= factor and factor**-3 <= low and high <= factor**3:
            return "same"
        return "inconclusive"


def time_ratio(a: Record, b: Record) -> Ratio | None:
    """None unless both rows were timed. Rows with different statistics are compared by their medians.

    Where both have rounds, their fastest rounds are compared, as those were the least disturbed.
    """
    alike = a["statistic"] == b["statistic"]
    column, statistic = ("time_us", a["statistic"]) if alike else ("median_us", "median")
    if not all(row[column] and 0 < row[column] < math.inf for row in (a, b)):
        return None
    best_of_rounds = alike and bool(_rounds(a) and _rounds(b))
    a_us, b_us = (min(_rounds(row)) if best_of_rounds else row[column] for row in (a, b))
    errors = [_gap_to_second(row) if best_of_rounds else _sampling_error(row, statistic) for row in (a, b)]
    return Ratio(a_us, b_us, _interval(a, b, math.log(b_us / a_us), *errors))


def _interval(
    a: Record, b: Record, change: float, error_a: float | None, error_b: float | None
) -> tuple[float, float] | None:
    """Works in log time, where errors add.

    A busy machine only ever adds time, and often spares a few samples. So the interval also covers
    the ratio of the fastest samples: a change that they do not share may be the machine's.
    """
    if error_a is None or error_b is None:
        return None
    drift = math.hypot(*(_DRIFT_WITH_ROUNDS if _rounds(row) else _DRIFT for row in (a, b)))
    margin = math.hypot(error_a, error_b, drift)
    fastest = (
        math.log(b["min_us"] / a["min_us"]) if len(_positive([a["min_us"], b["min_us"]])) == 2 else change
    )
    reach = math.log1p(_MAX_DISTURBANCE)
    fastest = min(max(fastest, change - reach), change + reach)
    return math.exp(min(change - margin, fastest - drift)), math.exp(max(change + margin, fastest + drift))


def _gap_to_second(record: Record) -> float:
    """How closely another round bears out the fastest."""
    fastest, second = sorted(_rounds(record))[:2]
    return math.log(second / fastest)


def _sampling_error(record: Record, statistic: str) -> float | None:
    """Half the width of a 95% interval, from the rounds or else from stretches of the samples."""
    summarise = STATISTICS.get(statistic, median)
    values = _rounds(record) or _stretches(_positive(record["samples_us"]), summarise)
    if len(values) < 2:
        return None
    logs = [math.log(value) for value in values]
    return _t_95(len(logs) - 1) * pstdev(logs) / math.sqrt(len(logs) - 1)


def _rounds(record: Record) -> list[float]:
    values = _positive(record["rounds_us"])
    return values if len(values) > 1 else []


def _stretches(samples: Sequence[float], statistic: Callable[[Sequence[float]], float]) -> list[float]:
    count = min(_STRETCHES, len(samples))
    return [
        statistic(samples[len(samples) * at // count : len(samples) * (at + 1) // count])
        for at in range(count)
    ]


def _positive(values: Sequence[float | None] | None) -> list[float]:
    return [value for value in values or () if value and 0 < value < math.inf]


def _t_95(freedom: int) -> float:
    return _T_95[freedom - 1] if freedom <= len(_T_95) else 1.96 + 2.6 / freedom
