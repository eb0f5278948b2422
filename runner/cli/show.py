"""`python -m runner show`: a stored sweep as a table, Markdown, CSV or JUnit XML."""

from __future__ import annotations

import argparse
import io
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from runner.analysis import export
from runner.analysis.best import BEST_FIGURES, best_columns, best_rows, model_caveat, to_shapes
from runner.analysis.columns import Column, result_columns
from runner.analysis.display import title, value_text
from runner.analysis.facts import sweep_facts
from runner.analysis.records import (
    Record,
    distinct,
    label_columns,
    param_columns,
    to_records,
    variant_columns,
)
from runner.analysis.select import find_column, parse_condition, sort_records
from runner.analysis.support import probes_support
from runner.cli.parsers import add_where, sweep_parser
from runner.errors import ConfigError, nearest
from runner.results.folder import find_sweep, folder_of, is_unfinished, write_output
from runner.results.row import PARAM_PREFIX
from runner.results.store import read_sweep
from runner.terminal.summary import print_counts, print_findings, print_heading, print_matrix
from runner.terminal.table import print_table, print_unwrapped, print_wrapped

_EXAMPLES = """\
examples:
  python -m runner show --failures
  python -m runner show --where dtype=fp16,bf16 --where 'batch>=4' --sort gbps:desc
  python -m runner show --best tile,block_dim --format shapes --output winners.csv
  python -m runner show outputs/vec_add --format junit --output junit.xml
"""
_FORMATS = ("table", "markdown", "csv", "junit", "shapes")
_FORMAT_BY_SUFFIX = {".md": "markdown", ".csv": "csv", ".xml": "junit"}
_FILE_WIDTH = 1000  # a table written to a file is never folded


@dataclass(frozen=True)
class _View:
    sweep: Sequence[Record]
    rows: Sequence[Record]  # those that were asked for, in order
    extra: Sequence[str]
    best: Sequence[str]

    @property
    def labels(self) -> list[str]:
        return label_columns(self.sweep)

    def columns(self, extra: Sequence[str] = ()) -> list[Column]:
        if not self.best:
            answers = ["chosen"] if distinct(self.rows, "chosen") and "chosen" not in self.extra else []
            return result_columns(self.rows, self.labels, [*answers, *self.extra, *extra])
        return best_columns(self.rows, self.labels, self.best, self.extra)


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    path = find_sweep(options.sweep)
    frame = read_sweep(path)
    view = _select(to_records(frame, samples="samples_us" in options.columns), list(frame.columns), options)
    suffix = options.output.suffix.lower() if options.output else ""
    chosen = options.format or _FORMAT_BY_SUFFIX.get(suffix, "table")
    if options.output:
        # Spreadsheets read a CSV file as UTF-8 only if it starts with a byte order mark.
        write_output(
            options.output,
            _render(view, chosen).encode("utf-8-sig" if chosen in ("csv", "shapes") else "utf-8"),
        )
        print_unwrapped(Console(), f"Wrote {value_text(options.output)}")
    elif chosen == "table":
        print_unwrapped(Console(), f"Sweep:   {value_text(path)}")
        _print(view, Console())
    else:
        sys.stdout.write(_render(view, chosen))
    if is_unfinished(path):
        resume = shlex.quote(f"resume={value_text(folder_of(path))}")
        note = f"This sweep is still running, or was killed. To finish it: python -m runner {resume}"
        print_unwrapped(Console(stderr=True), note, "yellow")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = sweep_parser("show", "Print a sweep's results.", _EXAMPLES)
    add = parser.add_argument
    add_where(parser)
    add("--failures", action="store_true", help="only the cases whose status was not accepted")
    add("--sort", metavar="NAMES", type=_names, default=[], help="columns to sort by; NAME:desc reverses")
    add(
        "--best",
        metavar="NAMES",
        type=_names,
        action="extend",
        default=[],
        help="the fastest values of these parameters, or of impl, for each case",
    )
    add("--columns", metavar="NAMES", type=_names, default=[], help="further columns to show")
    add("--format", choices=_FORMATS, help="default: by the suffix of --output, else table")
    add("-o", "--output", metavar="FILE", type=Path, help="write to this file")
    return parser


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _select(sweep: Sequence[Record], columns: list[str], options: argparse.Namespace) -> _View:
    extra = [find_column(name, columns, "--columns") for name in options.columns]
    comparable = [name for name in columns if name != "samples_us"]
    conditions = [parse_condition(text, comparable) for text in options.where]
    rows = [record for record in sweep if all(holds(record) for holds in conditions)]
    if options.failures:
        rows = [record for record in rows if not record["accepted"]]
    best = list(dict.fromkeys(_best_column(word, sweep) for word in options.best))
    if best:
        rows = best_rows(rows, best)
        comparable += BEST_FIGURES
    for key in reversed(options.sort):
        name, _, direction = key.removeprefix("-").partition(":")
        if direction not in ("", "asc", "desc"):
            raise ConfigError(f"--sort: cannot read '{key}'. Write {name} or {name}:desc.")
        descending = direction == "desc" or key.startswith("-")
        rows = sort_records(rows, find_column(name, comparable, "--sort"), descending)
    return _View(sweep, rows, extra, best)


def _best_column(word: str, sweep: Sequence[Record]) -> str:
    choices = {title(name): name for name in ["impl", *param_columns(sweep)]}
    if word.removeprefix(PARAM_PREFIX) not in choices:
        raise ConfigError(f"--best: the sweep has no parameter '{word}'. {nearest(word, choices)}")
    if not distinct(sweep, "time_us"):
        raise ConfigError("--best: no case of this sweep was timed. Run it with timing.timer=event or wall.")
    return choices[word.removeprefix(PARAM_PREFIX)]


def _render(view: _View, chosen: str) -> str:
    if chosen == "junit":
        return export.to_junit(view.rows, variant_columns(view.sweep))
    if chosen == "shapes":
        return to_shapes(view.rows)
    if chosen == "csv":
        known = view.rows or view.sweep
        return export.to_csv(view.rows, [name for name in known[0] if distinct(known, name)] if known else [])
    if chosen == "markdown":
        remarks = [name for name in ("reason", "message", "warnings") if any(row[name] for row in view.rows)]
        return export.to_markdown(sweep_facts(view.sweep), view.columns(remarks))
    text = io.StringIO()
    _print(view, Console(file=text, width=_FILE_WIDTH, color_system=None))
    return text.getvalue()


def _print(view: _View, console: Console) -> None:
    print_heading(view.sweep, console)
    console.print()
    if not view.rows:
        none = f"None of the {len(view.sweep):,} cases matches." if view.sweep else "No case has finished."
        print_wrapped(console, none)
        return
    print_table(view.columns(), console)
    if view.best:
        console.print()
        print_wrapped(
            console, "vs next and vs worst: the time of that value over the time of the best.", "dim"
        )
        if caveat := model_caveat(view.rows):
            print_wrapped(console, caveat, "bold yellow")
        return
    print_findings(view.rows, view.labels, console, brief=False)
    if probes_support(view.sweep) and len(view.rows) == len(view.sweep):
        print_matrix(view.rows, console)
    print_counts(view.rows, console)
