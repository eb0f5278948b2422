"""Checks a composed config's keys and types against the model, and words what is wrong."""

from __future__ import annotations

import dataclasses
import re
import typing
from collections.abc import Mapping
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from runner.errors import nearest
from runner.spec.model import Settings
from runner.spec.origins import BadKeyError

_EXPECTED = {
    "dataclass_type": "a mapping of keys",
    "dict_type": "a mapping",
    "tuple_type": "a list, such as [a, b]",
    "string_type": "text",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "float_parsing": "a number",
    "float_type": "a number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "int_type": "a whole number",
}


@cache
def _adapter() -> TypeAdapter[Settings]:
    return TypeAdapter(Settings)


def parse_settings(config: Mapping[str, Any]) -> Settings:
    try:
        return _adapter().validate_python(_tidy(Settings, config))
    except ValidationError as failure:
        errors = failure.errors()
    # A misspelt key also makes the right one missing; the misspelling is the better news.
    first = min(errors, key=lambda error: error["type"] != "unexpected_keyword_argument")
    parts, section = _walk(first)
    alternatives = [error for error in errors if _walk(error)[0] == parts]
    raise BadKeyError(".".join(parts), _describe(alternatives, parts[-1], section))


@cache
def _fields(section: Any) -> dict[str, Any]:
    """The field types of a dataclass, without `| None`."""
    hints = typing.get_type_hints(section)
    return {
        name: typing.get_args(hint)[0] if type(None) in typing.get_args(hint) else hint
        for name, hint in hints.items()
    }


def _is_section(kind: Any) -> bool:
    return dataclasses.is_dataclass(kind)


def _item_type(container: Any) -> Any:
    return typing.get_args(container)[1 if typing.get_origin(container) is dict else 0]


def _tidy(kind: Any, value: Any) -> Any:
    """Drops empty keys, so that `params:` means no parameters, and lets one item stand for a list."""
    if _is_section(kind) and isinstance(value, Mapping):
        fields = _fields(kind)
        return {
            key: _tidy(fields.get(key), item)
            for key, item in value.items()
            if item is not None or key not in fields
        }
    if typing.get_origin(kind) is dict and isinstance(value, Mapping):
        return {key: _tidy(_item_type(kind), item) for key, item in value.items()}
    if typing.get_origin(kind) is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return [_tidy(_item_type(kind), item) for item in items]
    return value


def _walk(error: ErrorDetails) -> tuple[list[str], Any]:
    """The config key of an error, without pydantic's labels of union members, and its section."""
    parts: list[str] = []
    kind: Any = Settings
    section = kind
    for part in error["loc"]:
        if _is_section(kind):
            section, kind = kind, _fields(kind).get(str(part))
        elif typing.get_origin(kind) in (dict, tuple):
            kind = _item_type(kind)
        else:
            break
        parts.append(str(part))
    return parts, section


def _describe(errors: list[ErrorDetails], name: str, section: Any) -> str:
    kind, given = errors[0]["type"], errors[0]["input"]
    if kind in ("unexpected_keyword_argument", "invalid_key"):
        if given is None and not name.isidentifier():
            return "is not a key. YAML splits {a: b} at every comma, so quote this expression."
        return f"is not a key. {nearest(name, _fields(section))}"
    if kind == "missing":
        return "is missing. Add it; docs/config.md shows its form."
    words = [
        word for error in errors for word in re.findall(r"'(\w+)'", error.get("ctx", {}).get("expected", ""))
    ]
    forms = [_EXPECTED[error["type"]] for error in errors if error["type"] in _EXPECTED]
    if words and not forms:
        return f"{given!r} is not valid. {nearest(given, words)}"
    expected = " or ".join(dict.fromkeys([*forms, *words])) or errors[0]["msg"]
    return f"{given!r} is not valid. Give {expected}."
