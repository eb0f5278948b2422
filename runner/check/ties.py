"""Whether an integer output differs from its golden only in ways that the op may leave open."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from runner.check.tally import Pair
from runner.loops import Array

_MOST_ELEMENTS = 4096  # of the wrong ones are looked up
_LONGEST = 1 << 24  # a larger output is not searched


def open_choice(pair: Pair, inputs: Mapping[str, Array]) -> str | None:
    """A line for a failure's message, if the wrong elements are ties or only in another order."""
    if pair.dtype.kind not in ("int", "uint") or pair.got.size > _LONGEST:
        return None
    with np.errstate(invalid="ignore"):
        got, golden = (np.atleast_1d(each).astype(np.int64) for each in (pair.got, pair.golden))
    wrong = got != golden if pair.mask is None else (got != golden) & ~pair.mask
    if not wrong.any():
        return None
    places = tuple(axis[:_MOST_ELEMENTS] for axis in np.nonzero(wrong))
    for name, values in inputs.items():
        if _are_ties(values, got, golden, places):
            return f"as indices, they pick equal values of {name}: to accept any tie, use check.function"
    if np.array_equal(np.sort(got), np.sort(golden)):
        return "each row has the right values in another order: to accept that, use check.function"
    return None


def _are_ties(values: Array, got: Array, golden: Array, places: tuple[Array, ...]) -> bool:
    """Tries the output as indices along each axis, which it may keep (top-k) or lack (argmax)."""
    ours, theirs = got[places], golden[places]
    kept = values.ndim == got.ndim
    for axis, size in enumerate(values.shape):
        others = (*got.shape[:axis], *got.shape[axis + kept :])
        if others != (*values.shape[:axis], *values.shape[axis + 1 :]):
            continue
        if min(ours.min(), theirs.min()) < 0 or max(ours.max(), theirs.max()) >= size:
            continue
        before, after = places[:axis], places[axis + kept :]
        if np.array_equal(values[(*before, ours, *after)], values[(*before, theirs, *after)]):
            return True
    return False
