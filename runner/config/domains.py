"""The values that `grid`, `sample` and `tune` give a parameter: a list, a span, or lists of any rank."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from runner.config.model import MAX_CASES, Settings
from runner.config.origins import BadKeyError, at_key
from runner.config.overrides import swept_values
from runner.config.parameters import canonical, defaults_of, like, unknown_parameter
from runner.errors import nearest, shown

_KEYS = ("min", "max", "step", "rank")
_MAX_RANK = 32


@dataclass(frozen=True)
class FloatSpan:
    low: float
    high: float


@dataclass(frozen=True)
class Lists:
    ranks: Sequence[int]
    sizes: range


Domain = Sequence[Any] | FloatSpan | Lists  # a span of whole numbers is a `range`


def listed(key: str, given: Any) -> list[Any]:
    """One item may stand for a list, and so may `range(...)`, as on the command line."""
    if isinstance(given, str) and re.fullmatch(r"\s*range\(.*\)\s*", given):
        with at_key(key):
            return swept_values(given.strip())
    return given if isinstance(given, list) else [given]


def sampled_domains(settings: Settings) -> dict[str, Domain]:
    return _domains("sample", settings.sample.params if settings.sample else {}, settings)


def tuned_values(settings: Settings) -> dict[str, Sequence[Any]]:
    found = {}
    for name, domain in _domains("tune", settings.tune.params if settings.tune else {}, settings).items():
        if isinstance(domain, FloatSpan | Lists):
            raise BadKeyError(f"tune.params.{name}", "has no fixed values. List them, or give a `step`.")
        found[name] = domain
    return found


def _domains(section: str, given: Mapping[str, Any], settings: Settings) -> dict[str, Domain]:
    """A parameter that `params` pins is left out."""
    defaults, domains = defaults_of(settings.op), {}
    for name, stated in given.items():
        key = f"{section}.params.{name}"
        if name not in defaults:
            raise BadKeyError(key, unknown_parameter(name, defaults))
        if stated is None or name in (settings.params or {}):
            continue
        if (settings.grid or {}).get(name) is not None:
            raise BadKeyError(key, f"is in `grid` too. Remove one, as with {section}.params.{name}=null.")
        with at_key(key):
            if isinstance(stated, dict):
                domains[name] = _span(stated, defaults[name])
                continue
            values = [like(each, defaults[name]) for each in listed(key, stated)]
            if not values:
                raise ValueError("is empty. List some values.")
            domains[name] = list({repr(canonical(each)): each for each in values}.values())
    return domains


def _span(stated: Mapping[str, Any], default: Any) -> Domain:
    for name in stated.keys() - set(_KEYS):
        raise ValueError(f"has no key {shown(name)}. {nearest(name, _KEYS)}")
    if isinstance(default, bool | str):
        raise ValueError("is not a number, so it has no min and max. List its values.")
    if stated.get("rank") is None and not isinstance(default, list):
        return _numbers(stated, default)
    if not isinstance(default, list | None):
        raise ValueError("is not a list, so it has no rank. Remove `rank`.")
    rank = len(default or ()) if stated.get("rank") is None else stated["rank"]
    ranks = _numbers(rank, 0) if isinstance(rank, dict) else listed("rank", rank)
    sizes = _numbers(stated, 0)
    if (
        not isinstance(ranks, Sequence)
        or not ranks
        or any(each not in range(_MAX_RANK + 1) for each in ranks)
    ):
        raise ValueError(f"needs a rank from 0 to {_MAX_RANK}: a number, a list, or {{min: 1, max: 4}}.")
    assert isinstance(sizes, range)
    return Lists(list(map(int, ranks)), sizes)


def _numbers(stated: Mapping[str, Any], default: float | None) -> Sequence[Any] | FloatSpan:
    if stated.get("min") is None or stated.get("max") is None:
        raise ValueError("needs both ends, as in {min: 1, max: 4096}.")
    given = [like(1 if stated.get(key) is None else stated[key], default or 0) for key in _KEYS[:3]]
    low, high, step = given
    if not (low <= high and 0 < step < math.inf and math.isfinite(high - low)):
        raise ValueError("is empty or endless. Give finite ends with min first, and a step above 0.")
    if not isinstance(default, float) and all(isinstance(each, int) for each in given):
        if high - low >= 2**62:
            raise ValueError("spans over 2^62 values. Narrow it.")
        return range(low, high + 1, step)
    if isinstance(default, int):
        raise ValueError("takes whole numbers. Give min, max and step as such.")
    if stated.get("step") is None:
        return FloatSpan(low, high)
    if (high - low) / step > MAX_CASES:
        raise ValueError(f"has over {MAX_CASES:,} values. Give it a longer step.")
    return [float(f"{low + index * step:.12g}") for index in range(int((high - low) / step + 1e-9) + 1)]
