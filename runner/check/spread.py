"""Where a set of elements lies in a tensor, and how to say so."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from typing import Any

Index = tuple[int, ...]

# A pattern is named only if as many elements placed at random would show it less often than this.
_CHANCE = 0.02


@dataclass(frozen=True)
class Spread:
    """Along each axis, every index is `low` plus a multiple of `step`, up to `high`."""

    shape: tuple[int, ...]
    count: int
    first: tuple[int, ...]  # the first few positions in C order
    last: int
    low: Index
    high: Index
    step: Index
    cells: tuple[tuple[int, ...], ...]  # the counts on a coarse grid; see loops_spread

    @property
    def first_indices(self) -> list[Index]:
        return [unravel(position, self.shape) for position in self.first]

    def describe(self) -> list[str]:
        """Phrases such as "all in the last 3 of axis 2"; none if the elements lie all over."""
        if self.count in (1, math.prod(self.shape)):
            return []
        phrases = [f"all {place}" for axis in range(len(self.shape)) if (place := self._place(axis))]
        return phrases + self._run()

    def picture(self) -> str:
        """A line that names the axes, then the grid: `#` for all of a cell, `+` for some and `.` for none."""
        axis = max((axis for axis, size in enumerate(self.shape) if size > 1), default=0)
        height, width = math.prod(self.shape[:axis]), math.prod(self.shape[axis:])
        down = f"axis 0 ({height:,})" if axis == 1 else f"axes 0 to {axis - 1} ({height:,})"
        lines = [f"axis {axis} ({width:,}) across" + f", {down} down" * (height > 1)]
        widths = _cut(width, len(self.cells[0]))
        for counts, rows in zip(self.cells, _cut(height, len(self.cells)), strict=False):
            cells = zip(counts, widths, strict=False)
            lines.append("".join("#" if count == rows * size else ".+"[count > 0] for count, size in cells))
        return "\n".join(lines)

    def _place(self, axis: int) -> str | None:
        size, low, high, step = self.shape[axis], self.low[axis], self.high[axis], self.step[axis]
        if low == high:
            return f"at index {low} of axis {axis} (size {size})" if self._is_telling(1, size) else None
        places = (high - low) // step + 1
        if step > 1 and places > 2 and self._is_telling(places, high - low + 1):
            return f"at {low}, {low + step}, ... {high} of axis {axis} (size {size})"
        if not self._is_telling(high - low + 1, size):
            return None
        if high == size - 1:
            return f"in the last {size - low} of axis {axis} (size {size})"
        if low == 0:
            return f"in the first {high + 1} of axis {axis} (size {size})"
        return f"in {low} to {high} of axis {axis} (size {size})"

    def _is_telling(self, places: int, size: int) -> bool:
        fills_them = self.count * size == places * math.prod(self.shape)
        return places < size and (fills_them or (places / size) ** (self.count - 1) < _CHANCE)

    def _run(self) -> list[str]:
        if len(self.shape) < 2 or self.last - self.first[0] + 1 != self.count:
            return []
        if self.last == math.prod(self.shape) - 1:
            return [f"they are the last {self.count:,} elements in row-major order"]
        return [f"they are elements {self.first[0]:,} to {self.last:,} in row-major order"]


def read_spread(native: Any, shape: tuple[int, ...]) -> Spread | None:
    """A copy of a loops_spread; None if it is empty."""
    if native.count == 0:
        return None
    low, high, step = (tuple(each[0 : len(shape)]) for each in (native.low, native.high, native.step))
    first, cells = tuple(native.first)[: native.count], tuple(map(tuple, native.cells))
    return Spread(shape, native.count, first, native.last, low, high, step, cells)


def _cut(size: int, most: int) -> list[int]:
    """How many of `size` indices fall in each of at most `most` cells."""
    count = min(size, most)
    starts = [-(-cell * size // count) for cell in range(count + 1)]
    return [end - start for start, end in itertools.pairwise(starts)]


def unravel(position: int, shape: tuple[int, ...]) -> Index:
    index = []
    for size in reversed(shape):
        position, remainder = divmod(position, size)
        index.append(remainder)
    return tuple(reversed(index))


def share_text(count: int, total: int) -> str:
    """As in "3 of 1,024 elements (0.293%)". Only all of them make 100%."""
    percent = 100 * count / total if count == total else min(100 * count / total, 99.9)
    share = f"{percent:.3g}" if percent >= 0.001 else "<0.001"
    return f"{count:,} of {total:,} element{'s' * (total != 1)} ({share}%)"
