"""A history in the terminal: a line for each case, then the commits at which something changed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import median

from rich.console import Console

from runner.analysis.columns import Column, make_column
from runner.analysis.display import case_label, figure_text, plural, value_text
from runner.analysis.history import Track, by_revision, by_setting, date_text, revision_text
from runner.analysis.records import Record
from runner.results.row import RAN_RIGHT
from runner.terminal.table import print_table, print_wrapped

_MARKS = 20  # in a case's line; with more sweeps than this, a mark stands for several
_BARS, _PLAIN_BARS = "▁▂▃▄▅▆▇█", "12345678"
_LEAST_RANGE = math.log(1.6)  # from the lowest bar to the highest, so that noise looks flat
_MAX_ROWS = 100
_MAX_REVISIONS = 10
_MAX_CASES = 8
_STYLES = {"worse": "bold red", "better": "green", "other": ""}


def print_history(tracks: Sequence[Track], labels: Sequence[str], console: Console, brief: bool) -> None:
    bars = _BARS if console.encoding.startswith("utf") else _PLAIN_BARS
    for setting, own in by_setting(tracks).items():
        shown = (
            own if len(own) <= _MAX_ROWS or not brief else [each for each in own if each.changes][:_MAX_ROWS]
        )
        console.print()
        print_wrapped(console, setting, "bold")
        if shown:
            print_table(_columns(shown, labels, bars), console)
        _print_rest(len(own) - len(shown), "case", console)
        _print_changes(own, labels, console, brief)
    console.print()
    key = f"{bars} time, oldest first; x not accepted; . passed without a time; - did not run."
    print_wrapped(console, f"{key} A + after a commit: there were uncommitted changes.", "dim")


def _columns(tracks: Sequence[Track], labels: Sequence[str], bars: str) -> list[Column]:
    cases = [track.case for track in tracks]
    times = [[row["time_us"] for row in track.rows if row["time_us"]] or [None] for track in tracks]
    changed = [revision_text(track.changes[-1].after) if track.changes else "" for track in tracks]
    columns = [
        *(make_column(cases, name, is_label=True) for name in labels),
        Column("sweeps", "sweeps", [f"{len(track.rows):,}" for track in tracks], numeric=True, dispensable=3),
        Column("first", "first us", [figure_text(each[0]) for each in times], numeric=True, dispensable=2),
        Column("history", "history", [_line(track.rows, bars) for track in tracks]),
        Column("last", "last us", [figure_text(each[-1]) for each in times], numeric=True),
        make_column(cases, "status"),
        Column("changed", "changed at", changed),
    ]
    return [column for column in columns if any(column.cells)]


def _line(rows: Sequence[Record], bars: str) -> str:
    count = min(len(rows), _MARKS)
    groups = [rows[len(rows) * at // count : len(rows) * (at + 1) // count] for at in range(count)]
    logs = [[math.log(row["time_us"]) for row in group if row["time_us"]] for group in groups]
    levels = [median(each) for each in logs if each] or [0]
    low, span = min(levels), max(max(levels) - min(levels), _LEAST_RANGE)

    def mark(group: Sequence[Record], own: Sequence[float]) -> str:
        if not all(row["accepted"] for row in group):
            return "x"
        if own:
            return bars[round((median(own) - low) / span * (len(bars) - 1))]
        return "." if any(row["status"] in RAN_RIGHT for row in group) else "-"

    return "".join(map(mark, groups, logs))


def _print_changes(tracks: Sequence[Track], labels: Sequence[str], console: Console, brief: bool) -> None:
    revisions = by_revision(tracks)
    if not revisions:
        print_wrapped(console, "No change found.", "green")
    shown = revisions[-_MAX_REVISIONS:] if brief else revisions
    _print_rest(len(revisions) - len(shown), "earlier change", console)
    for changes in shown:
        before, after = changes[0].before, changes[0].after
        console.print()
        place = f"At {revision_text(after)} ({date_text(after)} UTC), since {revision_text(before)}"
        print_wrapped(console, place, "bold", indent=2)
        if after["commit"]:
            sweeps = f"sweeps {value_text(before['sweep_id'])} and {value_text(after['sweep_id'])}"
            print_wrapped(console, sweeps, "dim", indent=2)
        listed = changes[:_MAX_CASES] if brief else changes
        for change in listed:
            line = f"{case_label(change.after, labels, short=True)}: {change.text}"
            print_wrapped(console, line, _STYLES[change.kind], indent=4, hanging=2)
        _print_rest(len(changes) - len(listed), "more change", console, indent=4)


def _print_rest(count: int, noun: str, console: Console, indent: int = 0) -> None:
    if count:
        print_wrapped(
            console, f"... {plural(count, noun)} not listed. Pass --all to see them.", "dim", indent
        )
