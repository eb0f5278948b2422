"""What memory holds before a launch, and how to find the elements that a launch never wrote.

A kernel may well compute a poison's very value, so an element counts as unwritten only if it also holds
another poison after a second launch.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

import numpy as np

from runner import loops
from runner.check.spread import Spread, read_spread, share_text
from runner.dtypes import DType
from runner.loops import Array
from runner.tensors.complex_parts import split, split_mask


class Poison(Enum):
    """A NaN spoils a sum, but a maximum or a minimum may pass over it. HIGH or LOW wins those."""

    NAN = "NaN or -1"
    HIGH = "large positive values"
    LOW = "large negative values"
    SMALL = "small values"  # absorbs nothing that is added to it, so it tells a sum from no write at all

    def byte(self, dtype: DType | None) -> int:
        """None is memory that may hold any type. Its bytes are finite as floats, and extreme as integers."""
        if self in (Poison.NAN, Poison.SMALL):
            return 0xFF if self is Poison.NAN else 0xAA
        high, low = 0x7B, 0xFB
        if dtype is not None and dtype.kind == "int":
            high, low = (0x77, 0x88) if dtype.bits == 4 else (0x7F, 0x80)
        elif dtype is not None and dtype.kind in ("uint", "bool"):
            low = 0x00
        return high if self is Poison.HIGH else low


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
    return left.nbytes == right.nbytes and same_memory(loops.address(left), loops.address(right), left.nbytes)


def same_memory(left: int, right: int, size: int) -> bool:
    same = loops.new("int*")
    loops.call("same_bytes", left, right, size, same)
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
