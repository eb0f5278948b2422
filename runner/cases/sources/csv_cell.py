"""The value in one cell of a CSV file."""

from __future__ import annotations

import ast
import re
from typing import Any

from runner.config.parameters import TRUTH_WORDS, like
from runner.errors import shown

_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,. '])\d{3}(\1\d{3})*")


def cell_value(cell: str, default: Any, delimiter: str) -> Any:
    """Of the kind of the parameter's default. Raises ValueError."""
    if type(default) is int and len(cell) < 19 and cell.isdecimal():  # as nearly all are
        return int(cell)
    return like(_value(cell, default, delimiter), default)


def _value(cell: str, default: Any, delimiter: str) -> Any:
    if isinstance(default, str):
        return cell
    if cell.lower() in TRUTH_WORDS:
        return TRUTH_WORDS[cell.lower()]
    if cell[0] in "[(" or isinstance(default, list):
        return _list(cell)
    try:
        return _number(cell, isinstance(default, float), delimiter)
    except ValueError:
        if default is None:
            return cell
        raise


def _list(cell: str) -> list[Any]:
    try:
        value = ast.literal_eval(cell)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        value = None
    if cell[0] not in "[(" or not isinstance(value, list | tuple):
        raise ValueError(f'{shown(cell)} is not a list. Write it in quotes, as "[2, 3]".')
    return list(value)


def _number(cell: str, fractional: bool, delimiter: str) -> int | float:
    grouped = _GROUPED.fullmatch(cell)
    if grouped and (grouped[1] in " '" or grouped[2]):
        return int(cell.replace(grouped[1], ""))
    if grouped and not (fractional and grouped[1] == "." and delimiter == ","):
        raise ValueError(
            f"{shown(cell)} may be thousands or a fraction. Write it without a thousands separator."
        )
    try:
        return int(cell) if cell.lstrip("+-").isdecimal() else float(cell.replace(",", "."))
    except ValueError:
        raise ValueError(f"{shown(cell)} is not a number. Correct it, or start the row with #.") from None
