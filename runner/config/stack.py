"""The files that one choice of op and experiment draws on, in Hydra's order, and their merged content.

OmegaConf takes longer over Hydra's own settings, or a long list of shapes, than a small sweep runs.
So Hydra resolves the defaults lists, and the content is merged as plain data.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra._internal.config_repository import ConfigRepository
from hydra._internal.defaults_list import DefaultsList, create_defaults_list
from hydra.core.override_parser.types import Override, OverrideType, ValueType
from hydra.errors import HydraException, MissingConfigException
from omegaconf.errors import OmegaConfBaseException

from runner.bundle import conf_dir
from runner.config.origins import ConfigFile
from runner.config.overrides import Setting, merged
from runner.config.source import GROUPS, PRIMARY, SUFFIXES, Document, OutlineSource, group_of
from runner.errors import ConfigError, nearest

_OVERRIDE_TYPES = {"": OverrideType.CHANGE, "~": OverrideType.DEL}


@dataclass(frozen=True)
class Stack:
    config: dict[str, Any]
    hydra: Any  # what the files say under `hydra`
    files: tuple[ConfigFile, ...]
    chooses_plugins: bool  # whether a defaults list names one of Hydra's own groups


class Shelf(ConfigRepository):
    """The config directories, in search order. Each file is read once."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders
        self._documents: dict[str, Document] = {}
        self._options: dict[str, list[str]] = {}
        self.sources = [OutlineSource(folder, self._documents) for folder in folders]

    def options(self, group: str) -> list[str]:
        """The names of a group's files, also those in sub-folders."""
        if group not in self._options:
            names = {
                str(path.relative_to(folder / group).with_suffix(""))
                for folder in self._folders
                for suffix in SUFFIXES
                for path in (folder / group).rglob(f"*{suffix}")
            }
            self._options[group] = sorted(names)
        return self._options[group]

    def stack(self, choices: Sequence[Setting]) -> Stack:
        order = self._order(choices)
        layers = [(self._documents[each.config_path or ""], each.package or "") for each in order.defaults]
        if self._documents[PRIMARY].path.parent != conf_dir():
            layers.insert(0, (OutlineSource(conf_dir(), {}).document(PRIMARY), ""))
        _refuse_two_ops(layers)
        config: dict[str, Any] = {}
        for document, package in layers:
            content = document.content
            for part in reversed(package.split(".") if package else []):
                content = {part: content}
            config = merged(config, content)
        hydra = config.pop("hydra", None)
        groups = [group_of(entry) for document, _ in layers for entry in document.defaults]
        return Stack(
            _named(config, order),
            hydra,
            tuple(ConfigFile(document.path, package) for document, package in layers),
            any(group.startswith("hydra/") for group in groups),
        )

    def _order(self, choices: Sequence[Setting]) -> DefaultsList:
        overrides = [_override(choice) for choice in choices]
        try:
            return create_defaults_list(self, PRIMARY, overrides, prepend_hydra=False, skip_missing=False)
        except MissingConfigException as error:
            raise self._missing(error.missing_cfg_file or "", choices) from None
        except RecursionError:
            cause = "The files include each other."
        except (HydraException, OmegaConfBaseException, ValueError, TypeError, AssertionError) as error:
            cause = " ".join(str(error).split())
        listing = [
            str(each.path) for name, each in self._documents.items() if each.defaults and name != PRIMARY
        ]
        raise ConfigError(f"{', '.join(listing) or 'command line'}: defaults: {cause}")

    def _missing(self, config_path: str, choices: Sequence[Setting]) -> Exception:
        group, _, name = config_path.partition("/") if "/" in config_path else ("", "", config_path)
        places = ", ".join(str(folder / group) for folder in self._folders)
        problem = f"there is no '{name}' in {places}. {self._hint(group, name)}"
        if not any(f"{choice.key}/{choice.value}" == config_path for choice in choices):
            for document in self._documents.values():
                for index, entry in enumerate(document.defaults):
                    chosen = next(iter(entry.values())) if isinstance(entry, dict) else entry
                    if isinstance(chosen, str) and config_path.endswith(chosen.lstrip("/")):
                        return document.blame(f"defaults.{index}", problem)
        return ConfigError(f"command line: {group}: {problem}")

    def _hint(self, group: str, name: str) -> str:
        options = self.options(group)
        stem = Path(name).stem
        for other in GROUPS:
            if group in GROUPS and other != group and stem not in options and name in self.options(other):
                return f"Did you mean {other}={name}?"
        in_folders = [option for option in options if Path(option).name == stem]
        return f"Did you mean '{in_folders[0]}'?" if in_folders else nearest(name, options)


def _override(choice: Setting) -> Override:
    group, _, package = choice.key.partition("@")
    kind = _OVERRIDE_TYPES.get(choice.prefix, OverrideType.ADD)
    return Override(kind, group, ValueType.ELEMENT, choice.value, package or None, input_line=choice.text)


def _named(config: dict[str, Any], order: DefaultsList) -> dict[str, Any]:
    """Adds what the files' own names and places say."""
    chosen = {group: order.overrides.known_choices.get(group) for group in GROUPS}
    op, experiment = (_without_suffix(name) if isinstance(name, str) else None for name in chosen.values())
    config = {"experiment": experiment, **config}
    if isinstance(config.get("op"), dict):
        config["op"] = {"name": Path(op or experiment or "op").name, **config["op"]}
    beside = [(each.config_path or "").rpartition("/")[0] for each in order.defaults]
    given = config.get("search_path") or []
    config["search_path"] = [
        *(given if isinstance(given, list) else [given]),
        *filter(None, dict.fromkeys(beside)),
    ]
    return config


def _without_suffix(name: str) -> str:
    return name.rpartition(".")[0] if name.endswith(SUFFIXES) else name


def _refuse_two_ops(layers: Sequence[tuple[Document, str]]) -> None:
    """An experiment may adjust its op's keys. A whole op inline would be merged with the op's file."""
    op_files = [document.path for document, package in layers if package == "op"]
    for document, package in layers:
        if op_files and not package and _is_whole_op(document.content.get("op")):
            raise document.blame(
                "op", f"is written inline, and {op_files[-1]} is chosen too. Keep one of them."
            )


def _is_whole_op(op: Any) -> bool:
    def each_has(group: str, *keys: str) -> bool:
        items = op[group].values() if isinstance(op.get(group), dict) else []
        return bool(items) and all(isinstance(item, dict) and item.keys() & keys for item in items)

    return isinstance(op, dict) and each_has("outputs", "shape", "of") and each_has("impls", "call", "steps")
