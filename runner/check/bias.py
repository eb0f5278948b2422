"""Errors that are within the tolerance, but that rounding to nearest does not explain."""

from __future__ import annotations

import math

import numpy as np

from runner.check.sample import FEWEST, Sample
from runner.dtypes import DType
from runner.loops import Array
from runner.tensors.limits import FLOAT_FORMATS

_STANDARD_ERRORS = 5
# Of a unit roundoff. A factor that was rounded to the dtype is further off in about one case of eight.
_ROUNDED_FACTOR = 2 / 3


def find_bias(sample: Sample, dtype: DType, terms: int) -> str | None:
    """`terms` is the length of the longest sum that the kernel may have."""
    limits = FLOAT_FORMATS.get(dtype.name)
    roundoff = limits.epsilon / 2 if limits else 0
    honest = max(_ROUNDED_FACTOR * roundoff, math.sqrt(terms) * min(roundoff, 2.0**-24))
    leans = limits and sample.lean > honest / 4
    if limits and (sample.one_sided or leans):
        sample = sample.distinct()  # a value that is broadcast is rounded only once
        if sample.off_count < FEWEST:
            return None
    if sample.one_sided and (direction := _rounding_direction(sample, dtype)):
        return f"it rounds {direction}, not to nearest"
    return _drift(sample, dtype, honest) if leans else None


def _rounding_direction(sample: Sample, dtype: DType) -> str | None:
    """Nearly all elements lie on one side of the golden, within a step, and many are not the nearest."""
    step = _ulps(sample.golden, dtype) if dtype.kind == "float" else 1
    error = (sample.got - sample.golden) / step
    if dtype.kind == "float":
        error[np.abs(error) < 1 / 64] = 0  # the fp32 result may have been on the other side already
    missed = error[sample.got != sample.rounded]
    if 10 * missed.size < (np.count_nonzero(error) if dtype.kind == "float" else error.size):
        return None
    if np.count_nonzero(np.abs(missed) > 1) > 0.05 * missed.size:
        return None
    outwards = error * sample.golden
    for name, beyond in (("toward zero", outwards > 0), ("down", error > 0), ("up", error < 0)):
        if np.count_nonzero(beyond) <= 0.05 * missed.size:
            return name
    return None


def _ulps(values: Array, dtype: DType) -> Array:
    limits = FLOAT_FORMATS[dtype.name]
    binades = np.frexp(np.maximum(np.abs(values), limits.smallest_normal))[1] - 1
    return np.asarray(np.ldexp(limits.epsilon, binades))


def _drift(sample: Sample, dtype: DType, honest: float) -> str | None:
    """A mean error above `honest`, which one rounded factor or one long sum gives to every element alike."""
    limits = FLOAT_FORMATS[dtype.name]
    sizes = np.abs(sample.golden)
    normal = sizes >= limits.smallest_normal
    if np.count_nonzero(normal) < FEWEST:
        return None
    sizes, golden = sizes[normal], sample.golden[normal]
    typical = np.partition(sizes, sizes.size // 2)[sizes.size // 2]
    # Small elements may be what is left of a cancellation, so their error counts against the typical size.
    shares = (sample.got[normal] - golden) / np.maximum(sizes, typical)
    if _leans(outwards := shares * np.sign(golden), honest):
        factor = outwards.sum() / np.minimum(sizes / typical, 1).sum()
        return (
            f"its magnitudes are {100 * abs(factor):.2g}% too {'large' if factor > 0 else 'small'} on average"
        )
    if _leans(shares, honest):
        offset = np.median(sample.got - sample.golden)
        return f"its values are {abs(offset):.2g} too {'high' if offset > 0 else 'low'} on average"
    return None


def _leans(errors: Array, honest: float) -> bool:
    mean = abs(float(errors.mean()))
    return mean > honest and mean * math.sqrt(errors.size) > _STANDARD_ERRORS * float(errors.std())
