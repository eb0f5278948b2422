"""The start of each command's own command line."""

from __future__ import annotations

import argparse
from pathlib import Path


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
