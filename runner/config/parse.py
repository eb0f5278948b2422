"""Has pydantic build the models from a composed config, and words what it refuses."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError

from runner.config.model import Section, Settings
from runner.config.origins import BadKeyError
from runner.errors import nearest, shown

_Section = TypeVar("_Section", bound=Section)
_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
_UNKNOWN_KEY = "unexpected_keyword_argument"
_FORMS = {str: "text", bool: "true or false", int: "a whole number", float: "a number"}
_BOUNDS = {"gt": "more than", "ge": "at least", "lt": "less than", "le": "at most"}


def parse_settings(config: Mapping[str, Any]) -> Settings:
    return parse_section(Settings, config)


def parse_section(section: type[_Section], config: Mapping[str, Any]) -> _Section:
    """Raises BadKeyError, with the key below the section."""
    try:
        parsed: _Section = _adapter(section).validate_python(config)
    except ValidationError as failure:
        # A misspelt key also makes the right one missing; the misspelling is the better news.
        error = min(failure.errors(), key=lambda each: each["type"] != _UNKNOWN_KEY)
        raise _describe(error, section, config) from None
    return parsed


def _is_section(kind: Any) -> bool:
    return Section in getattr(kind, "__mro__", ())


@cache
def _fields(section: Any) -> dict[str, Any]:
    """The types of a section's keys, without `| None`."""
    return {
        name: get_args(kind)[0] if get_args(kind)[1:] == (type(None),) else kind
        for name, kind in get_type_hints(section).items()
        if not name.startswith("_")
    }


def _describe(error: Mapping[str, Any], kind: Any, config: Mapping[str, Any]) -> BadKeyError:
    parts: list[str] = []
    given: Any = config
    for part in error["loc"]:
        section = kind
        if _is_section(kind):
            kind, given = _fields(kind).get(part), given.get(part)
        elif get_origin(kind) is dict:
            kind, given = get_args(kind)[1], given[part]
        elif get_origin(kind) is tuple:
            kind = get_args(kind)[0]
            if not isinstance(given, list):  # one item that stands for a list
                continue
            given = given[part]
        else:  # pydantic's label for the member of a union
            break
        parts.append(str(part))
    bounds = [f"{_BOUNDS[name]} {int(at):,}" for name, at in error.get("ctx", {}).items() if name in _BOUNDS]
    if error["type"] == _UNKNOWN_KEY:
        problem = f"is not a key. {_hint(parts[-1], given, section, config)}"
    elif error["type"] == "missing":
        problem = f"is missing. Add it, as {_form(kind)}."
    elif bounds:
        problem = f"{shown(given)} is out of range. Give {bounds[0]}."
    elif get_origin(kind) is Literal:
        problem = f"{shown(given)} is not valid. {nearest(given, get_args(kind))}"
    else:
        problem = f"{shown(given)} is not valid. Give {_form(kind)}."
    return BadKeyError(".".join(parts), problem)


def _form(kind: Any) -> str:
    if _is_section(kind):
        return f"a mapping with keys from: {', '.join(_fields(kind))}"
    if get_origin(kind) is tuple:
        return "a list of whole numbers" if get_args(kind)[0] is int else "a list"
    if get_origin(kind) is dict:
        return "a mapping, such as {name: value}"
    return " or ".join(map(_form, get_args(kind))) or _FORMS.get(
        kind, "null" if kind is type(None) else str(kind)
    )


def _hint(name: str, value: Any, section: Any, config: Mapping[str, Any]) -> str:
    """The nearest key, or the place where this very key belongs."""
    if value is None and ":" in name.replace("：", ":"):
        return "Put a plain colon and a space after the key."
    if value is None and not name.isidentifier():
        return "YAML splits {a: b} at every comma, so quote this expression."
    places = [key for key, kind in _fields(section).items() if _is_section(kind) and name in _fields(kind)]
    if section is Settings and name in _parameter_names(config.get("op")):
        places = ["params"]
    if places:
        return f"Did you mean {' or '.join(repr(f'{key}.{name}') for key in places)}?"
    if section is not Settings and name in _fields(Settings):
        return f"{nearest(name, _fields(section))} '{name}' belongs at the top level of an experiment."
    return nearest(name, [*_fields(section), *["defaults"] * (section is Settings)])


def _parameter_names(op: Any) -> list[str]:
    """Those of an op that has not been checked yet."""

    def inside(owner: Any, key: str) -> dict[str, Any]:
        return owner[key] if isinstance(owner, dict) and isinstance(owner.get(key), dict) else {}

    return [name for owner in (op, *inside(op, "impls").values()) for name in inside(owner, "params")]
