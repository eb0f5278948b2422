"""An output beside its golden, and the native passes over the two."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from runner import loops
from runner.check.rules import Bound
from runner.check.spread import Index, Spread, read_spread, unravel
from runner.dtypes import DTYPES, DType
from runner.loops import Array
from runner.tensors.convert import CHUNK, as_numeric, mask_of, narrow
from runner.tensors.limits import FLOAT_FORMATS, value_range

Factors = tuple[Array, Array]  # each of the output's shape

# Shorter rows and columns say too little about their own magnitude.
_SHORTEST_LINE = 16
# Lines up to this many times the tensor's magnitude are taken for ordinary scatter.
_LINE_SCATTER = 2


class Tally(NamedTuple):
    """The fields of loops_tally in native/loops/loops.h."""

    judged: int
    nan_goldens: int
    zero_misses: int
    wrong_zeros: int
    wrong_nans: int
    worst: Index | None
    worst_score: float
    max_abs: float
    max_rel: float
    sum_rel: float
    sum_squares: float
    wrong: Spread | None

    @property
    def mismatches(self) -> int:
        return self.wrong.count if self.wrong else 0


@dataclass(frozen=True)
class Pair:
    got: Array
    golden: Array
    mask: Array | None
    dtype: DType

    @classmethod
    def of(cls, got: Array, golden: object, dtype: DType) -> Pair:
        got, values = np.asarray(got), as_numeric(golden)
        if got.dtype != dtype.numpy:
            raise ValueError(f"The output is an array of {got.dtype}, but should be {dtype.name}.")
        if got.shape != values.shape:
            raise ValueError(
                f"The golden has the shape {list(values.shape)}, but the output has {list(got.shape)}."
            )
        return cls(got, values, mask_of(golden), dtype)

    @cached_property
    def views(self) -> tuple[Any, Any, Any]:
        """The output, the golden and the mask, as the loops take them."""
        return (
            loops.view(self.got),
            loops.view(self.golden),
            None if self.mask is None else loops.view(self.mask),
        )

    def tally(self, bound: Bound | None, factors: Factors | None = None) -> Tally:
        """`factors` multiply the bound's least tolerance, element by element."""
        limits = (bound.atol, bound.rtol, bound.least, bound.per_binade, 0) if bound else (0, 0, 0, 0, 1)
        rows, columns = factors or (None, None)
        result = loops.new("tally*")
        native_bound = loops.new("bound*", limits)
        loops.call("compare", *self.views, rows, columns, native_bound, result)
        return _read_tally(result, self.got.shape)

    def scale(self) -> float:
        """The golden's typical magnitude, which zeros, masks and outliers do not move."""
        result = loops.new("double*")
        loops.call("scale", *self.views[1:], self._largest, result)
        return float(result[0])

    def norm(self) -> float:
        """The golden's L2 norm, without the elements that no finite output can match."""
        largest, norm = float(value_range(self.dtype)[1]), 0.0
        for values in self._judged_goldens():
            values = values[np.abs(values) <= largest + 1]
            if top := float(np.abs(values).max(initial=0)):
                norm = math.hypot(norm, top * math.sqrt(np.square(values / top).sum()))
        return norm

    def golden_range(self) -> tuple[float, float]:
        ends = [(each.min(), each.max()) for each in self._judged_goldens() if each.size]
        return float(np.min(ends)), float(np.max(ends))

    def error_at(self, index: Index) -> float:
        got, golden = (float(narrow(each[index], DTYPES["fp64"])) for each in (self.got, self.golden))
        return abs(got - golden)

    def half_ulp(self, value: float) -> float:
        return FLOAT_FORMATS[self.dtype.name].ulp(value) / 2 if self.dtype.kind == "float" else 0

    def _judged_goldens(self) -> Iterator[Array]:
        flat, mask = self.golden.reshape(-1), None if self.mask is None else self.mask.reshape(-1)
        for start in range(0, flat.size, CHUNK):
            values = narrow(flat[start : start + CHUNK], DTYPES["fp64"])
            yield values if mask is None else values[~mask[start : start + CHUNK]]

    def line_factors(self, scale: float) -> Factors | None:
        """How much larger than `scale` each element's row and column are; None if none stands out."""
        if self.golden.ndim < 2 or scale == 0:
            return None
        width = self.golden.shape[-1]
        mask_by_column = None if self.mask is None else np.moveaxis(self.mask, -1, 0)
        rows = self._factors(self.golden, self.mask, width, scale)
        columns = self._factors(
            np.moveaxis(self.golden, -1, 0), mask_by_column, self.golden.size // width, scale
        )
        if rows.max() == columns.max() == 1:
            return None
        rows = rows.reshape(*self.got.shape[:-1], 1) if rows.ndim else rows
        return np.broadcast_to(rows, self.got.shape), np.broadcast_to(columns, self.got.shape)

    @property
    def _largest(self) -> float:
        return FLOAT_FORMATS[self.dtype.name].largest

    def _factors(self, golden: Array, mask: Array | None, length: int, scale: float) -> Array:
        """One factor for each `length` elements in C order, or a single 1 if those are too few."""
        if length < _SHORTEST_LINE:
            return np.ones(())
        factors = np.empty(golden.size // length)
        loops.call("line_scales", golden, mask, length, self._largest, loops.doubles(factors))
        with np.errstate(over="ignore"):
            factors /= scale
        factors[factors < _LINE_SCATTER] = 1
        return factors


def _read_tally(native: Any, shape: tuple[int, ...]) -> Tally:
    return Tally(
        judged=native.judged,
        nan_goldens=native.nan_goldens,
        zero_misses=native.zero_misses,
        wrong_zeros=native.wrong_zeros,
        wrong_nans=native.wrong_nans,
        worst=unravel(native.worst, shape) if native.worst >= 0 else None,
        worst_score=native.worst_score,
        max_abs=native.max_abs,
        max_rel=native.max_rel,
        sum_rel=native.sum_rel,
        sum_squares=native.sum_squares,
        wrong=read_spread(native.wrong, shape),
    )
