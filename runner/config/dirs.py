"""The folders that hold config files, in search order, and those files as read."""

from __future__ import annotations

import importlib.resources
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from runner.bundle import conf_dir
from runner.config.interpolation import interpolated
from runner.config.origins import BadKeyError, ConfigFile, Origins, expanded
from runner.config.overrides import cross, key_of
from runner.config.text_file import read_text
from runner.config.tree import Config, leaves, select
from runner.config.yaml_file import read_yaml
from runner.errors import ConfigError, nearest, shown

PRIMARY = "config"
SUFFIXES = (".yaml", ".yml")
GROUPS = ("op", "experiment")
MAX_KEYS = 10_000  # outside lists; Hydra takes a third of a millisecond over each
MAX_INCLUDED = 100  # by one defaults list, and by those of the files in it
_PACKAGE = re.compile(r"^[ \t]*#+[ \t]*@package[ \t]+(?!_group_)(\S+)", re.MULTILINE)
_PACKAGES = {"experiment": "_global_", "op": "op"}


@dataclass(frozen=True)
class Document:
    path: Path
    package: str | None  # as a header would state it
    defaults: list[Any]
    content: Config

    def blame(self, key: str, problem: str) -> ConfigError:
        return Origins((), (ConfigFile(self.path, ""),)).blame(BadKeyError(key, problem))


class ConfigDirs:
    def __init__(self, first: Sequence[Path], primary: str = PRIMARY, overrides: Sequence[str] = ()) -> None:
        """`first` come before the bundled folder, and those of `hydra.searchpath` after it."""
        self.folders = list(dict.fromkeys(each for each in (*first, conf_dir()) if each.is_dir()))
        self.primary = without_suffix(primary)
        self.documents: dict[str, Document] = {}  # those read so far, by their names
        self._included: dict[str, int] = {}
        self.options = cache(self._options)
        if self.find(self.primary) is None:
            hint = nearest(primary, [path.stem for each in self.folders for path in each.glob("*.y*ml")])
            raise ConfigError(f"--config-name: there is no '{primary}' in {self.places('')}. {hint}")
        self.searchpath = self._searchpath(overrides)
        self.folders = list(dict.fromkeys([*self.folders, *self.searchpath]))

    def places(self, group: str) -> str:
        return ", ".join(str(folder / group) for folder in self.folders)

    def find(self, name: str) -> Path | None:
        return next(filter(None, (file_in(folder, name) for folder in self.folders)), None)

    def document(self, name: str) -> Document:
        if name not in self.documents:
            path = self.find(name)
            assert path is not None
            self.documents[name] = _read(path, name, is_primary=name in (PRIMARY, self.primary))
            self._count_included(name)
        return self.documents[name]

    def _count_included(self, name: str) -> None:
        """A file may be included many times over, and Hydra composes each."""
        document, count = self.documents[name], 1
        for entry in document.defaults:
            group, at, _ = group_of(entry).partition("@")
            base = (
                ""
                if " /" in f" {entry if isinstance(entry, str) else next(iter(entry))}"
                else name.rpartition("/")[0]
            )
            other = "/".join(
                filter(None, [base, group, *([] if isinstance(entry, str) else [str(option_of(entry))])])
            )
            if (at or isinstance(entry, str)) and self.find(other) and self.document(other):
                count += self._included.get(other, 0)
        self._included[name] = count
        if count > MAX_INCLUDED:
            raise document.blame("defaults", f"includes over {MAX_INCLUDED} files in all. Remove some.")

    def _options(self, group: str) -> dict[str, list[Path]]:
        """The names of a group's files, also in sub-folders, each with the folders that hold one."""
        found: dict[str, list[Path]] = {}
        for folder in dict.fromkeys(each.resolve() for each in self.folders):
            paths = [path for suffix in SUFFIXES for path in (folder / group).rglob(f"[!.]*{suffix}")]
            for name in sorted({without_suffix(str(path.relative_to(folder / group))) for path in paths}):
                found.setdefault(name, []).append(folder)
        return found

    def _searchpath(self, overrides: Sequence[str]) -> list[Path]:
        primary = self.document(self.primary)
        typed = next(cross([each for each in overrides if key_of(each) == "hydra.searchpath"], False))
        given = typed[0].value if typed else select(primary.content, "hydra.searchpath")
        try:
            wanted = {"hydra": {"searchpath": given if isinstance(given, list | None) else [given]}}
            entries = interpolated(wanted, primary.content | wanted)["hydra"]["searchpath"]
            return [_folder(str(entry)) for entry in entries or ()]
        except BadKeyError as error:
            raise (
                ConfigError(f"command line: {error}") if typed else primary.blame(error.key, error.problem)
            ) from None


