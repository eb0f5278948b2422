"""Rows as plain Python values, and the facts about a sweep that every view of it states."""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from runner.row import ACCEPTED_BY_DEFAULT, STATUSES

if TYPE_CHECKING:
    import pandas as pd

Record = dict[str, Any]  # column -> value; None where nothing was measured, and lists as tuples

PARAM_PREFIX = "param_"
ADVICE = {
    "vacuous": "The check proves little: zeros would pass, or the golden is all NaN. "
    "Give the inputs a wider range, or tighten the rule.",
    "nondeterministic": "Outputs differ between launches, though within tolerance. "
    "Unless the kernel sums with atomics, look for a race.",
    "noisy": "The samples spread widely. Quieten the machine, or raise timing.repeat or timing.rounds.",
    "off_stream": "The launcher worked outside the stream that it was given, so the wall clock timed it. "
    "Launch on the `stream` argument.",
}
# Settings that tell apart the variants of one case, where the rows record them.
_SETTINGS = ("tag", "seed", "timer", "cache", "statistic", "golden", "rule", "warmup", "repeat", "rounds")
_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;]*m")
# Control characters but tab and newline, marks that reverse the direction of text, and what XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def to_records(frame: pd.DataFrame, samples: bool = False) -> list[Record]:
    """`samples_us` outweighs all the other columns together, so it comes only on request."""
    names = [name for name in frame.columns if samples or name != "samples_us"]
    columns = [_values(frame, name) for name in names]
    records = [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]
    for record in records:
        if record["accepted"] is None:
            record["accepted"] = record["status"] in ACCEPTED_BY_DEFAULT
    return records


def param_columns(records: Sequence[Record]) -> list[str]:
    names = [name for name in records[0] if name.startswith(PARAM_PREFIX)] if records else []
    return [name for name in names if any(record[name] is not None for record in records)]


def distinct(records: Iterable[Record], column: str) -> list[Any]:
    """The column's values in order of appearance, without None."""
    return [value for value in dict.fromkeys(record[column] for record in records) if value is not None]


def group_by(records: Iterable[Record], columns: Sequence[str]) -> dict[tuple[Hashable, ...], list[Record]]:
    groups: dict[tuple[Hashable, ...], list[Record]] = {}
    for record in records:
        groups.setdefault(tuple(record[name] for name in columns), []).append(record)
    return groups


def label_columns(records: Sequence[Record], variants: bool = True) -> list[str]:
    """The columns that say which case a row is: dtype, and whatever else varies."""
    by_op = group_by(records, ["op"]).values()
    varying = [
        name for name in param_columns(records) if any(len(distinct(rows, name)) > 1 for rows in by_op)
    ]
    names = [name for name in ("op", "impl") if len(distinct(records, name)) > 1]
    return [*names, "dtype", *varying, *(variant_columns(records) if variants else ())]


def variant_columns(records: Sequence[Record]) -> list[str]:
    """The fewest settings that tell apart the rows of one case; `variant` itself if none does."""
    chosen: list[str] = []
    count = len(group_by(records, ["case_id"]))
    for name in (*_SETTINGS, "variant"):
        if count == len(records):
            break
        finer = len(group_by(records, ["case_id", *chosen, name]))
        if finer > count:
            chosen.append(name)
            count = finer
    return chosen


def title(column: str) -> str:
    return column.removeprefix(PARAM_PREFIX)


def case_label(record: Record, columns: Sequence[str]) -> str:
    """Such as `aclnn fp16 m=256 n=512`."""
    words = [
        value_text(record[name])
        if name in ("op", "impl", "dtype")
        else f"{title(name)}={value_text(record[name])}"
        for name in columns
        if record[name] is not None
    ]
    return " ".join(words)


