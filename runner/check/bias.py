"""Errors that are within the tolerance, but that rounding to nearest does not explain."""

from __future__ import annotations

import math

import numpy as np

from runner import loops
from runner.check.explain import describe_element
from runner.check.sample import Sample
from runner.check.tally import Pair
from runner.dtypes import DType
from runner.loops import Array
from runner.tensors.convert import narrow
from runner.tensors.limits import FLOAT_FORMATS

_FEWEST = 12  # elements that must agree, which chance does once in 4,096 times
_STANDARD_ERRORS = 5


def find_bias(sample: Sample, dtype: DType, terms: int) -> str | None:
    """`terms` is the length of the longest sum that the kernel may have."""
    off = sample.got != sample.rounded
    if np.count_nonzero(off) < _FEWEST:
        return None
    if direction := _rounding_direction(sample, off, dtype):
        return f"it rounds {direction}, not to nearest"
    return _drift(sample, dtype, terms) if dtype.kind == "float" else None


def _rounding_direction(sample: Sample, off: Array, dtype: DType) -> str | None:
    """Nearly all elements lie on one side of the golden, within a step, and many are not the nearest."""
    error = sample.got - sample.golden
    missed = error[off]
    step = _ulps(sample.golden[off], dtype) if dtype.kind == "float" else 1
    if 16 * missed.size < np.count_nonzero(error) or 10 * missed.size < error.size * (dtype.kind != "float"):
        return None
    if np.count_nonzero(np.abs(missed) > step) > 0.05 * missed.size:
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


def _drift(sample: Sample, dtype: DType, terms: int) -> str | None:
    """A mean error above what one rounded constant or one long sum gives to every element alike."""
    limits = FLOAT_FORMATS[dtype.name]
    honest = max(limits.epsilon / 2, 2 * math.sqrt(terms) * min(limits.epsilon / 2, 2.0**-24))
    sizes = np.abs(sample.golden)
    normal = sizes >= limits.smallest_normal
    if np.count_nonzero(normal) < _FEWEST:
        return None
    sizes, golden = sizes[normal], sample.golden[normal]
    typical = np.partition(sizes, sizes.size // 2)[sizes.size // 2]
    # Small elements may be what is left of a cancellation, so their error counts against the typical size.
    shares = (sample.got[normal] - golden) / np.maximum(sizes, typical)
    if _leans(outwards := shares * np.sign(golden), honest):
        factor = outwards.sum() / np.minimum(sizes / typical, 1).sum()
        return f"its values are {100 * abs(factor):.2g}% too {'large' if factor > 0 else 'small'} on average"
    if _leans(shares, honest):
        offset = np.median(sample.got - sample.golden)
        return f"its values are {abs(offset):.2g} too {'high' if offset > 0 else 'low'} on average"
    return None


def _leans(errors: Array, honest: float) -> bool:
    mean = abs(float(errors.mean()))
    return mean > honest and mean * math.sqrt(errors.size) > _STANDARD_ERRORS * float(errors.std())


def find_inexact(pair: Pair, sample: Sample, worst: tuple[int, ...]) -> str | None:
    """For an output that is not equal to its golden. `worst` is an element that differs."""
    stored, dtype = loops.dtype_of(pair.golden.dtype), pair.dtype
    if stored is None or dtype.kind != "float" or (stored.kind == "float" and stored.bits <= dtype.bits):
        return None  # such a golden was rounded, and so only looks exact
    exact = sample.golden == sample.rounded
    count = np.count_nonzero(exact)
    if count < _FEWEST:
        return None
    if count == exact.size and _is_representable(pair):
        element = describe_element("", pair, worst).strip()
        return f"{dtype.name} holds every value of the golden exactly, yet at {element}"
    # What an fp32 sum leaves of an exact cancellation is no fault.
    noise = 2.0**-20 * max(sample.highest, -sample.lowest)
    missed = np.flatnonzero(exact & (np.abs(sample.got - sample.golden) > noise))
    if missed.size < _FEWEST or 2 * missed.size <= count:
        return None
    got, golden = sample.got[missed[0]], sample.golden[missed[0]]
    return (
        f"it misses {missed.size / count:.0%} of the golden's values that {dtype.name} holds exactly, "
        f"as with {got:.5g} for {golden:.5g}"
    )


def _is_representable(pair: Pair) -> bool:
    rounded = Pair(narrow(pair.golden, pair.dtype), pair.golden, pair.mask, pair.dtype)
    return rounded.tally(None).max_abs == 0
