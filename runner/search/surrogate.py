"""Ranks untried variants by what the tried ones say of them: a Gaussian process on log times."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from runner.loops import Array

_LENGTH = 0.6  # over which times stay alike, as a share of a parameter's span
_LOST_LENGTH = 0.3  # and over which variants fail alike
_ROUGHNESS = 0.02  # the share of the variance that is a variant's own: tails, waves and noise
_MOST_FITTED = 200  # the fastest; a fit takes their number cubed
_CAP = 0.75


def expected_gain(
    timed: Array, costs: Sequence[float], candidates: Array, lost: Array, is_ordered: Sequence[bool]
) -> Array:
    """Points are rows of coordinates from 0 to 1, and `costs` ascend. `lost` points got no time."""

    def likeness(a: Array, b: Array, length: float) -> Array:
        gaps = a[:, np.newaxis] - b
        distance = np.sqrt(3 * (np.where(is_ordered, gaps, 0.5 * (gaps != 0)) ** 2).sum(axis=-1)) / length
        return np.asarray((1 + distance) * np.exp(-distance))

    def predict(points: Array, values: Array, length: float) -> tuple[Array, Array]:
        across = likeness(points, candidates, length)
        weights = np.linalg.solve(likeness(points, points, length) + _ROUGHNESS * np.eye(len(points)), across)
        return values @ weights, np.sqrt(1 + _ROUGHNESS - (across * weights).sum(axis=0))

    timed, values = timed[:_MOST_FITTED], np.array(costs[:_MOST_FITTED])
    values = np.minimum(values, np.quantile(values, _CAP))  # how slow the slow ones are does not matter
    values = (values - values.mean()) / (values.std() or 1)
    mean, spread = predict(timed, values, _LENGTH)
    lead = (values[0] - mean) / spread
    below = np.array([math.erfc(-each / math.sqrt(2)) / 2 for each in lead])
    gain: Array = spread * (lead * below + np.exp(-(lead**2) / 2) / math.sqrt(2 * math.pi))
    lost = lost[-_MOST_FITTED:]
    risk, _ = predict(np.vstack([timed, lost]), np.repeat([0.0, 1.0], [len(timed), len(lost)]), _LOST_LENGTH)
    return np.asarray(gain * np.clip(1 - risk, 0.05, 1) ** 2)
