"""Follows each case over sweeps, and finds where its status, its time or the model's counts changed."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, Literal

from runner.analysis.counters import COUNTERS, counter_changes
from runner.analysis.display import figure_text, value_text, verdict_text
from runner.analysis.facts import backend_lines
from runner.analysis.records import Record, group_by, label_columns
from runner.analysis.steps import find_steps
from runner.results.row import RAN_RIGHT

_PLACE = ("backend", "device", "ranks")
_METHOD = ("model", "timer", "cache", "statistic")
_CODE = ("commit", "library_sha256", "build_id", "runtime_version")
# All that is read of a sweep, with the parameters.
COLUMNS = (
    *("sweep_id", "case_id", "variant", "conditions_id", "name", "op", "impl", "dtype"),
    *("status", "accepted", "reason", "stage", "error_code", "time_us", "started_at", "dirty"),
    *(*_PLACE, *_METHOD, *_CODE, *COUNTERS),
)
Key = tuple[Any, ...]
_method_of, _conditions_of, _code_of = (
    itemgetter(*_METHOD),
    itemgetter("conditions_id", "variant"),
    itemgetter(*_CODE),
)


@dataclass(frozen=True)
class Change:
    before: Record  # the last row without it
    after: Record
    kind: Literal["worse", "better", "other"]
    text: str


@dataclass(frozen=True)
class Track:
    """One case on one device, timed in one way."""

    rows: list[Record]  # oldest first, and at most one of each sweep
    setting: str  # the device and the timer, in words
    changes: list[Change]

    @property
    def case(self) -> Record:
        return self.rows[-1]


def follow(records: Sequence[Record], threshold: float) -> list[Track]:
    """The records come oldest sweep first."""
    return [
        Track(rows, _setting(rows), _changes(rows, threshold))
        for of_case in group_by(records, ["case_id", "name", *_PLACE]).values()
        for rows in _by_method(of_case)
    ]


def by_setting(tracks: Sequence[Track]) -> dict[str, list[Track]]:
    settings: dict[str, list[Track]] = {}
    for track in tracks:
        settings.setdefault(track.setting, []).append(track)
    return settings


def by_revision(tracks: Sequence[Track]) -> list[list[Change]]:
    """The changes between each two sweeps, oldest first, and among them the bad ones first."""
    groups: dict[tuple[str, str], list[Change]] = {}
    changes = [change for track in tracks for change in track.changes]
    for change in sorted(changes, key=lambda change: change.kind != "worse"):
        groups.setdefault((change.before["sweep_id"], change.after["sweep_id"]), []).append(change)
    return sorted(groups.values(), key=lambda own: str(own[0].after["started_at"]))


def track_labels(tracks: Sequence[Track]) -> list[str]:
    """The columns that tell apart the tracks of one setting."""
    cases = [track.case for track in tracks]
    is_varied = any(
        len(group_by([track.case for track in own], ["case_id", "name"])) < len(own)
        for own in by_setting(tracks).values()
    )
    return list(
        dict.fromkeys(["op", "impl", *label_columns(cases, variants=False), *["variant"] * is_varied])
    )


def revision_text(record: Record) -> str:
    """Such as `3fa9c1e`, with a `+` if there were uncommitted changes. Else the sweep."""
    if record["commit"] is None:
        return value_text(record["sweep_id"])
    return value_text(record["commit"])[:7] + "+" * bool(record["dirty"])


def date_text(record: Record) -> str:
    return f"{record['started_at']:%Y-%m-%d %H:%M}" if record["started_at"] else ""


def _by_method(rows: Sequence[Record]) -> list[list[Record]]:
    """A row without a time names no timer, so it goes with the latest timed row that is most like it."""
    methods = [_method_of(row) if row["time_us"] else None for row in rows]
    timed = [(at, method) for at, method in enumerate(methods) if method]
    # The method under each set of conditions, at first that of the earliest row.
    latest = {_conditions_of(rows[at]): method for at, method in reversed(timed)}
    tracks: dict[Key, list[Record]] = {}
    met: Counter[Key] = Counter()  # tells apart the variants that one sweep has
    for row, method in zip(rows, methods, strict=True):
        if method:
            latest.pop(_conditions_of(row))
            latest[_conditions_of(row)] = method
        else:
            method = _likely_method(row, latest)
        met[row["sweep_id"], method] += 1
        tracks.setdefault((method, met[row["sweep_id"], method]), []).append(row)
    return list(tracks.values())


def _likely_method(row: Record, latest: Mapping[Key, Key]) -> Key:
    knows_model = row["model"] or row["status"] in RAN_RIGHT
    fitting = [
        (conditions == _conditions_of(row), conditions[1] == row["variant"], at, method)
        for at, (conditions, method) in enumerate(latest.items())
        if not knows_model or method[0] == row["model"]
    ]
    return max(fitting)[-1] if fitting else (row["model"],)


def _setting(rows: Sequence[Record]) -> str:
    row = next((row for row in rows if row["time_us"]), rows[-1])
    words = backend_lines([row]) or ["no device"]
    words += [f"{row['ranks']} ranks"] * bool(row["ranks"])
    words += [f"our CPU model of the {row['model']}"] * bool(row["model"])
    method = f"{row['timer']} timer, {row['cache']} cache, {row['statistic']}"
    return value_text("; ".join([*words, method if row["time_us"] else "not timed"]))


def _changes(rows: Sequence[Record], threshold: float) -> list[Change]:
    order = {id(row): at for at, row in enumerate(rows)}
    found = [*_of_status(rows), *_of_time(rows, threshold), *_of_counters(rows)]
    return sorted(found, key=lambda change: order[id(change.after)])


def _of_status(rows: Sequence[Record]) -> Iterator[Change]:
    def health(row: Record) -> tuple[bool, bool]:
        return row["accepted"], row["status"] in RAN_RIGHT

    for before, after in itertools.pairwise(rows):
        if before["status"] != after["status"] or before["reason"] != after["reason"]:
            text = f"{verdict_text(before)} -> {verdict_text(after)}"
            if health(before) == health(after):
                yield Change(before, after, "other", text)
            else:
                yield Change(before, after, "worse" if health(after) < health(before) else "better", text)


def _of_time(rows: Sequence[Record], threshold: float) -> Iterator[Change]:
    timed = [row for row in rows if row["time_us"] and 0 < row["time_us"] < math.inf]
    may_change = [False, *itertools.starmap(_may_differ, itertools.pairwise(timed))]
    for at, before_us, after_us in find_steps([row["time_us"] for row in timed], may_change, threshold):
        before, after, is_slower = timed[at - 1], timed[at], after_us > before_us
        text = f"{figure_text(max(after_us / before_us, before_us / after_us))}x "
        text += (
            f"{'slower' if is_slower else 'faster'}: {figure_text(before_us)} -> {figure_text(after_us)} us"
        )
        doubts = ["one sweep"] * (at in (1, len(timed) - 1))
        is_same = before["library_sha256"] == after["library_sha256"] is not None
        doubts += ["same library"] * (is_same and before["build_id"] == after["build_id"])
        text += f" ({', '.join(doubts)})" * bool(doubts)
        yield Change(before, after, "worse" if is_slower else "better", text)


def _may_differ(before: Record, after: Record) -> bool:
    """Between two sweeps of the same code, only the machine can have changed."""
    is_known = after["commit"] and not before["dirty"] and not after["dirty"]
    return not is_known or bool(_code_of(before) != _code_of(after))


def _of_counters(rows: Sequence[Record]) -> Iterator[Change]:
    for before, after in itertools.pairwise(
        row for row in rows if row["model"] and row["status"] in RAN_RIGHT
    ):
        for name, old, new in counter_changes(before, after):
            yield Change(before, after, "other", f"{name}: {old} -> {new}")
