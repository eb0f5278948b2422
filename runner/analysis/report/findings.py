"""The report's cards for cases that did not pass, and the evidence that a row holds."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from runner.analysis.display import case_label, name_cases, printable, value_text, verdict_text
from runner.analysis.facts import group_findings
from runner.analysis.records import Record

MAX_CARDS = 20  # further failures are in the table, which pages
MAX_CASES_NAMED = 6
_MAX_COMMANDS = 20


def cards(records: Sequence[Record], labels: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {
            "status": rows[0]["status"],
            "verdict": verdict_text(rows[0]),
            "count": len(rows),
            "cases": name_cases(rows, labels, MAX_CASES_NAMED),
            "message": printable(rows[0]["message"] or ""),
            "evidence": evidence(rows[0]),
            "commands": [
                {"case": case_label(row, labels), "text": printable(row["repro"])}
                for row in rows[:_MAX_COMMANDS]
                if row["repro"] and not row["accepted"]
            ],
        }
        for rows in group_findings(records)[:MAX_CARDS]
    ]


def evidence(record: Record) -> dict[str, Any] | None:
    """What report.js draws under a message."""
    found: dict[str, Any] = {}
    if record["source_lines"]:
        found["source"] = printable(record["source_lines"]).splitlines()
    if record["wrong_map"]:
        axes, *grid = record["wrong_map"].splitlines()
        found["map"] = {
            "caption": value_text(f"{record['worst_output']}: {axes}"),
            "columns": max(map(len, grid), default=1),
            "rows": len(grid),
            "all": _path(grid, "#"),
            "some": _path(grid, "+"),
        }
    return found or None


def _path(grid: Sequence[str], mark: str) -> str:
    """In SVG, with a unit square for each cell."""
    runs = ((y, run) for y, line in enumerate(grid) for run in re.finditer(f"[{mark}]+", line))
    return "".join(f"M{run.start()} {y}h{len(run[0])}v1H{run.start()}z" for y, run in runs)
