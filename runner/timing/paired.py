"""The ratio of two launches' times, from turns that lie milliseconds apart.

Whatever slows the machine slows both turns of a pair, or else spoils few pairs, which a median passes over.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import geometric_mean, median

# Not 95%: the interval is looked at again and again until it is narrow enough.
_CONFIDENCE = 0.99
FEWEST_PAIRS = 8  # with fewer, even the range of all is no such interval
Times = tuple[float, float]  # of A and of B, in microseconds


@dataclass(frozen=True)
class PairedRatio:
    """B's time over A's."""

    a_us: float
    value: float
    low: float
    high: float


def paired_ratio(pairs: Sequence[Times]) -> PairedRatio:
    """The median ratio, with the sign test's interval, which assumes nothing of the noise's shape."""
    ratios = sorted(b_us / a_us for a_us, b_us in pairs)
    outside = _outside(len(ratios))
    return PairedRatio(
        median(a_us for a_us, _ in pairs), median(ratios), ratios[outside], ratios[-1 - outside]
    )


def pooled_ratio(runs: Sequence[Sequence[Times]]) -> PairedRatio:
    """Of runs in different processes. The interval covers each run, since memory can lie well or badly."""
    pooled = paired_ratio([pair for run in runs for pair in run])
    values = [paired_ratio(run).value for run in runs]
    return PairedRatio(
        pooled.a_us, geometric_mean(values), min(pooled.low, *values), max(pooled.high, *values)
    )


@cache
def _outside(count: int) -> int:
    """How many of the values may lie beyond each end of the interval of their median."""
    outside, ways = 0, 1 + count
    while ways / 2**count <= (1 - _CONFIDENCE) / 2:
        outside += 1
        ways += math.comb(count, outside + 1)
    return outside
