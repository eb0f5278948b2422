"""cann-bench's cases.yaml or cases.csv. proto.yaml beside it has the names, and golden.py the golden."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from runner.cases.sources.imported import values
from runner.cases.sources.imported.case import (
    Argument,
    Case,
    Data,
    LeftOut,
    OwnGolden,
    Tensor,
    convert_each,
)
from runner.cases.sources.imported.cells import literal
from runner.dtypes import DType

_FIELDS = ("input_shape", "dtype", "attrs", "value_range")


def read_cases(
    entries: Sequence[Any], operator: Mapping[str, Any], golden: OwnGolden | None
) -> list[Case | LeftOut]:
    """`operator` is that of proto.yaml, and may be empty."""
    named = (
        (f"case {entry.get('case_id', index) if isinstance(entry, dict) else index}", entry)
        for index, entry in enumerate(entries, 1)
    )
    return convert_each(named, lambda name, entry: [replace(_case(name, entry, operator), golden=golden)])


def _case(name: str, entry: Mapping[str, Any], operator: Mapping[str, Any]) -> Case:
    shapes, dtypes, attrs, ranges = (_field(entry, column) for column in _FIELDS)
    if shapes is None:
        raise KeyError("input_shape")
    names = [each["name"] for each in operator.get("inputs") or ()]
    count = max(len(shapes), len(names))
    columns = (
        ([*names, *[None] * count])[:count],
        ([*shapes, *[None] * count])[:count],
        values.for_each(dtypes, count),
        _each_range(ranges, count),
    )
    tensors = [Argument("tensor", each, _entry(*rest)) for each, *rest in zip(*columns, strict=True)]
    defaults = {each["name"]: each["default"] for each in operator.get("attrs") or () if "default" in each}
    attributes = [
        Argument("attribute", key, None if value == "None" else values.plain(value))
        for key, value in (defaults | (attrs or {})).items()
    ]
    return Case(name, str(entry["operator"]), [*tensors, *attributes])


def _field(entry: Mapping[str, Any], column: str) -> Any:
    """In the CSV file it is text."""
    value = entry.get(column)
    is_cell = isinstance(value, str) and value.lstrip()[:1] in ("[", "{", "")
    return literal(column, value) if is_cell else value


def _each_range(stated: Any, count: int) -> list[Any]:
    return values.for_each([stated] if values.is_flat(stated) else stated, count)


def _entry(shape: Any, dtype: Any, stated: Any) -> Any:
    if shape is None:
        return None
    if not values.is_flat(shape):
        return list(map(_entry, shape, values.for_each(dtype, len(shape)), _each_range(stated, len(shape))))
    element = values.dtype_named(dtype)
    return Tensor(values.shape_of(shape), element.name, _data(stated, element))


def _data(stated: Any, dtype: DType) -> Data:
    low, high = values.for_each(stated, 2)
    if low is None or high is None:
        return values.uniform(dtype, -1, 1)
    if math.isnan(values.number(low)):  # which means ordinary values with NaN among them
        return values.uniform(dtype, -1, 1, [low])
    return values.uniform(dtype, low, high)
