"""Hydra's override grammar, made to take any text, and the jobs that sweeps cross to."""

from __future__ import annotations

import itertools
import json
import math
import os
import pickle
import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Quote, QuotedString
from hydra.errors import HydraException

from runner.config.model import MAX_CASES
from runner.config.tree import Config, dotted, leaves, merged
from runner.config.yaml_file import MAX_DEPTH, TEXT_KEYS, parse_yaml
from runner.errors import ConfigError, shown

MAX_JOBS = 10_000  # each is validated, and saved as one document
Options = Callable[[str], Sequence[str]]  # the names in a config group
_SWEEP_FUNCTION = re.compile(r"(?:range|choice|glob|interval|sort|shuffle|int|float|str|bool)\(.*")
# Most values are such a word, and Hydra's parser takes long to start.
_WORD = re.compile(r"(?!(?i:null|true|false|inf|nan)\Z)[A-Za-z_][\w/.-]*", re.ASCII)
_WHOLE_NUMBER = re.compile("0|[1-9][0-9]{0,18}")
_MAX_PARSED = 20_000  # characters, which take Hydra's parser about a second; YAML's reads longer lists
_PARSE = (
    "import pickle, sys; sys.path[:] = sys.argv[2:]; from runner.config.overrides import parsed_or_error;"
    "pickle.dump(parsed_or_error(sys.argv[1]), sys.stdout.buffer)"
)


@dataclass(frozen=True)
class Override:
    """One key's value in one job."""

    prefix: str  # Hydra's +, ++ or ~
    key: str
    value: Any
    text: str  # as typed, with a sweep narrowed to this value

    @property
    def deletes(self) -> bool:
        return self.prefix == "~"

    @property
    def path(self) -> list[str]:
        return re.sub(r"\[(-?\w+)\]", r".\1", self.key).split(".")

    @property
    def leaves(self) -> list[str]:
        """The dotted keys that it sets: those inside a mapping, which is merged."""
        return [dotted(key) for key, _ in leaves(self.value, tuple(self.path), (dict,))]

    @property
    def for_hydra(self) -> str:
        return f"~{self.key}" if self.deletes else f"{self.prefix}{self.key}={spelled(self.value)}"


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~").strip()


def text_of(overrides: Sequence[str], key: str) -> str | None:
    """The last value of a key that takes text, without its quotes."""
    values = [override.partition("=")[2] for override in overrides if key_of(override) == key]
    if not values or values[-1] in ("", "null"):
        return None
    parsed = parsed_or_error(values[-1]) if values[-1].startswith(("'", '"')) else ""
    return values[-1] if isinstance(parsed, str) else str(_plain(parsed.value()))


def spelled(value: Any) -> str:
    """In Hydra's grammar."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{spelled(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(spelled, value))}]"
    if isinstance(value, str):
        return value if _WORD.fullmatch(value) else QuotedString(value, Quote.single).with_quotes()
    return "null" if value is None else str(value).lower()


def words_of(overrides: str | Mapping[str, Any]) -> list[str]:
    """A mapping of overrides as the words of a command line, which a sweep's folder keeps."""
    if isinstance(overrides, str):
        return [overrides]
    if not isinstance(overrides, Mapping):
        raise ConfigError(f"{shown(overrides)} is no override. Give 'key=value' texts, or a dict of keys.")
    words = []
    for key, value in leaves(_from_python(overrides, "overrides"), into=(dict,)) if overrides else ():
        # Hydra's grammar has no quoted keys, so a list with a mapping in it is sure to be read as YAML.
        is_json = isinstance(value, list) and '{"' in (text := json.dumps(value, ensure_ascii=False))
        words.append(f"{dotted(key)}={text if is_json else spelled(value)}")
    return words


def _from_python(value: Any, key: str, depth: int = 0) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value  # numpy's arrays and numbers
    if depth > MAX_DEPTH or (isinstance(value, range) and value[MAX_CASES:]):
        raise ConfigError(
            f"{key}: nests over {MAX_DEPTH} deep, or has over {MAX_CASES:,} values. Cut it down."
        )
    if isinstance(value, Mapping):
        return {str(name): _from_python(item, str(name), depth + 1) for name, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_from_python(item, key, depth + 1) for item in value]
    if not isinstance(value, str | int | float | os.PathLike | None):
        raise ConfigError(
            f"{key}: a {type(value).__name__} is no value. Give text, a number, a list or a dict."
        )
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def too_many_jobs(where: str = "command line") -> ConfigError:
    return ConfigError(
        f"{where}: the sweeps cross to over {MAX_JOBS:,} jobs. Use `grid`, which needs no jobs."
    )


def cross(
    overrides: Sequence[str], multirun: bool, options: Options = lambda _: (), where: str = "command line"
) -> Iterator[tuple[Override, ...]]:
    """A later override of a key replaces an earlier one."""
    latest: dict[str, str] = {}
    for override in overrides:
        latest.pop(key_of(override), None)
        latest[key_of(override)] = override
    choices = []
    for key, override in latest.items():
        try:
            choices.append(_alternatives(override, multirun, options))
        except ValueError as error:
            raise ConfigError(f"{where}: {key or override}: {error}") from None
    if math.prod(map(len, choices)) > MAX_JOBS:
        raise too_many_jobs(where)
    return itertools.product(*choices)


