"""Pairs the cases of two sweeps and judges each pair."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from runner.analysis.display import value_text
from runner.analysis.interval import DEFAULT_THRESHOLD, Ratio, Verdict, time_ratio
from runner.analysis.records import Record, distinct, group_by, param_columns
from runner.results.row import RAN_RIGHT

# Where a sweep has several rows of one case, these pair them, in this order.
_SETTINGS = ("name", "model", "timer", "cache", "statistic", "seed", "golden", "rule", "tag", "variant")
_BACKENDS = {"backend": "backends"}
_CONDITIONS = {"device": "devices", "ranks": "numbers of ranks"}
_METHODS = {"timer": "timers", "cache": "cache modes"}


@dataclass(frozen=True)
class Pair:
    a: Record
    b: Record
    ratio: Ratio | None  # None unless both were timed, and on the same model or on none
    verdict: Verdict | None
    unconfirmed: str | None = None  # why it could not be timed again, if that was asked for

    @property
    def can_be_confirmed(self) -> bool:
        both_ran = self.a["status"] in RAN_RIGHT and self.b["status"] in RAN_RIGHT
        return both_ran and all(self.a[name] == self.b[name] for name in ("model", "ranks"))


@dataclass(frozen=True)
class Comparison:
    pairs: list[Pair]
    only_a: list[Record]
    only_b: list[Record]
    is_confirmed: bool = False  # the ratios come from timing both builds again, in turns

    @property
    def unconfirmed(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.unconfirmed]

    @property
    def slower(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.verdict == "slower"]

    @property
    def across_models(self) -> list[Pair]:
        """Those that were timed, but whose times mean different things."""
        timed = [pair for pair in self.pairs if pair.a["time_us"] and pair.b["time_us"]]
        return [pair for pair in timed if pair.a["model"] != pair.b["model"]]

    @property
    def changed(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.a["status"] != pair.b["status"]]

    @property
    def new_failures(self) -> list[Record]:
        """B's failures that did not fail in A, including those that A did not have."""
        broken = [pair.b for pair in self.pairs if pair.a["accepted"] and _ended_otherwise(pair)]
        return [record for record in [*broken, *self.only_b] if not record["accepted"]]

    @property
    def no_longer_run(self) -> list[Record]:
        """B's accepted rows, such as skipped ones, of cases that ran in A on the same backend."""
        return [
            pair.b
            for pair in self.changed
            if pair.a["status"] in RAN_RIGHT and pair.b["status"] not in RAN_RIGHT and pair.b["accepted"]
            if pair.a["backend"] == pair.b["backend"]
        ]

    @property
    def is_worse(self) -> bool:
        return bool(self.slower or self.new_failures or self.no_longer_run)

    @property
    def differences(self) -> list[str]:
        """What differs between the sweeps besides the code, such as `timers (event and wall)`."""
        timed = [pair for pair in self.pairs if pair.ratio and not _moved_off_stream(pair.a, pair.b)]
        found = []
        checks = [(_BACKENDS, self.pairs), (_CONDITIONS, self.pairs), (_METHODS, timed)]
        for nouns, pairs in checks[:1] if self.is_confirmed else checks:
            for name, noun in nouns.items():
                values = ((pair.a[name], pair.b[name]) for pair in pairs)
                unlike = next((each for each in values if None not in each and each[0] != each[1]), None)
                if unlike:
                    found.append(f"{noun} ({value_text(unlike[0])} and {value_text(unlike[1])})")
        return found

    @property
    def unlike_evictions(self) -> tuple[str, str] | None:
        """How A and B emptied the cache, if that differs. Rows without the column always filled a buffer."""
        cold = (pair for pair in self.pairs if pair.ratio and pair.a["cache"] == pair.b["cache"] == "cold")
        methods = ((pair.a["eviction"] or "fill", pair.b["eviction"] or "fill") for pair in cold)
        return next((each for each in methods if each[0] != each[1]), None)


def compare(a: Sequence[Record], b: Sequence[Record], threshold: float = DEFAULT_THRESHOLD) -> Comparison:
    """The records need their samples. Pairs come in B's order."""
    kernels_a, kernels_b = group_by(a, ["op", "impl"]), group_by(b, ["op", "impl"])
    matches: list[tuple[Record, Record]] = []
    for kernel in kernels_a.keys() & kernels_b.keys():
        rows_a, rows_b = kernels_a[kernel], kernels_b[kernel]
        key = ["dtype", *set(param_columns(rows_a)) & set(param_columns(rows_b))]
        cases_b = group_by(rows_b, key)
        for case, rows in group_by(rows_a, key).items():
            matches += _match(rows, cases_b.get(case, []), _SETTINGS)
    matches += list(_retuned(a, b, matches))
    order = {id(record): index for index, record in enumerate(b)}
    matches.sort(key=lambda match: order[id(match[1])])
    matched_a, matched_b = ({id(match[side]) for match in matches} for side in (0, 1))
    return Comparison(
        pairs=[_judge(*match, threshold) for match in matches],
        only_a=[record for record in a if id(record) not in matched_a],
        only_b=[record for record in b if id(record) not in matched_b],
    )


def _retuned(
    a: Sequence[Record], b: Sequence[Record], matches: Sequence[tuple[Record, Record]]
) -> Iterator[tuple[Record, Record]]:
    """A new value of an impl's own parameter, such as a tile, changes the kernel and not the problem."""
    matched = {id(record) for match in matches for record in match}
    problems_a, problems_b = (group_by(side, ["impl", "problem_id"]) for side in (a, b))
    for problem in problems_a.keys() & problems_b.keys():
        sides = problems_a[problem], problems_b[problem]
        is_one_case = all(len(distinct(rows, "case_id")) == 1 for rows in sides)
        if is_one_case and matched.isdisjoint(map(id, sides[0])):
            yield from _match(*sides, _SETTINGS)


def _match(
    a: Sequence[Record], b: Sequence[Record], settings: Sequence[str]
) -> Iterator[tuple[Record, Record]]:
    """Rows that no setting tells apart differ in a parameter that one side lacks: each meets each."""
    if not settings or len(a) * len(b) <= 1:
        yield from itertools.product(a, b)
        return
    name, rest = settings[0], settings[1:]
    shared = [value for value in distinct(a, name) if value in distinct(b, name)]
    if not shared or any(record[name] is None for record in [*a, *b]):
        yield from _match(a, b, rest)
        return
    for value in shared:
        yield from _match([x for x in a if x[name] == value], [x for x in b if x[name] == value], rest)


def _ended_otherwise(pair: Pair) -> bool:
    """A row with `expect` can stop meeting it and keep its status."""
    return bool(pair.a["status"] != pair.b["status"] or pair.b["expect"])


def _judge(a: Record, b: Record, threshold: float) -> Pair:
    ratio = time_ratio(a, b) if a["model"] == b["model"] else None
    if ratio is None:
        return Pair(a, b, None, None)
    return Pair(a, b, ratio, "inconclusive" if _moved_off_stream(a, b) else ratio.verdict(threshold))


def _moved_off_stream(a: Record, b: Record) -> bool:
    """The timers differ because one launcher left its stream, not because the sweeps asked for it."""
    return a["timer"] != b["timer"] and any("off_stream" in (row["warnings"] or ()) for row in (a, b))
