"""TTK's CSV, whose cells are Python literals: calls of aclnn or torch functions, or kernels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from runner.cases.sources.imported import values
from runner.cases.sources.imported.case import (
    Argument,
    Case,
    Data,
    LeftOut,
    NotConvertedError,
    Tensor,
    convert_each,
)
from runner.cases.sources.imported.cells import literal
from runner.dtypes import DType
from runner.errors import shown

_DEFAULT_RANGE = (-2, 2)


class _Row:
    def __init__(self, cells: Mapping[str, str]) -> None:
        self._cells = cells

    def text(self, column: str) -> str:
        return self._cells.get(column, "").strip()

    def __getitem__(self, column: str) -> Any:
        return literal(column, self.text(column))

    def shapes(self, column: str) -> list[Any]:
        """A tuple of one has often lost its comma."""
        given = self[column]
        if given is None or given in ((), []):
            return []
        return [given] if values.is_flat(given) and None not in values.for_each(given, 99) else list(given)

    def each(self, column: str, count: int) -> list[Any]:
        return values.for_each(self[column], count)


def read_cases(rows: Sequence[tuple[int, Mapping[str, str]]]) -> list[Case | LeftOut]:
    named = ((cells.get("testcase_name", "").strip() or f"line {line}", _Row(cells)) for line, cells in rows)
    return convert_each(named, lambda name, row: [_case(name, row)])


def _case(name: str, row: _Row) -> Case:
    if row.text("is_enabled").lower() in ("false", "0"):
        raise NotConvertedError("is_enabled is false")
    attributes = [
        Argument("attribute", key, values.plain(value))
        for key, value in (row["attributes"] or {}).items()
        if not key.startswith("#")  # a switch of TTK's own
    ]
    if row.text("api_name"):
        return _call(name, row, attributes)
    inputs, outputs = (_stored(row, group) for group in ("input", "output"))
    if not row.text("op_name") or not inputs + outputs:
        raise NotConvertedError("it has no op_name or no shapes")
    return Case(name, row.text("op_name"), [*_filled(row, inputs), *attributes], outputs, check=_check(row))


def _stored(row: _Row, group: str) -> list[Argument]:
    """A kernel's tensors. An op takes the logical shape of what the kernel sees in a private layout."""
    if row.text(f"{group}_shapes") == "ELEWISE" and group == "output":  # the inputs' shapes, broadcast
        given = [values.shape_of(each) for each in row.shapes("input_shapes") if each is not None]
        shapes = logical = [np.broadcast_shapes(*given)]
    else:
        shapes = row.shapes(f"{group}_shapes")
        logical = values.for_each(row.shapes(f"{group}_ori_shapes"), len(shapes))
    columns = (row.each(f"{group}_{key}", len(shapes)) for key in ("dtypes", "formats", "ori_formats"))
    return [Argument("tensor", None, _entry(*each)) for each in zip(shapes, logical, *columns, strict=True)]


def _entry(shape: Any, logical: Any, dtype: Any, stored_as: Any, logical_as: Any) -> Any:
    if shape is None:
        return None
    if not values.is_flat(shape):
        rest = (values.for_each(each, len(shape)) for each in (logical, dtype, stored_as, logical_as))
        return [_entry(*each) for each in zip(shape, *rest, strict=True)]
    sizes = values.shape_of(shape)
    named = values.format_named(stored_as, sizes)
    if named in (None, "nz"):
        if logical is None:
            raise NotConvertedError(f"a tensor is in {shown(stored_as)}, and has no logical shape")
        sizes = values.shape_of(logical)
        named = named or values.format_named(logical_as, sizes)
    return Tensor(sizes, values.dtype_named(dtype).name, format=named or "nd")


