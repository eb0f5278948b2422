"""`python -m runner profile`: one case of a stored sweep under the vendor's profiler."""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import Console

from runner import api
from runner.analysis.display import figure_text, plural, printable
from runner.backends.discovery import discover
from runner.backends.interface import Fact
from runner.cases.stored import rows_chosen_by, selector_of
from runner.cli.parsers import command_parser
from runner.config.overrides import key_of, spelled
from runner.errors import ConfigError
from runner.profiling.counters import MOST_KERNELS, Counters
from runner.profiling.rerun import ONE_LAUNCH, find_profiler, profile
from runner.results.folder import find_sweep, folder_of, random_id, write_error
from runner.results.row import RAN_RIGHT, Row
from runner.terminal.table import print_labelled

_BAR_WIDTH = 20
_EXAMPLES = """\
examples:
  python -m runner profile
  python -m runner profile outputs/latest case=3fa9
  python -m runner profile case=3fa9 'devices=[1]'

Exit code: 0 profiled, 1 the case or the tool failed, 2 no profiler or no such case.
"""


def main(argv: list[str]) -> int:
    options = _parser().parse_intermixed_args(argv)
    overrides = [word for word in options.words if "=" in word and not Path(word).exists()]
    paths = [Path(word) for word in options.words if word not in overrides]
    if len(paths) > 1:
        raise ConfigError(f"'{paths[1]}' is neither the sweep nor key=value. Name one sweep.")
    sweep = folder_of(find_sweep(paths[0] if paths else None))
    given = [*(f"--config-dir={each}" for each in options.config_dir), *overrides]
    console = Console(highlight=False)
    for label, text in profile_case(sweep, given, options.output):
        if label in ("kernel", "files"):
            console.print()
        print_labelled(console, label, printable(text))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "profile", "Run one case under msprof op or ncu, and show what bounds each of its kernels.", _EXAMPLES
    )
    add = parser.add_argument
    add("words", nargs="*", metavar="SWEEP | case=ID | key=value", help="default: the latest sweep's slowest")
    add("-o", "--output", metavar="FOLDER", type=Path, help="for the tool's files (default: SWEEP/profiles)")
    add("-cd", "--config-dir", metavar="FOLDER", action="append", default=[], help="look there first")
    return parser


def profile_case(sweep: Path, given: Sequence[str], output: Path | None = None) -> Iterator[Fact]:
    chosen = {key_of(word): word.partition("=")[2].strip("'\"") for word in given}
    row = _choose(sweep, chosen.get("case"), chosen.get("job"))
    words = [f"replay={sweep.absolute()}", f"job={row.job}", f"case={spelled(selector_of(row))}"]
    words += [f"devices=[{row.device_id or 0}]"] * ("devices" not in chosen)
    words += [word for word in given if key_of(word) not in ("case", "job")]
    planned = api.plan(*words)
    job = planned.jobs[0]
    install = discover(job.settings.backend)
    profiler = find_profiler(install)
    if row.ranks is not None:
        raise ConfigError(
            f"{row.op} is a collective, and {profiler.name} replays one rank alone. Use msprof."
        )
    yield "case", f"{row.op} {planned.cases[0].describe()} ({row.case_id})"
    folder = _new_folder(output or sweep / "profiles", row.case_id)
    words += [word for word in ONE_LAUNCH if key_of(word) not in chosen]
    again, kernels = profile(profiler, words, dict([*install.environment, *job.environment]), folder)
    yield "device", f"{again.device}, under {profiler.name}"
    if again.library_sha256 != row.library_sha256:
        yield "note", f"{again.library} is not the build that the sweep ran."
    if len(kernels) >= MOST_KERNELS:
        yield "note", f"Only the first {plural(MOST_KERNELS, 'kernel')} were profiled."
    for counters in kernels:
        yield from _kernel_facts(counters, profiler.saturated_pct)
    yield "files", str(folder)


def _choose(sweep: Path, case_id: str | None, job: str | None) -> Row:
    rows = rows_chosen_by(sweep, case_id, job)
    ran = [row for row in rows if row.status in RAN_RIGHT or case_id]
    if not ran:
        raise ConfigError(f"No case of {sweep} ran right. Fix one first, or name it with case=ID.")
    return max(ran, key=lambda row: (row.ranks is None, row.time_us or 0))


def _new_folder(parent: Path, case_id: str) -> Path:
    """msprof refuses a folder that others may write to."""
    folder = parent.absolute() / f"{case_id}-{time.strftime('%Y%m%d-%H%M%S')}-{random_id()}"
    try:
        for each in (parent, folder):
            each.mkdir(0o750, parents=True, exist_ok=True)
    except OSError as error:
        raise write_error(folder, error) from None
    return folder


def _kernel_facts(counters: Counters, saturated_pct: float) -> Iterator[Fact]:
    yield "kernel", counters.kernel
    if counters.time_us is not None:
        yield "  time", f"{figure_text(counters.time_us)} us, from an emptied cache"
    width = max(map(len, [*(pipe.name for pipe in counters.pipes), *counters.gbps]), default=0)
    bars = [
        f"{name:{width}} {busy_pct:6.1f}% {'#' * round(min(busy_pct, 100) * _BAR_WIDTH / 100)}"
        for name, busy_pct, _ in sorted(counters.pipes, key=lambda pipe: -pipe.busy_pct)
    ]
    rates = [f"{way:{width}} {figure_text(gbps):>6} GB/s" for way, gbps in counters.gbps.items()]
    yield "  pipes", "\n".join(bars) or "not recorded"
    yield "  memory", "\n".join(rates) or "not recorded"
    yield "  L2 hits", "not recorded" if counters.l2_hit_pct is None else f"{counters.l2_hit_pct:.1f}%"
    if bound := counters.bound(saturated_pct):
        yield "  bound", f"{bound}."
