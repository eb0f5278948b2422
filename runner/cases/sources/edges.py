"""Draws sizes from where kernels break: the limits, a unit's multiples and their neighbours, primes."""

from __future__ import annotations

import bisect
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from random import Random
from typing import TypeVar

_BLOCK_BYTES, _REPEAT_BYTES = 32, 256  # of a copy, and of one step of a vector instruction
_TILES = tuple(1 << bits for bits in range(7, 14))  # in elements
_MAX_REPEATS = 255  # of one vector instruction
_SMALL = 40  # sizes up to here leave cores idle, or fill less than a block
_LARGEST_PRIME = 1 << 32  # beyond it, trial division is slow
_Card = TypeVar("_Card")


def units_of(element_bytes: Iterable[int], cores: Sequence[int], tiles: Iterable[int] = ()) -> list[int]:
    """`tiles` are the kernel's own sizes, as far as its parameters tell."""
    blocks = {_BLOCK_BYTES // size for size in element_bytes}
    repeats = {block * _REPEAT_BYTES // _BLOCK_BYTES for block in blocks}
    own = {tile for tile in tiles if tile > 1}
    for_each_core = {count * unit for count in cores for unit in (1, max(blocks), *own)}
    longest = {repeat * _MAX_REPEATS for repeat in repeats}
    return sorted(blocks | repeats | own | for_each_core | longest | set(_TILES))


def dealt(cards: Sequence[_Card], rng: Random) -> Iterator[_Card]:
    """Every card once before any comes again, so that a short sample leaves out no kind."""
    while True:
        yield from rng.sample(cards, len(cards))


def edge_sizes(span: range, units: Sequence[int], rng: Random) -> Iterator[int]:
    """Without end. Each octave is about as likely as the next, so small sizes are likelier than large."""
    if len(span) <= _SMALL:
        return dealt(span, rng)
    low, high = span[0], span[-1]
    cards: list[Callable[[], int]] = [
        partial(_near_multiple, unit, offset, low, high, rng)
        for unit in units
        for offset in (-1, 0, 1)
        if unit + offset <= high
    ]
    share = max(len(cards) // 8, 2)
    cards += [partial(int, size) for size in (low, low + 1, high - 1, high, *[1] * (low < 1 < high))]
    cards += [partial(rng.randint, low, low + _SMALL)] * share
    cards += [lambda: _prime_from(_scattered(low, high, rng))] * share
    cards += [partial(_scattered, low, high, rng)] * share
    cards += [partial(rng.randint, low, high)] * (share // 2)
    return (span[min(bisect.bisect_left(span, card()), len(span) - 1)] for card in dealt(cards, rng))


def _scattered(low: int, high: int, rng: Random) -> int:
    if low < 0:
        return rng.choice([-1, 1]) * _scattered(0, max(-low, high), rng)
    return max(int(math.exp(rng.uniform(math.log(low + 1), math.log(high + 2)))) - 1, low)


def _near_multiple(unit: int, offset: int, low: int, high: int, rng: Random) -> int:
    first = max(-(-(low - offset) // unit), 1)
    return _scattered(first, max((high - offset) // unit, first), rng) * unit + offset


def _prime_from(number: int) -> int:
    while 2 < number < _LARGEST_PRIME and not all(number % each for each in range(2, math.isqrt(number) + 1)):
        number += 1
    return number
