"""Shrinks a sweep's first failure to the smallest case that fails for the same reason."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from runner.analysis.display import plural, printable
from runner.backends.acl.chips import model_chip
from runner.cases.admission import tensor_bytes
from runner.cases.case import Case, make_case
from runner.config.domains import Domain, FloatSpan, Lists, sampled_domains, tuned_values
from runner.config.origins import BadKeyError
from runner.errors import ConfigError, SkippedError
from runner.results.row import RAN_RIGHT, Row, Slot
from runner.search.smallest import Point, Shrinker, neighbours, numbers_in
from runner.terminal.table import print_unwrapped, print_wrapped

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console

    from runner.api import Runner

_TRIES_FOR_A_PASS = 10  # of the whole number, kept for finding the nearest case that passes


def has_failed(status: str) -> bool:
    return status not in (*RAN_RIGHT, "skipped")


def reason_of(row: Row) -> tuple[Any, ...]:
    refusal = _gist(row.message or "") if row.status in ("error", "unsupported") else None
    return row.status, row.reason, row.stage, row.hazard, row.error_code, refusal


def _gist(message: str) -> str:
    """What tells one error from another of its stage: the source lines, or else the words without sizes."""
    lines = (line for line in message.splitlines() if not line.startswith("Expected"))  # by its row
    if places := re.findall(r"\w+\.[a-z]+:\d+", message):
        return " ".join(dict.fromkeys(places))
    return re.sub(r"0x[\da-f]+|[^a-zA-Z]+", "", next(lines, ""))


class Shrink:
    def __init__(self, runner: Runner) -> None:
        self.cases: list[Case] = []
        self._runner = runner
        self._rows: dict[Slot, Row] = {}
        self._first: Case | None = None
        self._smallest: Case | None = None
        self._passing: Case | None = None
        self._is_proved = False

    def run(self) -> bool:
        for case in self._runner.plan.cases:
            if has_failed(self._try(case).status):
                self._first = self._smallest = case
                self._shrink(case)
                break
        return True

    def _try(self, case: Case) -> Row:
        if case.slot not in self._rows:
            self._rows[case.slot] = (
                self._runner.stored(case) or self._runner.evaluate([case], in_turns=False)[0]
            )
            self.cases.append(case)
        return self._rows[case.slot]

    def _shrink(self, first: Case) -> None:
        job = next(job for job in self._runner.plan.jobs if job.number == first.job)
        domains = sampled_domains(job.settings) | tuned_values(job.settings)
        row, before = replace(first.row, expect=None), len(self.cases) - 1
        tries = job.settings.shrink or 0

        def allowed(point: Point) -> bool:
            changed = [name for name in domains if point.get(name) != first.params.get(name)]
            try:
                tensor_bytes(job, make_case(job, first.impl, first.dtype, point))
            except (SkippedError, BadKeyError):
                return False
            return all(_holds(domains[name], point[name]) for name in changed)

        def tried(point: Point) -> tuple[Case, Row | None]:
            case = self._runner.case(first.impl, first.dtype, point, job, row)
            try:
                self._runner.inspect([case])
            except ConfigError:  # such as an argument that no longer fits
                return case, None
            return case, self._try(case)

        def fails(point: Point) -> bool:
            case, result = tried(point)
            if result is None or reason_of(result) != reason_of(self._rows[first.slot]):
                return False
            self._smallest = case
            return True

        known = {name: _whole_values(domain) for name, domain in domains.items()}
        units = [model_chip(job.settings.chip).vector_cores]
        kept = min(_TRIES_FOR_A_PASS, tries // 4)
        shrinker = Shrinker(dict(first.params), fails, allowed, tries - 1 - kept, units, known)
        shrinker.run()
        self._is_proved = shrinker.is_proved
        for point in filter(allowed, neighbours(shrinker.best)):
            if len(self.cases) - before >= tries or (
                (result := tried(point)[1]) and result.status in RAN_RIGHT
            ):
                break
        passing = [case for case in self.cases[before:] if self._rows[case.slot].status in RAN_RIGHT]
        self._passing = min(passing, key=lambda case: _distance(case, shrinker.best), default=None)
        assert self._smallest is not None
        self._runner.choose([self._rows[self._smallest.slot]])

    def sum_up(self, results: pd.DataFrame, console: Console) -> None:
        console.print()
        if self._first is None or self._smallest is None:
            print_wrapped(console, "No case fails now, so there is nothing to shrink.", "bold")
            if self._runner.plan.jobs[0].settings.timing.timer == "none":
                print_wrapped(console, "If it failed while it was timed, add timing.timer=event.")
            return
        row = self._rows[self._smallest.slot]
        verdict = " ".join(filter(None, [row.status, row.reason or row.stage, row.hazard]))
        proof = "no smaller case fails so" if self._is_proved else "a smaller one may exist"
        lines = {
            "From:": self._first.describe(),
            "Smallest:": f"{self._smallest.describe()} ({plural(len(self.cases), 'case')} tried; {proof})",
            "Passes:": self._passing.describe() if self._passing else "none of the cases tried",
        }
        for label, text in lines.items():
            print_wrapped(
                console, f"{label:10}{printable(text)}", "bold" * (label == "Smallest:"), hanging=10
            )
        console.print()
        print_wrapped(console, verdict, "red")
        print_wrapped(console, printable(row.message or ""), indent=2)
        print_unwrapped(console, f"  {printable(row.repro or '')}", "cyan")
        console.print()


def _holds(domain: Domain, value: Any) -> bool:
    if isinstance(domain, Lists):
        return len(value) in domain.ranks and all(size in domain.sizes for size in value)
    return isinstance(domain, FloatSpan) or value in domain


def _whole_values(domain: Domain) -> Sequence[int]:
    values = domain.sizes if isinstance(domain, Lists) else () if isinstance(domain, FloatSpan) else domain
    return values if isinstance(values, range) else sorted(each for each in values if type(each) is int)


def _distance(case: Case, point: Point) -> tuple[int, int]:
    """How many numbers differ, and by how much."""
    pairs = itertools.zip_longest(
        numbers_in(dict(case.params)).values(), numbers_in(point).values(), fillvalue=0
    )
    gaps = [abs(own - other) for own, other in pairs if own != other]
    return len(gaps), sum(gaps)
