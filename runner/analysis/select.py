"""Filters and sorts rows."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from runner.analysis.display import title, value_text
from runner.analysis.records import Record
from runner.dtypes import find_dtype
from runner.errors import ConfigError, nearest
from runner.results.row import PARAM_PREFIX

_CONDITION = re.compile(r"\s*([^\s<>=!~]+)\s*(<=|>=|!=|==|=|<|>|~)\s*(.*?)\s*", re.DOTALL)
_CASE_ID = re.compile("[0-9a-f]{6,}")
_ORDERINGS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def find_column(word: str, columns: Sequence[str], option: str) -> str:
    """A column by its name, a parameter by its name alone, or an id as in a repro command's `case=`."""
    for name in _meanings(word):
        if name in columns:
            return name
    raise ConfigError(f"{option}: the results have no column '{word}'. {nearest(word, map(title, columns))}")


def _meanings(word: str) -> list[str]:
    if word in ("tiling_key", "block_count"):  # which launchers have parameters for too
        return [PARAM_PREFIX + word, word]
    return [word, PARAM_PREFIX + word, f"{word}_id"]


def column_in(condition: str) -> list[str]:
    """The columns that it may be about."""
    match = _CONDITION.fullmatch(condition)
    return _meanings(match[1]) if match else []


def parse_condition(text: str, columns: Sequence[str]) -> Callable[[Record], bool]:
    """Such as `dtype=fp16,bf16`, `time_us>100` or `message~memory`. report/filter.js does the same."""
    match = _CONDITION.fullmatch(f"case_id~{text}" if _CASE_ID.fullmatch(text) else text)
    if not match:
        raise ConfigError(f"--where: cannot read '{text}'. Write NAME=VALUE, or use !=, <, <=, >, >= or ~.")
    name, sign, wanted = find_column(match[1], columns, "--where"), match[2], match[3]
    if sign == "~":
        return lambda record: wanted.lower() in value_text(record[name]).lower()
    if sign in _ORDERINGS:
        bound = _number(wanted)
        if bound is None:
            raise ConfigError(f"--where: '{text}' needs a number after {sign}.")
        return lambda record: isinstance(record[name], int | float) and _ORDERINGS[sign](record[name], bound)
    choices = [wanted, *map(str.strip, re.split(r",(?![^\[]*\])", wanted))]
    if name == "dtype":
        choices = [dtype.name if (dtype := find_dtype(choice)) else choice for choice in choices]
    return lambda record: any(_equals(record[name], choice) for choice in choices) != (sign == "!=")


def sort_records(records: Sequence[Record], name: str, descending: bool = False) -> list[Record]:
    """A stable sort that leaves rows without a value last, in either direction."""
    present = [record for record in records if record[name] is not None]
    present.sort(key=lambda record: _sort_key(record[name]), reverse=descending)
    return present + [record for record in records if record[name] is None]


def _equals(value: Any, text: str) -> bool:
    if value is None:
        return text in ("", "null")
    if isinstance(value, bool):
        return text.lower() == value_text(value)
    if isinstance(value, int | float):
        return value == _number(text)
    if isinstance(value, tuple):  # a whole list, or one of the warnings
        return value_text(value) == text.replace(" ", "") or text in value
    return text in (value, value_text(value))


def _number(text: str) -> float | None:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return None


def _sort_key(value: Any) -> tuple[int, Any]:
    """Orders a column whose types clash: numbers, then lists, then text."""
    if isinstance(value, int | float):
        return 0, value
    return (1, tuple(map(_sort_key, value))) if isinstance(value, tuple) else (2, str(value))
