"""Resolves ${...} in a job's config."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from runner.config.origins import BadKeyError

MAX_INTERPOLATED = 100_000  # OmegaConf resolves a reference anew at each use, so chains of them multiply
_REFERENCE = re.compile(r"(?<!\\)\$\{\s*(\.*)([\w.\[\]]+)\s*\}")
_Key = tuple[str, ...]


def interpolated(config: dict[str, Any]) -> dict[str, Any]:
    text = repr(config)
    if "${" not in text:
        return config
    # OmegaConf is slow over many rows, which seldom take part.
    rows = config.get("shapes")
    apart = {"shapes": rows} if "${" not in repr(rows) and not re.search(r"\$\{[^}]*shapes", text) else {}
    config = config | dict.fromkeys(apart)
    _check_growth(config)
    try:
        resolved: Any = OmegaConf.to_container(OmegaConf.create(config), resolve=True)
    except OmegaConfBaseException as error:
        problem = f"{str(error).splitlines()[0].rstrip('.')}. Correct it, or write \\${{ for the text itself."
        raise BadKeyError(".".join(_parts(str(error.full_key))), problem) from None
    return {**resolved, **apart}


def _check_growth(config: dict[str, Any]) -> None:
    """Follows every reference as OmegaConf would, but only counts. It also ends a cycle."""
    values = dict(_walk(config, ()))
    added = 0
    for origin, value in values.items():
        waiting = _references(origin, value)
        while waiting:
            target = waiting.pop()
            for key, item in _walk(values.get(target), target):
                added += 1
                if key == origin or added > MAX_INTERPOLATED:
                    problem = (
                        f"refers to itself, or expands to over {MAX_INTERPOLATED:,} values. Write it out."
                    )
                    raise BadKeyError(".".join(origin), problem)
                waiting += _references(key, item)


def _walk(value: Any, key: _Key) -> Iterator[tuple[_Key, Any]]:
    yield key, value
    if isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _walk(item, (*key, str(name)))


def _references(key: _Key, value: Any) -> list[_Key]:
    """Leading dots make a reference relative to its own place."""
    found = _REFERENCE.findall(value) if isinstance(value, str) else []
    return [(*(key[: -len(dots)] if dots else ()), *_parts(name)) for dots, name in found]


def _parts(key: str) -> list[str]:
    return re.findall(r"[^.\[\]]+", key)
