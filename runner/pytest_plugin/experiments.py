"""Finds the experiments at some paths, and plans them as one sweep."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

from runner.cases.case import Case
from runner.cases.plan import ComposedCommand, Plan, compose_command, plan_of
from runner.config.argv import parse_arguments
from runner.config.dirs import SUFFIXES, without_suffix
from runner.errors import ConfigError, RunnerError

_GROUP = "experiment"


@dataclass
class Experiment:
    file: Path
    cases: list[Case] = field(default_factory=list)
    error: str | None = None  # why it could not be planned

    @property
    def folder(self) -> Path:
        return next(each for each in self.file.parents if each.name == _GROUP)

    @property
    def quoted_name(self) -> str:
        name = without_suffix(str(self.file.relative_to(self.folder)))
        return str(QuotedString(name, Quote.single).with_quotes())


def find_experiments(paths: Iterable[Path]) -> list[Experiment]:
    """Raises ConfigError."""
    return [Experiment(file) for file in dict.fromkeys(file for path in paths for file in _files_at(path))]


def _files_at(path: Path) -> list[Path]:
    """A folder's files that start with `_` are only there for others to build on."""
    folder = next((each for each in (path / _GROUP, path / "conf" / _GROUP) if each.is_dir()), path)
    files = [path] if path.is_file() else sorted(folder.rglob("[!._]*"))
    files = [each for each in files if each.suffix in SUFFIXES and _GROUP in each.parent.parts]
    if not files:
        problem = "holds no experiment" if path.exists() else "does not exist"
        raise ConfigError(f"--runner: {path} {problem}. Name a conf folder, or a YAML file in its {_GROUP}/.")
    return files


def plan_together(experiments: Sequence[Experiment], overrides: Sequence[str]) -> Plan | None:
    """Gives each its cases or its error. Raises RunnerError if they do not go together."""
    planned: list[tuple[Experiment, ComposedCommand, Plan]] = []
    for experiment in experiments:
        words = ["-cd", str(experiment.folder.parent), f"{_GROUP}={experiment.quoted_name}", *overrides]
        try:
            composed = compose_command(parse_arguments(words))
            planned.append((experiment, composed, plan_of(composed)))
        except RunnerError as error:
            experiment.error = str(error)
    if not planned:
        return None
    plan = planned[0][2] if len(planned) == 1 else plan_of(_joined(planned, overrides))
    owners = {id(job): experiment for experiment, composed, _ in planned for job in composed.jobs}
    for case in plan.cases:
        owners[id(plan.job_configs[case.job])].cases.append(case)
    return plan


def _joined(
    planned: Sequence[tuple[Experiment, ComposedCommand, Plan]], overrides: Sequence[str]
) -> ComposedCommand:
    """With the command that `resume` repeats: a multirun of them all."""
    experiments, commands, _ = zip(*planned, strict=True)
    first: ComposedCommand = commands[0]
    command = replace(
        first.command,
        overrides=[f"{_GROUP}={','.join(each.quoted_name for each in experiments)}", *overrides],
        multirun=True,
        config_dirs=list(dict.fromkeys(folder for each in commands for folder in each.command.config_dirs)),
    )
    return replace(
        first, command=command, jobs=[job for each in commands for job in each.jobs], name="pytest"
    )
