"""msOpST's JSON: a list of cases whose fields may list alternatives."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from runner.cases.sources.imported import values
from runner.cases.sources.imported.case import (
    Argument,
    Case,
    Data,
    LeftOut,
    NotConvertedError,
    OwnGolden,
    Tensor,
    convert_each,
)
from runner.dtypes import DType, find_dtype

_ABSENT = ("UNDEFINED", "RESERVED")
# Each group's alternatives are crossed with the others', and taken in step by all the tensors.
_GROUPS = (("type",), ("format", "ori_format"), ("shape", "ori_shape", "typical_shape"), ("value_range",))
_MAX_ALTERNATIVES = 1000


def read_cases(entries: Sequence[Any], folder: Path) -> list[Case | LeftOut]:
    """Paths in the file are relative to `folder`."""
    named = (
        (str((isinstance(entry, dict) and entry.get("case_name")) or f"case {index}"), entry)
        for index, entry in enumerate(entries, 1)
    )
    return convert_each(named, lambda name, entry: _cases(name, entry, folder))


def _cases(name: str, entry: Mapping[str, Any], folder: Path) -> list[Case]:
    inputs, outputs = entry.get("input_desc") or [], entry["output_desc"]
    counts = [max(len(_choices(each, keys[0])) for each in (*inputs, *outputs)) for keys in _GROUPS]
    picks = list(itertools.islice(itertools.product(*map(range, counts)), _MAX_ALTERNATIVES + 1))
    if len(picks) > _MAX_ALTERNATIVES:
        raise NotConvertedError(f"its alternatives cross to over {_MAX_ALTERNATIVES:,} cases")
    attributes = [_attribute(each) for each in entry.get("attr") or ()]
    path, _, function = str(entry.get("calc_expect_func_file") or "").partition(":")
    golden = OwnGolden(folder / path, function or "calc_expect_func", "msopst") if path else None
    return [
        Case(
            name if len(picks) == 1 else f"{name} {number}",
            str(entry["op"]),
            [*(_argument(each, pick, folder) for each in inputs), *attributes],
            [_argument(each, pick, folder) for each in outputs],
            golden=golden,
        )
        for number, pick in enumerate(picks, 1)
    ]


def _choices(given: Mapping[str, Any], key: str) -> list[Any]:
    value = given.get(key)
    is_one = values.is_flat(value) if key.endswith(("shape", "range")) else not isinstance(value, list)
    return [value] if is_one or not value else value


def _argument(given: Mapping[str, Any], pick: Sequence[int], folder: Path) -> Argument:
    own = {
        key: values.for_each(_choices(given, key), index + 1)[index]
        for keys, index in zip(_GROUPS, pick, strict=True)
        for key in keys
    }
    if own["type"] in _ABSENT or own["format"] in _ABSENT:
        return Argument("tensor", given.get("name"), None)
    dtype = values.dtype_named(own["type"])
    is_dynamic = any(size < 0 for size in own["shape"]) and own["typical_shape"] is not None
    shape = values.shape_of(own["typical_shape" if is_dynamic else "shape"])
    named = values.format_named(own["format"], shape)
    if named in (None, "nz"):
        if own["ori_shape"] is None:
            raise NotConvertedError(f"a tensor is in {own['format']}, and has no ori_shape")
        shape = values.shape_of(own["ori_shape"])
        named = named or values.format_named(own["ori_format"], shape)
    data = _data(given.get("value"), own["value_range"], dtype, folder)
    return Argument("tensor", given.get("name"), Tensor(shape, dtype.name, data, named or "nd"))


def _data(value: Any, stated: Any, dtype: DType, folder: Path) -> Data:
    """Whatever the distribution is called, the values are drawn evenly from its range."""
    if isinstance(value, str):
        return Data(file=str((folder / value).absolute()))
    if value is not None:
        return Data("constant", value=values.plain(value))
    return values.uniform(dtype, *values.for_each(stated or (0.1, 1), 2))


def _attribute(given: Mapping[str, Any]) -> Argument:
    dtype = find_dtype(str(given["value"]).removeprefix("DT_")) if given.get("type") == "data_type" else None
    return Argument("attribute", given["name"], dtype.name if dtype else values.plain(given["value"]))
