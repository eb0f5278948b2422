"""The engine's API. The command line, the searches and pytest are its clients.

planned = plan("experiment=mhc_post_sweep")
with Runner(planned) as runner:
    rows = runner.evaluate(planned.cases[:4])
    rows += runner.evaluate([runner.case("custom", "fp16", {"dim": 100})])
frame = runner.results
"""

from __future__ import annotations

import importlib
import itertools
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runner.analysis.records import Record, summary_records
from runner.cases.case import Case, Job, checked_case
from runner.errors import ConfigError, RunnerError
from runner.merger import Merger, merging
from runner.results.folder import RESULTS, create_sweep_folder, link_latest
from runner.results.journal import Journal
from runner.results.load import load
from runner.results.row import Row, Slot
from runner.results.store import merge, read_rows, read_sweep
from runner.sweep.engine import Engine
from runner.sweep.observer import Observer, SweepLog
from runner.sweep.signals import ReportedInterrupt, interruptible, uninterrupted
from runner.sweep.starter import WorkerStarter
from runner.terminal.progress import Progress

if TYPE_CHECKING:
    import pandas as pd

    from runner.cases.plan import Plan
    from runner.config.model import RowSpec
    from runner.search.shrink import Shrink
    from runner.search.tune import Tune
    from runner.worker.outcome import Outcome

__all__ = ["Observer", "Runner", "load", "plan", "run"]


class UnfinishedError(RunnerError):
    """Something stopped a sweep that had begun."""

    exit_code = 1


def plan(*overrides: str | Mapping[str, Any]) -> Plan:
    """The jobs and cases that a command line's words, or a mapping, mean. Raises RunnerError."""
    with uninterrupted():  # imported only now, so that `run` has started the workers' imports before Hydra's
        from runner.cases.plan import make_plan
        from runner.config.argv import parse_arguments
        from runner.config.overrides import words_of

    return make_plan(parse_arguments([word for each in overrides for word in words_of(each)]))


