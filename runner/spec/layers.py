"""Values that may differ by dtype, and the layering of `check` from op, experiment and output."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from runner.dtypes import parse_dtype
from runner.errors import nearest
from runner.spec.model import GOLDEN_TYPES, RULES, CheckSpec, OpSpec, PeaksSpec, Settings
from runner.spec.origins import BadKeyError, at_key


def for_dtype(value: Any, dtype: str) -> Any:
    """The value itself, or its entry for the dtype; None when a mapping has none."""
    if not isinstance(value, Mapping):
        return value
    return {parse_dtype(name).name: item for name, item in value.items()}.get(dtype)


def check_value(settings: Settings, output: str | None, name: str, dtype: str) -> tuple[str, Any]:
    """The key and value of the highest layer that sets `check.<name>`; the value is None if none does."""
    layers = {"check": settings.check, "op.check": settings.op.check}
    own = settings.op.outputs[output].check if output else None
    if own is not None:
        layers = {f"op.outputs.{output}.check": own, **layers}
    for key, layer in layers.items():
        value = for_dtype(getattr(layer, name), dtype)
        if value is not None:
            return f"{key}.{name}", value
    return f"check.{name}", None


def check_layer(key: str, layer: CheckSpec, op: OpSpec) -> None:
    goldens = [*GOLDEN_TYPES, *(f"impl:{name}" for name in op.impls)]
    for field in fields(layer):
        where = f"{key}.{field.name}"
        for value in _entries(where, getattr(layer, field.name)):
            if field.name in ("golden", "slack_bytes") and key.startswith("op.outputs"):
                raise BadKeyError(where, "holds for a whole case. Move it to the op's `check`.")
            valid = {"golden": goldens, "rule": RULES}.get(field.name)
            if valid is not None and value not in valid:
                raise BadKeyError(where, f"{value!r} is not valid. {nearest(value, valid)}")
            if value == "none" and field.name == "rule" and not key.startswith("op.outputs"):
                raise BadKeyError(where, "`none` is for one output. To check none, use check.golden=none.")
            if field.name in ("atol", "rtol", "slack_bytes"):
                _check_amount(where, value)


def check_peaks(peaks: PeaksSpec) -> None:
    for field in fields(peaks):
        for value in _entries(f"peaks.{field.name}", getattr(peaks, field.name)):
            _check_amount(f"peaks.{field.name}", value)


def _entries(key: str, value: Any) -> list[Any]:
    if not isinstance(value, Mapping):
        return [] if value is None else [value]
    for name in value:
        with at_key(f"{key}.{name}"):
            parse_dtype(name)
    return [item for item in value.values() if item is not None]


def _check_amount(key: str, value: Any) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < math.inf:
        raise BadKeyError(key, f"{value!r} is not valid. Give a number, 0 or more.")
