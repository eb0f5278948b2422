"""The default command: run a sweep, or show its config."""

from __future__ import annotations

from collections.abc import Sequence

from runner.config.argv import parse_arguments
from runner.sweep.signals import uninterrupted
from runner.sweep.starter import WorkerStarter


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv)
    if arguments.cfg or arguments.hydra_flags:
        from runner.cli import hydra_flags

        return hydra_flags.print_config(arguments) if arguments.cfg else hydra_flags.print_info(arguments)
    with WorkerStarter() as starter:
        with uninterrupted():
            starter.get_ready(argv)
            from runner import api
        return api.run_command(argv, starter)
