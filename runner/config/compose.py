"""Composes a command's configs: the files once per choice of them, then each job's values."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.utils import setup_globals
from omegaconf import DictConfig

from runner.bundle import conf_dir
from runner.config import hydra_settings
from runner.config.interpolation import interpolated
from runner.config.origins import BadKeyError, ConfigFile, Origins
from runner.config.overrides import MAX_JOBS, Setting, applied, cross, key_of, quoted, too_many_jobs
from runner.config.source import GROUPS
from runner.config.stack import Shelf, Stack
from runner.errors import ConfigError


@dataclass(frozen=True)
class Composed:
    """One job's config, not yet validated. Jobs share the values that they do not override."""

    config: dict[str, Any]
    origins: Origins


class Composer:
    def __init__(self, working_dirs: Sequence[Path], config_dirs: Sequence[Path]) -> None:
        """`config_dirs` come before the bundled one."""
        self.config_dirs = list(dict.fromkeys(each for each in (*config_dirs, conf_dir()) if each.is_dir()))
        self.folders = tuple(dict.fromkeys((*working_dirs, *self.config_dirs)))
        version.setbase("1.3")
        setup_globals()
        self.shelf = Shelf(self.config_dirs)
        self._stacks: dict[tuple[str, ...], Stack] = {}

    @cached_property
    def loader(self) -> ConfigLoaderImpl:
        return hydra_settings.make_loader(self.config_dirs)

    def compose(self, overrides: Sequence[str], multirun: bool) -> list[Composed]:
        multirun = multirun or self._hydra(self._first(overrides)).get("mode") == "MULTIRUN"
        jobs = list(itertools.islice(self._jobs(overrides, multirun), MAX_JOBS + 1))
        if len(jobs) > MAX_JOBS:
            raise too_many_jobs()
        return [self._job(swept, typed) for swept, typed in jobs]

    def has_basic_hydra(self, overrides: Sequence[str]) -> bool:
        """Whether the first job leaves Hydra's plugins and their settings alone."""
        first = self._first(overrides)
        chosen = self._stack(first).chooses_plugins or any(each.key.startswith("hydra/") for each in first)
        return not chosen and hydra_settings.is_basic(self._hydra(first))

    def hydra_config(self, overrides: Sequence[str]) -> DictConfig:
        """The first job's files with Hydra's own part, as a launcher needs them."""
        first = self._first(overrides)
        own = [each.text for each in first if _is_hydras(each.key)]
        files = [str(file.path) for file in self._stack(first).files if file.path.parent != conf_dir()]
        where = "command line" if own else ", ".join(files)
        return hydra_settings.load_whole(
            self.loader, [each.text for each in self._choices(first)] + own, where
        )

    def _jobs(
        self, overrides: Sequence[str], multirun: bool
    ) -> Iterator[tuple[Sequence[Setting], Sequence[Setting]]]:
        """Each job's settings from `hydra.sweeper.params`, and from the command line."""
        for typed in cross(overrides, multirun, self.shelf.options):
            params = hydra_settings.sweeper_params(self._hydra(typed)) if multirun else []
            left = [param for param in params if key_of(param) not in {each.key for each in typed}]
            for swept in cross(left, multirun, self.shelf.options, "hydra.sweeper.params"):
                yield swept, typed

    def _first(self, overrides: Sequence[str]) -> Sequence[Setting]:
        """What the first job says of files and of Hydra."""
        chosen = [each for each in overrides if self._is_group(key_of(each)) or _is_hydras(key_of(each))]
        return next(cross(chosen, True, self.shelf.options))

    def _hydra(self, settings: Sequence[Setting]) -> dict[str, Any]:
        stack = self._stack(settings)
        own = [each for each in settings if _is_hydras(each.key) and "/" not in each.key]
        job = overridden({"hydra": stack.hydra}, own, self.folders, stack.files)
        try:
            hydra_settings.check_hydra(job.config.get("hydra"))
        except BadKeyError as error:
            raise job.origins.blame(error) from None
        return job.config.get("hydra") or {}

    def _is_group(self, key: str) -> bool:
        """A folder of CSV files called shapes/ is no config group."""
        group = key.partition("@")[0]
        if group in GROUPS:
            return True
        return not _is_hydras(key) and bool(
            re.fullmatch(r"\w[\w/-]{0,99}", group) and self.shelf.options(group)
        )

    def _chooses_file(self, setting: Setting) -> bool:
        return not isinstance(setting.value, dict) and self._is_group(setting.key)

    def _choices(self, settings: Sequence[Setting]) -> list[Setting]:
        return [_as_choice(setting) for setting in settings if self._chooses_file(setting)]

    def _stack(self, settings: Sequence[Setting]) -> Stack:
        choices = self._choices(settings)
        key = tuple(choice.text for choice in choices)
        if key not in self._stacks:
            self._stacks[key] = self.shelf.stack(choices)
        return self._stacks[key]

    def _job(self, swept: Sequence[Setting], typed: Sequence[Setting]) -> Composed:
        settings = [*swept, *typed]
        stack = self._stack(settings)
        values = [each for each in settings if not _is_hydras(each.key) and not self._chooses_file(each)]
        job = overridden(stack.config, values, self.folders, stack.files)
        origins = replace(job.origins, swept=tuple(each.key for each in swept))
        try:
            return Composed(interpolated(job.config), origins)
        except BadKeyError as error:
            raise origins.blame(error) from None


def overridden(
    config: dict[str, Any],
    settings: Sequence[Setting],
    folders: tuple[Path, ...],
    files: tuple[ConfigFile, ...],
) -> Composed:
    config = dict(config)
    for setting in settings:
        config = applied(config, setting)
    return Composed(config, Origins(folders, files, tuple(key for each in settings for key in each.leaves)))


def _is_hydras(key: str) -> bool:
    return key == "hydra" or key.startswith(("hydra.", "hydra/"))


def _as_choice(setting: Setting) -> Setting:
    """`op` and `experiment` are in the defaults list already, so Hydra would refuse a `+`."""
    key, value = setting.key, setting.value
    if setting.deletes or value in (None, ""):
        return Setting("~", key, None, f"~{key}")
    if isinstance(value, list):
        raise ConfigError(f"command line: {key}: takes one name. For several, write -m {key}=a,b.")
    prefix = "" if key in GROUPS else setting.prefix[:1]
    return Setting(prefix, key, str(value), f"{prefix}{key}={quoted(str(value))}")