def value_text(value: Any) -> str:
    """A value on one line, spelt as in an override."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, tuple):
        return f"[{','.join(map(value_text, value))}]"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return printable(str(value)).replace("\n", " ").replace("\t", " ")


def figure_text(value: float | None) -> str:
    """A measurement to three significant digits, or to all of its whole ones."""
    if value is None:
        return ""
    if not 1e-3 <= abs(value) < 1e12:
        return f"{value:#.3g}" if value else "0"
    return f"{value:.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def printable(text: str) -> str:
    """The text without colour codes, and with other control characters spelt out."""
    text = _ESCAPE_SEQUENCE.sub("", text).replace("\r\n", "\n")
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def verdict_text(record: Record) -> str:
    """Such as `fail (overrun)` or `error at launch, code 361001`."""
    text = value_text(record["status"])
    if record["reason"]:
        text += f" ({value_text(record['reason'])})"
    if record["stage"]:
        text += f" at {value_text(record['stage'])}"
    if record["error_code"] is not None:
        text += f", code {record['error_code']}"
    return text


def status_counts(records: Iterable[Record]) -> dict[str, int]:
    counts = Counter(record["status"] for record in records)
    return {status: counts[status] for status in dict.fromkeys([*STATUSES, *counts]) if counts[status]}


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def name_cases(records: Sequence[Record], labels: Sequence[str], limit: int) -> str:
    named = "; ".join(case_label(record, labels) for record in records[:limit])
    return named if len(records) <= limit else f"{named}; and {len(records) - limit:,} more"


def accepted_without_running(records: Iterable[Record]) -> list[Record]:
    return [each for each in records if each["accepted"] and each["status"] not in ("pass", "unchecked")]


def group_findings(records: Iterable[Record]) -> list[list[Record]]:
    """Rows that ended alike. One group of each verdict leads, so many mismatches cannot hide one crash."""
    groups = list(group_by(records, ["status", "reason", "stage", "error_code", "message"]).values())
    leading = set({verdict_text(groups[at][0]): at for at in reversed(range(len(groups)))}.values())
    return [groups[at] for at in sorted(range(len(groups)), key=lambda at: at not in leading)]


def group_warnings(records: Iterable[Record]) -> dict[str, list[Record]]:
    warned: dict[str, list[Record]] = {}
    for record in records:
        for warning in record["warnings"] or ():
            warned.setdefault(warning, []).append(record)
    return warned


def sweep_facts(records: Sequence[Record]) -> list[tuple[str, str]]:
    """What all the rows share, and so a table leaves out."""
    labels = label_columns(records)
    names = ["tag"] if "op" in labels else ["op", "impl", *param_columns(records), "tag"]
    values = {name: distinct(records, name) for name in names if name not in labels}
    fixed = {name: each[0] for name, each in values.items() if len(each) == 1}
    baselines = ", ".join(map(value_text, distinct(records, "baseline")))
    facts = [
        *(("Backend", line) for line in backend_lines(records)),
        ("Cases", case_label(fixed, list(fixed))),
        *(("Timing", line) for line in method_lines(records)),
        ("Speedup", baselines and f"against {baselines}"),
    ]
    return [(key, text) for key, text in facts if text]


def backend_lines(records: Sequence[Record]) -> list[str]:
    """Where the cases ran, worded so that nobody takes another device's figures for an NPU's."""
    notes = {"host": " (CPU figures, not NPU)", "cuda": " (GPU figures, not NPU)"}
    lines = []
    for (backend,), rows in group_by(records, ["backend"]).items():
        devices = ", ".join(map(value_text, distinct(rows, "device")))
        if backend is not None:
            lines.append(
                f"{value_text(backend)}{notes.get(str(backend), '')}{' on ' * bool(devices)}{devices}"
            )
    return lines


def method_lines(records: Sequence[Record]) -> list[str]:
    """How the cases were timed: one line for each method used."""
    timed = [record for record in records if record["time_us"] is not None]
    lines = []
    for (timer, cache, statistic), rows in group_by(timed, ["timer", "cache", "statistic"]).items():
        line = f"{timer} timer, {cache} cache, {statistic or 'time'} of {_span(rows, 'repeat')} samples"
        if max(distinct(rows, "rounds"), default=1) > 1:
            line += f" in {_span(rows, 'rounds')} rounds"
        lines.append(value_text(f"{line} after {_span(rows, 'warmup')} warm-ups"))
    return lines


def _span(records: Sequence[Record], column: str) -> str:
    values = distinct(records, column) or [0]
    return f"{min(values):,}" if len(values) == 1 else f"{min(values):,} to {max(values):,}"


def _values(frame: pd.DataFrame, name: str) -> list[Any]:
    column = frame[name]
    missing = column.isna().to_numpy()
    if missing.all():
        return [None] * len(column)
    values = [None if absent else value for value, absent in zip(column.tolist(), missing, strict=True)]
    if name in frame.attrs.get("json_columns", ()):
        return [None if text is None else _frozen(json.loads(text)) for text in values]
    return list(map(_frozen, values)) if column.dtype == object else values


def _frozen(value: Any) -> Any:
    if hasattr(value, "tolist"):  # a numpy array
        return tuple(map(_frozen, value)) if value.dtype == object else tuple(value.tolist())
    if isinstance(value, dict):
        return json.dumps(value, default=str)
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
