"""A command's jobs. Hydra composes once for each choice of files, and a job applies its values to that."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hydra import initialize_config_dir
from hydra.conf import HydraConf
from omegaconf import DictConfig, OmegaConf

from runner.bundle import conf_dir
from runner.config.dirs import GROUPS, ConfigDirs, without_suffix
from runner.config.hydra_compose import Composition, compose_files, config_loader
from runner.config.hydra_keys import FOLDER_KEYS, is_hydras
from runner.config.hydra_plugin import Reading, hydra_reads
from runner.config.interpolation import escaped, interpolated
from runner.config.origins import BadKeyError, ConfigFile, Origins
from runner.config.overrides import MAX_JOBS, Override, applied, cross, key_of, too_many_jobs
from runner.config.tree import Config, merged, select
from runner.errors import ConfigError, nearest

NO_FOLDER_YET = "<the sweep's folder>"
MAX_CHOICES = 1_000  # Hydra takes some 50 ms to compose each


@dataclass(frozen=True)
class JobConfig:
    """Interpolated, but not yet validated. Jobs share the values that they do not override."""

    config: Config
    origins: Origins
    hydra: Config  # only its environment is interpolated
    named_folder: str | None  # by hydra.run.dir or hydra.sweep.dir
    choices: tuple[str, ...]  # the overrides that Hydra got
    values: tuple[Override, ...]  # and those that were applied afterwards

    @property
    def environment(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.hydra["job"]["env_set"].items()}

    def hydra_in(self, folder: Path | str) -> Config:
        """Hydra's own keys, once the sweep's folder is known."""
        known = _in_folder(str(folder)) | escaped({"job": {"env_set": self.environment}})
        return dict(merged(self.hydra, known))

    def for_hydra(self, folder: Path | str) -> DictConfig:
        """As a callback or a launcher expects it."""
        hydra: Any = OmegaConf.merge(OmegaConf.structured(HydraConf), self.hydra_in(folder))
        OmegaConf.set_struct(hydra, False)
        del hydra["defaults"]
        return OmegaConf.create(escaped(self.config) | {"hydra": hydra})


class Composer:
    def __init__(self, dirs: ConfigDirs, working_dirs: Sequence[Path] = ()) -> None:
        self.dirs = dirs
        self.folder = NO_FOLDER_YET  # what ${hydra:runtime.output_dir} gives
        self._folders = tuple(dict.fromkeys((*working_dirs, *dirs.folders)))
        self._reading = Reading(dirs)
        self._compositions: dict[tuple[str, ...], Composition] = {}
        self._cache = OmegaConf.create()

    def compose(self, overrides: Sequence[str], multirun: bool) -> list[JobConfig]:
        with self._hydra():
            chosen = [each for each in overrides if self._is_group(key_of(each)) or is_hydras(key_of(each))]
            first = self._composition(next(cross(chosen, True, self._options)))
            multirun = multirun or first.hydra["mode"] == "MULTIRUN"
            jobs = list(itertools.islice(self._jobs(overrides, multirun), MAX_JOBS + 1))
            if len(jobs) > MAX_JOBS:
                raise too_many_jobs()
            return [
                self._job(self._composition([*swept, *typed]), swept, typed, number if multirun else None)
                for number, (swept, typed) in enumerate(jobs)
            ]

    def replay(
        self, saved: Sequence[Config], file: Path, overrides: Sequence[str], multirun: bool
    ) -> list[JobConfig]:
        """Saved configs in place of the op's and the experiment's files."""
        jobs: list[JobConfig] = []
        with self._hydra():
            for typed, config in itertools.product(cross(overrides, multirun), map(escaped, saved)):
                if len(jobs) >= MAX_JOBS:
                    raise too_many_jobs()
                own = self._composition([each for each in typed if is_hydras(each.key)])
                if any(map(self._chooses_file, typed)):
                    raise ConfigError(
                        f"replay: runs {file} as it is, so it takes no op, experiment or other file."
                    )
                hydra, files = merged(config.get("hydra"), own.hydra), (ConfigFile(file, ""),)
                base = replace(
                    own, config={k: v for k, v in config.items() if k != "hydra"}, hydra=hydra, files=files
                )
                jobs.append(self._job(base, (), typed, len(jobs) if multirun or len(saved) > 1 else None))
        return jobs

    @contextmanager
    def _hydra(self) -> Iterator[None]:
        with hydra_reads(self._reading):
            initialize_config_dir(str(conf_dir()), job_name="runner", version_base="1.3")
            yield

    def _options(self, group: str) -> list[str]:
        return sorted(self.dirs.options(group))

    def _jobs(
        self, overrides: Sequence[str], multirun: bool
    ) -> Iterator[tuple[Sequence[Override], Sequence[Override]]]:
        """Each job's overrides from `hydra.sweeper.params`, and from the command line."""
        crossed: dict[tuple[str, ...], list[tuple[Override, ...]]] = {}
        typed_keys = set(map(key_of, overrides))
        for typed in cross(overrides, multirun, self._options):
            params = (multirun and select(self._composition(typed).hydra, "sweeper.params")) or {}
            left = tuple(f"{key}={values}" for key, values in params.items() if key_of(key) not in typed_keys)
            if left not in crossed:
                crossed[left] = list(cross(left, multirun, self._options, "hydra.sweeper.params"))
            yield from ((swept, typed) for swept in crossed[left])

    def _is_group(self, key: str) -> bool:
        """A folder of CSV files is no config group. Other plugins may bring groups of their own."""
        group = key.partition("@")[0]
        if is_hydras(key) or not re.fullmatch(r"\w[\w/-]{0,99}", group):
            return False
        others = [each for each in config_loader().get_sources() if each.provider not in ("runner", "hydra")]
        return (
            group in GROUPS or bool(self.dirs.options(group)) or any(each.is_group(group) for each in others)
        )

    def _chooses_file(self, override: Override) -> bool:
        if override.key == "shapes":  # or names a CSV file, or has the rows
            is_name = isinstance(override.value, str | int)
            return is_name and without_suffix(str(override.value)) in self.dirs.options("shapes")
        return not isinstance(override.value, dict) and self._is_group(override.key)

    def _composition(self, overrides: Sequence[Override]) -> Composition:
        own = [each for each in overrides if is_hydras(each.key)]
        own += [_as_choice(each) for each in overrides if self._chooses_file(each)]
        key = tuple(each.for_hydra for each in own)
        if key not in self._compositions:
            if len(self._compositions) > MAX_CHOICES:
                raise ConfigError(f"The sweeps cross to over {MAX_CHOICES:,} choices of files. Split them.")
            # Choosing the basic launcher sets aside the one that the files or a resumed command have.
            self._reading.without_launcher = "hydra/launcher=basic" in key
            kept = [
                each
                for each in own
                if not (self._reading.without_launcher and each.key.startswith("hydra.launcher"))
            ]
            self._compositions[key] = compose_files(self._reading, kept)
        return self._compositions[key]

    def _job(
        self, base: Composition, swept: Sequence[Override], typed: Sequence[Override], number: int | None
    ) -> JobConfig:
        overrides = [*swept, *typed]
        values = [each for each in overrides if not is_hydras(each.key) and not self._chooses_file(each)]
        keys = [key for each in overrides if not self._chooses_file(each) for key in each.leaves]
        origins = Origins(self._folders, base.files, tuple(keys), tuple(each.key for each in swept))
        config = dict(base.config)
        for each in values:
            config = applied(config, each)
        config = _with_cache_mode(config)
        hydra = merged(base.hydra, _of_job(base.hydra, overrides, number) | _in_folder(self.folder))
        wanted: Config = {"job": {"env_set": hydra["job"]["env_set"]}}
        # Either key names the folder. Of two, the one of this mode wins.
        named = [key for key in FOLDER_KEYS[:: 1 if number is None else -1] if key in base.hydra_keys]
        for section in [key.split(".")[1] for key in named[:1]]:
            hydra[section] = hydra[section] | {"dir": base.hydra[section]["dir"]}
            wanted[section] = {"dir": hydra[section]["dir"]}
        try:
            _check_vars(base, config, values)
            config = interpolated(config | {"hydra": wanted}, config | {"hydra": hydra}, self._cache)
            resolved = config.pop("hydra")
            _check_environment(resolved["job"]["env_set"])
            folder = select({"hydra": resolved}, named[0]) if named else None
            if named and (
                not str(folder or "").strip() or NO_FOLDER_YET in str(folder) or "\0" in str(folder)
            ):
                raise BadKeyError(named[0], "is empty, or refers to itself. Name a folder.")
        except BadKeyError as error:
            raise origins.blame(error) from None
        hydra = merged(hydra, {"job": resolved["job"]})
        return JobConfig(config, origins, hydra, folder and str(folder), base.words, tuple(values))


