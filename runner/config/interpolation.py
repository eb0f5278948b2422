"""Has OmegaConf resolve ${...}: each once, in no more of the config than it needs, and within limits."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import setup_globals
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from runner.config.origins import BadKeyError
from runner.config.tree import Config, Key, dotted, leaves, mapped

MAX_VALUES = 100_000
MAX_DISTINCT = 10_000  # OmegaConf takes a millisecond to parse each
MAX_CHARACTERS = 10_000_000
MAX_LENGTH = 100_000  # of a text that holds one
MAX_REFERENCES = 1_000  # in one text
MAX_NESTING = 8  # OmegaConf's parser recurses
MAX_CHAIN = 20  # and so does a reference to one that has yet to be resolved
# Other forms may reach a key that they do not spell.
_INDIRECT = re.compile(r"\$\{(?:[^{}]*\$\{|\s*(?!oc\.env|now|hydra)[\w.]+\s*:)")
_RELATIVE = re.compile(r"""[{:,'"\s]\.""")
_ENDLESS = "refers to itself, or nests too deep. Write it out."
_LOCK = threading.Lock()  # resolvers are global


def interpolated(wanted: Config, whole: Config, cache: Any = None) -> Config:
    """`wanted`, which is a part of `whole`, resolved. Calls that share a `cache` share one ${now:}."""
    texts = dict(_interpolations(wanted))
    if not texts:
        return wanted
    if len(texts) > MAX_VALUES or len(set(texts.values())) > MAX_DISTINCT:
        limits = f"{MAX_VALUES:,} interpolations, or {MAX_DISTINCT:,} different ones"
        raise BadKeyError(dotted(next(reversed(texts))), f"is one of over {limits}. Write them out.")
    sections = {name: part for name, part in whole.items() if name != "hydra"}
    mentioned = " ".join([*texts.values(), *(text for _, text in _interpolations(sections))])
    if "hydra" in mentioned:
        mentioned += " ".join(text for _, text in _interpolations(whole.get("hydra", {})))
    if not _INDIRECT.search(mentioned):
        whole = _pruned(whole, mentioned)
    elif "shapes" not in mentioned:
        whole = whole | {"shapes": _pruned(whole, "").get("shapes")}
    with _LOCK:
        values = _Resolver(whole, cache).resolve(texts)
    return {
        name: mapped(part, values.get, (name,)) if "${" in repr(part) else part
        for name, part in wanted.items()
    }


@contextmanager
def as_current(config: Any) -> Iterator[None]:
    """Meanwhile HydraConfig.get() and ${hydra:...} answer from this config."""
    setup_globals()
    before, HydraConfig.instance().cfg = HydraConfig.instance().cfg, config
    try:
        yield
    finally:
        HydraConfig.instance().cfg = before


def escaped(config: Config) -> Config:
    """So that resolving it again changes nothing."""

    def escape(_: Key, value: Any) -> Any:
        return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value

    return mapped(config, escape) if "${" in repr(config) else config


def _interpolations(config: Config) -> list[tuple[Key, str]]:
    sections = {name: part for name, part in config.items() if "${" in repr(part)}
    return [(key, value) for key, value in leaves(sections) if isinstance(value, str) and "${" in value]


def _pruned(node: Config, mentioned: str) -> Config:
    """OmegaConf takes longer to build a whole op than a small case takes to run."""
    kept = {}
    for name, part in node.items():
        is_whole = mentioned.count(str(name)) > mentioned.count(f"{name}.")
        if is_whole or str(name) in mentioned or "${" in repr(part):
            kept[name] = _pruned(part, mentioned) if isinstance(part, dict) and not is_whole else part
    return kept


class _Resolver:
    """OmegaConf resolves a reference anew at each use, so chains of them multiply without bound.

    Each interpolation is therefore replaced by a call back to `_value`, which remembers and counts.
    """

    def __init__(self, config: Config, cache: Any) -> None:
        self._numbers: dict[tuple[str, Key], int] = {}
        self._places: list[tuple[Key, str]] = []
        self._done: dict[int, tuple[Any, Any, int, int]] = {}  # the node, its content, values, characters
        self._open: list[int] = []
        self._values = self._characters = 0
        self._failure: BadKeyError | None = None
        self._root = OmegaConf.create(mapped(config, self._replaced))
        self._cache = OmegaConf.create() if cache is None else cache

    def resolve(self, texts: dict[Key, str]) -> dict[Key, Any]:
        OmegaConf.register_new_resolver("runner.value", lambda number: self._value(number)[0], replace=True)
        OmegaConf.copy_cache(self._cache, self._root)
        try:
            with as_current(self._root):
                return {key: self._value(self._number(key, text))[1] for key, text in texts.items()}
        finally:
            OmegaConf.clear_resolver("runner.value")
            OmegaConf.copy_cache(self._root, self._cache)

    def _replaced(self, key: Key, value: Any) -> Any:
        is_interpolation = isinstance(value, str) and "${" in value
        return f"${{runner.value:{self._number(key, value)}}}" if is_interpolation else value

    def _number(self, key: Key, text: str) -> int:
        """Equal texts share one, unless they are relative to their places."""
        number = self._numbers.setdefault(
            (text, key[:-1] if _RELATIVE.search(text) else ()), len(self._places)
        )
        if number == len(self._places):
            self._places.append((key, text))
        return number

    def _value(self, number: int) -> tuple[Any, Any]:
        try:
            if number not in self._done:
                self._done[number] = self._evaluate(number)
            node, content, values, characters = self._done[number]
            self._values, self._characters = self._values + values, self._characters + characters
            if self._values > MAX_VALUES or self._characters > MAX_CHARACTERS:
                limits = f"{MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters"
                raise ValueError(f"with the other interpolations it expands to over {limits}. Write it out.")
            return node, content
        except OmegaConfBaseException as error:
            cause = str(error).splitlines()[0].rstrip(".")
            problem = f"{cause}. Correct it, or write \\${{ for the text itself."
            problem = _ENDLESS if cause.startswith("Recursi") else problem
        except RecursionError:
            problem = _ENDLESS
        except ValueError as error:
            problem = str(error)
        # OmegaConf wraps the failure of each inner reference, and the innermost is the cause.
        self._failure = self._failure or BadKeyError(dotted(self._places[number][0]), problem)
        raise self._failure

    def _evaluate(self, number: int) -> tuple[Any, Any, int, int]:
        key, text = self._places[number]
        _check_text(text)
        if number in self._open or len(self._open) > MAX_CHAIN:
            raise ValueError(
                f"refers to itself, or ends a chain of over {MAX_CHAIN} references. Write it out."
            )
        parent = self._root
        for name in key[:-1]:
            parent = parent[name]
        self._open.append(number)
        parent[key[-1]] = text
        node = parent[key[-1]]
        parent[key[-1]] = self._replaced(key, text)
        content = OmegaConf.to_container(node, resolve=True) if OmegaConf.is_config(node) else node
        self._open.pop()
        return node, content, sum(1 for _ in leaves(content)), len(str(content))


def _check_text(text: str) -> None:
    if len(text) > MAX_LENGTH or text.count("${") > MAX_REFERENCES:
        raise ValueError(
            f"has over {MAX_REFERENCES:,} interpolations or {MAX_LENGTH:,} characters. Split it."
        )
    if "oc.create" in text and "&" in text and "*" in text:  # OmegaConf would expand them without a limit
        raise ValueError("has YAML aliases inside oc.create. Write them in the file itself.")
    depth = 0
    for mark in re.findall(r"\$\{|\}", text):
        depth = max(depth - 1, 0) if mark == "}" else depth + 1
        if depth > MAX_NESTING:
            raise ValueError(f"nests interpolations over {MAX_NESTING} deep. Name the inner ones in `vars`.")