def _alternatives(override: str, multirun: bool, options: Options) -> list[Override]:
    left, _, right = override.partition("=")
    key, prefix = key_of(override), left[: len(left) - len(left.lstrip("+~"))]
    if prefix not in ("", "+", "++", "~") or not all(key.split(".")):
        raise ValueError("is not a key. Write key=value or section.key=value, after at most one of + ++ ~.")
    if key.count(".") + key.count("[") + _depth(right) > MAX_DEPTH:
        raise ValueError(f"nests over {MAX_DEPTH} deep. Flatten it.")
    if prefix == "~":
        return [Override(prefix, key, None, override)]
    values, swept = _values(key, right, multirun, options)
    if not swept:
        return [Override(prefix, key, values[0], override)]
    if not values:
        raise ValueError(f"'{right}' has no values. Give at least one.")
    if not multirun and key.startswith("grid."):
        return [Override(prefix, key, values, override)]
    if key.startswith("hydra"):
        raise ValueError(
            "Hydra's own keys cannot be swept. Quote the text, or sweep a `vars` key that it uses."
        )
    if not multirun:
        raise ValueError(f"'{right}' is several values. Write a list as [a,b], or add -m to sweep.")
    return [Override(prefix, key, value, f"{left}={spelled(value)}") for value in values]


def _depth(text: str) -> int:
    return max(itertools.accumulate((each in "[{(") - (each in "]})") for each in text), default=0)


def _values(key: str, text: str, multirun: bool, options: Options) -> tuple[list[Any], bool]:
    """The values that the text stands for, and whether it is a sweep."""
    if key in TEXT_KEYS and text != "null" and not text.startswith(("'", '"')):
        parts = text.split(",") if multirun and key in ("tag", "case") else [text]
        return [part or None for part in parts], len(parts) > 1
    if _WORD.fullmatch(text) or not text:
        return [text], False
    if _WHOLE_NUMBER.fullmatch(text):
        return [int(text)], False
    parsed = parsed_or_error(text)
    if isinstance(parsed, str):
        if _SWEEP_FUNCTION.fullmatch(text):
            raise ValueError(f"{shown(text)} cannot be read: {parsed}")
        values = _beyond_grammar(text, multirun or key.startswith("grid."))
        return values or [[]], len(values) > 1
    if not parsed.is_sweep_override():
        return [_plain(parsed.value())], False
    sweep, limit = parsed.value(), MAX_JOBS if multirun else MAX_CASES
    if isinstance(sweep, Glob):
        return sweep.filter(list(options(key))), True
    if not parsed.is_discrete_sweep():
        raise ValueError("only a list of values or a range can be swept. Write a,b or range(1,9).")
    if parsed.is_range_sweep() and not 0 < abs(sweep.step) * limit >= abs(sweep.stop - sweep.start):
        raise ValueError(f"the range has over {limit:,} values. Shorten it, or give it a longer step.")
    if parsed.is_range_sweep() and re.search(r"\bsort\s*\(", text):
        # Hydra turns a range round by its ends, which changes the values unless the step divides its length.
        unsorted = re.sub(r",\s*reverse\s*=\s*\w+", "", re.sub(r"\bsort\b", "shuffle", text))
        return sorted(_values(key, unsorted, multirun, options)[0], reverse=sweep.step < 0), True
    return [_plain(value) for value in parsed.sweep_iterator()], True


def swept_values(text: str) -> list[Any]:
    """What a sweep such as range(1,9) stands for in a grid. Raises ValueError."""
    return _values("grid.", text, False, lambda key: [])[0]


def parsed_or_error(text: str) -> Any:
    """Hydra's reading of a value, or in words why there is none."""
    if len(text) > _MAX_PARSED and text[0] not in "'\"":
        return f"it is over {_MAX_PARSED:,} characters long. Write a list, in brackets."
    if not __debug__ and re.search("[({]", text):
        # Hydra's parser steps over ( and : inside assert statements, which python -O leaves out.
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONOPTIMIZE"}
        command = [sys.executable, "-c", _PARSE, text, *sys.path]
        return pickle.loads(subprocess.check_output(command, env=environment))
    try:
        return OverridesParser.create().parse_override(f"key={text}")
    except (HydraException, ValueError, OverflowError) as error:
        return str(error).partition("\n")[0]


def _beyond_grammar(text: str, sweeps: bool) -> list[Any]:
    """Hydra's grammar has no place for unquoted text beyond ASCII, or for brackets in it."""
    if not text.startswith(("[", "{")):
        return list(text.split(",")) if sweeps and "(" not in text else [text]
    try:
        return list(parse_yaml(f"[{text}]"))
    except (yaml.YAMLError, KeyError, ValueError):
        raise ValueError(
            f"{shown(text)} cannot be read. Close its brackets, and quote it for the shell."
        ) from None


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(_plain(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.text if isinstance(value, QuotedString) else value


def applied(config: Config, override: Override) -> Config:
    """As Hydra does, but with or without `+`: validation names a wrong key, and the nearest right one."""
    try:
        return dict(_with(config, override.path, override))
    except (LookupError, ValueError):
        raise ConfigError(
            f"command line: {override.key}: there is no such key or item. `--cfg job` shows them."
        ) from None


def _with(node: Any, path: Sequence[str], override: Override) -> Any:
    """A copy of the containers along the path, with the override at its end."""
    if not path:
        return merged(node, override.value)
    copy: Any = node.copy() if isinstance(node, dict | list) else {}
    place: Any = int(path[0]) if isinstance(copy, list) else path[0]
    if override.deletes and len(path) == 1:
        del copy[place]
    else:
        copy[place] = _with(copy[place] if isinstance(copy, list) else copy.get(place), path[1:], override)
    return copy
