"""Cases that a search added to a stored sweep, which no config expands to."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from runner.cases.case import Case, Job, make_case
from runner.results.row import Row
from runner.results.store import read_rows


def tried_cases(
    folder: Path, jobs: Sequence[Job], planned: Sequence[Case], wanted: Callable[[Row], bool]
) -> list[Case]:
    """Each takes its job and its row of `shapes` from the planned case that it is most like."""
    by_number = {job.number: job for job in jobs}
    known = {case.case_id for case in planned}
    found: dict[str, Case] = {}
    for row in read_rows(folder):
        if row.case_id in known or not wanted(row):
            continue
        related = [
            case
            for case in planned
            if (by_number[case.job].settings.op.name, case.impl) == (row.op, row.impl)
        ]
        if related:
            base = max(related, key=lambda case: _likeness(case, row))
            values = {name: row.params.get(name) for name in base.params}
            case = make_case(by_number[base.job], row.impl, row.dtype, values, replace(base.row, expect=None))
            found.setdefault(row.case_id, replace(case, position=len(planned) + len(found)))
    return [case for case_id, case in found.items() if case.case_id == case_id]


def _likeness(case: Case, row: Row) -> tuple[bool, bool, bool, int]:
    equal = sum(value == row.params.get(name) for name, value in case.params.items())
    return case.job == row.job, case.dtype == row.dtype, case.row.name == row.name, equal
