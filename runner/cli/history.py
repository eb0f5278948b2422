"""`python -m runner history`: each case's status and time over sweeps, and the commits where they changed."""

from __future__ import annotations

import argparse
from pathlib import Path

from rich.console import Console

from runner.analysis.display import plural, value_text
from runner.analysis.history import COLUMNS, date_text, follow, track_labels
from runner.analysis.records import group_by, records_of
from runner.analysis.select import column_in, parse_condition
from runner.cli.parsers import add_threshold, add_where, command_parser
from runner.errors import ConfigError
from runner.results.folder import DEFAULT_OUTPUT_DIR, write_output
from runner.results.load import read_tree
from runner.results.row import PARAM_PREFIX
from runner.terminal.history import print_history
from runner.terminal.table import print_unwrapped, print_wrapped

_EXAMPLES = """\
examples:
  python -m runner history                             every sweep under outputs/
  python -m runner history outputs/vec_add --where dtype=fp16
  python -m runner history nightly/ --output history.html
"""


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    wanted = {*COLUMNS, *(name for text in options.where for name in column_in(text))}
    table, damaged = read_tree(options.folder, lambda name: name in wanted or name.startswith(PARAM_PREFIX))
    for error in damaged:
        print_wrapped(Console(stderr=True), f"Left out: {value_text(error)}", "yellow")
    conditions = [parse_condition(text, table.column_names) for text in options.where]
    read = [name for name in table.column_names if name in wanted or name.startswith(PARAM_PREFIX)]
    records = [row for row in records_of(table, read) if all(holds(row) for holds in conditions)]
    if not records:
        advice = "matches. Loosen --where." if len(table) else "has finished. Run a sweep first."
        raise ConfigError(f"No case under {options.folder} {advice}")
    sweeps = [rows[0] for rows in group_by(records, ["sweep_id"]).values()]
    tracks = follow(records, options.threshold)
    dates = " to ".join(dict.fromkeys(date_text(row) for row in (sweeps[0], sweeps[-1])))
    heading = f"{plural(len(sweeps), 'sweep')} under {value_text(options.folder)}, {dates} UTC"
    console, labels = Console(), track_labels(tracks)
    if options.output:
        from runner.analysis.report.history_page import render_history

        write_output(options.output, render_history(tracks, labels, sweeps, heading).encode())
        print_unwrapped(console, f"Wrote {value_text(options.output)}")
    else:
        print_wrapped(console, heading)
        print_history(tracks, labels, console, brief=not options.all)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = command_parser("history", "Follow each case over sweeps, and find where it changed.", _EXAMPLES)
    add = parser.add_argument
    add(
        "folder",
        nargs="?",
        type=Path,
        default=DEFAULT_OUTPUT_DIR,
        help="with sweeps or parquets at any depth",
    )
    add_where(parser)
    add_threshold(parser)
    add("--all", action="store_true", help="list every case and change, however many there are")
    add("-o", "--output", metavar="FILE", type=Path, help="write a web page instead")
    return parser
