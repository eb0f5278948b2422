"""`python -m runner report`: a sweep as one web page that opens offline."""

from __future__ import annotations

import argparse
from pathlib import Path

from runner.analysis.display import value_text
from runner.analysis.records import to_records
from runner.analysis.report.page import render_report
from runner.cli.parsers import sweep_parser
from runner.results.folder import find_sweep, folder_of, is_unfinished, write_output
from runner.results.store import read_sweep

_EXAMPLES = """\
examples:
  python -m runner report
  python -m runner report outputs/vec_add --output vec_add.html
"""


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    path = find_sweep(options.sweep)
    page = render_report(to_records(read_sweep(path), samples=True), is_unfinished(path))
    output = options.output or folder_of(path) / "report.html"
    write_output(output, page.encode())
    print(f"Wrote {value_text(output)}")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = sweep_parser("report", "Write a sweep's report: one HTML file that needs no network.", _EXAMPLES)
    parser.add_argument(
        "-o", "--output", metavar="FILE", type=Path, help="default: report.html in its folder"
    )
    return parser
