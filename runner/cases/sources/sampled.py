"""Rows drawn from `seed`, for the key `sample`."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from runner.backends.acl.chips import model_chip
from runner.cases.admission import tensor_bytes
from runner.cases.case import Job, make_case
from runner.cases.sources.edges import dealt, edge_sizes, units_of
from runner.config.domains import Domain, FloatSpan, Lists, sampled_domains
from runner.config.model import SampleSpec
from runner.config.origins import BadKeyError
from runner.config.parameters import defaults_of
from runner.dtypes import parse_dtype
from runner.errors import SkippedError

_FRUITLESS_DRAWS = 3000  # in a row, after which no further row is taken to exist
_GRID_POINTS_TRIED = 16
_PATIENCE = 300  # draws before the first row, within which each dtype must show that it can run at all


@dataclass(frozen=True)
class SampledRows:
    """`others` are the values that `grid`, `params` and `tune` will cross each row with."""

    job: Job
    spec: SampleSpec
    dtypes: Sequence[str]
    others: Sequence[Mapping[str, Any]]
    key: str = "sample"

    def count(self, dtypes: int) -> int:
        return self.spec.count * dtypes

    def __iter__(self) -> Iterator[Mapping[str, Any]]:
        domains = sampled_domains(self.job.settings)
        if not self.spec.params:
            raise BadKeyError("sample.params", "is empty. Name some, as in {n: {min: 1, max: 100000}}.")
        return itertools.islice(self._admitted(domains), self.spec.count)

    def _admitted(self, domains: Mapping[str, Domain]) -> Iterator[dict[str, Any]]:
        # A dtype that `requires` rules out altogether must not rule out every row.
        dtypes = [
            dtype
            for dtype in self.dtypes
            if any(not self._refusal(row, dtype) for row in itertools.islice(self._draws(domains), _PATIENCE))
        ]
        seen: set[str] = set()
        found, fruitless, refusal = 0, 0, None
        for row in self._draws(domains):
            fruitless += 1
            if fruitless > _FRUITLESS_DRAWS:
                break
            if repr(row) not in seen:
                seen.add(repr(row))
                refusal = next(
                    filter(None, (self._refusal(row, each) for each in dtypes or self.dtypes)), None
                )
                if refusal is None:
                    found, fruitless = found + 1, 0
                    yield row
        if not found:
            raise BadKeyError("sample", f"none of {len(seen):,} rows can run. The last: {refusal}")

    def _refusal(self, row: Mapping[str, Any], dtype: str) -> str | None:
        """Why no impl can run the row, or None if one can."""
        settings, problem = self.job.settings, ""
        for other, impl in itertools.product(
            self.others[:_GRID_POINTS_TRIED], settings.impls or settings.op.impls
        ):
            try:
                size = tensor_bytes(self.job, make_case(self.job, impl, dtype, {**row, **other}))
            except SkippedError as error:
                problem = f"it {error}. Change sample.params, or give a span a `step`."
            except BadKeyError as error:
                problem = f"{error.key}: {error.problem}"
            else:
                if size <= self.spec.max_mib * 2**20:
                    return None
                problem = f"its tensors take {size / 2**20:,.0f} MiB. Raise sample.max_mib, or lower a min."
        return problem

    def _draws(self, domains: Mapping[str, Domain]) -> Iterator[dict[str, Any]]:
        """First everything at its least, then each span at its most, and then at random."""
        streams = {name: self._values(name, domain) for name, domain in domains.items()}
        least = {name: _limit(domain, 0) for name, domain in domains.items()}
        yield least
        for name, domain in domains.items():
            yield least | {name: _limit(domain, -1)}
        while True:
            yield {name: next(stream) for name, stream in streams.items()}

    def _values(self, name: str, domain: Domain) -> Iterator[Any]:
        """Each parameter has its own stream, so that adding one leaves the others' values alone."""
        rng = Random(f"{self.job.settings.seed} {name}")
        if isinstance(domain, FloatSpan):
            return (_float_in(domain, rng) for _ in itertools.count())
        if isinstance(domain, Lists):
            sizes = edge_sizes(domain.sizes, self._units(), rng)
            short = edge_sizes(domain.sizes[:8], (), rng)
            return (_shape(rank, sizes, short, rng) for rank in dealt(domain.ranks, rng))
        return edge_sizes(domain, self._units(), rng) if isinstance(domain, range) else dealt(domain, rng)

    def _units(self) -> list[int]:
        """By the op's dtypes, so that running fewer of them draws the same rows."""
        settings = self.job.settings
        op, chip = settings.op, model_chip(settings.chip)
        own = {
            name: value
            for name, value in (defaults_of(op) | (settings.params or {})).items()
            if name not in op.params
        }
        tiles = [value for value in own.values() if type(value) is int]
        sizes = [parse_dtype(name).nbytes(1) for name in op.dtypes or self.dtypes]
        return units_of(sizes, [chip.vector_cores], tiles)


def _limit(domain: Domain, end: int) -> Any:
    if isinstance(domain, FloatSpan):
        return (domain.low, domain.high)[end]
    if isinstance(domain, Lists):
        rank = max(domain.ranks) if end else min(domain.ranks)
        return [domain.sizes[end if axis == rank - 1 else 0] for axis in range(rank)]
    return domain[end]


def _float_in(span: FloatSpan, rng: Random) -> float:
    if span.low > 0:
        drawn = math.exp(rng.uniform(math.log(span.low), math.log(span.high)))
    else:
        drawn = rng.uniform(span.low, span.high)
    return min(max(float(f"{drawn:.4g}"), span.low), span.high)


def _shape(rank: int, sizes: Iterator[int], short: Iterator[int], rng: Random) -> list[int]:
    """At most two axes are long, or hardly a shape of high rank would fit the memory."""
    long = rng.sample(range(rank), min(rank, rng.choice([1, 2])))
    return [next(sizes if axis in long else short) for axis in range(rank)]
