"""Errors within the tolerance, but more than the rounding of the result explains."""

from __future__ import annotations

import numpy as np

from runner import loops
from runner.check.explain import describe_element
from runner.check.sample import FEWEST, Sample
from runner.check.spread import Index
from runner.check.tally import Pair
from runner.tensors.convert import narrow
from runner.tensors.limits import FLOAT_FORMATS

_ONE_ROUNDING = 0.34  # its RMS error, in unit roundoffs
_MOST_ROUNDINGS = 4  # times that: the error of 16 steps in a row


def misses_exact_golden(pair: Pair, sample: Sample, worst: Index) -> str | None:
    """As for a copy, a ReLU or a maximum. `worst` is an element that differs from the golden."""
    if not FEWEST <= sample.exact_count == sample.golden.size or not _is_unrounded(pair):
        return None
    if Pair(narrow(pair.golden, pair.dtype), pair.golden, pair.mask, pair.dtype).tally(None).max_abs:
        return None
    element = describe_element("", pair, worst).strip()
    return f"{pair.dtype.name} holds every value of the golden exactly, yet at {element}"


def misses_exact_values(pair: Pair, sample: Sample) -> str | None:
    """As for the zeros of a ReLU after a matmul."""
    if sample.exact_count < FEWEST or not _is_unrounded(pair):
        return None
    # What an fp32 sum leaves of an exact cancellation is no fault.
    noise = 2.0**-20 * max(sample.highest, -sample.lowest)
    missed = np.flatnonzero((sample.golden == sample.rounded) & (np.abs(sample.got - sample.golden) > noise))
    if missed.size < FEWEST or 2 * missed.size <= sample.exact_count:
        return None
    got, golden = sample.got[missed[0]], sample.golden[missed[0]]
    return (
        f"it misses {missed.size / sample.exact_count:.0%} of the golden's values that {pair.dtype.name} "
        f"holds exactly, as with {got:.5g} for {golden:.5g}"
    )


def scatters(pair: Pair, sample: Sample) -> str | None:
    """For 16-bit outputs only: one in fp32 carries the error of its own long sums."""
    if pair.dtype.kind != "float" or pair.dtype.bits != 16 or 3 * sample.off_count < sample.golden.size:
        return None
    limits, sizes = FLOAT_FORMATS[pair.dtype.name], np.abs(sample.golden)
    typical = max(float(np.sqrt(np.square(sizes).mean())), limits.smallest_normal)
    shares = (sample.got - sample.golden) / np.maximum(sizes, typical)
    roundings = float(np.sqrt(np.square(shares).mean())) / (_ONE_ROUNDING * limits.epsilon / 2)
    if roundings <= _MOST_ROUNDINGS:
        return None
    return f"its error is {roundings:.0f} times that of one rounding to {pair.dtype.name}"


def _is_unrounded(pair: Pair) -> bool:
    """A golden in the output's own dtype only looks exact."""
    stored = loops.dtype_of(pair.golden.dtype)
    if stored is None or pair.dtype.kind != "float":
        return False
    return stored.kind != "float" or stored.bits > pair.dtype.bits
