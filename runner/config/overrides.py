"""Hydra's override grammar, made to take any text, and the jobs that sweeps cross to."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Quote, QuotedString
from hydra.errors import HydraException

from runner.cases.expand import MAX_CASES
from runner.config.validate import PLACEHOLDER
from runner.config.yaml_file import MAX_DEPTH, TEXT_KEYS, parse_yaml
from runner.errors import ConfigError

MAX_JOBS = 10_000  # each is validated, and saved as one document
Options = Callable[[str], Sequence[str]]  # the names in a config group
_SWEEP_FUNCTION = re.compile(r"(?:range|choice|glob|interval|sort|shuffle|int|float|str|bool)\(.*")
# Most values are such a word, and Hydra's parser takes long to start.
_WORD = re.compile(r"(?!(?i:null|true|false|inf|nan)\Z)[A-Za-z_][\w/.-]*")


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

    @property
    def path(self) -> list[str]:
        return re.sub(r"\[(-?\w+)\]", r".\1", self.key).split(".")

    @property
    def leaves(self) -> list[str]:
        """The dotted keys that it sets: those inside a mapping, which is merged."""
        return list(_leaves(".".join(self.path), self.value))


def _leaves(key: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for name, item in value.items():
            yield from _leaves(f"{key}.{name}", item)
    else:
        yield key


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~").strip()


def quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def too_many_jobs(where: str = "command line") -> ConfigError:
    return ConfigError(
        f"{where}: the sweeps cross to over {MAX_JOBS:,} jobs. Use `grid`, which needs no jobs."
    )


def cross(
    overrides: Sequence[str], multirun: bool, options: Options, where: str = "command line"
) -> Iterator[tuple[Setting, ...]]:
    """A later override of a key replaces an earlier one."""
    latest: dict[str, str] = {}
    for override in overrides:
        latest.pop(key_of(override), None)
        latest[key_of(override)] = override
    choices = []
    for key, override in latest.items():
        try:
            choices.append(_settings(override, multirun, options))
        except ValueError as error:
            raise ConfigError(f"{where}: {key or override}: {error}") from None
    if math.prod(map(len, choices)) > MAX_JOBS:
        raise too_many_jobs(where)
    return itertools.product(*choices)


def _settings(override: str, multirun: bool, options: Options) -> list[Setting]:
    left, _, right = override.partition("=")
    key, prefix = key_of(override), left[: len(left) - len(left.lstrip("+~"))]
    if prefix not in ("", "+", "++", "~") or not all(key.split(".")):
        raise ValueError("is not a key. Write key=value or section.key=value, after at most one of + ++ ~.")
    if key.count(".") + key.count("[") + _depth(right) > MAX_DEPTH:
        raise ValueError(f"nests over {MAX_DEPTH} deep. Flatten it.")
    if prefix == "~":
        return [Setting(prefix, key, None, override)]
    values, swept = _values(key, right, multirun, options)
    if not values:
        raise ValueError(f"'{right}' has no values. Give at least one.")
    if swept and not multirun and key.startswith("grid."):
        values = [values]
    elif swept and (not multirun or key.startswith("hydra")):
        raise ValueError(f"'{right}' is several values. Write a list as [a,b], or add -m to sweep.")
    return [
        Setting(prefix, key, value, f"{left}={quoted(value) if isinstance(value, str) else right}")
        for value in values
    ]


def _depth(text: str) -> int:
    return max(itertools.accumulate((each in "[{(") - (each in "]})") for each in text), default=0)


def _values(key: str, text: str, multirun: bool, options: Options) -> tuple[list[Any], bool]:
    """The values that the text stands for, and whether it is a sweep."""
    if key in TEXT_KEYS and text != "null" and not text.startswith(("'", '"')):
        parts = text.split(",") if multirun and key in ("tag", "case") else [text]
        return [part or None for part in parts], len(parts) > 1
    if _WORD.fullmatch(text) or not text:
        return [text], False
    try:
        parsed = OverridesParser.create().parse_override(f"key={text}")
    except (HydraException, ValueError, OverflowError) as error:
        if _SWEEP_FUNCTION.fullmatch(text):
            raise ValueError(f"'{text}' cannot be read: {str(error).splitlines()[0]}") from None
        values = _beyond_grammar(text, multirun or key.startswith("grid."))
        return values, len(values) > 1
    if not parsed.is_sweep_override():
        return [_plain(parsed.value())], False
    return _swept(parsed, key, MAX_JOBS if multirun else MAX_CASES, options), True


def _swept(parsed: Override, key: str, limit: int, options: Options) -> list[Any]:
    sweep: Any = parsed.value()
    if isinstance(sweep, Glob):
        return sweep.filter(list(options(key)))
    if not parsed.is_discrete_sweep():
        raise ValueError("only a list of values or a range can be swept. Write a,b or range(1,9).")
    if parsed.is_range_sweep() and not 0 < abs(sweep.step) * limit >= abs(sweep.stop - sweep.start):
        raise ValueError(f"the range has over {limit:,} values. Shorten it, or give it a longer step.")
    return [_plain(value) for value in parsed.sweep_iterator()]


def _beyond_grammar(text: str, sweeps: bool) -> list[Any]:
    """Hydra's grammar has no place for unquoted text beyond ASCII, or for brackets in it."""
    if not text.startswith(("[", "{")):
        return list(text.split(",")) if sweeps and "(" not in text else [text]
    try:
        return list(parse_yaml(f"[{text}]"))
    except (yaml.YAMLError, KeyError):
        raise ValueError(
            f"'{text}' cannot be read. Close its brackets, and quote it for the shell."
        ) from None


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(_plain(key)): _plain(item) for key, item in value.items()}
    return value.text if isinstance(value, QuotedString) else value


def applied(config: dict[str, Any], setting: Setting) -> dict[str, Any]:
    """As Hydra does, but with or without `+`: validation names a wrong key, and the nearest right one."""
    try:
        return dict(_with(config, setting.path, setting))
    except (LookupError, ValueError):
        raise ConfigError(
            f"command line: {setting.key}: there is no such key or item. `--cfg job` shows them."
        ) from None


def _with(node: Any, path: Sequence[str], setting: Setting) -> Any:
    """A copy of the containers along the path, with the setting at its end."""
    if not path:
        return merged(node, setting.value)
    copy: Any = node.copy() if isinstance(node, dict | list) else {}
    place: Any = int(path[0]) if isinstance(copy, list) else path[0]
    if setting.deletes and len(path) == 1:
        del copy[place]
    else:
        copy[place] = _with(copy[place] if isinstance(copy, list) else copy.get(place), path[1:], setting)
    return copy


def merged(old: Any, new: Any) -> Any:
    """OmegaConf's merge: mappings combine, ??? keeps a value that is there, and all else replaces."""
    if isinstance(new, dict):
        base = old if isinstance(old, dict) else {}
        return base | {key: merged(base.get(key), value) for key, value in new.items()}
    return old if new == PLACEHOLDER and old is not None else new
