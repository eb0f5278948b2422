"""From a command line to validated jobs and cases, also for `resume` and `replay`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from omegaconf import DictConfig

from runner.cases.case import Case, Job
from runner.cases.expand import plan_cases
from runner.config.argv import Arguments
from runner.config.compose import Composed, Composer, overridden
from runner.config.origins import ConfigFile, expanded
from runner.config.overrides import cross, key_of
from runner.config.validate import validate
from runner.errors import ConfigError
from runner.results import saved
from runner.results.folder import folder_of
from runner.results.saved import Command, Config


@dataclass(frozen=True)
class Plan:
    command: Command
    configs: list[Config]  # to save: those of earlier runs in the folder, then the new ones
    jobs: list[Job]
    cases: list[Case]
    resumed: Path | None
    composer: Composer

    @cached_property
    def hydra(self) -> DictConfig:
        """The first job's config with Hydra's own part. It is slow to compose."""
        return self.composer.hydra_config(self.command.overrides)

    @cached_property
    def uses_launcher(self) -> bool:
        if self.composer.has_basic_hydra(self.command.overrides):
            return False
        return not self.hydra.hydra.launcher._target_.endswith(".BasicLauncher")

    @property
    def name(self) -> str:
        experiments = {job.settings.experiment for job in self.jobs}
        if len(experiments) == 1 and (experiment := experiments.pop()):
            return experiment
        return "multirun" if self.command.multirun else self.jobs[0].settings.op.name


def make_plan(arguments: Arguments) -> Plan:
    here = Path.cwd()
    folders = [*arguments.config_dirs, here / "conf"]
    command = Command(list(arguments.overrides), arguments.multirun, list(map(str, folders)), [str(here)])
    resumed = _folder(command, "resume")
    if resumed is not None:
        command = _continued(command, saved.read_command("resume", resumed), len(arguments.config_dirs))
    replayed = _folder(command, "replay")
    if replayed is not None:
        command = _with_folders(command, saved.read_command("replay", replayed), len(arguments.config_dirs))
    composer = Composer(list(map(Path, command.working_dirs)), list(map(Path, command.config_dirs)))
    overrides = _without(command.overrides, "resume", "replay")
    if replayed is None:
        composed = composer.compose(overrides, command.multirun)
    else:
        composed = _replay(replayed, overrides, command.multirun, composer)
    if resumed is None and (in_file := composed[0].config.get("resume")):
        resumed = _sweep_folder(str(in_file))
        saved.read_command("resume", resumed)
    configs = saved.read_configs(resumed) if resumed else []
    jobs = _jobs(composed, configs)
    kept = [*overrides, *([f"replay={replayed.absolute()}"] if replayed else [])]
    command = Command(kept, command.multirun, command.config_dirs, command.working_dirs)
    plan = Plan(command, configs, jobs, plan_cases(jobs), resumed, composer)
    if not composer.has_basic_hydra(overrides):
        _ = plan.hydra  # refuses a wrong setting of Hydra's now
    return plan


def _jobs(composed: Sequence[Composed], configs: list[Config]) -> list[Job]:
    """Adds each new config to `configs`. A job's number is its place there, which rows refer to."""
    numbers = {repr(config): number for number, config in enumerate(configs)}
    jobs: dict[int, Job] = {}
    for each in composed:
        each.config.pop("resume", None)
        settings = validate(each.config, each.origins)
        origins = each.origins.searching(settings.search_path)
        number = numbers.setdefault(repr(each.config), len(configs))
        if number == len(configs):
            configs.append(each.config)
        jobs.setdefault(number, Job(number, settings, origins))
    return list(jobs.values())


def _without(overrides: Sequence[str], *keys: str) -> list[str]:
    return [override for override in overrides if key_of(override) not in keys]


def _value(overrides: Sequence[str], key: str) -> str | None:
    values = [override.partition("=")[2] for override in overrides if key_of(override) == key]
    if not values or values[-1] in ("", "null"):
        return None
    value = values[-1]
    return value[1:-1] if value[0] == value[-1] and value[0] in "'\"" else value


def _folder(command: Command, key: str) -> Path | None:
    value = _value(command.overrides, key)
    return None if value is None else _sweep_folder(value)


def _sweep_folder(given: str) -> Path:
    """Follows `latest`, which the next sweep would move."""
    path, here = expanded(given), Path.cwd()
    folder = (folder_of(path) if path.is_file() else path).resolve()
    return folder.relative_to(here) if here in folder.parents else folder


def _with_folders(command: Command, earlier: Command, given: int) -> Command:
    """Paths lead where they led at first; only a new -cd comes before."""
    config_dirs = [*command.config_dirs[:given], *earlier.config_dirs, *command.config_dirs[given:]]
    working_dirs = [*earlier.working_dirs, *command.working_dirs]
    return Command(
        command.overrides,
        command.multirun,
        list(dict.fromkeys(config_dirs)),
        list(dict.fromkeys(working_dirs)),
    )


def _continued(command: Command, earlier: Command, given: int) -> Command:
    """A command that names no op or experiment adds to the sweep's own."""
    if not any(key_of(override) in ("op", "experiment") for override in command.overrides):
        overrides = _without(earlier.overrides, *map(key_of, command.overrides)) + command.overrides
        command = Command(
            overrides, earlier.multirun or command.multirun, command.config_dirs, command.working_dirs
        )
    return _with_folders(command, earlier, given)


def _replay(folder: Path, overrides: Sequence[str], multirun: bool, composer: Composer) -> list[Composed]:
    """The saved configs under new overrides. No op or experiment file is read."""
    configs = saved.read_configs(folder)
    job = _value(overrides, "job")
    if job is not None and job not in map(str, range(len(configs))):
        raise ConfigError(
            f"job: {folder / saved.CONFIG} has {len(configs)} jobs, numbered from 0. Choose one."
        )
    if not configs or any(key_of(override) in ("op", "experiment") for override in overrides):
        raise ConfigError(f"replay: runs {folder / saved.CONFIG} as it is, so it takes no op or experiment.")
    values = [override for override in _without(overrides, "job") if not key_of(override).startswith("hydra")]
    files = (ConfigFile(folder.absolute() / saved.CONFIG, ""),)
    return [
        overridden(config, settings, composer.folders, files)
        for settings in cross(values, multirun, composer.shelf.options)
        for config in (configs if job is None else [configs[int(job)]])
    ]
