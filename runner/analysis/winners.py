"""For each problem, the fastest of its impls or of an impl's settings, and those too close to call."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from runner.analysis.interval import DEFAULT_THRESHOLD, time_ratio
from runner.analysis.records import Record, distinct, group_by, param_columns

_SAME_CONDITIONS = ("problem_id", "variant", "conditions_id", "device", "model")
_NEVER_CLOSE = 1.5  # times as long; one outlier among few samples widens an interval beyond any lead


@dataclass(frozen=True)
class Winner:
    best: Record
    rivals: list[Record]  # the fastest first
    close: list[Record]  # the rivals that `compare` would not call slower
    failed: int  # rivals that are wrong, and so have no time


def tuned_columns(records: Sequence[Record]) -> list[str]:
    """The parameters of an impl's own, such as block_dim, that the sweep varies."""
    groups = group_by(records, ["problem_id", "impl"]).values()
    return [name for name in param_columns(records) if any(len(distinct(rows, name)) > 1 for rows in groups)]


def find_winners(records: Sequence[Record], names: Sequence[str]) -> list[Winner]:
    """`names` are the tuned columns, or `impl`. The records need their samples."""
    key = [name for name in (*_SAME_CONDITIONS, "impl") if name not in names]
    winners = []
    for rows in group_by(records, key).values() if names else ():
        timed = sorted((row for row in rows if row["time_us"]), key=_rank)
        entrants = [alike[0] for alike in group_by(timed, names).values()]
        failed = group_by((row for row in rows if not row["accepted"]), names).keys() - group_by(timed, names)
        if entrants and len(entrants) + len(failed) > 1:
            best, *rivals = entrants
            winners.append(Winner(best, rivals, [row for row in rivals if _is_close(best, row)], len(failed)))
    return winners


def _rank(record: Record) -> tuple[bool, float]:
    """A search has timed its answer again, which counts for more than one lucky try."""
    return not record.get("chosen"), record["time_us"]


def _is_close(best: Record, rival: Record) -> bool:
    ratio = time_ratio(best, rival)
    return ratio is not None and ratio.value < _NEVER_CLOSE and ratio.verdict(DEFAULT_THRESHOLD) != "slower"
