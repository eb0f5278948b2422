"""Complex arrays as real ones with a last axis of two, which is how fills and checks handle them."""

from __future__ import annotations

import numpy as np

from runner.loops import Array


def split(values: object) -> Array:
    """A view of a complex array; real values get zeros beside them. A mask covers both parts."""
    array = np.asarray(values)
    if array.dtype.kind != "c":
        array = array.astype(np.complex128)
    parts: Array = array[..., np.newaxis].view(array.real.dtype)
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.MaskedArray(parts, np.stack([np.ma.getmaskarray(values)] * 2, axis=-1))
    return parts


def split_mask(mask: Array | None) -> Array | None:
    return None if mask is None else np.stack([mask, mask], axis=-1)


def join(parts: Array) -> Array:
    """`parts` is contiguous, in fp32 or fp64."""
    return parts.view(f"c{2 * parts.itemsize}")[..., 0]
