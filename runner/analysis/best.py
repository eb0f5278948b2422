"""The fastest values of some parameters for each case, as a table or as shapes for an experiment."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from runner.analysis.columns import Column, make_column
from runner.analysis.display import title, value_text
from runner.analysis.records import Record, distinct, group_by, param_columns
from runner.errors import ConfigError

BEST_FIGURES = ("time_us", "gbps", "next_best", "vs_next", "vs_worst")


def best_rows(records: Sequence[Record], names: Sequence[str]) -> list[Record]:
    """The fastest row among those that differ only in `names`, with its lead on the next and the last."""
    if list(names) == ["impl"]:
        key = ["problem_id", "variant"]
    else:
        key = [
            each for each in ["op", "impl", "dtype", *param_columns(records), "variant"] if each not in names
        ]
    timed = [
        record for record in records if record["time_us"] and any(record[name] is not None for name in names)
    ]
    winners = []
    for rows in group_by(timed, key).values():
        # A search has timed its answer again, which counts for more than one lucky try.
        has_one_answer = sum(bool(record["chosen"]) for record in rows) == 1
        rows.sort(key=lambda record: (not (has_one_answer and record["chosen"]), record["time_us"]))
        best, *rivals = (alike[0] for alike in group_by(rows, names).values())
        spelled = [
            rival[names[0]] if len(names) == 1 else tuple(map(rival.get, names)) for rival in rivals[:1]
        ]
        lead = {
            "tried": 1 + len(rivals),
            "next_best": spelled[0] if rivals else None,
            "vs_next": rivals[0]["time_us"] / best["time_us"] if rivals else None,
            "vs_worst": max(record["time_us"] for record in rivals) / best["time_us"] if rivals else None,
        }
        winners.append(best | lead)
    return winners


def best_columns(
    winners: Sequence[Record], labels: Sequence[str], names: Sequence[str], extra: Sequence[str] = ()
) -> list[Column]:
    return [
        *(make_column(winners, name, is_label=True) for name in labels if name not in names),
        *(replace(make_column(winners, name), title=value_text(f"best {title(name)}")) for name in names),
        *(make_column(winners, name) for name in [*BEST_FIGURES, *extra]),
    ]


def model_caveat(records: Sequence[Record]) -> str | None:
    if not distinct(records, "model"):
        return None
    return (
        "These are times of the CPU model. They do not rank AscendC variants for an NPU: tune again on one."
    )


def to_shapes(records: Sequence[Record]) -> str:
    """A CSV file that `shapes` reads, with a row for each case and its dtype."""
    if len(distinct(records, "op")) > 1:
        raise ConfigError("--format shapes: the rows are of several ops. Choose one with --where op=NAME.")
    columns = [*(["name"] if distinct(records, "name") else []), "dtype", *param_columns(records)]
    rows = dict.fromkeys(tuple(_cell(record[name]) for name in columns) for record in records)
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerows([list(map(title, columns)), *rows])
    return buffer.getvalue()


def _cell(value: Any) -> str:
    """A leading space, which `shapes` ignores, keeps a spreadsheet from running text as a formula."""
    if isinstance(value, tuple):
        return f"[{', '.join(_cell(each) if isinstance(each, tuple) else repr(each) for each in value)}]"
    text = value_text(value)
    return f" {text}" if isinstance(value, str) and text.startswith(("=", "+", "-", "@")) else text