class Runner:
    """Evaluates cases of a plan's jobs into one sweep folder, on workers that stay warm between batches.

    A context manager: at its end no worker is left, and the folder has its parquet.
    The folder is made once the first batch has proved to be valid. With `joining`, it only adds rows to
    the folder that another Runner of the same plan has opened, and will finish.
    """

    def __init__(
        self,
        plan: Plan,
        observer: Observer | None = None,
        starter: WorkerStarter | None = None,
        joining: Path | None = None,
        merger: Merger | None = None,
    ) -> None:
        from runner.sweep.callbacks import Callbacks  # imports Hydra, as `plan` has by now

        self.plan = plan
        self.folder = joining
        self._is_joining = joining is not None
        self.results: pd.DataFrame | None = None  # the parquet's rows, at the end, unless a merger wrote it
        self.records: list[Record] | None = None  # what a summary needs of them
        self.merger = merger
        self._positions = itertools.count(max((case.position for case in plan.cases), default=-1) + 1)
        self._outcomes: dict[Slot, list[Outcome]] = {}
        self._resources = ExitStack()
        self._log = self._resources.enter_context(closing(SweepLog(observer or Observer())))
        if joining is not None:
            from runner.results.saved import LOG

            self._log.open(joining / LOG)
        self._journals = self._resources.enter_context(ExitStack())
        self._callbacks = Callbacks(plan.job_configs, self._log.note)
        self._engine = Engine(plan.jobs, self._resources.enter_context(starter or WorkerStarter()), self._log)

    def __enter__(self) -> Runner:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.close(error)

    def close(self, error: BaseException | None = None) -> None:
        """`error` is what has ended the work early, if anything."""
        failure = error if isinstance(error, RunnerError) else None
        with uninterrupted(), self._resources:
            self._engine.close(gently=error is None)
            if self.folder is None or (failure and not self._log.began):
                return
            try:
                self._journals.close()
                if self._is_joining:
                    return
                self._merge(self.folder)
            except RunnerError as unmerged:
                failure = failure or unmerged
        self._callbacks.end_sweep(failure or error)
        if failure is not None:
            raise UnfinishedError(f"{failure}\n{_how_to_finish(self.folder)}") from None

    def _merge(self, folder: Path) -> None:
        self.records = self.merger.merge(folder) if self.merger else None
        if self.records is None:
            self.results = merge(folder)
            self.records = summary_records(self.results)

    def case(
        self,
        impl: str,
        dtype: str,
        params: Mapping[str, Any],
        job: Job | None = None,
        row: RowSpec | None = None,
    ) -> Case:
        """A case of a job, by default the first, whether or not the plan has it. New ones sort last."""
        job = job or self.plan.jobs[0]
        made = checked_case(job, impl, dtype, params)
        known = self._cases.setdefault(made.case_id, [])
        if same := [case for case in known if case.job == job.number and row in (None, case.row)]:
            return same[0]
        known.append(replace(made, row=row or made.row, variant=len(known), position=next(self._positions)))
        return known[-1]

    @cached_property
    def _cases(self) -> dict[str, list[Case]]:
        by_id: dict[str, list[Case]] = {}
        for case in self.plan.cases:
            by_id.setdefault(case.case_id, []).append(case)
        return by_id

    def inspect(self, cases: Sequence[Case]) -> None:
        """Raises RunnerError for what is wrong with the backend or any case's config. Launches nothing."""
        if self.plan.uses_launcher:
            self._engine.inspect_without_devices(cases)
        else:
            self._engine.inspect(cases)

    def evaluate(
        self, cases: Sequence[Case], again: bool = False, slow_us: float | None = None, in_turns: bool = True
    ) -> list[Row]:
        """A row for each case, in their order, less those that `fail_fast` left.

        The folder keeps the latest row of a case that runs again; with `again`, that row adds its rounds
        to those of this Runner's last one. The timing of a case that is slower than `slow_us` is cut short.
        Without `in_turns`, a speedup is only the ratio of two times, until its row is chosen.
        """
        rows: dict[Slot, Row] = {}
        self._engine.inspect(cases)
        folder = self.open_folder()
        self._callbacks.start_jobs(cases, folder)
        self._quieten()
        for case in () if again else cases:
            self._outcomes.pop(case.slot, None)
        self._engine.run(
            cases,
            folder,
            lambda row: rows.update({row.slot: row}),
            self._outcomes,
            slow_us,
            in_turns,
            self._journal,
        )
        return [rows[case.slot] for case in cases if case.slot in rows]

    def _quieten(self) -> None:
        if self.merger is not None and any(job.settings.timing.timer != "none" for job in self.plan.jobs):
            self.merger.wait_until_idle()

    @cached_property
    def _journal(self) -> Journal:
        """One for all batches, since closing one waits for the disk."""
        return self._journals.enter_context(Journal(self.open_folder()))

    def stored(self, case: Case) -> Row | None:
        """The case's row in a resumed folder, if nothing that it depends on has changed."""
        if self.plan.resumed is None or (row := self._stored_rows.get(case.slot)) is None:
            return None
        self._engine.inspect([case])
        is_current = self._engine.stands(case, row.fingerprint, self.open_folder())
        return replace(row, params=case.params) if is_current else None

    @cached_property
    def _stored_rows(self) -> dict[Slot, Row]:
        return {row.slot: row for row in read_rows(self.open_folder())}

    def choose(self, rows: Sequence[Row], chosen: bool = True) -> None:
        """Marks the latest rows of some cases as a search's answers, or no longer."""
        with Journal(self.open_folder()) as journal:
            for row in map(self._engine.timed_in_turns, rows) if chosen else rows:
                # Of a case's rows, the one that started last is kept.
                journal.append(replace(row, chosen=chosen or None, started_at=row.started_at + 1e-5))

    def complete(self) -> bool:
        """Runs the plan's inspected cases that the folder lacks, holding no rows. False if some are left."""
        folder = self.open_folder()
        if failed := self.plan.jobs[0].settings.only_failed:
            self._log.note(
                f"only_failed: {len(self.plan.cases):,} of the cases were not accepted in {failed}"
            )
        if self.plan.uses_launcher:
            from runner.cluster.launchers import launch_jobs

            return launch_jobs(self.plan, folder, self._log)
        self._quieten()
        batches = self._callbacks.job_by_job(self._engine.missing(self.plan.cases, folder), folder)
        return all(self._engine.run(cases, folder) for cases in batches)

    def open_folder(self) -> Path:
        """Makes the sweep's folder, unless that is done."""
        if self.folder is not None:
            return self.folder
        plan = self.plan
        output_dir = Path(plan.jobs[0].settings.output_dir).expanduser()
        with uninterrupted():  # a folder must get its parquet
            from runner.results import saved

            if plan.resumed is not None:  # which has rows to be read at once
                importlib.import_module("runner.results.tables")
            named = plan.resumed or (plan.folder and saved.create_named_folder(plan.folder))
            folder = named or create_sweep_folder(output_dir, plan.name)
            self._resources.enter_context(saved.claimed(folder))
            saved.save(folder, plan.command, plan.configs)
            if plan.resumed is None:
                link_latest(output_dir, folder)
            self._log.open(folder / saved.LOG)
            self.folder = folder
        self._callbacks.start_sweep(folder)
        return folder


