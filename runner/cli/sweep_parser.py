"""The start of the command line that the commands which read one sweep share."""

from __future__ import annotations

import argparse
from pathlib import Path


def sweep_parser(command: str, description: str, examples: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"python -m runner {command}",
        description=description,
        epilog=examples,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sweep", nargs="?", type=Path, help="a sweep folder or parquet (default: the latest)")
    return parser