def _folder(entry: str) -> Path:
    try:
        if entry.startswith("pkg://"):
            module, _, below = entry.removeprefix("pkg://").partition("/")
            return Path(str(importlib.resources.files(module) / below / "_")).parent.resolve(strict=True)
        if os.path.isdir(folder := expanded(entry.removeprefix("file://"))):  # noqa: PTH112 (is_dir may raise)
            return folder.absolute()
    except (ImportError, OSError, TypeError, ValueError):
        pass
    raise BadKeyError(
        "hydra.searchpath", f"{shown(entry)} is not there. Give file://FOLDER or pkg://PACKAGE."
    )


def file_in(folder: Path, name: str) -> Path | None:
    names = [name] if name.endswith(SUFFIXES) else [name + suffix for suffix in SUFFIXES]
    return next(filter(os.path.isfile, (folder / each for each in names)), None)


def without_suffix(name: str) -> str:
    return name.rpartition(".")[0] if name.endswith(SUFFIXES) else name


def group_of(entry: Any) -> str:
    """The group that an entry of a defaults list chooses from, or the file that it names."""
    name = next(iter(entry)) if isinstance(entry, dict) else entry
    return str(name).rpartition(" ")[2].lstrip("/")


def option_of(entry: Any) -> Any:
    return next(iter(entry.values())) if isinstance(entry, dict) else entry


@cache
def bundled_defaults() -> Config:
    return _read(conf_dir() / f"{PRIMARY}.yaml", PRIMARY, is_primary=True).content


def _read(path: Path, name: str, is_primary: bool) -> Document:
    """An experiment is `_global_` with or without its header, which may stand below other comments."""
    text = read_text(path)
    content, group = read_yaml(path, text), name.strip("/").partition("/")[0]
    declared = _PACKAGE.search(text)
    package = declared[1] if declared else "_global_" if is_primary else _PACKAGES.get(group)
    if group == "shapes" and (
        isinstance(content, list) or (isinstance(content, dict) and "shapes" in content)
    ):
        content, package = {"shapes": content} if isinstance(content, list) else content, "_global_"
    if not isinstance(content, dict | None):
        raise ConfigError(
            f"{path}:1: is not `key: value` lines. Put a plain colon and a space after each key."
        )
    content = content or {}
    if sum(1 for _ in leaves(content, into=(dict,))) > MAX_KEYS:
        raise ConfigError(f"{path}: has over {MAX_KEYS:,} keys outside its lists. Remove some.")
    document = Document(path, package, content.pop("defaults", None) or [], content)
    _check_defaults(document, in_experiment=group == "experiment")
    if is_primary:
        _complete(document.defaults)
    return document


def _check_defaults(document: Document, in_experiment: bool) -> None:
    entries = document.defaults
    if not isinstance(entries, list) or len(entries) > MAX_INCLUDED:
        raise document.blame(
            "defaults", f"is not a list of up to {MAX_INCLUDED} entries like `- override /op: NAME`."
        )
    for index, entry in enumerate(entries):
        key, is_choice = f"defaults.{index}", isinstance(entry, dict) and len(entry) == 1
        if not is_choice and (not isinstance(entry, str) or ":" in entry.partition("${")[0]):
            raise document.blame(key, f"{shown(entry)} is not an entry. Write it as `- override /op: NAME`.")
        if not is_choice:
            continue
        ((words, option),) = entry.items()
        if type(option) is int:
            entry[words] = str(option)
        if group_of(entry) == "op" and not isinstance(entry[words], str | None):
            raise document.blame(key, "must name one op. For several, list them in hydra.sweeper.params.op.")
        if in_experiment and group_of(entry) == "op" and words.split() != ["override", "/op"]:
            raise document.blame(key, f"'{words}' cannot choose the op. Write `- override /op: {option}`.")
    if in_experiment and all(isinstance(entry, dict) or entry == "_self_" for entry in entries):
        # Written like the op's line, though no file before this one has chosen shapes to override.
        for entry in [each for each in entries if "override /shapes" in each]:
            entries.remove(entry)
            entries.insert(0, {"/shapes": option_of(entry)})


def _complete(defaults: list[Any]) -> None:
    """A user's own config.yaml need not repeat the bundled one's defaults list."""
    builds_on_primary = PRIMARY in map(group_of, defaults)
    if "_self_" not in defaults:
        defaults.insert(defaults.index(PRIMARY) + 1 if PRIMARY in defaults else 0, "_self_")
    for group in () if builds_on_primary else GROUPS:
        overriding = ["override " in str(entry) for entry in defaults]
        groups = ["" if skip else group_of(entry) for entry, skip in zip(defaults, overriding, strict=True)]
        if group not in groups:
            # An experiment overrides the op, so it comes later; Hydra wants `override` entries last.
            later = [name in ("experiment", "") for name in groups]
            defaults.insert([*later, True].index(True), {f"/{group}": None})
