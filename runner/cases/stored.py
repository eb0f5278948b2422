"""The cases of a stored sweep's rows, also those that a search added, which no config expands to."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from runner.cases.case import Case, Job, make_case
from runner.errors import ConfigError
from runner.results.row import Row
from runner.results.store import read_rows


def selector_of(row: Row) -> str:
    """The value of the key `case` that chooses this row alone in its job."""
    with_twin = re.search(r" case=(\w+\.\d+) job=\d+$", row.repro or "")
    return with_twin[1] if with_twin else row.case_id


def rows_chosen_by(folder: Path, selector: str | None, job: str | None = None) -> list[Row]:
    """All the rows, or those of the one case that the keys `case` and `job` name."""
    start, _, twin = (selector or "").partition(".")
    rows = [
        row
        for row in read_rows(folder)
        if row.case_id.startswith(start) and job in (None, str(row.job))
        if not twin or selector_of(row).endswith(f".{twin}")
    ]
    if selector and len({row.case_id for row in rows}) != 1:
        count = "several cases" if rows else "no case"
        raise ConfigError(
            f"case: {folder} has {count} whose id starts with '{selector}'. Copy it from `case_id`."
        )
    return rows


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
