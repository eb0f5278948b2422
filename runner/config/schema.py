"""Checks a composed config's keys and types against the model, and words what is wrong.

The schema goes straight to pydantic's core: having pydantic derive it would double the time to plan a sweep.
"""

from __future__ import annotations

import dataclasses
import reprlib
import types
import typing
from collections.abc import Mapping
from functools import cache
from typing import Any, Literal

from pydantic_core import CoreSchema, ErrorDetails, SchemaValidator, ValidationError
from pydantic_core import core_schema as core

from runner.config.model import Settings
from runner.config.origins import BadKeyError
from runner.errors import nearest

_FORMS = {str: "text", bool: "true or false", int: "a whole number", float: "a number"}


def parse_settings(config: Mapping[str, Any]) -> Settings:
    try:
        settings: Settings = _validator().validate_python(config)
    except ValidationError as failure:
        # A misspelt key also makes the right one missing; the misspelling is the better news.
        first = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise _describe(first, config) from None
    return settings


@cache
def _validator() -> SchemaValidator:
    return SchemaValidator(_schema(Settings))


@cache
def _fields(section: Any) -> dict[str, Any]:
    """The field types of a dataclass, without `| None`."""
    return {
        name: typing.get_args(hint)[0] if type(None) in typing.get_args(hint) else hint
        for name, hint in typing.get_type_hints(section).items()
    }


def _is_section(kind: Any) -> bool:
    return dataclasses.is_dataclass(kind)


def _members(kind: Any) -> tuple[Any, ...]:
    return typing.get_args(kind) if typing.get_origin(kind) in (typing.Union, types.UnionType) else (kind,)


def _item_type(container: Any) -> Any:
    return typing.get_args(container)[1 if typing.get_origin(container) is dict else 0]


@cache
def _schema(kind: Any) -> CoreSchema:
    origin = typing.get_origin(kind)
    if _is_section(kind):
        return _section_schema(kind)
    if len(_members(kind)) > 1:
        return core.union_schema([_schema(member) for member in _members(kind)], mode="left_to_right")
    if origin is Literal:
        return core.literal_schema(list(typing.get_args(kind)))
    if origin is dict:
        return core.dict_schema(values_schema=_schema(_item_type(kind)))
    if origin is tuple:
        items = core.tuple_schema([_schema(_item_type(kind))], variadic_item_index=0)
        return core.no_info_before_validator_function(_as_list, items)
    if kind in (int, float):
        number = core.int_schema() if kind is int else core.float_schema()
        return core.no_info_before_validator_function(_refuse_bool, number)
    if kind is str:
        return core.str_schema(coerce_numbers_to_str=True)
    return core.bool_schema() if kind is bool else core.any_schema()


def _section_schema(section: Any) -> CoreSchema:
    kinds = _fields(section)
    keys = {
        field.name: core.typed_dict_field(
            _schema(kinds[field.name]), required=field.default is field.default_factory
        )
        for field in dataclasses.fields(section)
    }

    def build(given: Any, check: core.ValidatorFunctionWrapHandler) -> Any:
        """An empty key, such as `params:`, is one that is not given."""
        if isinstance(given, dict):
            given = {key: value for key, value in given.items() if value is not None or key not in keys}
        return section(**check(given))

    return core.no_info_wrap_validator_function(build, core.typed_dict_schema(keys, extra_behavior="forbid"))


def _as_list(value: Any) -> Any:
    """One item may stand for a list."""
    return value if isinstance(value, list | tuple) else [value]


def _refuse_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError
    return value


def _describe(error: ErrorDetails, config: Mapping[str, Any]) -> BadKeyError:
    parts: list[str] = []
    kind: Any = Settings
    section = kind
    given: Any = config
    for part in error["loc"]:
        if _is_section(kind):
            section, kind, given = kind, _fields(kind).get(str(part), Any), given.get(part)
        elif typing.get_origin(kind) is dict or (
            typing.get_origin(kind) is tuple and isinstance(given, list)
        ):
            kind, given = _item_type(kind), given[part]
        elif typing.get_origin(kind) is tuple:  # one item that stands for a list
            kind = _item_type(kind)
            continue
        else:  # pydantic's label for the member of a union
            break
        parts.append(str(part))
    if error["type"] == "extra_forbidden":
        return BadKeyError(".".join(parts), f"is not a key. {_hint(parts[-1], given, section, config)}")
    if error["type"] == "missing":
        return BadKeyError(".".join(parts), f"is missing. Add it, as {_form(kind)}.")
    if typing.get_origin(kind) is Literal:
        return BadKeyError(
            ".".join(parts), f"{shown(given)} is not valid. {nearest(given, typing.get_args(kind))}"
        )
    return BadKeyError(".".join(parts), f"{shown(given)} is not valid. Give {_form(kind)}.")


def shown(value: Any) -> str:
    """A value, cut short, in the words of a config."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return "null" if value is None else repr(value[:80]) if isinstance(value, str) else reprlib.repr(value)


def _form(kind: Any) -> str:
    origin = typing.get_origin(kind)
    if len(_members(kind)) > 1:
        return " or ".join(map(_form, _members(kind)))
    if origin is Literal:
        return " or ".join(typing.get_args(kind))
    if origin is tuple:
        return "a list of whole numbers" if _item_type(kind) is int else "a list"
    if _is_section(kind):
        return f"a mapping with keys from: {', '.join(_fields(kind))}"
    return "a mapping, such as {name: value}" if origin is dict else _FORMS[kind]


def _hint(name: str, value: Any, section: Any, config: Mapping[str, Any]) -> str:
    """The nearest key, or the place where this very key belongs."""
    if value is None and ":" in name.replace("：", ":"):
        return "Put a plain colon and a space after the key."
    if value is None and not name.isidentifier():
        return "YAML splits {a: b} at every comma, so quote this expression."
    places: dict[str, str] = {}
    for key, kind in _fields(section).items():
        if _is_section(kind):
            places |= dict.fromkeys(_fields(kind), key)
    if section is Settings:
        places |= dict.fromkeys(_parameter_names(config.get("op")), "params")
    if name in places:
        return f"Did you mean '{places[name]}.{name}'?"
    if section is not Settings and name in _fields(Settings):
        return f"{nearest(name, _fields(section))} '{name}' belongs at the top level of an experiment."
    return nearest(name, [*_fields(section), *["defaults"] * (section is Settings)])


def _parameter_names(op: Any) -> list[str]:
    """Those of an op that has not been checked yet."""

    def inside(owner: Any, key: str) -> dict[str, Any]:
        return owner[key] if isinstance(owner, dict) and isinstance(owner.get(key), dict) else {}

    return [name for owner in (op, *inside(op, "impls").values()) for name in inside(owner, "params")]
