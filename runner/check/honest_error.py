"""How much error a right kernel may have, measured by running the golden on slightly moved inputs.

docs/precision.md has the reasoning.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from runner import loops
from runner.dtypes import DTYPES, DType
from runner.loops import Array
from runner.tensors import complex_parts, fill
from runner.tensors.convert import as_numeric, narrow, widen

Key = TypeVar("Key", bound=Hashable)

_FP64 = DTYPES["fp64"]
# Far above an fp32 rounding, so that a golden which rounds inside still has a slope, and a jump is scaled
# down with it. Small enough for a golden to be straight.
_STEP = 2.0**-14
# Two directions settle most cases. With twelve, chance leaves no element of a large output too little.
_DIRECTIONS = (2, 12)
_HEADROOM = 4
_FEWEST_TERMS = 64
_TERMS_FACTOR = 16


class Allowance(NamedTuple):
    for_sums: Array  # the error that arithmetic in fp32, or in fp64 for such an output, may leave
    reach: Array  # times a unit roundoff: what one rounding of the inputs and of the result moves


class HonestError(Generic[Key]):
    """`golden` returns None when it cannot be run. What was measured is kept for other impls."""

    def __init__(
        self, golden: Callable[[Mapping[Key, Array]], Mapping[Key, Array] | None], inputs: Mapping[Key, Array]
    ) -> None:
        self._golden = golden
        self._inputs = inputs
        self._floats = [key for key, array in inputs.items() if _is_float(array)]
        self._unmoved: dict[Key, Array] = {}
        self._slopes: list[dict[Key, Array]] = []  # the RMS over each count of _DIRECTIONS
        self._complex: set[Key] = set()  # outputs whose golden is
        self._terms: dict[Key, int] = {}

    def allowances(self, output: Key, dtype: DType) -> Iterator[Allowance]:
        """Ever better estimates of each element's honest error. Each costs runs of the golden."""
        rounding = 2.0**-53 if dtype.real.bits == 64 else 2.0**-24
        for stage in range(len(_DIRECTIONS)):
            try:
                if stage == len(self._slopes):
                    self._measure(stage)
            except _NoGoldenError:
                return
            with np.errstate(all="ignore"):
                reach = _finite(self._slopes[stage][output] + np.abs(self._unmoved[output]))
            if dtype.kind == "complex" and output not in self._complex:
                reach = np.stack([reach] * 2, -1)
            yield Allowance(_HEADROOM * math.sqrt(self._terms[output]) * rounding * reach, reach)

    def _measure(self, stage: int) -> None:
        done = _DIRECTIONS[stage - 1] if stage else 0
        self._unmoved = self._unmoved or self._run(lambda number, values: values)
        norms = {
            key: self._slopes[-1][key] * math.sqrt(done) if done else np.zeros(values.shape)
            for key, values in self._unmoved.items()
        }
        for direction in range(done, _DIRECTIONS[stage]):
            for key, slope in self._slope(direction):
                np.hypot(norms[key], slope, out=norms[key])
        self._terms = self._terms or self._count_terms(norms)
        self._slopes.append({key: norm / math.sqrt(_DIRECTIONS[stage]) for key, norm in norms.items()})

    def _slope(self, direction: int) -> Iterator[tuple[Key, Array]]:
        """The smaller of two steps in a row. A tie jumps in the first alone, a near tie in one of them."""

        def moved(steps: int) -> dict[Key, Array]:
            def move(number: int, values: Array) -> Array:
                key, reach = fill.stream_key("honest error", direction, number), steps * _STEP
                return values * fill.uniform(key, values.shape, _FP64, 1 - reach, 1 + reach)

            return self._run(move)

        near, far = moved(1), moved(2)
        for key, start in self._unmoved.items():
            with np.errstate(all="ignore"):
                slope = np.minimum(np.abs(near[key] - start), np.abs(far[key] - near[key])) / _STEP
            yield key, _finite(slope)

    def _count_terms(self, slopes: Mapping[Key, Array]) -> dict[Key, int]:
        """The longest axis, or fewer where changing one element in so many leaves most outputs alone."""
        longest = max((size for array in self._inputs.values() for size in array.shape), default=1)
        terms = dict.fromkeys(slopes, longest)
        period = _FEWEST_TERMS
        while 2 * period <= longest and longest in terms.values():
            for key, values in self._run_with_one_in(period).items():
                sensitive = slopes[key] > 0
                changed = np.count_nonzero(sensitive & (values != self._unmoved[key]))
                if 4 * changed < np.count_nonzero(sensitive):
                    terms[key] = min(terms[key], period)
            period *= _TERMS_FACTOR
        return terms

    def _run_with_one_in(self, period: int) -> dict[Key, Array]:
        def change(number: int, values: Array) -> Array:
            changed = values.copy()
            places = np.random.default_rng(number).integers(values.size or 1, size=values.size // period)
            changed.flat[places] *= 0.75
            return changed

        return self._run(change)

    def _run(self, move: Callable[[int, Array], Array]) -> dict[Key, Array]:
        with np.errstate(all="ignore"):
            moved = {
                key: np.asarray(move(number, widen(self._inputs[key], "fp64")))
                for number, key in enumerate(self._floats)
            }
            outputs = self._golden({**self._inputs, **moved})
        if outputs is None:
            raise _NoGoldenError
        self._complex = {key for key, values in outputs.items() if np.iscomplexobj(values)}
        return {key: _in_fp64(values) for key, values in outputs.items()}


class _NoGoldenError(Exception):
    pass


def _is_float(array: Array) -> bool:
    dtype = loops.dtype_of(array.dtype)
    return dtype is not None and dtype.real.kind == "float"


def _in_fp64(values: Array) -> Array:
    """A complex golden has a last axis for its two parts, as it has when it is judged."""
    return narrow(as_numeric(complex_parts.split(values) if np.iscomplexobj(values) else values), _FP64)


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, 0.0)
