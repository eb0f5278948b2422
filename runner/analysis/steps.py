"""Finds where a series of times steps to another level, judging each step against the series' own noise."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from runner.analysis.interval import LEAST_CHANGE_US

if TYPE_CHECKING:
    from runner.loops import Array

# Every place in every series is tried at several scales, so the usual 2 would find a step in most.
_STANDARD_ERRORS = 4.5
# The standard deviation of a whole run's level, in log time, where the series is too short to show more.
_LEAST_NOISE = 0.03
_MEDIAN_GAP_IN_DEVIATIONS = 0.954  # between two draws from a normal distribution


class Step(NamedTuple):
    at: int  # the first time on the new level
    before_us: float
    after_us: float


def find_steps(times: Sequence[float], may_change: Sequence[bool], threshold: float) -> list[Step]:
    """A step lies only before a time for which `may_change` is true."""
    logs = np.log(times)
    gaps = np.sort(np.abs(np.diff(logs)))[:-1]  # the largest may be the very step
    noise = max(float(np.median(gaps)) / _MEDIAN_GAP_IN_DEVIATIONS if gaps.size else 0, _LEAST_NOISE)
    if len(logs) > 2:  # one disturbed sweep is no change
        logs[1:-1] = np.median([logs[:-2], logs[1:-1], logs[2:]], axis=0)
    sums, allowed = np.append(0, np.cumsum(logs)), np.array(may_change)
    places, pending = [], [(0, len(logs))]
    while pending:
        start, end = pending.pop()
        at, strength = _strongest(sums, allowed, start, end)
        if strength > _STANDARD_ERRORS * noise:
            places.append(at)
            pending += [(start, at), (at, end)]
    return _large_steps(times, sorted(places), threshold)


def _strongest(sums: Array, allowed: Array, start: int, end: int) -> tuple[int, float]:
    """Sets the mean before each place against the mean after it, over windows of 1, 2, 4... times."""
    at = start + 1 + np.flatnonzero(allowed[start + 1 : end])
    if not at.size:
        return start, 0.0
    widths = 1 << np.arange((end - start).bit_length() + 1)[:, None]
    before, after = np.minimum(widths, at - start), np.minimum(widths, end - at)
    change = (sums[at + after] - sums[at]) / after - (sums[at] - sums[at - before]) / before
    strengths = (np.abs(change) / np.sqrt(1 / before + 1 / after)).max(axis=0)
    return int(at[strengths.argmax()]), float(strengths.max())


def _large_steps(times: Sequence[float], places: list[int], threshold: float) -> list[Step]:
    """Joins the levels on both sides of the smallest step, until all that are left count."""

    def size(step: Step) -> float:
        is_resolved = abs(step.after_us - step.before_us) >= LEAST_CHANGE_US
        return abs(math.log(step.after_us / step.before_us)) * is_resolved

    while places:
        levels = [median(times[start:end]) for start, end in zip([0, *places], [*places, None], strict=True)]
        steps = list(map(Step, places, levels, levels[1:]))
        smallest = min(steps, key=size)
        if size(smallest) > math.log1p(threshold):
            return steps
        places.remove(smallest.at)
    return []
