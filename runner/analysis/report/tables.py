"""The report's table of cases, as data for its script, and its tables of winners."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from runner.analysis.columns import Column, make_column, result_columns
from runner.analysis.display import case_label, figure_text, printable, title, value_text
from runner.analysis.records import Record, distinct
from runner.analysis.report.findings import evidence
from runner.analysis.select import sort_records
from runner.analysis.winners import Winner
from runner.dtypes import SPELLINGS

_MAX_WINNERS = 500
_MAX_CLOSE_NAMED = 6
_KINDS = {bool: "b", int: "n", float: "n", tuple: "l"}


@dataclass(frozen=True)
class WinnersTable:
    name: str
    columns: list[Column]
    total: int
    close_calls: int


def case_table(records: Sequence[Record], labels: Sequence[str], winners: Sequence[Winner]) -> dict[str, Any]:
    extra = [name for name in ("max_abs_err", "reason", "warnings") if any(row[name] for row in records)]
    columns = result_columns(records, labels, extra)
    places = {id(row): "close" for each in winners for row in each.close}
    places |= {id(each.best): "best" for each in winners}
    return {
        "columns": [
            {
                "name": column.name,
                "title": _title(column),
                "numeric": column.numeric,
                "cells": column.short_cells or column.cells,
            }
            for column in columns
        ],
        "fields": {name: _field(records, name) for name in (records or [{}])[0] if name != "samples_us"},
        "dtypes": {spelling: dtype.name for spelling, dtype in SPELLINGS.items()},
        "labels": [case_label(record, labels) for record in records],
        "places": [places.get(id(record), "") for record in records],
        "evidence": list(map(evidence, records)),
    }


def _field(records: Sequence[Record], name: str) -> dict[str, Any]:
    """A column's distinct values in order, and each row's rank among them, to filter and sort by."""
    values = distinct(sort_records(records, name), name)
    ranks = {value: rank for rank, value in enumerate(values)}
    return {
        "texts": [printable(value) if isinstance(value, str) else value_text(value) for value in values],
        "kinds": "".join(_KINDS.get(type(value), "t") for value in values),
        "ranks": [ranks.get(record[name]) for record in records] if values else [],
    }


def winners_table(winners: Sequence[Winner], names: Sequence[str], labels: Sequence[str]) -> WinnersTable:
    shown = winners[:_MAX_WINNERS]
    rows = [each.best for each in shown]

    def setting(row: Record) -> str:
        return value_text(row[names[0]]) if len(names) == 1 else case_label(row, names)

    def listed(close: Sequence[Record]) -> str:
        more = len(close) - _MAX_CLOSE_NAMED
        return "; ".join([*map(setting, close[:_MAX_CLOSE_NAMED]), *[f"and {more:,} more"] * (more > 0)])

    def lead(at: int) -> list[str]:
        return [
            f"{figure_text(each.rivals[at]['time_us'] / each.best['time_us'])}×" if each.rivals else ""
            for each in shown
        ]

    columns = [
        *(make_column(rows, name, is_label=True) for name in labels if name not in names),
        Column("best", "best", list(map(setting, rows))),
        Column("close", "too close to call", [listed(each.close) for each in shown]),
        make_column(rows, "time_us"),
        Column("next", "next best", [setting(each.rivals[0]) if each.rivals else "" for each in shown]),
        Column("vs_next", "vs next", lead(0), numeric=True),
        Column("vs_worst", "vs worst", lead(-1), numeric=True),
        Column("failed", "failed", [str(each.failed or "") for each in shown], numeric=True),
    ]
    return WinnersTable(
        ", ".join(value_text(title(name)) for name in names),
        [replace(column, title=_title(column)) for column in columns if any(column.cells)],
        len(winners),
        sum(bool(each.close) for each in winners),
    )


def _title(column: Column) -> str:
    return column.title if column.is_label else column.title.replace(" us", " µs")
