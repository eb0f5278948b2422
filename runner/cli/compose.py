"""Has Hydra compose a command's configs: once per choice of files, however many jobs share it."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra.core.plugins import Plugins
from hydra.core.utils import JobRuntime, setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from runner.bundle import conf_dir
from runner.cli.overrides import Setting, apply, cross, key_of
from runner.cli.source import SCHEME, TolerantSource
from runner.errors import ConfigError, nearest
from runner.spec.origins import BadKeyError, ConfigFile, Origins

_LAUNCHER_EXTRAS = {"joblib": "joblib", "submitit_slurm": "slurm", "submitit_local": "slurm"}


@dataclass(frozen=True)
class Composed:
    """One job's config, not yet validated."""

    config: dict[str, Any]
    origins: Origins


@dataclass(frozen=True)
class _Base:
    whole: DictConfig
    config: dict[str, Any]
    files: tuple[ConfigFile, ...]


class Composer:
    def __init__(self, working_dirs: Sequence[Path], config_dirs: Sequence[Path]) -> None:
        """`config_dirs` come before the bundled one."""
        self.config_dirs = list(dict.fromkeys(each for each in (*config_dirs, conf_dir()) if each.is_dir()))
        self.folders = tuple(dict.fromkeys((*working_dirs, *self.config_dirs)))
        version.setbase("1.3")
        setup_globals()
        JobRuntime.instance().set("name", "runner")
        Plugins.instance().register(TolerantSource)
        search_path = ConfigSearchPathImpl()
        search_path.append("hydra", "pkg://hydra.conf")
        for folder in self.config_dirs:
            search_path.append("runner", f"{SCHEME}://{folder}")
        search_path.append("schema", "structured://")
        self.loader = ConfigLoaderImpl(search_path)
        self._bases: dict[tuple[str, ...], _Base] = {}

    def compose(self, overrides: Sequence[str], multirun: bool) -> list[Composed]:
        if not multirun:
            multirun = self.hydra_config(overrides, multirun=True).hydra.mode == RunMode.MULTIRUN
        if multirun:
            overrides = [*self._sweeper_params(overrides), *overrides]
        return [self._job(settings) for settings in cross(overrides, multirun, self.loader)]

    def hydra_config(self, overrides: Sequence[str], multirun: bool) -> DictConfig:
        """The first job's whole config, with Hydra's own part."""
        chosen = [each for each in overrides if self._chooses_files(key_of(each))]
        return self._base(next(cross(chosen, multirun, self.loader))).whole

    def _sweeper_params(self, overrides: Sequence[str]) -> list[str]:
        sweeper = self.hydra_config(overrides, multirun=True).hydra.sweeper
        if not sweeper._target_.endswith("BasicSweeper"):
            raise ConfigError(
                "hydra/sweeper: only the basic one works, as every job is checked first. Remove it."
            )
        return [f"{key}={values}" for key, values in (sweeper.params or {}).items()]

    def _chooses_files(self, key: str) -> bool:
        group = key.partition("@")[0]
        if group in ("op", "experiment") or group.startswith(("hydra.", "hydra/")):
            return True
        # A folder of CSV files called shapes/ is no config group.
        return bool(group) and any(any((folder / group).glob("*.yaml")) for folder in self.config_dirs)

    def _base(self, settings: Sequence[Setting]) -> _Base:
        choices = tuple(_choice_text(setting) for setting in settings)
        if choices not in self._bases:
            TolerantSource.loaded.clear()
            whole = self._load(choices)
            loaded = sorted(TolerantSource.loaded, key=lambda each: _precedence(each[0]))
            _refuse_two_ops(loaded)
            config: Any = OmegaConf.to_container(
                OmegaConf.masked_copy(whole, [str(key) for key in whole if key != "hydra"])
            )
            chosen = whole.hydra.runtime.choices
            config = {"experiment": chosen.get("experiment"), **config}
            if isinstance(config.get("op"), dict):
                name = chosen.get("op") or chosen.get("experiment") or "op"
                config["op"] = {"name": name.removesuffix(".yaml"), **config["op"]}
            self._bases[choices] = _Base(whole, config, tuple(file for file, _ in loaded))
        return self._bases[choices]

    def _load(self, choices: Sequence[str]) -> DictConfig:
        try:
            return self.loader.load_configuration("config", list(choices), RunMode.RUN)
        except MissingConfigException as error:
            raise ConfigError(self._describe_missing(error.missing_cfg_file or "")) from None
        except (HydraException, OmegaConfBaseException, ValueError, TypeError, AssertionError) as error:
            files = [file.path for file, _ in TolerantSource.loaded if file.path.name != "config.yaml"]
            cause = " ".join((str(error) or str(error.__cause__ or "")).split())
            where = ", ".join(map(str, files)) or "command line"
            raise ConfigError(
                f"{where}: Hydra cannot compose the config: {cause}\nCheck `defaults`."
            ) from None

    def _describe_missing(self, config_path: str) -> str:
        group, _, name = config_path.rpartition("/")
        if group == "hydra/launcher" and name in _LAUNCHER_EXTRAS:
            command = f"pip install '.[{_LAUNCHER_EXTRAS[name]}]'"
            return f"{group}: '{name}' is not installed. In the checkout, run: {command}"
        asking = [
            file.path for file, content in TolerantSource.loaded if name in str(content.get("defaults", ""))
        ]
        folders = ", ".join(str(each / group) for each in self.config_dirs)
        hint = nearest(name, self.loader.get_group_options(group))
        return f"{asking[0] if asking else 'command line'}: {group}: there is no {name}.yaml in {folders}. {hint}"

    def _job(self, settings: Sequence[Setting]) -> Composed:
        chosen = [setting for setting in settings if self._chooses_files(setting.key)]
        base = self._base(chosen)
        job = overridden(
            base.config, [each for each in settings if each not in chosen], self.folders, base.files
        )
        return Composed(_interpolated(job.config, job.origins), job.origins)


