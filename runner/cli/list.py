"""`python -m runner list`: the ops and experiments that a sweep started here would find."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from rich.console import Console

from runner.analysis.display import printable, value_text
from runner.bundle import conf_dir
from runner.cases.shapes import settings_with_shapes
from runner.cli.parsers import command_parser
from runner.config.argv import parse_arguments
from runner.config.compose import Composer
from runner.config.dirs import ConfigDirs
from runner.config.model import Settings
from runner.config.overrides import spelled
from runner.errors import ConfigError
from runner.terminal.table import print_wrapped

_GROUPS = {"experiment": "Experiments", "op": "Ops"}
_EXAMPLES = """\
examples:
  python -m runner list
  python -m runner list -cd my_conf
"""


@dataclass(frozen=True)
class _Listed:
    group: str
    name: str
    folder: Path
    hidden: tuple[Path, ...]  # later folders that have the same name


def main(argv: list[str]) -> int:
    given = parse_arguments([f"-cd={folder}" for folder in _parser().parse_args(argv).config_dir])
    composer = Composer(ConfigDirs(given.folders), [Path.cwd()])
    console = Console(highlight=False)
    for group, title in _GROUPS.items():
        options = composer.dirs.options(group).items()  # of two files with one name, the first runs
        found = [_Listed(group, name, first, tuple(later)) for name, (first, *later) in options]
        for folder, entries in groupby(found, lambda entry: entry.folder):
            print_wrapped(console, f"{title} {_place(folder, group)}", "bold")
            for entry in entries:
                _print_entry(console, entry, composer)
            console.print()
    print_wrapped(console, "Run one with: python -m runner experiment=NAME, or op=NAME")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "list", "List the experiments and ops in -cd, in ./conf and among the bundled ones.", _EXAMPLES
    )
    parser.add_argument(
        "-cd", "--config-dir", metavar="FOLDER", action="append", default=[], help="look there first"
    )
    return parser


def _place(folder: Path, group: str) -> str:
    if folder == conf_dir().resolve():
        return "bundled with the runner"
    path = folder / group
    return f"in {value_text(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)}"


def _print_entry(console: Console, entry: _Listed, composer: Composer) -> None:
    print_wrapped(console, value_text(entry.name), "cyan", indent=2)
    try:
        lines = _describe(entry, _read(entry, composer))
    except ConfigError as error:
        print_wrapped(console, f"broken: {printable(str(error).strip())}", "red", indent=6)
        lines = []
    lines += [f"hides the one {_place(folder, entry.group)}" for folder in entry.hidden]
    for line in lines:
        print_wrapped(console, value_text(line), indent=6)


def _read(entry: _Listed, composer: Composer) -> list[Settings]:
    """Each job's settings, as a sweep would compose and validate them."""
    jobs = composer.compose([f"{entry.group}={spelled(entry.name)}"], multirun=False)
    if all(job.config.get("op") is None for job in jobs):  # meant to be run with op=NAME
        return []
    return [settings_with_shapes(job.config, job.origins) for job in jobs]


def _describe(entry: _Listed, jobs: Sequence[Settings]) -> list[str]:
    if not jobs:
        return ["names no op, so add op=NAME"]
    description = jobs[0].description if entry.group == "experiment" else jobs[0].op.description
    facts = {
        "op": _distinct(job.op.name for job in jobs if entry.group == "experiment"),
        "impls": _distinct(impl for job in jobs for impl in job.impls or job.op.impls),
        "dtypes": _distinct(dtype for job in jobs for dtype in job.dtypes or job.op.dtypes or ["fp32"]),
    }
    summary = "; ".join(f"{key}: {names}" for key, names in facts.items() if names)
    return [description, summary] if description else [summary]


def _distinct(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))
