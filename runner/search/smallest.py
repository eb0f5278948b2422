"""Finds the smallest values that fail, where failing need not be monotonic in any of them.

Smaller means a smaller product of the whole numbers, then fewer of them, then smaller earlier ones.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

Point = dict[str, Any]
Place = tuple[Any, ...]  # a parameter's name, then the indices into its list

_POWERS = tuple(1 << bits for bits in range(1, 41))
_STEPS_TO_ALLOWED = 32
_MOST_ENUMERATED = 5000


class _OutOfTriesError(Exception):
    pass


def numbers_in(value: Any, place: Place = ()) -> dict[Place, int]:
    """The positive whole numbers. Zero and below usually mean "choose for me", or count from the end."""
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {at: number for key, item in items for at, number in numbers_in(item, (*place, key)).items()}
    return {place: value} if type(value) is int and value > 0 else {}


def with_numbers(value: Any, numbers: Mapping[Place, int], place: Place = ()) -> Any:
    if isinstance(value, dict):
        return {key: with_numbers(item, numbers, (*place, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [with_numbers(item, numbers, (*place, index)) for index, item in enumerate(value)]
    return numbers.get(place, value)


def size_of(point: Point) -> tuple[int, int, list[int]]:
    numbers = list(numbers_in(point).values())
    return math.prod(numbers), len(numbers), numbers


class Shrinker:
    """`fails` costs a try, and `allowed` nothing. `known` has values that a parameter is confined to."""

    def __init__(
        self,
        start: Point,
        fails: Callable[[Point], bool],
        allowed: Callable[[Point], bool],
        tries: int,
        units: Sequence[int] = (),
        known: Mapping[str, Sequence[int]] | None = None,
    ) -> None:
        self.best = start
        self.is_proved = False  # every smaller point with as many numbers has been tried
        self._fails = fails
        self._allowed = allowed
        self._tries_left = tries
        self._units = units
        self._known = known or {}
        self._tried = {repr(start)}
        self._is_allowed: dict[str, bool] = {}

    def run(self) -> None:
        """Cheap steps come first, and after any gain they come again."""
        steps = (self._to_least, self._drop_items, self._bisect_each, self._try_all, self._scale_pairs)
        with suppress(_OutOfTriesError):
            while not self.is_proved:
                before = self.best
                for step in (*steps, self._try_edges, self._keep_remainders, self._trade_pairs):
                    step()
                    if self.best is not before or self.is_proved:
                        break
                else:
                    return

    @property
    def _numbers(self) -> dict[Place, int]:
        return numbers_in(self.best)

    def _admits(self, point: Point) -> bool:
        if (text := repr(point)) not in self._is_allowed:
            self._is_allowed[text] = self._allowed(point)
        return self._is_allowed[text]

    def _take(self, point: Point) -> bool:
        """Whether the point is smaller and fails, which makes it the best."""
        if repr(point) in self._tried or size_of(point) >= size_of(self.best) or not self._admits(point):
            return False
        if self._tries_left <= 0:
            raise _OutOfTriesError
        self._tries_left -= 1
        self._tried.add(repr(point))
        if self._fails(point):
            self.best = point
        return self.best is point

    def _at(self, group: Sequence[Place], number: int) -> Point:
        point: Point = with_numbers(self.best, dict.fromkeys(group, number))
        return point

    def _allowed_from(self, group: Sequence[Place], number: int) -> int:
        """The next number that is allowed, or the present one."""
        present, number = self._numbers[group[0]], max(number, 1)
        near = range(number, number + _STEPS_TO_ALLOWED)
        multiples = [-(-number // unit) * unit for unit in self._moduli(group)]
        listed = itertools.islice((each for each in self._known.get(group[0][0], ()) if each >= number), 1)
        for candidate in sorted({*near, *multiples, *listed}):
            if candidate < present and self._admits(self._at(group, candidate)):
                return candidate
        return present

    def _set(self, group: Sequence[Place], number: int) -> bool:
        return self._take(self._at(group, self._allowed_from(group, number)))

    def _groups(self) -> Iterator[list[Place]]:
        """Equal numbers together, since shapes must often agree, and then each alone. Small ones first."""
        for number in sorted(set(self._numbers.values()) - {1}):
            equal = [place for place, each in self._numbers.items() if each == number]
            for group in [equal, *([place] for place in equal if len(equal) > 1)]:
                if len({self._numbers[place] for place in group}) == 1:
                    yield group

    def _moduli(self, group: Sequence[Place]) -> list[int]:
        present = self._numbers[group[0]]
        others = {*self._units, *(each for place, each in self._numbers.items() if place not in group)}
        return sorted(each for each in {*_POWERS, *others} if 1 < each < present)

    def _to_least(self) -> None:
        for group in self._groups():
            self._set(group, 1)

    def _drop_items(self) -> None:
        """From all the lists at once, counting from their ends as broadcasting does, and from each alone."""
        lists = [name for name, value in self.best.items() if isinstance(value, list) and numbers_in(value)]
        for names in [lists, *([name] for name in lists)]:
            for back in range(max((len(self.best[name]) for name in names), default=0), 0, -1):
                long = {name: self.best[name] for name in names if len(self.best[name]) >= max(back, 2)}
                self._take(
                    self.best
                    | {name: each[:-back] + each[len(each) - back + 1 :] for name, each in long.items()}
                )

    def _bisect_each(self) -> None:
        for group in self._groups():
            if not self._set(group, 2):
                self._bisect(group, 1)

    def _bisect(self, group: Sequence[Place], step: int) -> None:
        """Over the numbers with the same remainder by `step`, halving the logarithm while far apart."""
        low = 0
        while (high := self._numbers[group[0]]) - step > low:
            middle = math.isqrt(max(low, 1) * high) if high > 4 * max(low, step) else (low + high) // 2
            middle = min(max(middle, low + 1) + (high - max(middle, low + 1)) % step, high - step)
            if not self._set(group, middle):
                low = middle

    def _try_all(self) -> None:
        """Settles the matter, once so few smaller points are left."""
        places, (product, *_) = list(self._numbers), size_of(self.best)
        every = list(itertools.islice(_factors(len(places), product), _MOST_ENUMERATED + 1))
        if len(every) > _MOST_ENUMERATED:
            return
        points = (with_numbers(self.best, dict(zip(places, each, strict=True))) for each in every)
        smaller = (
            each for each in points if size_of(each) < size_of(self.best) and repr(each) not in self._tried
        )
        untried = list(itertools.islice(filter(self._admits, smaller), self._tries_left + 1))
        if len(untried) <= self._tries_left:
            any(map(self._take, sorted(untried, key=size_of)))
            self.is_proved = True

    def _pairs(self) -> list[tuple[Place, Place]]:
        places = sorted(
            (place for place, each in self._numbers.items() if each > 1), key=self._numbers.__getitem__
        )
        return list(itertools.combinations(places, 2))

    def _scale_pairs(self) -> None:
        """A size and the tile or the cores that divide it may have to shrink together."""
        for unit_place, size_place in self._pairs():
            unit, size = self._numbers[unit_place], self._numbers[size_place]
            count, rest = divmod(size, unit)
            for wanted in sorted({1, 2, 3, unit // 2} - {0}):
                new = self._allowed_from([unit_place], wanted)
                for each in sorted(
                    {count * new + min(rest, 1), (count + 1) * new - (unit - rest), size * new // unit}
                ):
                    if each > 0 and self._take(with_numbers(self.best, {unit_place: new, size_place: each})):
                        return

    def _edges(self, group: Sequence[Place]) -> list[int]:
        present, moduli = self._numbers[group[0]], self._moduli(group)
        edges = {unit + offset for unit in moduli for offset in (-1, 0, 1)}
        edges |= {present % unit + extra for unit in moduli for extra in (0, unit)}
        edges |= {present // factor for factor in range(2, 64) if present % factor == 0}
        return sorted(edges - {0})

    def _try_edges(self) -> None:
        for group in self._groups():
            if any(self._set(group, edge) for edge in self._edges(group)):
                return

    def _keep_remainders(self) -> None:
        for group in self._groups():
            present, moduli = self._numbers[group[0]], self._moduli(group)
            by_core = {unit * power for unit in moduli if unit not in _POWERS for power in _POWERS}
            for step in [
                *reversed(moduli),
                *sorted((each for each in by_core if each < present), reverse=True),
            ]:
                if self._set(group, present - step):
                    return self._bisect(group, step)
        return None

    def _trade_pairs(self) -> None:
        """Lowers one number although that passes, and looks for where another makes it fail again."""
        for pair in self._pairs():
            for lowered, other in (pair, pair[::-1]):
                for wanted in (1, 2, 3):
                    new = self._allowed_from([lowered], wanted)
                    most = self._numbers[lowered] * self._numbers[other] // new
                    for each in (
                        [most, most - 1, *self._edges([other])] if new < self._numbers[lowered] else ()
                    ):
                        if self._take(with_numbers(self.best, {lowered: new, other: each})):
                            return


def _factors(count: int, most: int) -> Iterator[tuple[int, ...]]:
    """All tuples of positive numbers whose product is at most `most`."""
    if count == 0:
        yield ()
        return
    for first in range(1, most + 1):
        for rest in _factors(count - 1, most // first):
            yield first, *rest


def neighbours(point: Point) -> Iterator[Point]:
    """The nearest first, and downwards before upwards."""
    for distance in (1, 2, 3, *(power for power in _POWERS[:16] if power > 3)):
        for sign, (place, number) in itertools.product((-1, 1), numbers_in(point).items()):
            if number + sign * distance > 0:
                yield with_numbers(point, {place: number + sign * distance})