def overridden(
    config: dict[str, Any],
    settings: Sequence[Setting],
    folders: tuple[Path, ...],
    files: tuple[ConfigFile, ...],
) -> Composed:
    config = copy.deepcopy(config)
    for setting in settings:
        apply(config, setting)
    return Composed(config, Origins(folders, files, tuple(setting.key for setting in settings)))


def _choice_text(setting: Setting) -> str:
    """`op` and `experiment` are in the defaults list already, so Hydra would refuse a `+`."""
    return setting.text.lstrip("+") if setting.key in ("op", "experiment") else setting.text


def _precedence(file: ConfigFile) -> int:
    return 0 if file.path.name == "config.yaml" else 1 if file.package else 2


def _refuse_two_ops(loaded: Sequence[tuple[ConfigFile, dict[str, Any]]]) -> None:
    """An experiment may adjust its op's keys. A whole op inline would be merged with the op's file."""
    op_files = [file.path for file, _ in loaded if file.package == "op"]
    for file, content in loaded:
        inline = content.get("op") if not file.package else None
        if (
            op_files
            and isinstance(inline, dict)
            and {"outputs", "impls"} <= inline.keys()
            and inline.keys() & {"name", "inputs"}
        ):
            raise ConfigError(
                f"{file.path}: op: is written inline, and {op_files[0]} is chosen too. Keep one of them."
            )


def _interpolated(config: dict[str, Any], origins: Origins) -> dict[str, Any]:
    if "${" not in repr(config):
        return config
    try:
        resolved: Any = OmegaConf.to_container(OmegaConf.create(config), resolve=True)
    except OmegaConfBaseException as error:
        key = str(error.full_key).replace("[", ".").replace("]", "")
        problem = f"{str(error).splitlines()[0]}. Correct it, or write \\${{ for the text itself."
        raise origins.blame(BadKeyError(key, problem)) from None
    return dict(resolved)
