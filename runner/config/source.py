"""Hydra config sources that read YAML as editors save it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf

from runner.config.origins import BadKeyError, ConfigFile, Origins
from runner.config.text_file import read_text
from runner.config.yaml_file import read_yaml

SCHEME = "runner"
PRIMARY = "config"
SUFFIXES = (".yaml", ".yml")
GROUPS = ("op", "experiment")
_PACKAGE = re.compile(r"^[ \t]*#+[ \t]*@package[ \t]+(?!_group_)(\S+)", re.MULTILINE)
_PACKAGES = {"experiment": "_global_", "op": "op"}


@dataclass(frozen=True)
class Document:
    path: Path
    package: str | None  # as a header would state it
    defaults: list[Any]
    content: dict[str, Any]

    def blame(self, key: str, problem: str) -> Exception:
        return Origins((), (ConfigFile(self.path, ""),)).blame(BadKeyError(key, problem))


def group_of(entry: Any) -> str:
    """The group that an entry of a defaults list chooses from, or the config that it names."""
    name = next(iter(entry)) if isinstance(entry, dict) else entry
    return str(name).rpartition(" ")[2].lstrip("/")


class TolerantSource(FileConfigSource):
    """An experiment is `_global_` with or without its header, which may stand below other comments."""

    @staticmethod
    def scheme() -> str:
        return SCHEME

    def file(self, config_path: str) -> Path | None:
        names = [config_path] if config_path.endswith(SUFFIXES) else [config_path + each for each in SUFFIXES]
        paths = (Path(self.path, name) for name in names)
        return next(filter(os.path.isfile, paths), None)

    def is_config(self, config_path: str) -> bool:
        return self.file(config_path) is not None

    def load_config(self, config_path: str) -> ConfigResult:
        document = self.document(config_path)
        defaults = {"defaults": document.defaults} if document.defaults else {}
        return self._result(document, defaults | document.content)

    def document(self, config_path: str) -> Document:
        path = self.file(config_path)
        assert path is not None
        content = read_yaml(path)
        declared = _PACKAGE.search(read_text(path))
        package = declared[1] if declared else _PACKAGES.get(config_path.strip("/").partition("/")[0])
        defaults = content.pop("defaults", None) or []
        document = Document(path, package, defaults, content)
        _check_defaults(document, config_path)
        if config_path == PRIMARY:
            _complete(defaults)
        return document

    def _result(self, document: Document, content: dict[str, Any]) -> ConfigResult:
        config = OmegaConf.create(content)
        return ConfigResult(self.provider, self.full_path(), config, header={"package": document.package})


class OutlineSource(TolerantSource):
    """Shows Hydra only the defaults lists, without Hydra's own groups. By those it orders the files."""

    def __init__(self, folder: Path, documents: dict[str, Document]) -> None:
        """Each file that is read joins `documents`, under its config path."""
        super().__init__("runner", str(folder))
        self._documents = documents

    def load_config(self, config_path: str) -> ConfigResult:
        if config_path not in self._documents:
            self._documents[config_path] = self.document(config_path)
        document = self._documents[config_path]
        own = [entry for entry in document.defaults if not group_of(entry).startswith("hydra/")]
        return self._result(document, {"defaults": own} if own else {})


def _check_defaults(document: Document, config_path: str) -> None:
    if not isinstance(document.defaults, list):
        raise document.blame("defaults", "is not a list. Write each entry as `- override /op: NAME`.")
    for index, entry in enumerate(document.defaults):
        key = f"defaults.{index}"
        pair = next(iter(entry.items())) if isinstance(entry, dict) and len(entry) == 1 else None
        if pair is None and (not isinstance(entry, str) or ":" in entry.partition("${")[0]):
            raise document.blame(key, f"{entry!r} is not an entry. Write it as `- override /op: NAME`.")
        if pair is None:
            continue
        if type(pair[1]) is int:
            entry[pair[0]] = str(pair[1])
        if group_of(entry) == "op" and not isinstance(entry[pair[0]], str | None):
            raise document.blame(key, "must name one op. For several, list them in hydra.sweeper.params.op.")
        in_experiment = config_path.startswith("experiment/")
        if in_experiment and group_of(entry) == "op" and pair[0].split() != ["override", "/op"]:
            raise document.blame(key, f"'{pair[0]}' cannot choose the op. Write `- override /op: {pair[1]}`.")


def _complete(defaults: list[Any]) -> None:
    """A user's own config.yaml need not repeat the bundled one's defaults list."""
    if "_self_" not in defaults:
        defaults.insert(0, "_self_")
    for group in GROUPS:
        groups = [group_of(entry) for entry in defaults]
        if group not in groups:
            # An experiment overrides the op, so it comes later; Hydra wants `override` entries last.
            later = [name == "experiment" or "override " in str(defaults[i]) for i, name in enumerate(groups)]
            defaults.insert([*later, True].index(True), {group: None})
