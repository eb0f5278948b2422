"""An experiment as pytest's file, a case as its test, and a row as that test's outcome."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

from runner.cases.case import Case, Job
from runner.config.parameters import defaults_of
from runner.pytest_plugin.experiments import Experiment
from runner.results.row import RAN_RIGHT, Row

# What a row adds to its test's properties, and so to --junitxml. A time goes with its device.
_PROPERTIES = ("case_id", "variant", "status", "device", "model", "time_us", "tolerance_used")
Evaluate = Callable[["CaseTest"], Row]


class ExperimentFile(pytest.File):
    def __init__(
        self, *, experiment: Experiment, jobs: Mapping[int, Job], evaluate: Evaluate, **others: Any
    ) -> None:
        super().__init__(**others)
        self._experiment = experiment
        self._jobs = jobs
        self._evaluate = evaluate

    def collect(self) -> Iterator[CaseTest]:
        if self._experiment.error:
            raise self.CollectError(self._experiment.error)
        cases = self._experiment.cases
        for case, name in zip(cases, _names(cases, self._jobs), strict=True):
            yield CaseTest.from_parent(self, name=name, case=case, evaluate=self._evaluate)


class CaseTest(pytest.Item):
    def __init__(self, *, case: Case, evaluate: Evaluate, **others: Any) -> None:
        super().__init__(**others)
        self.case = case
        self._evaluate = evaluate

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def runtest(self) -> None:
        row, expect = self._evaluate(self), self.case.row.expect
        values = ((name, getattr(row, name)) for name in _PROPERTIES)
        self.user_properties += [(name, value) for name, value in values if value is not None]
        verdict = " ".join(filter(None, [row.status, row.reason, row.stage and f"at {row.stage}"]))
        if not row.accepted:
            pytest.fail(f"{verdict}: {row.message or 'not in `accept`'}\n{row.repro}", pytrace=False)
        if row.status in ("skipped", "unsupported") and (expect is None or expect.status == "skipped"):
            pytest.skip(row.message or verdict)
        if row.status not in RAN_RIGHT:
            pytest.xfail((expect and expect.why) or verdict)
        if row.warnings:
            self.warn(RunnerWarning(row.message or ", ".join(row.warnings)))


class RunnerWarning(UserWarning):
    """The `warnings` of a row that passed."""


def _names(cases: Sequence[Case], jobs: Mapping[int, Job]) -> Iterator[str]:
    """As in custom-fp16-n:128, with the parameters that vary or are not the default. `-k` takes no `=`."""
    ops = {case.job: jobs[case.job].settings.op for case in cases}
    defaults = {number: defaults_of(op) for number, op in ops.items()}
    telling = {
        name for case in cases for name, value in case.params.items() if value != defaults[case.job][name]
    }
    has_several_ops = len({op.name for op in ops.values()}) > 1
    seen: Counter[str] = Counter()
    for case in cases:
        values = [f"{name}:{_spelled(value)}" for name, value in case.params.items() if name in telling]
        words = [has_several_ops and ops[case.job].name, case.row.name, case.impl, case.dtype, *values]
        name = re.sub(r"[^\w:+.-]|:(?=:)", "_", "-".join(word for word in words if word))
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name}[{seen[name]}]"


def _spelled(value: Any) -> str:
    return "x".join(map(_spelled, value)) if isinstance(value, list | tuple) else str(value)
