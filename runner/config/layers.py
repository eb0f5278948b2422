"""Values that may differ by dtype, and the layering of `check` from op, experiment and output."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from runner.config.model import GOLDEN_TYPES, HAZARDS, RULES, CheckSpec, OpSpec, PeaksSpec, Settings
from runner.config.origins import BadKeyError, Origins, at_key
from runner.dtypes import DTYPES, parse_dtype
from runner.errors import nearest, shown

# The rules that use each tolerance. Alone, it stands for the first.
_TOLERANCES = {"atol": ("allclose",), "rtol": ("allclose", "norm"), "share": ("quantised",)}
_MOST = {"trials": 10_000, "repeat": 1_000_000}


@dataclass(frozen=True)
class RowCheck(CheckSpec):
    """A row's `check`, in the place of the experiment's."""

    below: CheckSpec = CheckSpec()  # noqa: RUF009


def for_dtype(value: Any, dtype: str) -> Any:
    """The value itself, or its entry for the dtype; None when a mapping has none."""
    if not isinstance(value, dict):
        return value
    return {_dtype_name(name): item for name, item in value.items()}.get(dtype)


def for_backend(value: Any, backend: str) -> list[str]:
    """The texts in a value that is one, a list, or a mapping of those by backend."""
    return listed(value.get(backend) if isinstance(value, Mapping) else value)


def listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _layers(settings: Settings, output: str | None) -> dict[str, CheckSpec]:
    """By key, the highest first."""
    own = settings.op.outputs[output].check if output else None
    above = {} if own is None else {f"op.outputs.{output}.check": own}
    if isinstance(check := settings.check, RowCheck):
        above, check = above | {"shapes.check": check}, check.below
    return above | {"check": check, "op.check": settings.op.check}


def check_value(settings: Settings, output: str | None, name: str, dtype: str) -> tuple[str, Any]:
    """The key and value of the highest layer that sets `check.<name>`; the value is None if none does."""
    for key, layer in _layers(settings, output).items():
        if (stated := getattr(layer, name)) is not None and (value := for_dtype(stated, dtype)) is not None:
            return f"{key}.{name}", value
    return f"check.{name}", None


def chosen_rule(settings: Settings, output: str, dtype: str) -> tuple[str, str]:
    """The key and name of the highest layer's rule. With none named, it is the function if there is one."""
    key, rule = "check", None
    for layer_key, layer in reversed(_layers(settings, output).items()):
        if named := for_dtype(layer.rule, dtype) or _implied_rule(layer, dtype, rule):
            key, rule = layer_key, named
    return f"{key}.rule", rule or (
        "function" if check_value(settings, output, "function", dtype)[1] else "auto"
    )


def _implied_rule(layer: CheckSpec, dtype: str, below: str | None) -> str | None:
    """A tolerance with no rule beside it keeps the rule from below, if that uses it."""
    users = [
        rules for name, rules in _TOLERANCES.items() if for_dtype(getattr(layer, name), dtype) is not None
    ]
    return None if not users else below if below in users[0] else users[0][0]


def _uses(layer: CheckSpec, name: str) -> bool:
    """Whether the layer's own rule leaves its tolerance a dtype to apply to."""
    return any(
        for_dtype(getattr(layer, name), dtype) is not None
        and for_dtype(layer.rule, dtype) in (None, *_TOLERANCES[name])
        for dtype in DTYPES
    )


def settle_rule(check: CheckSpec, origins: Origins) -> dict[str, Any]:
    """The config's `check` as it must be rewritten for the command line to win over the experiment."""
    for name in ("rule", *_TOLERANCES):
        _entries(f"check.{name}", getattr(check, name))
    given = [name for name in _TOLERANCES if getattr(check, name) is not None]
    typed = CheckSpec(**{name: getattr(check, name) for name in given if origins.typed(f"check.{name}")})
    settled = check
    if origins.typed("check.rule"):
        unused = [name for name in given if getattr(typed, name) is None and not _uses(check, name)]
        settled = replace(check, **dict.fromkeys(unused))
    elif check.rule is not None and typed != CheckSpec():
        below = {each: for_dtype(check.rule, each) for each in DTYPES}
        rules = {each: _implied_rule(typed, each, rule) or rule for each, rule in below.items()}
        settled = replace(check, rule=rules["fp32"] if len(set(rules.values())) == 1 else rules)
        unused = [name for name in given if getattr(typed, name) is None and not _uses(settled, name)]
        settled = replace(settled, **dict.fromkeys(unused))
    return {} if settled is check else {"check": asdict(settled)}


