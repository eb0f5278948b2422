"""From a command line to validated jobs and cases, also for `resume` and `replay`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from omegaconf import DictConfig

from runner.cli.argv import Arguments
from runner.cli.compose import Composed, Composer, overridden
from runner.cli.overrides import cross, key_of
from runner.errors import ConfigError
from runner.results.folder import folder_of
from runner.spec.cases import Case, Job, plan_cases
from runner.spec.origins import ConfigFile
from runner.spec.validate import validate
from runner.sweep import saved
from runner.sweep.saved import Command, Config


@dataclass(frozen=True)
class Plan:
    command: Command
    configs: list[Config]  # to save: those of earlier runs in the folder, then the new ones
    jobs: list[Job]
    cases: list[Case]
    resumed: Path | None
    composer: Composer
    hydra: DictConfig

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
    hydra = composer.hydra_config(overrides, multirun=True)
    return Plan(command, configs, jobs, plan_cases(jobs), resumed, composer, hydra)


def _jobs(composed: Sequence[Composed], configs: list[Config]) -> list[Job]:
    """Adds each new config to `configs`. A job's number is its place there, which rows refer to."""
    numbers = {repr(config): number for number, config in enumerate(configs)}
    jobs: dict[int, Job] = {}
    for each in composed:
        each.config.pop("resume", None)
        settings = validate(each.config, each.origins)
        number = numbers.setdefault(repr(each.config), len(configs))
        if number == len(configs):
            configs.append(each.config)
        jobs.setdefault(number, Job(number, settings, each.origins))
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
    path = Path(given).expanduser()
    folder = (folder_of(path) if path.is_file() else path).resolve()
    return (
        folder.relative_to(Path.cwd())
        if folder.is_relative_to(Path.cwd()) and folder != Path.cwd()
        else folder
    )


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
        for settings in cross(values, multirun, composer.loader)
        for config in (configs if job is None else [configs[int(job)]])
    ]
