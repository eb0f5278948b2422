"""A parameter's value, given the type of its default, so that equal values make one case."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from runner.config.model import OpSpec
from runner.config.origins import BadKeyError
from runner.errors import nearest, shown

TRUTH_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_EXACT_IN_FLOAT = 2**53
_SET_ELSEWHERE = {"dtype": "dtypes", "impl": "impls", "seed": "seed"}


def defaults_of(op: OpSpec) -> dict[str, Any]:
    """Every parameter of the op and of its impls."""
    return op.params | {name: value for impl in op.impls.values() for name, value in impl.params.items()}


def unknown_parameter(name: str, defaults: Mapping[str, Any]) -> str:
    if re.search("[:：=]", name):
        return "is not a parameter. Put a plain colon and a space between the name and its value."
    hint = f"Set it with `{_SET_ELSEWHERE[name]}`." if name in _SET_ELSEWHERE else nearest(name, defaults)
    return f"is not a parameter of the op or an impl. {hint}"


def typed_values(key: str, values: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    typed = {}
    for name, value in values.items():
        try:
            if name not in defaults:
                raise ValueError(unknown_parameter(name, defaults))
            typed[name] = like(value, defaults[name])
        except ValueError as error:
            raise BadKeyError(f"{key}.{name}", str(error)) from None
    return typed


def like(value: Any, default: Any) -> Any:
    """Raises ValueError for a value of another kind. A default of null takes any."""
    if isinstance(value, list) and isinstance(default, list | None):
        kinds = {type(item) for item in default or ()}
        item_default = default[0] if default and kinds in ({int}, {float}, {bool}, {str}) else None
        if isinstance(item_default, int | float) and len(value) == 1 and (numbers := _as_list(value[0])):
            raise ValueError(f"{shown(value[0])} is not a number. Write {numbers}.")
        return [like(item, None if isinstance(item, list | None) else item_default) for item in value]
    if not isinstance(value, int | float | str | None):
        raise ValueError(f"{shown(value)} is not one value. To try several, list them in `grid`.")
    if isinstance(default, list) and value is not None:
        example = _as_list(value) or (f"[{value}]" if _fits([value], default) else f"a list, as {default}")
        raise ValueError(f"{shown(value)} is not a list. Write {example}; in `grid`, write a list of lists.")
    if isinstance(default, bool):
        return _truth(value)
    if isinstance(default, int | float):
        value = _number(value, default)
    if isinstance(default, str) and isinstance(value, bool):
        raise ValueError(
            "takes text, and YAML reads true, false, yes, no, on and off as truth values. Quote it."
        )
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise ValueError("does not fit in 64 bits. Give a smaller one.")
    return value


def _as_list(value: Any) -> str | None:
    """Sizes that were written as 2x3, (2, 3) or 2 3, in the form that files and command lines take."""
    sizes = re.split(r"\s*[xX×*,，;\s]\s*", value.strip("() ")) if isinstance(value, str) else []
    return (
        f"[{','.join(sizes)}]" if sizes[1:] and all(each.lstrip("-").isdecimal() for each in sizes) else None
    )


def _fits(value: Any, default: Any) -> bool:
    with suppress(ValueError):
        return like(value, default) is not None
    return False


def _truth(value: Any) -> bool:
    truth = TRUTH_WORDS.get(value.lower(), value) if isinstance(value, str) else value
    if truth not in (0, 1, "0", "1"):
        raise ValueError(f"{shown(value)} is not valid. Give true or false.")
    return bool(int(truth))


def _number(value: Any, default: int | float) -> int | float:
    """Text such as 010 or that of ${oc.env:N} is a number too."""
    if value is None:
        raise ValueError("has no value. Give a number, or remove the key to use the default.")
    try:
        if isinstance(value, str):
            value = int(value) if value.strip().lstrip("+-").isdigit() else float(value)
    except ValueError:
        raise ValueError(
            f"{shown(value)} is not a number. Parameters are literals; derive values in `let`."
        ) from None
    if isinstance(default, float):
        return float(value) if abs(value) <= _EXACT_IN_FLOAT else value
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(
            f"{value} is no value for a whole number. To allow it, write the default as {default}.0."
        )
    return int(value) if value == int(value) else float(value)


def canonical(value: Any) -> Any:
    """What a case's id hashes: 2 and 2.0 are one value, whatever the default's type. -0.0 is another."""
    if isinstance(value, list):
        return [canonical(item) for item in value]
    is_whole = isinstance(value, float) and value.is_integer() and str(value) != "-0.0"
    return int(value) if is_whole else value
