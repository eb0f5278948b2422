"""The support matrix of a probe sweep: which op works in which dtype, and where the others stop."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from runner.analysis.display import value_text
from runner.analysis.records import Record, distinct, group_by

# A cell of several cases shows its worst one.
_WORST_FIRST = ("crash", "timeout", "fail", "error", "unsupported", "unchecked", "pass", "skipped")


@dataclass(frozen=True)
class Cell:
    status: str
    detail: str  # the failing stage and code, and how many of the cell's cases share the status
    message: str | None


@dataclass(frozen=True)
class SupportMatrix:
    dtypes: list[str]
    rows: dict[str, list[Cell | None]]  # None where the op was not tried in that dtype


def probes_support(records: Sequence[Record]) -> bool:
    """Whether the sweep asks what works rather than how fast it is."""
    if any(record["status"] == "unsupported" and record["accepted"] for record in records):
        return True
    return len(distinct(records, "op")) > 1 and not distinct(records, "time_us")


def support_matrix(records: Sequence[Record]) -> SupportMatrix:
    dtypes = distinct(records, "dtype")
    rows = {}
    for (op,), of_op in group_by(records, ["op"]).items():
        by_impl = group_by(of_op, ["impl"])
        for (impl,), of_impl in by_impl.items():
            cells = group_by(of_impl, ["dtype"])
            name = value_text(op if len(by_impl) == 1 else f"{op} ({impl})")
            rows[name] = [_cell(cells[dtype,]) if (dtype,) in cells else None for dtype in dtypes]
    return SupportMatrix(list(map(value_text, dtypes)), rows)


def _cell(records: Sequence[Record]) -> Cell:
    rank = {status: index for index, status in enumerate(_WORST_FIRST)}
    worst = min(records, key=lambda record: rank.get(record["status"], -1))
    alike = sum(record["status"] == worst["status"] for record in records)
    words = []
    if worst["status"] not in ("pass", "unchecked", "skipped"):
        words = [worst["stage"], worst["reason"], worst["error_code"]]
    if alike < len(records):
        words.append(f"({alike}/{len(records)})")
    detail = " ".join(value_text(word) for word in words if word is not None)
    return Cell(value_text(worst["status"]), detail, worst["message"])
