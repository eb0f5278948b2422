"""The default command: plan a sweep, run it, merge its rows and sum it up."""

from __future__ import annotations

import importlib
import shlex
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from runner.cli.terminal.progress import Reporter
from runner.config.argv import Arguments, parse_arguments
from runner.errors import RunnerError
from runner.results.folder import RESULTS, create_sweep_folder, link_latest
from runner.results.store import merge
from runner.sweep.engine import Engine
from runner.sweep.signals import INTERRUPTED, Interruption, interruptible

if TYPE_CHECKING:
    import pandas as pd

    from runner.cases.plan import Plan


@dataclass(frozen=True)
class Sweep:
    folder: Path
    frame: pd.DataFrame
    exit_code: int


class UnfinishedError(RunnerError):
    """Something stopped a sweep that had begun."""

    exit_code = 1


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv)
    if arguments.print_config:
        return _print_config(arguments)
    return run_sweep(arguments, Reporter()).exit_code


def _print_config(arguments: Arguments) -> int:
    from runner.cases.plan import make_plan
    from runner.results.saved import to_yaml

    print(to_yaml(make_plan(arguments).configs), end="")
    return 0


def run_sweep(arguments: Arguments, reporter: Reporter) -> Sweep:
    with ExitStack() as stack:
        interruption = stack.enter_context(interruptible())
        interruption.deferred = True  # an import that is cut short can fail, or swallow the interrupt
        stack.enter_context(closing(reporter))
        engine = stack.enter_context(Engine(reporter))
        if not any(override.lower().endswith("isolate=false") for override in arguments.overrides):
            engine.start_early()
        # Imported only now, so that the worker starts up meanwhile.
        from runner.cases.plan import make_plan
        from runner.results import saved

        interruption.allow()
        plan = make_plan(arguments)
        inspect = engine.inspect_without_devices if plan.uses_launcher else engine.inspect
        inspect(plan.jobs, plan.cases)
        interruption.allow()
        interruption.deferred = True  # from here on there is a folder, which must get its parquet
        if plan.resumed is not None:  # a resume needs this at once, and so does the merge
            importlib.import_module("runner.results.tables")
        output_dir = Path(plan.jobs[0].settings.output_dir).expanduser()
        folder = plan.resumed or create_sweep_folder(output_dir, plan.name)
        stack.enter_context(saved.claimed(folder))
        saved.save(folder, plan.command, plan.configs)
        if plan.resumed is None:
            link_latest(output_dir, folder)
        reporter.log_to(folder / saved.LOG)
        return _run_and_merge(plan, folder, engine, reporter, interruption)


def _run_and_merge(
    plan: Plan, folder: Path, engine: Engine, reporter: Reporter, interruption: Interruption
) -> Sweep:
    resume = f"To finish it: {shlex.join(['python', '-m', 'runner', f'resume={folder}'])}"
    complete, failure = False, None
    try:
        interruption.allow()
        if plan.uses_launcher:
            from runner.cluster.launchers import launch_jobs

            complete = launch_jobs(plan, folder, reporter)
        else:
            engine.run(folder)
            complete = True
        interruption.deferred = True
    except KeyboardInterrupt:
        interruption.happened = interruption.deferred = True
    except RunnerError as error:
        interruption.deferred = True
        if not reporter.began:
            raise
        failure = error
    engine.close(gently=complete)
    reporter.close()
    try:
        frame = merge(folder)
    except RunnerError as error:
        raise UnfinishedError(f"{failure or error}\n{resume}") from None
    _summarise(frame, folder, reporter)
    if failure is not None:
        raise UnfinishedError(f"{failure}\n{resume}")
    if not complete:
        reporter.note(f"The sweep was {'interrupted' if interruption.happened else 'cut short'}. {resume}")
    if interruption.happened:
        return Sweep(folder, frame, INTERRUPTED)
    return Sweep(folder, frame, 0 if complete and _all_accepted(frame, plan) else 1)


def _all_accepted(frame: pd.DataFrame, plan: Plan) -> bool:
    """A resumed folder may also hold rows of cases that the plan no longer has."""
    rejected = frame[~frame["accepted"].astype(bool)]
    slots = set(zip(rejected["case_id"], rejected["variant"], strict=True))
    return not any(case.slot in slots for case in plan.cases)


def _summarise(frame: pd.DataFrame, folder: Path, reporter: Reporter) -> None:
    from runner.cli.terminal.summary import is_probe, print_summary

    print_summary(frame, reporter.console, matrix=is_probe(frame))
    reporter.note(f"Results: {folder / RESULTS}")
