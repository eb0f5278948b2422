"""Hydra's override grammar, made to take any text, and the jobs that sweeps cross to."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import yaml
from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from runner.errors import ConfigError
from runner.spec.cases import MAX_CASES

MAX_JOBS = 10_000
# Hydra would read tag=007 as a number, and a case id such as 12e4... as a float.
_TEXT_KEYS = ("tag", "case", "output_dir", "resume", "replay")
_SWEEP_FUNCTION = re.compile(r"(?:range|choice|glob|interval|sort|shuffle|int|float|str|bool)\(.*")


@dataclass(frozen=True)
class Setting:
    """One key's value in one job."""

    prefix: str  # Hydra's +, ++ or ~
    key: str
    value: Any
    text: str  # the whole override, in a form that Hydra parses

    @property
    def deletes(self) -> bool:
        return self.prefix == "~"


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~").strip()


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def cross(overrides: Sequence[str], multirun: bool, loader: ConfigLoader) -> Iterator[tuple[Setting, ...]]:
    """A later override of a key replaces an earlier one."""
    parser = OverridesParser.create(loader)
    latest: dict[str, str] = {}
    for override in overrides:
        latest.pop(key_of(override), None)
        latest[key_of(override)] = override
    choices = [_choices(override, multirun, parser) for override in latest.values()]
    if math.prod(map(len, choices)) > MAX_JOBS:
        raise ConfigError(
            f"command line: the sweeps cross to over {MAX_JOBS:,} jobs. Use `grid`, which needs no jobs."
        )
    return itertools.product(*choices)


def _choices(override: str, multirun: bool, parser: OverridesParser) -> list[Setting]:
    left, _, right = override.partition("=")
    key = key_of(override)
    prefix = left[: len(left) - len(left.lstrip("+~"))]

    def as_text(text: str) -> Setting:
        return Setting(prefix, key, text, f"{left}={quoted(text)}")

    if key in _TEXT_KEYS and right not in ("null", "") and right[0] not in "'\"":
        return [
            as_text(part) for part in (right.split(",") if multirun and key in ("tag", "case") else [right])
        ]
    try:
        parsed = parser.parse_override(override)
        if not parsed.is_sweep_override():
            return [Setting(prefix, key, parsed.value(), override)]
        if not parsed.is_discrete_sweep():
            raise ConfigError(f"command line: {key}: only a list of values or a range can be swept.")
        values = [_plain(value) for value in itertools.islice(parsed.sweep_iterator(), MAX_CASES + 1)]
    except (HydraException, ValueError, OverflowError) as error:
        if _SWEEP_FUNCTION.fullmatch(right) or not key:
            raise ConfigError(
                f"command line: '{override}' cannot be read: {str(error).splitlines()[0]}"
            ) from None
        # Hydra's grammar has no place for unquoted text beyond ASCII, or for brackets in it.
        if right[:1] in ("[", "{"):
            return [Setting(prefix, key, _flow_yaml(key, right), override)]
        return [as_text(part) for part in (right.split(",") if multirun and "(" not in right else [right])]
    if not values:
        raise ConfigError(f"command line: {key}: '{right}' has no values. Give at least one.")
    if not multirun and key.startswith("grid."):
        return [Setting(prefix, key, values, override)]
    if not multirun or key.startswith("hydra"):
        raise ConfigError(
            f"command line: {key}: '{right}' is several values. Write a list as [a,b], or add -m to sweep."
        )
    return [
        as_text(value) if isinstance(value, str) else Setting(prefix, key, value, f"{left}={value}")
        for value in values
    ]


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value


def _flow_yaml(key: str, text: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        raise ConfigError(
            f"command line: {key}: '{text}' cannot be read. Close its brackets, and quote it for the shell."
        ) from None


def apply(config: dict[str, Any], setting: Setting) -> None:
    """As Hydra does, but with or without `+`: validation names a wrong key, and the nearest right one."""
    *path, last = re.sub(r"\[(\w+)\]", r".\1", setting.key).split(".")
    node: Any = config
    try:
        for part in path:
            index: Any = int(part) if isinstance(node, list) else part
            if isinstance(node, dict) and not isinstance(node.get(part), dict | list):
                node[part] = {}
            node = node[index]
        _assign(node, int(last) if isinstance(node, list) else last, setting)
    except (LookupError, ValueError, TypeError):
        raise ConfigError(
            f"command line: {setting.key}: there is no such key or item. `--cfg job` shows them."
        ) from None


def _assign(node: Any, key: Any, setting: Setting) -> None:
    if setting.deletes:
        del node[key]
    else:
        node[key] = _merged(node.get(key) if isinstance(node, dict) else node[key], setting.value)


def _merged(old: Any, new: Any) -> Any:
    if isinstance(new, dict):
        base = old if isinstance(old, dict) else {}
        return base | {key: _merged(base.get(key), value) for key, value in new.items()}
    return new
