"""One round of one case: fill, launch, check, time, check again."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from runner.cases.case import Case
from runner.cases.sharing import data_id, golden_id
from runner.cases.tensors import TensorId
from runner.config.model import TimingSpec
from runner.errors import CaseError
from runner.results.case_warning import CaseWarning
from runner.results.row import Accuracy
from runner.timing.lingering import OffStreamError
from runner.timing.measure import measure
from runner.worker.bound_case import Launchable, Mark
from runner.worker.checking import Checker
from runner.worker.golden_link import GoldenLink
from runner.worker.golden_session import CaseData, GoldenSession, GoldenTask
from runner.worker.hazards import HazardWatch
from runner.worker.inputs import Arrays, Filler
from runner.worker.judging import Comparison
from runner.worker.outcome import Outcome
from runner.worker.resolve import ResolvedCase


def run_case(
    resolved: ResolvedCase,
    bound: Launchable,
    watch: HazardWatch,
    golden: GoldenLink,
    mark: Mark,
    alone: Callable[[bool], None],
    dump_folder: Path,
) -> Outcome:
    """`alone` switches between having the device alone and sharing it."""
    settings = resolved.job.settings
    data = golden.call(GoldenSession.begin, _task(resolved))
    if data is None:
        return Outcome("error", lacks_golden=resolved.draw)
    with _checker(resolved, bound, watch, data, golden, mark) as checker:
        outcome = checker.first()
        if outcome.status != "fail" and settings.timing.timer != "none" and resolved.draw == 0:
            mark("timing")
            bound.poison_outputs()
            alone(True)
            outcome = _timed(outcome, bound, settings.timing)
            bound.synchronize()
            alone(False)
            mark("check")
            outcome = checker.after_timing(outcome)
        if outcome.status != "fail":
            outcome = checker.last(outcome)
        if (settings.dump == "all" and resolved.draw == 0) or (
            settings.dump != "none" and outcome.status == "fail"
        ):
            outcome = _dumped(outcome, golden, dump_folder, checker.written.outputs)
    return outcome


def _timed(outcome: Outcome, bound: Launchable, spec: TimingSpec) -> Outcome:
    try:
        return replace(outcome, measurement=measure(bound.timer, spec))
    except OffStreamError as error:
        return replace(outcome, status="fail", reason="off_stream", message=str(error))


def _dumped(outcome: Outcome, golden: GoldenLink, folder: Path, outputs: Arrays) -> Outcome:
    """A dump that cannot be written leaves the verdict alone."""
    if problem := golden.call(GoldenSession.dump, folder, outputs):
        return replace(outcome, warnings=(*outcome.warnings, CaseWarning("not_dumped", problem)))
    return replace(outcome, message="\n".join(filter(None, [outcome.message, f"Tensors are in {folder}"])))


def run_as_golden(
    resolved: ResolvedCase,
    bound: Launchable,
    watch: HazardWatch,
    golden: GoldenLink,
    mark: Mark,
    judged: Case,
) -> Outcome:
    """Runs one impl under the guards, and makes its outputs the golden of another's case."""
    data = golden.call(GoldenSession.begin, _task(resolved))
    assert data is not None
    with _checker(resolved, bound, watch, data, golden, mark) as checker:
        outcome = checker.first()
    if outcome.status != "fail":
        golden.call(GoldenSession.adopt, golden_id(resolved.job, judged), checker.written.outputs)
    return outcome


@contextmanager
def _checker(
    resolved: ResolvedCase,
    bound: Launchable,
    watch: HazardWatch,
    data: CaseData,
    golden: GoldenLink,
    mark: Mark,
) -> Iterator[Checker]:
    """Frees the buffers afterwards. The first error is the one that is raised."""

    def compare(outputs: Arrays) -> Comparison:
        checks = resolved.problem.check_functions
        if resolved.golden_type == "none" and not any(
            use.reference in checks for use in resolved.golden_functions
        ):
            return Comparison(Accuracy(golden="none"))
        return golden.call(GoldenSession.compare, outputs)

    try:
        mark("memory")
        bound.bind(data.inputs | _scratch_data(resolved, data.inputs))
        yield Checker(bound, watch, resolved.problem, data.masks, compare)
    except BaseException:
        with suppress(CaseError):
            bound.close()
        raise
    mark("cleanup")
    bound.close()


def _task(resolved: ResolvedCase) -> GoldenTask:
    job, case, kind = resolved.job, resolved.case, resolved.golden_type
    return GoldenTask(
        data_id(job, case),
        kind if kind == "none" else golden_id(job, case),
        kind,
        resolved.problem,
        _labels(resolved),
        resolved.draw,
        resolved.golden_functions,
        job.origins,
        job.settings.timeout_s,
    )


def _labels(resolved: ResolvedCase) -> tuple[Any, ...]:
    settings = resolved.job.settings
    return settings.seed, {name: resolved.case.params[name] for name in settings.op.params}


def _scratch_data(resolved: ResolvedCase, inputs: Arrays) -> Arrays:
    functions = {use.reference: function for use, function in resolved.impl_functions.items()}
    filler = Filler(resolved.problem, _labels(resolved), functions)
    return {
        TensorId(tensor.name, rank): filler.make(tensor, rank, inputs)
        for tensor in resolved.tensors
        if tensor.role == "scratch" and tensor.source
        for rank in resolved.problem.rank_ids
    }