def run(*overrides: str | Mapping[str, Any], quiet: bool = False) -> pd.DataFrame:
    """Runs a whole sweep, and sums it up. `attrs` of the rows has the `folder` and the `exit_code`."""
    with WorkerStarter() as starter:
        starter.get_ready(overrides)
        runner, exit_code = _run(overrides, quiet, starter, merger=None)
    frame = runner.results
    assert frame is not None and runner.folder is not None
    frame.attrs.update(folder=str(runner.folder.absolute()), exit_code=exit_code)
    return frame


def run_command(words: Sequence[str], starter: WorkerStarter) -> int:
    """Like `run`, but gives only the exit code, and so sooner."""
    with merging(starter) as merger:
        return _run(words, False, starter, merger)[1]


def _run(
    overrides: Sequence[str | Mapping[str, Any]], quiet: bool, starter: WorkerStarter, merger: Merger | None
) -> tuple[Runner, int]:
    with interruptible(), closing(Progress(quiet)) as progress:
        runner, complete = Runner(plan(*overrides), progress, starter, merger=merger), False
        search = None
        try:
            with runner:
                search = _search_of(runner)
                with importing_pandas(runner):
                    runner.inspect(runner.plan.cases)
                progress.is_search = search is not None
                complete = search.run() if search else runner.complete()
        except KeyboardInterrupt:
            if runner.records is None:
                raise
            raise ReportedInterrupt from None
        finally:
            progress.close()
            _sum_up(runner, search, complete, progress)
    assert runner.records is not None
    return runner, 0 if complete and _all_accepted(runner.records, (search or runner.plan).cases) else 1


@contextmanager
def importing_pandas(runner: Runner) -> Iterator[None]:
    """Uses the wait for the workers to start, and is over before anything is timed."""
    with ThreadPoolExecutor(1) as thread:
        # With isolate=false, users' modules are imported here too.
        if runner.merger is None and all(job.settings.isolate for job in runner.plan.jobs):
            with uninterrupted():
                importlib.import_module("numpy")  # two threads that import it at once can deadlock
                thread.submit(importlib.import_module, "pandas")
        yield


def _search_of(runner: Runner) -> Shrink | Tune | None:
    """`case` and `only_failed` name the very cases to run."""
    asking = [job.settings for job in runner.plan.jobs if job.settings.shrink or job.settings.tune]
    if not asking or asking[0].case or asking[0].only_failed:
        return None
    if runner.plan.uses_launcher:
        raise ConfigError(
            "A search runs from one process, not through a launcher. Give each machine a `shard`."
        )
    from runner.search.shrink import Shrink
    from runner.search.tune import Tune

    return Shrink(runner) if all(settings.shrink for settings in asking) else Tune(runner)


def _sum_up(runner: Runner, search: Shrink | Tune | None, complete: bool, progress: Progress) -> None:
    if runner.records is None or runner.folder is None:
        return
    error = sys.exc_info()[1]
    with uninterrupted():
        from runner.analysis.support import probes_support
        from runner.terminal.summary import print_summary

        if search is None:
            print_summary(runner.records, progress.console, matrix=probes_support(runner.records))
        else:
            search.sum_up(
                read_sweep(runner.folder) if runner.results is None else runner.results, progress.console
            )
        progress.note(f"Results: {runner.folder / RESULTS}")
        if not complete and not isinstance(error, UnfinishedError):
            how = "interrupted" if isinstance(error, KeyboardInterrupt) else "cut short"
            progress.note(f"The sweep was {how}. {_how_to_finish(runner.folder)}")


def _how_to_finish(folder: Path) -> str:
    return f"To finish it: {shlex.join(['python', '-m', 'runner', f'resume={folder}'])}"


def _all_accepted(records: Sequence[Record], cases: Sequence[Case]) -> bool:
    """A resumed folder may also hold rows of cases that the plan no longer has."""
    slots = {(record["case_id"], record["variant"]) for record in records if not record["accepted"]}
    return not any(case.slot in slots for case in cases)
