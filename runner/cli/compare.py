"""`python -m runner compare`: what got slower, faster or broken between two sweeps."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from rich.console import Console

from runner.analysis.columns import Column, make_column
from runner.analysis.compare import Comparison, Pair, compare
from runner.analysis.counters import counter_changes
from runner.analysis.display import (
    figure_text,
    interval_text,
    name_cases,
    plural,
    printable,
    value_text,
    verdict_text,
)
from runner.analysis.facts import backend_lines, method_lines
from runner.analysis.interval import Ratio, Verdict
from runner.analysis.records import Record, label_columns, param_columns, to_records, variant_columns
from runner.cli.parsers import add_threshold, command_parser
from runner.errors import ConfigError, StoreError
from runner.results.folder import find_sweep, find_sweeps, folder_of, is_unfinished
from runner.results.row import RAN_RIGHT
from runner.results.store import read_sweep
from runner.terminal.summary import print_failures
from runner.terminal.table import print_table, print_unwrapped, print_wrapped

_EXAMPLES = """\
examples:
  python -m runner compare                    the latest sweep against the one before
  python -m runner compare golden.parquet     the latest sweep against a stored one
  python -m runner compare A B --threshold 0.1
  python -m runner compare --confirm          on a machine that others use too

exit code: 0 nothing got worse; 1 a slowdown, a new failure or a case that no longer runs;
           2 not comparable, or a build is gone