def check_typed_tolerance(settings: Settings, origins: Origins) -> None:
    """Refuses a tolerance on the command line that every output's own `check` would overrule."""
    for name in _TOLERANCES:
        if getattr(settings.check, name) is None or not origins.typed(f"check.{name}"):
            continue
        if not any(
            chosen_rule(settings, output, dtype)[1] in _TOLERANCES[name]
            and check_value(settings, output, name, dtype)[0] == f"check.{name}"
            for output in settings.op.outputs
            for dtype in map(_dtype_name, settings.dtypes or settings.op.dtypes or ["fp32"])
            if for_dtype(getattr(settings.check, name), dtype) is not None
        ):
            own = [output for output, spec in settings.op.outputs.items() if spec.check is not None]
            advice = (
                f"An output's own `check` wins: set op.outputs.{own[0]}.check." if own else "Check `dtypes`."
            )
            raise BadKeyError(f"check.{name}", f"would apply to no output of any case. {advice}")


def _dtype_name(spelling: str) -> str:
    return parse_dtype(spelling).name


def check_layer(key: str, layer: CheckSpec, op: OpSpec) -> None:
    goldens = [*GOLDEN_TYPES, *(f"impl:{name}" for name in op.impls)]
    for field in fields(layer):
        where = f"{key}.{field.name}"
        for value in _entries(where, getattr(layer, field.name)):
            if field.name in ("golden", "device", "slack_bytes", "allow", *_MOST) and key.startswith(
                "op.outputs"
            ):
                raise BadKeyError(where, "holds for a whole case. Move it to the op's `check`.")
            valid = {"golden": goldens, "rule": RULES}.get(field.name)
            if valid is not None and value not in valid:
                raise BadKeyError(where, f"{value!r} is not valid. {nearest(value, valid)}")
            if value == "none" and field.name == "rule" and not key.startswith("op.outputs"):
                raise BadKeyError(where, "`none` is for one output. To check none, use check.golden=none.")
            if field.name in (*_TOLERANCES, "slack_bytes"):
                _check_amount(where, value)
            if (most := _MOST.get(field.name)) and (type(value) is not int or not 1 <= value <= most):
                raise BadKeyError(where, f"{shown(value)} is not valid. Give a whole number, 1 to {most:,}.")
            for kind in listed(value) if field.name == "allow" else ():
                if kind not in HAZARDS:
                    raise BadKeyError(where, f"{kind!r} is not a kind of hazard. {nearest(kind, HAZARDS)}")
            if field.name == "device" and not isinstance(value, bool):
                raise BadKeyError(where, f"{shown(value)} is not valid. Give true or false.")
            if field.name == "device" and value and op.arrays != "torch":
                raise BadKeyError(where, "is for a golden in PyTorch. Give the op `arrays: torch`.")
            if field.name == "share" and value > 1:
                raise BadKeyError(where, f"{value} is not a share. Give 0 to 1, such as 0.01 for 1%.")
            if field.name == "function" and not (isinstance(value, str) and ":" in value):
                raise BadKeyError(where, "is not a function. Write file.py:name or package.module:name.")
    for name in _TOLERANCES:
        if _entries(key, getattr(layer, name)) and not _uses(layer, name):
            users = " or ".join(_TOLERANCES[name])
            problem = f"has no effect with the rule {layer.rule}. Use {users}, or remove one of the two."
            raise BadKeyError(f"{key}.{name}", problem)


def check_peaks(peaks: PeaksSpec) -> None:
    for field in fields(peaks):
        for value in _entries(f"peaks.{field.name}", getattr(peaks, field.name)):
            _check_amount(f"peaks.{field.name}", value)
            if value == 0:
                raise BadKeyError(f"peaks.{field.name}", "0 is not a peak. Give more, or write null.")


def _entries(key: str, value: Any) -> list[Any]:
    if not isinstance(value, Mapping):
        return [] if value is None else [value]
    for name in value:
        with at_key(f"{key}.{name}"):
            parse_dtype(name)
    return [item for item in value.values() if item is not None]


def _check_amount(key: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= sys.float_info.max:
        raise BadKeyError(key, f"{value!r} is not valid. Give a number, 0 or more.")
