"""The start of each command's own command line."""

from __future__ import annotations

import argparse
import math
from pathlib import Path

from runner.analysis.interval import DEFAULT_THRESHOLD


def command_parser(command: str, description: str, examples: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        prog=f"python -m runner {command}",
        description=description,
        epilog=examples,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )


def sweep_parser(command: str, description: str, examples: str) -> argparse.ArgumentParser:
    """For a command that reads one sweep."""
    parser = command_parser(command, description, examples)
    parser.add_argument("sweep", nargs="?", type=Path, help="a sweep folder or parquet (default: the latest)")
    return parser


def add_where(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--where", "--filter", metavar="TEST", action="append", default=[], help="NAME=A,B or != < <= > >= ~"
    )


def add_threshold(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threshold",
        metavar="SHARE",
        type=_threshold,
        default=DEFAULT_THRESHOLD,
        help="the smallest change that counts (default: %(default)s)",
    )


def _threshold(text: str) -> float:
    try:
        value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise argparse.ArgumentTypeError(f"'{text}' is not a share of the time. Write 0.05 or 5%.")
    return value
