"""Figures derived from samples. Pure functions, so stored samples give the same figures again."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median, quantiles

NOISY = 0.10  # of the median; beyond it, a 5% change between two runs means little
STATISTICS: dict[str, Callable[[Sequence[float]], float]] = {"median": median, "mean": fmean, "min": min}


@dataclass(frozen=True)
class Method:
    """How a case was timed in fact."""

    timer: str
    eviction: str | None
    graph_launches: int | None = None


@dataclass(frozen=True)
class Measurement:
    """One round."""

    method: Method
    warmup: int
    samples_us: tuple[float, ...]
    stop_reason: str
    launch_us: float
    phase1_us: float | None
    off_stream: bool
    retaken: int
    kernels_us: Mapping[str, float]  # summed over the samples, in the order of launch


def noise(values: Sequence[float]) -> float | None:
    """The interquartile range over the median; None for too few samples to tell."""
    if len(values) < 3:
        return None
    low, centre, high = quantiles(values, method="inclusive")
    return (high - low) / centre if centre > 0 else None


def median_error(values: Sequence[float]) -> float:
    """The median's relative standard error: 1.253 sigma / sqrt(n), with sigma as 0.741 IQR."""
    spread = noise(values)
    return math.inf if spread is None else 0.929 * spread / math.sqrt(len(values))
