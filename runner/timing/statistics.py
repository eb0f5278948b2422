"""Figures derived from samples. Pure functions, so stored samples give the same figures again."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

NOISY = 0.10  # of the median; beyond it, a 5% change between two runs means little


@dataclass(frozen=True)
class Measurement:
    """One round."""

    timer: str
    warmup: int
    samples_us: tuple[float, ...]
    stop_reason: str
    launch_us: float
    phase1_us: float | None
    off_stream: bool


def quantile(ordered: Sequence[float], share: float) -> float:
    position = share * (len(ordered) - 1)
    below = math.floor(position)
    above = min(below + 1, len(ordered) - 1)
    return ordered[below] + (ordered[above] - ordered[below]) * (position - below)


def median(values: Sequence[float]) -> float:
    return quantile(sorted(values), 0.5)


def mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)


def deviation(values: Sequence[float]) -> float:
    """Divides by n."""
    centre = mean(values)
    return math.sqrt(mean([(value - centre) ** 2 for value in values]))


def noise(values: Sequence[float]) -> float | None:
    """The interquartile range over the median; None for too few samples to tell."""
    ordered = sorted(values)
    centre = quantile(ordered, 0.5)
    if len(ordered) < 3 or centre <= 0:
        return None
    return (quantile(ordered, 0.75) - quantile(ordered, 0.25)) / centre


def median_error(values: Sequence[float]) -> float:
    """The median's relative standard error: 1.253 sigma / sqrt(n), with sigma as 0.741 IQR."""
    spread = noise(values)
    return math.inf if spread is None else 0.929 * spread / math.sqrt(len(values))


STATISTICS: dict[str, Callable[[Sequence[float]], float]] = {"median": median, "mean": mean, "min": min}
