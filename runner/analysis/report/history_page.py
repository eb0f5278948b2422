"""A history as one web page: the commits at which something changed, and a chart for each case."""

from __future__ import annotations

import html
from collections.abc import Sequence
from typing import Any

from runner.analysis.display import case_label, verdict_text
from runner.analysis.history import Track, by_revision, by_setting, date_text, revision_text
from runner.analysis.records import Record
from runner.analysis.report.document import render


def render_history(
    tracks: Sequence[Track], labels: Sequence[str], sweeps: Sequence[Record], heading: str
) -> str:
    """`sweeps` has a row of each, oldest first."""
    order = {row["sweep_id"]: at for at, row in enumerate(sweeps)}
    numbers = {id(row): number for number, track in enumerate(tracks) for row in track.rows}
    return render(
        "history.html",
        ["history.js"],
        with_plotly=True,
        heading=heading,
        failing=sum(not track.case["accepted"] for track in tracks),
        changed=sum(bool(track.changes) for track in tracks),
        total=len(tracks),
        settings=[
            {
                "name": setting,
                "revisions": by_revision(own)[::-1],
                "tracks": sorted(own, key=lambda track: not track.changes),
            }
            for setting, own in by_setting(tracks).items()
        ],
        label=lambda row: case_label(row, labels, short=True),
        number=lambda row: numbers[id(row)],
        revision=revision_text,
        date=date_text,
        verdict=verdict_text,
        data={
            "sweeps": [[html.escape(revision_text(row)), date_text(row)] for row in sweeps],
            "tracks": [_points(track, order) for track in tracks],
        },
    )


def _points(track: Track, order: dict[str, int]) -> dict[str, Any]:
    return {
        "sweeps": [order[row["sweep_id"]] for row in track.rows],
        "times": [row["time_us"] and float(f"{min(row['time_us'], 1e300):.4g}") for row in track.rows],
        "untimed": [
            [order[row["sweep_id"]], html.escape(verdict_text(row)), row["accepted"]]
            for row in track.rows
            if not row["time_us"]
        ],
        "changes": [[order[change.after["sweep_id"]], change.kind] for change in track.changes],
    }
