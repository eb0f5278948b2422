"""Finds elements that a launch never wrote, and buffers that it should not have changed.

An output is filled with one poison before a launch. A kernel may well compute that very value, so an
element counts as unwritten only if it also holds the other poison after a second launch.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from runner import loops
from runner.check.spread import Spread, read_spread, share_text
from runner.dtypes import DType
from runner.loops import Array
from runner.tensors.complex_parts import split, split_mask

# The first is a NaN in every float type. The two differ in each nibble, for int4.
POISONS = (0xFF, 0xAA)


@dataclass(frozen=True)
class Unwritten:
    count: int
    first_index: tuple[int, ...]
    message: str


def holds_poison(got: Array, dtype: DType, poison: int, ignore: Array | None = None) -> bool:
    """Whether some element outside the mask `ignore` is made wholly of the poison byte."""
    if dtype.kind == "complex":
        return holds_poison(split(got), dtype.real, poison, split_mask(ignore))
    return _search(got, poison, None, 0, dtype, ignore) is not None


def find_unwritten(
    first: Array,
    first_poison: int,
    second: Array,
    second_poison: int,
    dtype: DType,
    ignore: Array | None = None,
) -> Unwritten | None:
    """The elements that held the poison after both launches."""
    if first.shape != second.shape:
        raise ValueError(f"The launches gave the shapes {list(first.shape)} and {list(second.shape)}.")
    if dtype.kind == "complex":
        first, second, dtype, ignore = split(first), split(second), dtype.real, split_mask(ignore)
    spread = _search(first, first_poison, second, second_poison, dtype, ignore)
    if spread is None:
        return None
    indices = spread.first_indices
    lines = [
        f"{share_text(spread.count, first.size)} {'was' if spread.count == 1 else 'were'} never written",
        *spread.describe(),
        *(f"{'' if number else 'first':5} {list(index)}" for number, index in enumerate(indices)),
    ]
    return Unwritten(spread.count, indices[0], "\n".join(lines))


def same_bytes(left: Array, right: Array) -> bool:
    if not (left.flags.c_contiguous and right.flags.c_contiguous):
        raise ValueError("Only contiguous arrays can be compared byte by byte.")
    if left.nbytes != right.nbytes:
        return False
    same = loops.new("int*")
    loops.call("same_bytes", loops.address(left), loops.address(right), left.nbytes, same)
    return bool(same[0])


def _search(
    first: Array,
    first_poison: int,
    second: Array | None,
    second_poison: int,
    dtype: DType,
    ignore: Array | None,
) -> Spread | None:
    """Without `second`, the search stops at its first find."""
    for array in (first, second):
        if array is not None and array.dtype != dtype.numpy:
            raise ValueError(f"The output is an array of {array.dtype}, but should be {dtype.name}.")
    mask = None if ignore is None else np.broadcast_to(np.asarray(ignore, bool), first.shape)
    found = loops.new("spread*")
    loops.call("find_poison", first, first_poison, second, second_poison, mask, second is None, found)
    return read_spread(found, first.shape)
