"""The default command: run a sweep, or print its config."""

from __future__ import annotations

from collections.abc import Sequence

from runner import api
from runner.config.argv import parse_arguments


def main(argv: Sequence[str]) -> int:
    if parse_arguments(argv).print_config:
        from runner.results.saved import to_yaml

        print(to_yaml(api.plan(*argv).configs), end="")
        return 0
    return int(api.run(*argv).attrs["exit_code"])
