"""Fills the report's template."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from runner.analysis.columns import result_columns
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
from runner.analysis.records import Record, distinct, group_by, label_columns
from runner.analysis.report.charts import build_charts
from runner.analysis.select import sort_records
from runner.analysis.support import probes_support, support_matrix

_HERE = Path(__file__).parent
_MAX_GROUPS = 20  # further failures are in the table, which pages
_MAX_CASES_NAMED = 6
_MAX_ORIGINS = 20
_ORIGIN = {
    "sweep_id": "Sweep",
    "tag": "Tag",
    "backend": "Backend",
    "device": "Device",
    "device_id": "Device ids",
    "ranks": "Ranks",
    "runtime_version": "Runtime version",
    "host": "Host",
    "golden": "Golden",
    "rule": "Rule",
    "seed": "Seed",
    "runner_version": "Runner version",
}


def render_report(records: Sequence[Record], unfinished: bool = False) -> str:
    """The records need their samples."""
    labels = label_columns(records)
    charts = build_charts(records)
    failures = [record for record in records if not record["accepted"]]
    scripts = [_plotly_source()] if charts else []
    scripts.append((_HERE / "report.js").read_text(encoding="utf-8"))
    return _template().render(
        name=", ".join(map(value_text, distinct(records, "experiment") or distinct(records, "op")))
        or "Sweep",
        total=len(records),
        counts=status_counts(records),
        facts=sweep_facts(records),
        unfinished=unfinished,
        nothing_ran=nothing_ran(records),
        failure_count=len(failures),
        failures=_groups(failures, labels),
        not_run=_groups(accepted_without_running(records), labels),
        warnings=[
            {
                "name": name,
                "advice": ADVICE.get(name, ""),
                "cases": _cases(rows, labels),
                "details": warning_details(name, rows, labels, _MAX_GROUPS),
            }
            for name, rows in group_warnings(records).items()
        ],
        matrix=support_matrix(records) if probes_support(records) else None,
        charts=charts,
        chart_ops=sorted(
            {trace["meta"]["op"] for chart in charts for trace in chart.data if "meta" in trace}
        ),
        origin=_origin(records),
        data={
            "charts": {chart.key: {"data": chart.data, "layout": chart.layout} for chart in charts},
            "table": _table(records, labels),
        },
        style=(_HERE / "report.css").read_text(encoding="utf-8"),
        scripts=scripts,
        script_hashes=[base64.b64encode(hashlib.sha256(each.encode()).digest()).decode() for each in scripts],
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"printable": printable, "plural": plural}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template("report.html")


def _plotly_source() -> str:
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())


def _groups(records: Sequence[Record], labels: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {
            "status": rows[0]["status"],
            "verdict": verdict_text(rows[0]),
            "count": len(rows),
            "cases": _cases(rows, labels),
            "message": printable(rows[0]["message"] or ""),
            "repro": "" if rows[0]["accepted"] else printable(rows[0]["repro"] or ""),
        }
        for rows in group_findings(records)[:_MAX_GROUPS]
    ]


def _cases(records: Sequence[Record], labels: Sequence[str]) -> str:
    return name_cases(records, labels, _MAX_CASES_NAMED)


def _table(records: Sequence[Record], labels: Sequence[str]) -> dict[str, Any]:
    """By column. A cell's rank is its place in the column's order, so the page sorts on unrounded values."""
    extra = [name for name in ("max_abs_err", "reason", "warnings") if any(row[name] for row in records)]
    columns = []
    for column in result_columns(records, labels, extra):
        ordered = distinct(sort_records(records, column.name), column.name)
        ranks = {value: rank for rank, value in enumerate(ordered)}
        columns.append(
            {
                "name": column.name,
                "title": column.title.replace(" us", " µs") if not column.is_label else column.title,
                "numeric": column.numeric,
                "cells": column.cells,
                "ranks": [ranks.get(record[column.name]) for record in records],
            }
        )
    return {
        "columns": columns,
        "accepted": [int(record["accepted"]) for record in records],
        "messages": [printable(record["message"] or "") for record in records],
        "repros": [printable(record["repro"] or "") for record in records],
    }


def _origin(records: Sequence[Record]) -> dict[str, list[str]]:
    origin = {label: list(map(value_text, distinct(records, name))) for name, label in _ORIGIN.items()}
    origin["Started"] = [
        f"{moment:%Y-%m-%d %H:%M:%S} UTC" for moment in sorted(distinct(records, "started_at"))[:1]
    ]
    origin["Libraries"] = [
        value_text(f"{library} (sha256 {digest})" if digest else library)
        for library, digest in group_by(records, ["library", "library_sha256"])
        if library
    ]
    return {
        label: values[:_MAX_ORIGINS] + ["..."] * (len(values) > _MAX_ORIGINS)
        for label, values in origin.items()
        if values
    }
