"""Fills the report's template."""

from __future__ import annotations

from collections.abc import Sequence

from runner.analysis.display import name_cases, value_text
from runner.analysis.facts import (
    ADVICE,
    accepted_without_running,
    group_warnings,
    nothing_ran,
    status_counts,
    sweep_facts,
    warning_details,
)
from runner.analysis.records import Record, distinct, group_by, label_columns
from runner.analysis.report.charts import build_charts
from runner.analysis.report.document import render
from runner.analysis.report.findings import MAX_CARDS, MAX_CASES_NAMED, cards
from runner.analysis.report.tables import case_table, winners_table
from runner.analysis.support import probes_support, support_matrix
from runner.analysis.winners import find_winners, tuned_columns

_MAX_ORIGINS = 20
_ORIGIN = {
    "sweep_id": "Sweep",
    "tag": "Tag",
    "commit": "Commit",
    "dirty": "Uncommitted changes",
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
    tuned = tuned_columns(records)
    best_settings, best_impls = find_winners(records, tuned), find_winners(records, ["impl"])
    charts = build_charts(records, best_settings)
    failures = [record for record in records if not record["accepted"]]
    return render(
        "report.html",
        ["filter.js", "report.js"],
        with_plotly=bool(charts),
        name=", ".join(map(value_text, distinct(records, "experiment") or distinct(records, "op")))
        or "Sweep",
        total=len(records),
        counts=status_counts(records),
        facts=sweep_facts(records),
        unfinished=unfinished,
        nothing_ran=nothing_ran(records),
        failure_count=len(failures),
        failures=cards(failures, labels),
        not_run=cards(accepted_without_running(records), labels),
        warnings=[
            {
                "name": name,
                "advice": ADVICE.get(name, ""),
                "cases": name_cases(rows, labels, MAX_CASES_NAMED),
                "details": warning_details(name, rows, labels, MAX_CARDS),
            }
            for name, rows in group_warnings(records).items()
        ],
        matrix=support_matrix(records) if probes_support(records) else None,
        winners=[
            winners_table(winners, names, labels)
            for winners, names in ((best_settings, tuned), (best_impls, ["impl"]))
            if winners
        ],
        charts=charts,
        chart_ops=sorted(
            {trace["meta"]["op"] for chart in charts for trace in chart.data if "meta" in trace}
        ),
        origin=_origin(records),
        data={
            "charts": {chart.key: {"data": chart.data, "layout": chart.layout} for chart in charts},
            "table": case_table(records, labels, best_settings),
        },
    )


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
