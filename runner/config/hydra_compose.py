"""Has Hydra compose one choice of files, and words what it refuses."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hydra import compose
from hydra.core.config_loader import ConfigLoader
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from runner.config import hydra_keys
from runner.config.dirs import (
    GROUPS,
    PRIMARY,
    ConfigDirs,
    Document,
    bundled_defaults,
    group_of,
    option_of,
    without_suffix,
)
from runner.config.hydra_plugin import Reading
from runner.config.origins import BadKeyError, ConfigFile, Origins
from runner.config.overrides import Override
from runner.config.tree import Config, dotted, leaves, merged
from runner.errors import ConfigError, nearest

_UNUSED_KEYS = ("help", "hydra_help", "env")
_LAUNCHER_EXTRAS = {"joblib": "joblib", "submitit_slurm": "slurm", "submitit_local": "slurm"}


@dataclass(frozen=True)
class Composition:
    """Before any job's values, and not yet interpolated."""

    config: Config
    hydra: Config
    files: tuple[ConfigFile, ...]
    hydra_keys: tuple[str, ...]  # that the files or the command line set
    words: tuple[str, ...]  # the overrides, as Hydra got them


def config_loader() -> ConfigLoader:
    return GlobalHydra.instance().config_loader()


def compose_files(reading: Reading, overrides: Sequence[Override]) -> Composition:
    """`overrides` choose files, or set Hydra's own keys."""
    dirs = reading.dirs
    typed = tuple(key for each in overrides for key in each.leaves)
    try:
        words = _words(dirs, overrides)
        order = config_loader().compute_defaults_list(dirs.primary, words, RunMode.RUN).defaults
        whole = compose(dirs.primary, words, return_hydra_config=True)
    except MissingConfigException as error:
        raise _missing(dirs, error.missing_cfg_file or "", overrides) from None
    except (
        HydraException,
        OmegaConfBaseException,
        RecursionError,
        ValueError,
        TypeError,
        AssertionError,
        KeyError,
    ) as error:
        raise _refusal(dirs, error, typed) from None
    config = reading.unstubbed(OmegaConf.to_container(whole, enum_to_str=True))
    names = [
        (each.config_path or "", each.package or "") for each in order if each.config_path in dirs.documents
    ]
    layers = [(dirs.documents[name], package) for name, package in names]
    files = tuple(ConfigFile(document.path, package) for document, package in layers)
    in_files = [key for document, package in layers for key in _keys(document, package)]
    keys = tuple(filter(hydra_keys.is_hydras, [*in_files, *typed]))
    _check_hydra(
        layers, overrides, [key for key in keys if "/" not in key], config, Origins((), files, typed)
    )
    _refuse_two_ops(layers)
    hydra = {key: value for key, value in config.pop("hydra").items() if key not in _UNUSED_KEYS}
    hydra = merged(hydra, hydra_keys.AS_RUN | {"searchpath": list(map(str, dirs.searchpath))})
    config = _named(merged(bundled_defaults(), config), hydra["runtime"]["choices"], dirs.primary)
    given = config.get("search_path") or []
    beside = filter(None, dict.fromkeys(name.rpartition("/")[0] for name, _ in names))
    config["search_path"] = [*(given if isinstance(given, list) else [given]), *beside]
    return Composition(config, hydra, files, keys, tuple(words))


def _words(dirs: ConfigDirs, overrides: Sequence[Override]) -> list[str]:
    """With the + that Hydra wants before a new key or group, and without the one that it would refuse."""
    words, undecided = [], []
    for each in overrides:
        if each.deletes or each.key == "hydra.searchpath":
            words += [f"~{each.key}"] * (each.key != "hydra.searchpath")
        elif hydra_keys.within(each.key, hydra_keys.OPEN_MAPPINGS):
            words.append(replace(each, prefix="++").for_hydra)
        elif each.key in GROUPS or (hydra_keys.is_hydras(each.key) and not isinstance(each.value, dict)):
            words.append(replace(each, prefix="").for_hydra)
        elif hydra_keys.is_hydras(each.key):
            words.append(each.for_hydra)
        else:
            undecided.append(each)
    for each in undecided:
        known = config_loader().compute_defaults_list(dirs.primary, _only_files(words), RunMode.MULTIRUN)
        words.append(replace(each, prefix="" if each.key in known.overrides.known_choices else "+").for_hydra)
    return words


