"""Rows as plain Python values, and the columns that tell them apart."""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any

from runner.results.row import ACCEPTED_BY_DEFAULT, PARAM_PREFIX

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Record = dict[str, Any]  # column -> value; None where nothing was measured, and lists as tuples

# Settings that tell apart the variants of one case, where the rows record them.
_SETTINGS = (
    "expect",
    "tag",
    "model",
    "seed",
    "timer",
    "cache",
    "statistic",
    "golden",
    "rule",
    "warmup",
    "repeat",
    "rounds",
)
# Columns that no summary prints. Leaving them out halves its memory, which counts in a very large sweep.
_NOT_IN_SUMMARY = """
    schema_version sweep_id job position problem_id fingerprint experiment passed mismatches max_rel_err
    mean_rel_err rmse tolerance_used worst_output worst_index max_us rounds_us phase1_us launch_us noise
    stop_reason bytes flops peak_gbps peak_tflops device_id ranks runtime_version library library_sha256
    host started_at runner_version
"""


def to_records(frame: pd.DataFrame, samples: bool = False) -> list[Record]:
    """`samples_us` outweighs all the other columns together, so it comes only on request."""
    names = [name for name in frame.columns if samples or name != "samples_us"]
    return _records(names, [_values(frame, name) for name in names])


def summary_records(frame: pd.DataFrame) -> list[Record]:
    return to_records(frame.drop(columns=_NOT_IN_SUMMARY.split()))


def records_of(table: pa.Table, names: Sequence[str]) -> list[Record]:
    """The same, of these columns of an Arrow table."""
    return _records(names, [_arrow_values(table, name) for name in names])


def _records(names: Sequence[str], columns: Sequence[Sequence[Any]]) -> list[Record]:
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
        groups.setdefault(tuple(map(record.__getitem__, columns)), []).append(record)
    return groups


def label_columns(records: Sequence[Record], variants: bool = True) -> list[str]:
    """The columns that say which case a row is: dtype, and whatever else varies."""
    by_op = group_by(records, ["op"]).values()
    varying = [
        name for name in param_columns(records) if any(len(distinct(rows, name)) > 1 for rows in by_op)
    ]
    names = [name for name in ("op", "impl") if len(distinct(records, name)) > 1]
    names += ["name"] * bool(distinct(records, "name"))
    return [*names, "dtype", *varying, *(variant_columns(records) if variants else ())]


def variant_columns(records: Sequence[Record]) -> list[str]:
    """The fewest settings that tell apart the rows of one case; `variant` itself if none does."""
    chosen: list[str] = []
    count = len(group_by(records, ["case_id", "name"]))
    for name in (*_SETTINGS, "variant"):
        if count == len(records):
            break
        finer = len(group_by(records, ["case_id", "name", *chosen, name]))
        if finer > count:
            chosen.append(name)
            count = finer
    return chosen


def _values(frame: pd.DataFrame, name: str) -> list[Any]:
    column = frame[name]
    missing = column.isna().to_numpy()
    if missing.all():
        return [None] * len(column)
    values = [None if absent else value for value, absent in zip(column.tolist(), missing, strict=True)]
    if name in frame.attrs.get("json_columns", ()):
        return [None if text is None else _frozen(json.loads(text)) for text in values]
    return list(map(_frozen, values)) if column.dtype == object else values


def _arrow_values(table: pa.Table, name: str) -> list[Any]:
    from runner.results.schema import decode_column

    if name == "started_at":  # pyarrow would import pandas for it
        counts = table[name].combine_chunks().view("int64").to_pylist()
        return [None if each is None else datetime.fromtimestamp(each / 1e6, timezone.utc) for each in counts]
    values = decode_column(table, name)
    return values if set(map(type, values)).isdisjoint((list, dict)) else list(map(_frozen, values))


def _frozen(value: Any) -> Any:
    if hasattr(value, "tolist"):  # a numpy array
        return tuple(map(_frozen, value)) if value.dtype == object else tuple(value.tolist())
    if isinstance(value, dict):
        return json.dumps(value, default=str)
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