def _with_cache_mode(config: Config) -> Config:
    """Settles `timing.cache: auto` before anything can refer to it. A graph's launches warm each other."""
    timing = config.get("timing")
    if not isinstance(timing, dict) or timing.get("cache") != "auto":
        return config
    return config | {"timing": timing | {"cache": "hot" if timing.get("timer") == "graph" else "cold"}}


def _in_folder(folder: str) -> Config:
    return escaped(
        {"runtime": {"output_dir": folder}, "run": {"dir": folder}, "sweep": {"dir": folder, "subdir": "."}}
    )


def _of_job(hydra: Config, overrides: Sequence[Override], number: int | None) -> Config:
    """What Hydra would note had it composed this job itself."""
    own = [each for each in overrides if not is_hydras(each.key)]
    form = hydra["job"]["config"]["override_dirname"]
    words = sorted(each.text for each in own if each.key not in form["exclude_keys"])
    job = {"override_dirname": form["item_sep"].join(words).replace("=", form["kv_sep"])}
    return escaped(
        {
            "mode": "RUN" if number is None else "MULTIRUN",
            "job": job | ({} if number is None else {"num": number, "id": str(number)}),
            "overrides": {"task": [each.text for each in own]},
        }
    )


def _check_vars(base: Composition, config: Config, values: Sequence[Override]) -> None:
    """Any name is allowed in `vars`, so nothing else would notice a misspelt one."""
    known = base.config.get("vars")
    for each in values:
        if (
            each.path[0] == "vars"
            and len(each.path) > 1
            and not each.prefix
            and isinstance(known, dict | None)
        ):
            name = each.path[1]
            if name not in (known or {}) and f"vars.{name}" not in repr([config, base.hydra]):
                raise BadKeyError(
                    each.key, f"is in no file. {nearest(name, known or ())} To add it, write +{each.key}."
                )


def _check_environment(variables: Config) -> None:
    for name, value in variables.items():
        if (
            not name
            or re.search("[=\0]", name)
            or isinstance(value, dict | list | None)
            or "\0" in str(value)
        ):
            raise BadKeyError(
                f"hydra.job.env_set.{name}", "is not a variable and its text. Write NAME: text."
            )


def _as_choice(override: Override) -> Override:
    key, value = override.key, override.value
    if override.deletes or value in (None, ""):
        return Override("~", key, None, f"~{key}")
    if isinstance(value, list):
        raise ConfigError(f"command line: {key}: takes one name. For several, write -m {key}=a,b.")
    return replace(override, value=str(value))
