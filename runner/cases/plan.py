"""From a command line to validated jobs and cases, also for `resume` and `replay`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from runner.cases.case import Case, Job
from runner.cases.expand import plan_cases
from runner.cases.shapes import settings_with_shapes
from runner.config.argv import Arguments
from runner.config.compose import NO_FOLDER_YET, Composer, JobConfig
from runner.config.dirs import PRIMARY, ConfigDirs, bundled_defaults
from runner.config.origins import BadKeyError, expanded
from runner.config.overrides import key_of, spelled, text_of
from runner.config.tree import Config, merged, select
from runner.errors import ConfigError
from runner.results import saved
from runner.results.folder import folder_of, new_sweep_path
from runner.results.saved import Command

MAX_ROWS = 10_000_000  # over all jobs; each job's are validated and saved


@dataclass(frozen=True)
class Plan:
    command: Command
    configs: list[Config]  # to save: those of earlier runs in the folder, then the new ones
    jobs: list[Job]
    cases: list[Case]
    job_configs: dict[int, JobConfig]  # by the job's number
    name: str
    resumed: Path | None
    folder: Path | None  # where the config names it or refers to it; else any new one will do

    @property
    def first(self) -> JobConfig:
        """Its launcher and callbacks are those of every job."""
        return self.job_configs[self.jobs[0].number]

    @property
    def uses_launcher(self) -> bool:
        return not str(select(self.first.hydra, "launcher._target_")).endswith(".BasicLauncher")


@dataclass(frozen=True)
class ComposedCommand:
    command: Command
    jobs: list[JobConfig]
    name: str
    resumed: Path | None
    folder: Path | None


def make_plan(arguments: Arguments) -> Plan:
    with suppress(MemoryError):  # and so frees what was made
        return plan_of(compose_command(arguments))
    raise ConfigError("The cases do not fit in memory. Shorten `shapes` or `grid`, or split the sweep.")


def plan_of(composed: ComposedCommand) -> Plan:
    """A job's number is the place of its config among the saved ones, which rows refer to."""
    configs = saved.read_configs(composed.resumed) if composed.resumed else []
    numbers = {_identity(config): number for number, config in enumerate(configs)}
    jobs: dict[int, Job] = {}
    job_configs: dict[int, JobConfig] = {}
    for each in composed.jobs:
        each.config.pop("resume", None)
        if isinstance(failed := each.config.get("only_failed"), str):
            each.config["only_failed"] = str(_sweep_folder(failed).absolute())
        settings = settings_with_shapes(each.config, each.origins)
        _check_job(each, composed.jobs, settings.isolate, len(settings.shapes or ()))
        # Copied variables stay those of whoever runs the sweep, and may be secrets.
        kept = {
            name: text for name, text in each.environment.items() if name not in each.hydra["job"]["env_copy"]
        }
        config = each.config | ({"hydra": {"job": {"env_set": kept}}} if kept else {})
        number = numbers.setdefault(_identity(config), len(configs))
        if number == len(configs):
            configs.append(config)
        origins = each.origins.searching(settings.search_path)
        jobs.setdefault(number, Job(number, settings, origins, tuple(sorted(each.environment.items()))))
        job_configs.setdefault(number, each)
    planned = list(jobs.values())
    return Plan(
        composed.command,
        configs,
        planned,
        plan_cases(planned, _folder(composed.command, "replay")),
        job_configs,
        composed.name,
        composed.resumed,
        composed.folder,
    )


def compose_command(arguments: Arguments) -> ComposedCommand:
    here, new_dirs = Path.cwd(), len(arguments.config_dirs)
    folders, primary = list(map(str, arguments.folders)), arguments.config_name or PRIMARY
    command = Command(list(arguments.overrides), arguments.multirun, folders, [str(here)], primary)
    resumed = _folder(command, "resume")
    if resumed is not None:
        command = _continued(command, saved.read_command("resume", resumed), new_dirs)
    replayed = _folder(command, "replay")
    if replayed is not None:
        command = _with_folders(command, saved.read_command("replay", replayed), new_dirs)
    overrides = _without(command.overrides, "resume", "replay")
    if (failed := _folder(command, "only_failed")) is not None:
        if resumed is None and replayed is None:
            command = _continued(command, saved.read_command("only_failed", failed), new_dirs)
            replayed = _folder(command, "replay")
        overrides = _without(command.overrides, "resume", "replay", "only_failed")
        overrides.append(f"only_failed={spelled(str(failed.absolute()))}")
    dirs = ConfigDirs(list(map(Path, command.config_dirs)), command.config_name, overrides)
    composer = Composer(dirs, list(map(Path, command.working_dirs)))

    def compose() -> list[JobConfig]:
        if replayed is None:
            return composer.compose(overrides, command.multirun)
        return _replay(replayed, overrides, command.multirun, composer)

    jobs = compose()
    if resumed is None and (in_file := jobs[0].config.get("resume")):
        resumed = _sweep_folder(str(in_file))
        saved.read_command("resume", resumed)
    name = _name(jobs, command.multirun)
    folder = resumed or (expanded(jobs[0].named_folder) if jobs[0].named_folder else None)
    if any(NO_FOLDER_YET in repr([each.config, each.environment]) for each in jobs):
        output_dir = str(jobs[0].config.get("output_dir") or bundled_defaults()["output_dir"])
        if folder is None and NO_FOLDER_YET in output_dir + name:
            raise jobs[0].origins.blame(BadKeyError("output_dir", "refers to itself. Name a folder."))
        folder = folder or new_sweep_path(expanded(output_dir), name)
        composer.folder = str(folder.absolute())
        jobs = compose()
    kept = [*overrides, *([f"replay={replayed.absolute()}"] if replayed else [])]
    return ComposedCommand(replace(command, overrides=kept), jobs, name, resumed, folder)