def _only_files(words: Sequence[str]) -> list[str]:
    return [word for word in words if not word.lstrip("+~").startswith("hydra")]


def _keys(document: Document, package: str) -> list[str]:
    return [dotted(key) for key, _ in leaves(document.content, (package,) * bool(package), (dict,))]


def _check_hydra(
    layers: Sequence[tuple[Document, str]],
    overrides: Sequence[Override],
    keys: Sequence[str],
    config: Config,
    origins: Origins,
) -> None:
    typed = {each.key: each.value for each in overrides if each.key.startswith("hydra/")}
    try:
        hydra_keys.check_keys(keys, config)
        for group, option in typed.items():
            hydra_keys.check_choice(group, option)
    except BadKeyError as error:
        raise origins.blame(error) from None
    for document, _ in layers:
        for index, entry in enumerate(document.defaults):
            try:
                if group_of(entry).startswith("hydra/") and group_of(entry) not in typed:
                    hydra_keys.check_choice(group_of(entry), option_of(entry))
            except BadKeyError as error:
                raise document.blame(f"defaults.{index}", str(error)) from None


def _named(config: Config, choices: Config, primary: str) -> Config:
    """Adds what the files' own names say."""
    op, experiment = (
        without_suffix(name) if isinstance(name, str) else None for name in map(choices.get, GROUPS)
    )
    experiment = experiment or (None if primary == PRIMARY else primary)
    config = {"experiment": experiment, **config}
    if isinstance(config.get("op"), dict):
        config["op"] = {"name": Path(op or experiment or "op").name, **config["op"]}
    return config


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


def _missing(dirs: ConfigDirs, missing: str, overrides: Sequence[Override]) -> ConfigError:
    group, _, name = (
        missing.rpartition("/")
        if missing.count("/") != 1 and not missing.startswith(GROUPS)
        else missing.partition("/")
    )
    if group == "hydra/launcher" and name in _LAUNCHER_EXTRAS:
        problem = (
            f"'{name}' is not installed. In the checkout, run: pip install '.[{_LAUNCHER_EXTRAS[name]}]'"
        )
    elif group.startswith("hydra/"):
        problem = f"'{name}' is not known. {nearest(name, config_loader().get_group_options(group))}"
    else:
        problem = f"there is no '{name}' in {dirs.places(group)}. {_hint(dirs, group, name)}"
    if not any(f"{each.key}/{each.value}" == missing for each in overrides):
        for document in dirs.documents.values():
            for index, option in enumerate(map(option_of, document.defaults)):
                if isinstance(option, str) and missing.endswith(option.lstrip("/")):
                    return document.blame(f"defaults.{index}", problem)
    return ConfigError(f"command line: {group}: {problem}")


def _hint(dirs: ConfigDirs, group: str, name: str) -> str:
    options, stem = dirs.options(group), Path(name).stem
    for other in GROUPS:
        if group in GROUPS and other != group and stem not in options and name in dirs.options(other):
            return f"Did you mean {other}={name}?"
    in_folders = [option for option in options if Path(option).name == stem]
    return f"Did you mean '{in_folders[0]}'?" if in_folders else nearest(name, options)


def _refusal(dirs: ConfigDirs, error: Exception, typed: tuple[str, ...]) -> ConfigError:
    """OmegaConf's own error, where Hydra's wraps one, has the key."""
    cause: BaseException | None = error
    while cause is not None and not isinstance(cause, OmegaConfBaseException):
        cause = cause.__cause__ or cause.__context__
    text = " ".join(re.split(r"\s+full_key:", str(cause or error))[0].split()).rstrip(".")
    key = str(getattr(cause, "full_key", None) or "")
    if isinstance(error, KeyError) and cause is None:
        key, text = "hydra.job.env_copy", f"the variable {error} is not set"
    elif "hydra.searchpath" in text:
        key, text = "hydra.searchpath", f"is read only from {dirs.primary}.yaml and the command line"
    if key:
        files = [ConfigFile(each.path, "") for each in dirs.documents.values()]
        return Origins((), tuple(files), typed).blame(BadKeyError(key, f"{text}. Correct or remove it."))
    text = "The files include each other" if isinstance(error, RecursionError) else text
    listing = [str(each.path) for name, each in dirs.documents.items() if each.defaults and name != PRIMARY]
    return ConfigError(f"{', '.join(listing) or 'command line'}: defaults: {text}. Correct the list.")
