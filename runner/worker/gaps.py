"""The bytes of a buffer that belong to none of the views that lie in it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from runner.cases.tensors import Tensor
from runner.loops import Array


class Gaps:
    def __init__(self, owner: Tensor, views: Sequence[Tensor]) -> None:
        self._owner = owner
        self._views = views
        self._is_gap = np.ones(owner.storage_bytes, bool)
        for view in views:
            start, size = view.dtype.nbytes(view.offset), view.dtype.nbytes(1)
            if view.strides is None or view.dtype.bits < 8:
                self._is_gap[start : start + view.storage_bytes if view.strides is None else None] = False
            elif view.nbytes:
                steps = [*(size * step for step in view.strides), 1]
                np.ndarray((*view.shape, size), bool, self._is_gap, start, steps)[...] = False

    def __bool__(self) -> bool:
        return bool(self._is_gap.any())

    def noise_round(self, poison: int, seed: int) -> Array:
        """The views hold the poison. In the gaps, one that was copied from an input's gaps would not show."""
        noise = np.random.default_rng(seed).integers(0, 256, self._is_gap.size, np.uint8)
        return np.where(self._is_gap, noise, np.uint8(poison))

    def describe_writes(self, now: Array, before: Array, slack_bytes: int) -> str | None:
        """`slack_bytes` after any part of a view are forgiven."""
        changed = np.flatnonzero((now != before) & self._is_gap)
        if changed.size and slack_bytes:
            ends = np.flatnonzero(~self._is_gap[:-1] & self._is_gap[1:])
            ends = np.concatenate([[-slack_bytes - 1], ends])
            changed = changed[changed - ends[np.searchsorted(ends, changed) - 1] > slack_bytes]
        if not changed.size:
            return None
        owner, names = self._owner, ", ".join(f"'{view.name}'" for view in self._views)
        return (
            f"wrote {changed.size} bytes of '{owner.name}' that lie outside {names}, "
            f"first at its element {int(changed[0]) * 8 // owner.dtype.bits}\n"
            f"If the gaps are the kernel's to use, pass '{owner.name}' itself, or set check.slack_bytes."
        )
