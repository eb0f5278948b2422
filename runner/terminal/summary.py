"""What a sweep prints when it ends."""

from __future__ import annotations

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from runner.analysis.columns import Column, result_columns
from runner.analysis.display import name_cases, plural, printable, value_text, verdict_text
from runner.analysis.facts import (
    ADVICE,
    accepted_without_running,
    group_findings,
    group_warnings,
    nothing_ran,
    status_counts,
    sweep_facts,
    warning_details,
)
from runner.analysis.records import Record, distinct, label_columns
from runner.analysis.support import Cell, support_matrix
from runner.terminal.table import STYLES, print_table, print_unwrapped, print_wrapped

# Together these keep the summary of any sweep to a few screens. `show` has no limits.
_MAX_ROWS = 100
_ROWS_WHEN_CUT = 30
_MAX_GROUPS = 8
_MAX_CASES_NAMED = 3
_MAX_MESSAGE_LINES = 16


def print_summary(records: Sequence[Record], console: Console, matrix: bool = False) -> None:
    if not records:
        print_wrapped(console, "No case has finished.")
        return
    labels = label_columns(records)
    console.print()
    print_heading(records, console)
    if not matrix or distinct(records, "time_us"):
        shown = records if len(records) <= _MAX_ROWS else records[:_ROWS_WHEN_CUT]
        console.print()
        print_table(result_columns(shown, labels), console)
        if len(shown) < len(records):
            more = plural(len(records) - len(shown), "more row")
            print_wrapped(console, f"... and {more}. See them all: python -m runner show", "dim")
    print_findings(records, labels, console, brief=True)
    if matrix:
        print_matrix(records, console)
    print_counts(records, console)


def print_heading(records: Sequence[Record], console: Console) -> None:
    for key, text in sweep_facts(records):
        print_wrapped(console, f"{key + ':':9}{text}", "bold" if key == "Backend" else "", hanging=9)


def print_findings(records: Sequence[Record], labels: Sequence[str], console: Console, brief: bool) -> None:
    """Failures with their repro commands, why cases did not run, and warnings with advice."""
    failures = [record for record in records if not record["accepted"]]
    print_failures("Failures", failures, labels, console, brief)
    print_failures("Accepted without passing", accepted_without_running(records), labels, console, brief)
    _print_warnings(records, labels, console)


def print_failures(
    heading: str, records: Sequence[Record], labels: Sequence[str], console: Console, brief: bool
) -> None:
    if not records:
        return
    groups = group_findings(records)[: _MAX_GROUPS if brief else None]
    console.print()
    print_wrapped(console, f"{heading} ({len(records):,})", "bold")
    for group in groups:
        _print_group(group, labels, console, brief)
    if left := len(records) - sum(map(len, groups)):
        command = "python -m runner show" + " --failures" * (not records[0]["accepted"])
        print_wrapped(console, f"... and {left:,} more. See them all: {command}", "dim")


def print_matrix(records: Sequence[Record], console: Console) -> None:
    matrix = support_matrix(records)
    names = Column("op", "op", list(matrix.rows), is_label=True)
    blocks: list[list[Column]] = [[]]
    room = console.width - max(map(len, names.cells))
    for index, dtype in enumerate(matrix.dtypes):
        column = Column(dtype, dtype, [_cell_text(cells[index]) for cells in matrix.rows.values()])
        if blocks[-1] and sum(map(_matrix_width, [*blocks[-1], column])) > room:
            blocks.append([])
        blocks[-1].append(column)
    for block in blocks:
        console.print()
        print_table([names, *block], console)


def print_counts(records: Sequence[Record], console: Console) -> None:
    counts = [
        Text(f"{count:,} {value_text(status)}", STYLES.get(status, ""))
        for status, count in status_counts(records).items()
    ]
    console.print()
    console.print(Text(f"{plural(len(records), 'case')}: ") + Text(", ").join(counts))
    if alarm := nothing_ran(records):
        print_wrapped(console, alarm, "bold reverse yellow")


def _print_group(group: Sequence[Record], labels: Sequence[str], console: Console, brief: bool) -> None:
    first = group[0]
    cases = name_cases(group, labels, _MAX_CASES_NAMED if brief or first["accepted"] else len(group))
    print_wrapped(console, f"{verdict_text(first)}: {cases}", STYLES.get(first["status"], ""), 2, hanging=4)
    lines = printable(first["message"] or "").splitlines()
    if brief and len(lines) > _MAX_MESSAGE_LINES:
        half = _MAX_MESSAGE_LINES // 2
        lines = [*lines[:half], f"... {plural(len(lines) - 2 * half, 'line')} left out ...", *lines[-half:]]
    print_wrapped(console, "\n".join(lines), indent=4)
    for line in printable(first["source_lines"] or "").splitlines():
        print_unwrapped(console, f"    {line}", "" if line.startswith(">") else "dim")
    for record in group[:1] if brief else group:
        if record["repro"] and not record["accepted"]:
            print_unwrapped(console, f"    {printable(record['repro'])}", "cyan")


def _print_warnings(records: Sequence[Record], labels: Sequence[str], console: Console) -> None:
    warned = group_warnings(records)
    if warned:
        console.print()
        print_wrapped(console, "Warnings", "bold")
    for warning, rows in warned.items():
        cases = name_cases(rows, labels, _MAX_CASES_NAMED)
        print_wrapped(console, f"{value_text(warning)}: {cases}", "yellow", 2, hanging=4)
        for detail in warning_details(warning, rows, labels, _MAX_CASES_NAMED):
            print_wrapped(console, detail, indent=4, hanging=2)
        print_wrapped(console, ADVICE.get(warning, ""), indent=4)


def _cell_text(cell: Cell | None) -> str:
    return "-" if cell is None else f"{cell.status}\n{cell.detail}".strip()


def _matrix_width(column: Column) -> int:
    return 2 + max(len(line) for cell in [column.title, *column.cells] for line in cell.split("\n"))
