"""The Arrow schema of results.parquet, derived from the row, and the types of its parameter columns."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import pyarrow as pa

from runner.results.row import CaseColumns, Row, Timestamp, Unsigned

_JSON_MARK = {b"encoding": b"json"}
_TEXT, _INT, _FLOAT, _BOOL = pa.string(), pa.int64(), pa.float64(), pa.bool_()
_ARROW_TYPES = {str: _TEXT, int: _INT, float: _FLOAT, bool: _BOOL, Timestamp: pa.timestamp("us", tz="UTC")}
_ARROW_TYPES[Unsigned] = pa.uint64()


def _arrow_type(hint: Any) -> pa.DataType:
    kind, parts = get_origin(hint), get_args(hint)
    if kind in (UnionType, Union):
        return _arrow_type(next(part for part in parts if part is not NoneType))
    if kind is tuple:
        return pa.list_(_arrow_type(parts[0]))
    return _TEXT if kind is Literal else _ARROW_TYPES[hint]


def _fields(columns: type) -> list[pa.Field]:
    hints = get_type_hints(columns, include_extras=True)
    return [pa.field(name, _arrow_type(hint)) for name, hint in hints.items() if name != "params"]


CASE_FIELDS = _fields(CaseColumns)  # the parameter columns follow these
SCHEMA = pa.schema(_fields(Row))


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
    if name not in table.column_names or table[name].null_count == table.num_rows:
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