"""
_VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
_MAX_ROWS = 100  # longer tables keep only the cases that changed, unless --all is given


def main(argv: list[str]) -> int:
    options = _parser().parse_intermixed_args(argv)
    path_b = find_sweep(options.b)
    path_a = find_sweep(options.a) if options.a else _previous(path_b)
    if options.b is None and folder_of(path_a).resolve() == path_b.resolve():
        raise ConfigError(f"{path_a} is the latest sweep itself. Name both: python -m runner compare A B")
    a, b = (to_records(read_sweep(path), samples=True) for path in (path_a, path_b))
    comparison = compare(a, b, options.threshold)
    comparison = replace(comparison, is_confirmed=options.confirm)
    if comparison.differences and options.confirm:
        raise ConfigError(
            f"The sweeps have different {comparison.differences[0]}, so no one device can run both builds. "
            "Pass --force in place of --confirm."
        )
    if comparison.differences and not options.force:
        raise ConfigError(
            f"The sweeps have different {', '.join(comparison.differences)}, so their times do not compare. "
            "Rerun one to match the other, or pass --force."
        )
    console = Console()
    _print_side("A", path_a, a, console)
    _print_side("B", path_b, b, console)
    if methods := comparison.unlike_evictions:
        label = (
            f"Warning: A emptied the cache by {value_text(methods[0])}, and B by {value_text(methods[1])}."
        )
        print_wrapped(console, f"{label} Cold times depend on that, so run A again.", "bold yellow")
    if comparison.differences:
        label = f"Forced comparison of different {', '.join(comparison.differences)}."
        print_wrapped(console, f"{label} The ratios reflect that, not only the code.", "bold yellow")
    labels = _labels(a, b)
    if options.confirm:
        from runner.cli.confirm import confirmed

        comparison = confirmed(comparison, folder_of(path_a), folder_of(path_b), options.threshold, console)
    _print_cases(comparison, labels, options.all, console)
    if not comparison.pairs:
        raise ConfigError("The sweeps have no case in common. Compare two sweeps of the same experiment.")
    _print_outcome(comparison, options.threshold, console)
    return int(comparison.is_worse) or ConfigError.exit_code * bool(comparison.unconfirmed)


def _parser() -> argparse.ArgumentParser:
    parser = command_parser(
        "compare", "Compare sweep B with sweep A. Each is a sweep folder or a parquet file.", _EXAMPLES
    )
    parser.add_argument("a", metavar="A", nargs="?", type=Path, help="default: the sweep before B")
    parser.add_argument("b", metavar="B", nargs="?", type=Path, help="default: the latest sweep")
    add_threshold(parser)
    parser.add_argument(
        "--confirm", action="store_true", help="time both builds again, in turns on one device"
    )
    parser.add_argument("--force", action="store_true", help="allow different devices, timers or cache modes")
    parser.add_argument("--all", action="store_true", help="list every case, however many there are")
    return parser


def _previous(sweep: Path) -> Path:
    siblings = find_sweeps(sweep.parent)
    earlier = siblings[: siblings.index(sweep)] if sweep in siblings else []
    if not earlier:
        raise StoreError(f"{sweep.parent} has no sweep before {sweep.name}. Run it again, or name A and B.")
    return earlier[-1]


def _labels(a: Sequence[Record], b: Sequence[Record]) -> list[str]:
    """Gives every row every parameter column, and returns the columns that tell the cases apart."""
    blank = dict.fromkeys([*param_columns(a), *param_columns(b)])
    for record in [*a, *b]:
        record.update(blank | record)
    names = label_columns([*a, *b], variants=False) + variant_columns(a) + variant_columns(b)
    return list(dict.fromkeys(names))


def _print_side(name: str, path: Path, records: Sequence[Record], console: Console) -> None:
    print_unwrapped(console, f"{name}: {value_text(path)}", "bold")
    unfinished = ["unfinished: still running, or killed"] * is_unfinished(path)
    for line in [*backend_lines(records), *method_lines(records), *unfinished]:
        print_wrapped(console, line, indent=3)


def _print_cases(comparison: Comparison, labels: Sequence[str], everything: bool, console: Console) -> None:
    limit = None if everything else _MAX_ROWS
    timed = [pair for pair in comparison.pairs if pair.ratio]
    shown = timed if len(timed[:limit]) == len(timed) else _largest_changes(timed)[:limit]
    ratios = [pair.ratio for pair in shown if pair.ratio]
    figures = [
        Column("a", "A us", [figure_text(ratio.a_us) for ratio in ratios], numeric=True),
        Column("b", "B us", [figure_text(ratio.b_us) for ratio in ratios], numeric=True),
        Column("ratio", "B/A", [figure_text(ratio.value) for ratio in ratios], numeric=True),
        Column("interval", "interval", list(map(_interval_text, ratios)), numeric=True),
        Column("verdict", "verdict", [pair.verdict or "" for pair in shown]),
    ]
    heading = "Times, taken in turns" if comparison.is_confirmed else "Times"
    _print_section(heading, [*_label_cells(list(map(_case, shown)), labels), *figures], len(timed), console)
    _print_unconfirmed(comparison.unconfirmed, labels, console)
    _print_counters(comparison.pairs, labels, limit, console)
    changed = comparison.changed[:limit]
    statuses = [
        Column("a", "A", [verdict_text(pair.a) for pair in changed]),
        Column("b", "B", [verdict_text(pair.b) for pair in changed]),
    ]
    columns = [*_label_cells(list(map(_case, changed)), labels), *statuses]
    _print_section("Changed statuses", columns, len(comparison.changed), console)
    for heading, records in (("Only in A", comparison.only_a), ("Only in B", comparison.only_b)):
        columns = [*_label_cells(records[:limit], labels), make_column(records[:limit], "status")]
        _print_section(heading, columns, len(records), console)
    print_failures("New failures", comparison.new_failures, labels, console, brief=not everything)
    print_failures("No longer passing", comparison.no_longer_run, labels, console, brief=not everything)


def _print_unconfirmed(pairs: Sequence[Pair], labels: Sequence[str], console: Console) -> None:
    if pairs:
        console.print()
        print_wrapped(console, f"Not timed again ({len(pairs):,})", "bold")
    for reason in dict.fromkeys(pair.unconfirmed or "" for pair in pairs):
        cases = name_cases([_case(pair) for pair in pairs if pair.unconfirmed == reason], labels, 3)
        print_wrapped(console, cases, "yellow", 2, hanging=4)
        print_wrapped(console, printable(reason), indent=4)


def _print_counters(
    pairs: Sequence[Pair], labels: Sequence[str], limit: int | None, console: Console
) -> None:
    changes = [(_case(pair), *change) for pair in pairs for change in counter_changes(pair.a, pair.b)]
    if not changes:
        return
    cases, names, old, new = zip(*changes[:limit], strict=True)
    columns = [Column("counter", "counter", names), Column("a", "A", old, True), Column("b", "B", new, True)]
    _print_section(
        "Changed counts of the model", [*_label_cells(cases, labels), *columns], len(changes), console
    )


def _largest_changes(pairs: Sequence[Pair]) -> list[Pair]:
    changed = [pair for pair in pairs if pair.verdict in ("slower", "faster")]
    return sorted(changed, key=lambda pair: -pair.ratio.value if pair.ratio else 0)


def _case(pair: Pair) -> Record:
    case = {name: pair.a.get(name) if value is None else value for name, value in pair.b.items()}
    for name in param_columns([pair.a]):
        if pair.a[name] != case[name]:
            case[name] = f"{value_text(pair.a[name])} -> {value_text(case[name])}"
    return case


def _label_cells(records: Sequence[Record], labels: Sequence[str]) -> list[Column]:
    columns = [make_column(records, name, is_label=True) for name in labels]
    return [column for column in columns if any(column.cells)]


def _interval_text(ratio: Ratio) -> str:
    return interval_text(*ratio.interval) if ratio.interval else "unknown"


def _print_section(heading: str, columns: Sequence[Column], total: int, console: Console) -> None:
    if not total:
        return
    shown = len(columns[-1].cells)
    console.print()
    print_wrapped(console, f"{heading} ({total:,})", "bold")
    if shown:
        print_table(columns, console)
    if shown < total:
        print_wrapped(console, f"... {total - shown:,} not listed. Pass --all to see them.", "dim")


def _print_outcome(comparison: Comparison, threshold: float, console: Console) -> None:
    counts = Counter(pair.verdict for pair in comparison.pairs)
    words = [f"{counts[verdict]:,} {verdict}" for verdict in _VERDICTS if counts[verdict]]
    apart = comparison.across_models
    without = counts[None] - len(apart) - len(comparison.unconfirmed)
    words += [f"{without:,} not timed on both sides"] * bool(without)
    words += [f"{len(comparison.unconfirmed):,} not timed again"] * bool(comparison.unconfirmed)
    words += [f"{len(apart):,} with times that cannot be compared"] * bool(apart)
    console.print()
    print_wrapped(console, f"{plural(len(comparison.pairs), 'case')} in common: {', '.join(words)}")
    if apart:
        a, b = (
            f"the model of the {value_text(row['model'])}" if row["model"] else "no model"
            for row in (apart[0].a, apart[0].b)
        )
        print_wrapped(console, f"A ran on {a} and B on {b}, so only their verdicts were compared.", "yellow")
    if not comparison.is_confirmed and (counts["inconclusive"] or counts["slower"]):
        print_wrapped(
            console, "The sweeps ran at different times. To time both again in turns: --confirm", "dim"
        )
    forced = " (forced)" * bool(comparison.differences)
    found = [plural(len(comparison.new_failures), "new failure")]
    if comparison.no_longer_run:
        found.append(f"{plural(len(comparison.no_longer_run), 'case')} no longer passing")
    if untimed := not comparison.unconfirmed and _why_untimed(comparison.pairs):
        print_wrapped(console, f"Times were not compared: {untimed}.", "bold yellow")
    else:
        found.insert(0, f"{plural(len(comparison.slower), 'slowdown')} over {threshold * 100:g}%")
    if comparison.is_worse:
        print_wrapped(console, f"Worse{forced}: {', '.join(found)}.", "bold red")
    elif comparison.unconfirmed:
        left = plural(len(comparison.unconfirmed), "case")
        print_wrapped(console, f"No verdict: {left} could not be timed again.", "bold yellow")
    elif not any(pair.b["status"] in RAN_RIGHT for pair in comparison.pairs):
        print_wrapped(console, "Nothing was compared: none of these cases ran rightly in B.", "bold yellow")
    elif untimed:
        print_wrapped(console, f"No new failure{forced}.", "bold")
    else:
        print_wrapped(console, f"No regression found{forced}: {', '.join(found)}.", "bold green")


def _why_untimed(pairs: Sequence[Pair]) -> str | None:
    if any(pair.ratio for pair in pairs):
        return None
    sides = {"A": [pair.a for pair in pairs], "B": [pair.b for pair in pairs]}
    without = [name for name, rows in sides.items() if all(row["time_us"] is None for row in rows)]
    if len(without) == 1:
        return f"{without[0]} has no timings of these cases"
    return "neither sweep has timings of these cases" if without else "no case was timed in both"
