"""One pytest run as one sweep. Under xdist, the controller keeps the folder and each worker adds its rows."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import pytest

from runner.api import Observer, Runner, importing_pandas
from runner.cases.case import Case
from runner.errors import BackendError, ConfigError, RunnerError, StoreError
from runner.merger import merging
from runner.results.folder import RESULTS
from runner.results.row import Row, Slot
from runner.sweep.starter import WorkerStarter

_FOLDER = "runner_folder"  # in xdist's `workerinput`


class _Output(Observer):
    """What kernels print goes to their test's captured output, and notes to the summary."""

    def __init__(self) -> None:
        self.notes: dict[str, None] = {}

    def note(self, text: str) -> None:
        self.notes[text] = None

    def output(self, text: str) -> None:
        print(text, end="")

    def printed(self, case: Case, text: str) -> None:
        print(text, end="")


class SweepSession:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._worker_input: dict[str, Any] | None = getattr(config, "workerinput", None)
        self._resources = ExitStack()
        config.add_cleanup(self._resources.close)
        self._output = _Output()
        self._runner: Runner | None = None
        self._inspected: set[Path] = set()
        self._failed: set[Slot] = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        option, starter = self._config.option, self._resources.enter_context(WorkerStarter())
        if not option.collectonly and not self._config.pluginmanager.has_plugin("dsession"):
            starter.get_ready()  # while Hydra is imported
        merger = self._resources.enter_context(merging(starter)) if self._worker_input is None else None
        from runner.pytest_plugin.experiments import find_experiments, plan_together

        try:
            found = find_experiments(_absolute(each) for each in option.runner_paths)
            plan = plan_together(found, option.runner_overrides or [])
            joined = self._worker_input and self._worker_input.get(_FOLDER)
            if plan is not None:
                self._runner = Runner(plan, self._output, starter, Path(joined) if joined else None, merger)
        except RunnerError as error:
            raise pytest.UsageError(str(error)) from None
        self._experiments = {each.file: each for each in found}

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        try:
            node.workerinput[_FOLDER] = self._runner and str(self._runner.open_folder().absolute())
        except RunnerError as error:
            raise pytest.UsageError(str(error)) from None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        """Other tests run beside them only if the command names some. It may also name single cases."""
        config = self._config
        named = list(config.args) if config.args_source == config.ArgsSource.ARGS else []
        chooses = any(_absolute(each.partition("::")[0]) in self._experiments for each in named)
        config.args = named if chooses else [*named, *map(str, self._experiments)]

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.File | None:
        if file_path not in self._experiments:
            return None
        from runner.pytest_plugin.items import ExperimentFile

        root = self._config.rootpath
        return ExperimentFile.from_parent(
            parent,
            path=file_path,
            nodeid=str(file_path.relative_to(root) if file_path.is_relative_to(root) else file_path),
            experiment=self._experiments[file_path],
            jobs={job.number: job for job in self._runner.plan.jobs} if self._runner else {},
            evaluate=self._evaluate,
        )

    def _evaluate(self, test: Any) -> Row:
        assert self._runner is not None
        try:
            self._inspect_neighbours(test)
            (row,) = self._runner.evaluate([test.case])
        except RunnerError as error:
            if isinstance(error, BackendError | StoreError):  # as every other test would
                test.session.shouldfail = str(error).partition("\n")[0]
            problem = str(error)
        else:
            return row
        pytest.fail(problem, pytrace=False)

    def _inspect_neighbours(self, test: Any) -> None:
        """An experiment's sources build side by side. A worker of xdist does not know which it will get."""
        assert self._runner is not None
        if self._worker_input is None and test.path not in self._inspected:
            self._inspected.add(test.path)
            cases = [each.case for each in test.session.items if each.path == test.path]
            with suppress(ConfigError), importing_pandas(self._runner):  # each wrong case will say so
                self._runner.inspect(cases)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        known: dict[str, Any] = dict(report.user_properties)
        if report.failed and known.keys() >= {"case_id", "variant"}:
            self._failed.add((known["case_id"], known["variant"]))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self._runner is None:
            return
        try:
            self._runner.close(KeyboardInterrupt() if exitstatus == pytest.ExitCode.INTERRUPTED else None)
            problems = list(self._late_failures()) if exitstatus != pytest.ExitCode.INTERRUPTED else []
        except RunnerError as error:
            problems = [str(error)]
        self._output.notes |= dict.fromkeys(problems)
        if problems and exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _late_failures(self) -> Iterator[str]:
        """A thread that a launcher left behind may crash once its test has passed."""
        assert self._runner is not None
        for row in self._runner.records or ():
            if not row["accepted"] and (row["case_id"], row["variant"]) not in self._failed:
                yield f"FAILED after its test had ended: {row['message']}\n{row['repro']}"

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._runner is not None and self._runner.folder is not None:
            terminalreporter.section("runner")
            for line in (*self._output.notes, f"Results: {self._runner.folder / RESULTS}"):
                terminalreporter.write_line(line)


def _absolute(path: str) -> Path:
    """As pytest makes them: without following links."""
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111
