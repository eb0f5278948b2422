"""A row of `shapes`: the values of parameters, and what else it says of its cases."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

from yaml import YAMLError

from runner.config.layers import check_layer
from runner.config.model import MAX_LENGTH, PLAIN_ROW, CheckSpec, ExpectSpec, OpSpec, RowSpec
from runner.config.origins import BadKeyError, at_key
from runner.config.parameters import typed_values
from runner.config.parse import parse_section
from runner.config.yaml_file import parse_yaml
from runner.dtypes import parse_dtype
from runner.errors import shown

ROW_KEYS = tuple(each.name for each in fields(RowSpec))
_SECTIONS = {"check": CheckSpec, "expect": ExpectSpec}
ROW_COLUMNS = (*ROW_KEYS, *(f"{key}.{each.name}" for key in _SECTIONS for each in fields(_SECTIONS[key])))
_FRACTIONS = ("atol", "rtol", "share")


def put_cell(row: dict[str, Any], column: str, cell: str, number: Callable[[str], Any]) -> None:
    """Adds the text under one of a table's ROW_COLUMNS to its row. Raises ValueError.

    `number` reads a tolerance as the table writes its numbers.
    """
    key, _, inner = column.partition(".")
    if key not in _SECTIONS:
        row[key] = cell
        return
    if key == "expect" and not inner and not cell.startswith("{"):
        inner = "status"
    if inner in _FRACTIONS and not cell.startswith("{"):
        value = number(cell)
    else:
        value = cell if key == "expect" and inner else _yaml_value(cell)
    if not inner and not isinstance(value, dict):
        raise ValueError(f"{shown(cell)} is not a mapping. Write {{atol: 0.01}}, or use a column check.atol.")
    row[key] = row.get(key, {}) | ({inner: value} if inner else value)


def _yaml_value(cell: str) -> Any:
    with suppress(YAMLError, ValueError):
        if not cell.startswith("#"):  # a spreadsheet's #N/A would be a comment
            return parse_yaml(cell)
    raise ValueError(f"{shown(cell)} is not a YAML value. Write it as in an experiment.")


def split_row(
    key: str, given: Mapping[str, Any], op: OpSpec, defaults: Mapping[str, Any]
) -> tuple[dict[str, Any], RowSpec]:
    """A parameter that is called like one of the ROW_KEYS keeps its name. Raises BadKeyError."""
    own = {name: given[name] for name in ROW_KEYS if name in given and name not in defaults}
    values = typed_values(key, {name: value for name, value in given.items() if name not in own}, defaults)
    return values, _parse(key, own, op) if own else PLAIN_ROW


def _parse(key: str, given: dict[str, Any], op: OpSpec) -> RowSpec:
    is_short = isinstance(given.get("expect"), str)
    try:
        row = parse_section(RowSpec, given | {"expect": {"status": given["expect"]}} if is_short else given)
    except BadKeyError as error:
        below = error.key.removesuffix(".status") if is_short else error.key
        raise BadKeyError(f"{key}.{below}", error.problem) from None
    texts = {"name": row.name}
    if row.expect:
        texts |= {"expect.match": row.expect.match, "expect.why": row.expect.why}
    for name, text in texts.items():
        if len(text or "") > MAX_LENGTH:
            raise BadKeyError(f"{key}.{name}", f"is over {MAX_LENGTH:,} characters long. Shorten it.")
    if row.check is not None:
        check_layer(f"{key}.check", row.check, op)
    with at_key(f"{key}.dtype"):
        return row if row.dtype is None else replace(row, dtype=parse_dtype(row.dtype).name)
