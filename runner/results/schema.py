"""The Arrow schema of results.parquet, and the types of its parameter columns."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

SCHEMA_VERSION = 1
_JSON_MARK = {b"encoding": b"json"}

_TEXT, _INT, _FLOAT, _BOOL = pa.string(), pa.int64(), pa.float64(), pa.bool_()


def _fields(arrow_type: pa.DataType, names: str) -> list[pa.Field]:
    return [pa.field(name, arrow_type) for name in names.split()]


# The parameter columns follow these.
CASE_FIELDS = [
    *_fields(_INT, "schema_version"),
    *_fields(_TEXT, "sweep_id case_id"),
    *_fields(_INT, "variant job position"),
    *_fields(_TEXT, "problem_id fingerprint experiment tag op impl dtype"),
    *_fields(_INT, "seed"),
]
SCHEMA = pa.schema(
    [
        *CASE_FIELDS,
        # verdict
        *_fields(_TEXT, "status"),
        *_fields(_BOOL, "passed accepted"),
        *_fields(_TEXT, "reason stage message"),
        *_fields(_INT, "error_code"),
        *_fields(pa.list_(_TEXT), "warnings"),
        *_fields(_TEXT, "repro"),
        # accuracy
        *_fields(_TEXT, "golden rule"),
        *_fields(_INT, "mismatches"),
        *_fields(_FLOAT, "max_abs_err max_rel_err mean_rel_err rmse tolerance_used"),
        *_fields(_TEXT, "worst_output"),
        *_fields(pa.list_(_INT), "worst_index"),
        # time
        *_fields(_TEXT, "timer cache statistic"),
        *_fields(_INT, "warmup repeat rounds"),
        *_fields(_FLOAT, "time_us mean_us std_us min_us median_us max_us"),
        *_fields(pa.list_(_FLOAT), "samples_us rounds_us"),
        *_fields(_FLOAT, "noise"),
        *_fields(_TEXT, "stop_reason"),
        *_fields(_FLOAT, "phase1_us launch_us"),
        *_fields(_INT, "bytes"),
        *_fields(_FLOAT, "gbps bus_gbps flops tflops peak_gbps peak_tflops pct_peak_gbps pct_peak_tflops"),
        *_fields(_TEXT, "baseline"),
        *_fields(_FLOAT, "speedup"),
        # origin
        *_fields(_TEXT, "backend device"),
        *_fields(_INT, "device_id ranks"),
        *_fields(_TEXT, "runtime_version library library_sha256 host"),
        *_fields(pa.timestamp("us", tz="UTC"), "started_at"),
        *_fields(_TEXT, "runner_version"),
    ]
)


def encode_column(name: str, values: Sequence[Any]) -> tuple[pa.Field, pa.Array]:
    """A column of the one type that holds every value exactly, or else of JSON text."""
    arrow_type = _common_type([value for value in values if value is not None])
    if arrow_type is not None:
        return pa.field(name, arrow_type), pa.array(values, arrow_type)
    texts = [
        None if value is None else json.dumps(value, ensure_ascii=False, default=str) for value in values
    ]
    return pa.field(name, _TEXT, metadata=_JSON_MARK), pa.array(texts, _TEXT)


def decode_column(table: pa.Table, name: str) -> list[Any]:
    """The values that `encode_column` was given; all None if the table lacks the column."""
    if name not in table.column_names:
        return [None] * table.num_rows
    values: list[Any] = table[name].to_pylist()
    if holds_json(table.schema.field(name)):
        return [None if text is None else json.loads(text) for text in values]
    return values


def holds_json(field: pa.Field) -> bool:
    return _JSON_MARK.items() <= (field.metadata or {}).items()


def _common_type(values: Sequence[Any]) -> pa.DataType | None:
    kinds = set(map(type, values))
    if kinds <= {int}:
        return _INT if all(-(2**63) <= value < 2**63 for value in values) else None
    if kinds <= {int, float}:
        return _FLOAT if all(map(_is_exact_float, values)) else None
    if kinds == {list}:
        item_type = _common_type([item for value in values for item in value])
        return None if item_type is None else pa.list_(item_type)
    return {frozenset({bool}): _BOOL, frozenset({str}): _TEXT}.get(frozenset(kinds))


def _is_exact_float(value: float) -> bool:
    # pandas would store a NaN as null, which here means that the case has no such parameter.
    return abs(value) <= 2**53 if isinstance(value, int) else not math.isnan(value)