def _name(jobs: Sequence[JobConfig], multirun: bool) -> str:
    experiments = {str(job.config.get("experiment") or "") for job in jobs}
    if len(experiments) == 1 and (experiment := experiments.pop()):
        return experiment
    return "multirun" if multirun else str(select(jobs[0].config, "op.name"))


def _identity(config: Config) -> str:
    """A key that a later release adds, with its default, makes no new job."""
    return repr(merged(bundled_defaults(), config))


def _check_job(job: JobConfig, jobs: Sequence[JobConfig], isolate: bool, rows: int) -> None:
    problems = {
        f"hydra.{key}": "differs from the first job's, and a sweep has only one. Run them apart."
        for key in ("launcher", "callbacks")
        if job.hydra[key] != jobs[0].hydra[key]
    }
    for name, text in job.environment.items():
        if not isolate and os.environ.get(name) != text:
            problems[f"hydra.job.env_set.{name}"] = (
                "needs a new process, and isolate=false starts none. Export it."
            )
    if rows * len(jobs) > MAX_ROWS:
        problems["shapes"] = f"{len(jobs):,} jobs of {rows:,} rows come to over {MAX_ROWS:,}. Use fewer jobs."
    for key, problem in problems.items():
        raise job.origins.blame(BadKeyError(key, problem))


def _without(overrides: Sequence[str], *keys: str) -> list[str]:
    return [override for override in overrides if key_of(override) not in keys]


def _folder(command: Command, key: str) -> Path | None:
    value = text_of(command.overrides, key)
    return None if value is None else _sweep_folder(value)


def _sweep_folder(given: str) -> Path:
    """Follows `latest`, which the next sweep would move."""
    path, here = expanded(given), Path.cwd()
    folder = (folder_of(path) if os.path.isfile(path) else path).resolve()  # noqa: PTH113  (is_file can raise)
    return folder.relative_to(here) if here in folder.parents else folder


def _with_folders(command: Command, earlier: Command, given: int) -> Command:
    """Paths lead where they led at first; only a new -cd comes before."""
    config_dirs = [*command.config_dirs[:given], *earlier.config_dirs, *command.config_dirs[given:]]
    working_dirs = [*earlier.working_dirs, *command.working_dirs]
    return replace(
        command, config_dirs=list(dict.fromkeys(config_dirs)), working_dirs=list(dict.fromkeys(working_dirs))
    )


def _continued(command: Command, earlier: Command, given: int) -> Command:
    """A command that names no op or experiment adds to the sweep's own."""
    if not any(key_of(override) in ("op", "experiment") for override in command.overrides):
        overrides = _without(earlier.overrides, *map(key_of, command.overrides)) + command.overrides
        primary = earlier.config_name if command.config_name == PRIMARY else command.config_name
        multirun = earlier.multirun or command.multirun
        command = replace(command, overrides=overrides, multirun=multirun, config_name=primary)
    return _with_folders(command, earlier, given)


def _replay(folder: Path, overrides: Sequence[str], multirun: bool, composer: Composer) -> list[JobConfig]:
    """The saved configs under new overrides. No op or experiment file is read."""
    configs = saved.read_configs(folder)
    job = text_of(overrides, "job")
    if job is not None and job not in map(str, range(len(configs))):
        raise ConfigError(
            f"job: {folder / saved.CONFIG} has {len(configs)} jobs, numbered from 0. Choose one."
        )
    if not configs:
        raise ConfigError(f"replay: {folder} has no {saved.CONFIG}. Use resume, which composes it again.")
    chosen = configs if job is None else [configs[int(job)]]
    return composer.replay(chosen, folder.absolute() / saved.CONFIG, _without(overrides, "job"), multirun)
