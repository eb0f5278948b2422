"""The flags that show a config instead of running it: --cfg, --info and --hydra-help."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import hydra

from runner.cases.plan import compose_command, plan_of
from runner.config.argv import Arguments
from runner.config.compose import NO_FOLDER_YET, JobConfig
from runner.config.dirs import ConfigDirs
from runner.config.hydra_plugin import Reading, hydra_reads
from runner.config.interpolation import escaped, interpolated
from runner.config.origins import BadKeyError
from runner.config.tree import Config
from runner.errors import ConfigError, nearest
from runner.results.saved import to_yaml


def print_config(arguments: Arguments) -> int:
    """One document for each job. Without an op they are the defaults, which there is no need to check."""
    composed = compose_command(arguments)
    has_op = any(job.config.get("op") is not None or job.values for job in composed.jobs)
    jobs = plan_of(composed).job_configs.values() if has_op and arguments.cfg != "hydra" else composed.jobs
    documents: list[Any] = []
    for job in jobs:
        own = {} if arguments.cfg == "job" else _hydra_part(job, composed.folder)
        documents.append(own | ({} if arguments.cfg == "hydra" else job.config))
    if arguments.package not in (None, "_global_"):
        documents = [_package(document, str(arguments.package)) for document in documents]
        if not any(isinstance(document, dict | list) for document in documents):
            print(*("null" if document is None else document for document in documents), sep="\n")
            return 0
        print(f"# @package {arguments.package}")
    print(to_yaml(documents), end="")
    return 0


def _hydra_part(job: JobConfig, folder: Path | None) -> Config:
    own = {"hydra": job.hydra_in(folder or NO_FOLDER_YET)}
    try:
        return interpolated(own, escaped(job.config) | own)
    except BadKeyError as error:
        raise job.origins.blame(error) from None


def _package(node: Any, package: str) -> Any:
    for name in package.split("."):
        items = dict(enumerate(node)) if isinstance(node, list) else node if isinstance(node, dict) else {}
        items = {str(key): item for key, item in items.items()}
        if name not in items:
            raise ConfigError(f"--package: {package}: the config has no '{name}'. {nearest(name, items)}")
        node = items[name]
    return node


def print_info(arguments: Arguments) -> int:
    """Of the first job. It is composed here first, so that a mistake is told in the usual words."""
    composed = compose_command(arguments)
    command, job = composed.command, composed.jobs[0]
    values = [replace(each, prefix="~" if each.deletes else "++").for_hydra for each in job.values]
    dirs = ConfigDirs(list(map(Path, command.config_dirs)), command.config_name, command.overrides)
    words = [*job.choices, *values] if "--info" in arguments.hydra_flags else []
    ask_hydra(dirs, [*words, *arguments.hydra_flags])
    return 0


def ask_hydra(dirs: ConfigDirs, argv: Sequence[str]) -> None:
    """Runs Hydra's own command line over our folders, for a flag that starts no job."""
    before, sys.argv = sys.argv, ["python -m runner", *argv]
    try:
        with hydra_reads(Reading(dirs, to_show=True)):
            hydra.main(config_path=None, config_name=dirs.primary, version_base="1.3")(lambda _: None)()
    finally:
        sys.argv = before