def _call(name: str, row: _Row, attributes: list[Argument]) -> Case:
    shapes, op = row.shapes("tensor_view_shapes"), row.text("api_name")
    dtypes, formats, offsets = (
        row.each(f"tensor_{key}", len(shapes)) for key in ("dtypes", "formats", "view_offsets")
    )
    strides = (row.shapes("tensor_view_strides") + [None] * len(shapes))[: len(shapes)]
    tensors = [
        Argument("tensor", None, _view(_entry(shape, shape, dtype, format, None), steps, offset))
        for shape, dtype, format, steps, offset in zip(shapes, dtypes, formats, strides, offsets, strict=True)
    ]
    stated = row["output_tensor_indexes"]
    places = [index % len(tensors) for index in ([stated] if isinstance(stated, int) else stated or ())]
    in_place = op.startswith("aclnnInplace")
    inputs = [each for index, each in enumerate(tensors) if index not in places or (in_place and index == 0)]
    return Case(
        name,
        op,
        [*_filled(row, inputs), *_scalars(name, row), *attributes],
        [tensors[index] for index in places] or None,
        ends_with_outputs=not places and not in_place and op.startswith("aclnn"),
        torch_function=op if op.startswith("torch.") else None,
        check=_check(row),
    )


def _view(entry: Any, strides: Any, offset: Any) -> Any:
    if isinstance(entry, list):
        rest = (values.for_each(each, len(entry)) for each in (strides, offset))
        return [_view(*each) for each in zip(entry, *rest, strict=True)]
    if entry is None:
        return None
    steps = values.shape_of(strides) if strides else None
    if steps and len(steps) != len(entry.shape):
        raise NotConvertedError("a view has not one stride for each axis")
    return replace(entry, strides=steps, offset=values.shape_of(offset or 0)[0])


def _ranges(row: _Row, column: str, count: int) -> list[Any]:
    given = row[column]
    return values.for_each([given] if values.is_flat(given) else given, count)


def _filled(row: _Row, tensors: Sequence[Argument]) -> list[Argument]:
    def filled(entry: Any, stated: Any) -> Any:
        if isinstance(entry, list):
            each = values.for_each([stated] if values.is_flat(stated) else stated, len(entry))
            return list(map(filled, entry, each))
        return entry and replace(entry, data=_data(stated, values.dtype_named(entry.dtype)))

    ranges = _ranges(row, "input_data_ranges", len(tensors))
    return [
        replace(each, value=filled(each.value, stated)) for each, stated in zip(tensors, ranges, strict=True)
    ]


def _data(stated: Any, dtype: DType) -> Data:
    while not values.is_flat(stated):
        stated = stated[0]
    ends = values.for_each(stated, 2)
    low, high = (default if end is None else end for end, default in zip(ends, _DEFAULT_RANGE, strict=True))
    return values.uniform(dtype, low, high, stated[2:] if isinstance(stated, list | tuple) else ())


def _scalars(name: str, row: _Row) -> list[Argument]:
    """Drawn here. An attribute of the scalar's name wins when the case is bound."""
    stated = row["scalar_dtypes"]
    names = [stated] if isinstance(stated, str) else list(stated or ())
    rng, scalars = Random(name), []
    for word, limits in zip(names, _ranges(row, "scalar_data_ranges", len(names)), strict=True):
        if word is None:
            scalars.append(Argument("scalar", None, None))
            continue
        members = [word] if isinstance(word, str) else word
        dtype = values.dtype_named(members[0])
        low, high = _data(limits, dtype).range or _DEFAULT_RANGE
        drawn = [values.scalar_value(low if low == high else rng.uniform(low, high), dtype) for _ in members]
        scalars.append(Argument("scalar", None, drawn[0] if isinstance(word, str) else drawn, dtype.name))
    return scalars


def _check(row: _Row) -> dict[str, Any] | None:
    """The first output's relative tolerance. The share of elements that may miss it has no counterpart."""
    (pair,) = _ranges(row, "precision_tolerances", 1)
    while not values.is_flat(pair):
        pair = pair[0]
    rtol, atol = values.for_each(pair, 1)[0], row.each("absolute_precision", 1)[0]
    if rtol is None:
        return None
    return {"rtol": abs(values.number(rtol)), "atol": abs(values.number(atol or 0))}
