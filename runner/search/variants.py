"""Chooses which variants to time when there are more than the budget allows."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

import numpy as np

from runner.errors import ConfigError
from runner.loops import Array
from runner.search.surrogate import expected_gain

Variant = tuple[Any, ...]  # a value for each tuned parameter
_Indices = tuple[int, ...]

_MOST_ENUMERATED = 20_000  # variants that are each held against `requires`
_POLISH_SHARE = 0.4  # of the budget, for the neighbours of the best
_LEADERS = 5  # whose neighbours are candidates
_LINE_POINTS = 32  # along one parameter
_FUTILE_ASKS = 5  # in a row, after which a neighbour is taken instead
_RANDOM_DRAWS = 2000
_SKIP_COST = 0.125  # of a try, for a variant that proves not to be allowed only when it is measured


def whole_space(
    axes: Sequence[Sequence[Any]], allowed: Callable[[Variant], bool], budget: int
) -> list[Variant] | None:
    """The allowed variants, if they fit the budget."""
    if math.prod(map(len, axes)) > max(budget, _MOST_ENUMERATED):
        return None
    variants = list(itertools.islice(filter(allowed, itertools.product(*axes)), budget + 1))
    return variants if len(variants) <= budget else None


def require_optuna() -> Any:
    try:
        import optuna
    except ImportError:
        raise ConfigError(
            "tune: there are more variants than tune.budget, and choosing among them needs Optuna. "
            "Run `pip install 'ascend-op-runner[tune]'`, or raise the budget."
        ) from None
    return optuna


class VariantSearch:
    """Optuna finds the region, and steps to the neighbours of the best find the spot.

    `measure` gives a variant's time, or None if it cannot win.
    """

    def __init__(
        self,
        axes: Sequence[Sequence[Any]],
        allowed: Callable[[Variant], bool],
        measure: Callable[[Variant], float | None],
        seed: int,
    ) -> None:
        self._optuna = optuna = require_optuna()
        self._is_ordered = [
            isinstance(axis, range) or all(type(each) in (int, float) for each in axis) for axis in axes
        ]
        self._axes = [
            sorted(axis) if ordered and not isinstance(axis, range) else axis
            for axis, ordered in zip(axes, self._is_ordered, strict=True)
        ]
        self._allowed = allowed
        self._measure = measure
        self._rng = Random(seed)
        self._costs: dict[_Indices, float] = {}
        self._lost: list[_Indices] = []  # tried, and without a time
        self._spent = 0.0
        kinds = optuna.distributions
        self._space = {
            str(number): kinds.IntDistribution(0, len(axis) - 1)
            if ordered
            else kinds.CategoricalDistribution(range(len(axis)))
            for number, (axis, ordered) in enumerate(zip(self._axes, self._is_ordered, strict=True))
        }
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed % 2**32))

    def run(self, budget: int) -> None:
        while self._spent < budget:
            is_polishing = self._spent >= budget * (1 - _POLISH_SHARE)
            if is_polishing or not any(self._ask() for _ in range(_FUTILE_ASKS)):
                untried = next(
                    filter(self._is_new, itertools.chain(self._neighbours(), self._at_random())), None
                )
                if untried is None:
                    return
                self._study.enqueue_trial(dict(zip(self._space, untried, strict=True)))
                self._ask()

    def _ask(self) -> bool:
        """False if Optuna's choice was not worth a try."""
        trial = self._study.ask(self._space)
        point = tuple(trial.params[name] for name in self._space)
        is_new = self._is_new(point)
        if is_new:
            time = self._measure(self._variant(point))
            self._costs[point] = math.log(time) if time else math.inf
            self._lost += [] if time else [point]
            self._spent += 1 if self._allowed(self._variant(point)) else _SKIP_COST
        if is_new or self._costs[point] == math.inf:
            self._study.tell(trial, self._costs[point])
        else:  # told again, a good one would draw ever more choices to itself
            self._study.tell(trial, state=self._optuna.trial.TrialState.FAIL)
        return is_new

    def _variant(self, point: _Indices) -> Variant:
        return tuple(axis[index] for axis, index in zip(self._axes, point, strict=True))

    def _is_new(self, point: _Indices) -> bool:
        if point not in self._costs and not self._allowed(self._variant(point)):
            self._costs[point] = math.inf
        return point not in self._costs

    def _neighbours(self) -> list[_Indices]:
        """Of the best variants, the most promising first."""
        timed = sorted(
            (each for each in self._costs if self._costs[each] < math.inf), key=self._costs.__getitem__
        )
        near: set[_Indices] = set()
        for rank, point in enumerate(timed):
            if rank >= _LEADERS and near:
                break
            near.update(filter(self._is_new, self._around(point)))
        if not near:
            return []
        candidates = sorted(near)
        hopes = expected_gain(
            self._scaled(timed),
            [self._costs[each] for each in timed],
            self._scaled(candidates),
            self._scaled(self._lost),
            self._is_ordered,
        )
        return [candidates[index] for index in np.argsort(-hopes, kind="stable")]

    def _around(self, point: _Indices) -> Iterator[_Indices]:
        """Any value of one parameter, or a step in each of two."""
        for axis, index in enumerate(point):
            count = len(self._axes[axis])
            for other in {*range(0, count, count // _LINE_POINTS + 1), *self._steps(axis, index)}:
                yield (*point[:axis], other, *point[axis + 1 :])
        for first, second in itertools.combinations(range(len(point)), 2):
            for one, other in itertools.product(
                self._steps(first, point[first]), self._steps(second, point[second])
            ):
                yield (*point[:first], one, *point[first + 1 : second], other, *point[second + 1 :])

    def _scaled(self, points: Sequence[_Indices]) -> Array:
        ends = [max(len(axis) - 1, 1) for axis in self._axes]
        return np.asarray(np.array(points, float).reshape(-1, len(ends)) / ends)

    def _steps(self, axis: int, index: int) -> list[int]:
        count = len(self._axes[axis])
        near = (index + 1, index - 1) if self._is_ordered[axis] else range(count)
        return [each for each in near if 0 <= each < count and each != index]

    def _at_random(self) -> Iterator[_Indices]:
        for _ in range(_RANDOM_DRAWS):
            yield tuple(self._rng.randrange(len(axis)) for axis in self._axes)
