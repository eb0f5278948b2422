"""One round of one case: fill, launch, check, time, check again, and change the inputs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from runner.cases.case import Case
from runner.cases.sharing import COMPUTED_GOLDENS, data_id, golden_id, golden_is_on_device
from runner.cases.tensors import TensorId
from runner.check.poison import Poison
from runner.config.layers import check_value
from runner.errors import CaseError, DeviceError, SkippedError
from runner.results.case_warning import CaseWarning
from runner.results.row import RAN_RIGHT, Accuracy
from runner.timing.lingering import OffStreamError
from runner.timing.measure import measure
from runner.worker.bound_case import Launchable, Mark
from runner.worker.checking import Checker, failure
from runner.worker.golden_link import GoldenLink
from runner.worker.golden_session import CaseData, GoldenSession, GoldenTask
from runner.worker.hazards import HazardWatch
from runner.worker.inputs import Arrays, Filler
from runner.worker.judging import Comparison
from runner.worker.messages import Run
from runner.worker.new_inputs import try_new_inputs
from runner.worker.outcome import Outcome
from runner.worker.resolve import ResolvedCase, data_labels

_SMALL_BYTES = 4 << 20  # of a case's tensors, up to which a second golden is little beside its timing


@dataclass(frozen=True)
class CaseRun:
    resolved: ResolvedCase
    bound: Launchable
    watch: HazardWatch
    golden: GoldenLink
    mark: Mark
    restart_timeout: Callable[[], None] = lambda: None

    def run(
        self, request: Run, alone: Callable[[bool], None], set_up: Callable[[Arrays], ResolvedCase]
    ) -> Outcome:
        """`alone` switches between having the device alone and sharing it. `set_up` resolves it anew."""
        settings, draw = self.resolved.job.settings, self.resolved.draw
        try:
            data = self._begin(draw, wants_changes=request.is_first)
        except CaseError as error:
            if error.stage == "golden":
                self._let_impl_refuse()
            raise
        if data is None:
            return Outcome("error", lacks_golden=draw)
        with self._bound_to(data):
            checker = self._checker(data)
            outcome = checker.first()
            if outcome.status != "fail" and settings.timing.timer == "external":
                return replace(outcome, status="unchecked")  # one launch is too few to call it right
            if outcome.status != "fail" and settings.timing.timer != "none" and draw == 0:
                outcome = self._timed(outcome, checker, alone, request.slow_us)
            if outcome.status != "fail":
                launches = check_value(settings, None, "repeat", self.resolved.case.dtype)[1]
                outcome = checker.later(outcome, launches or 0, self.restart_timeout)
            if outcome.status == "fail" or (settings.dump == "all" and draw == 0):
                outcome = self._dumped(outcome, checker, request.dump_folder)
            if outcome.status != "fail" and data.changes:
                outcome = self._with_new_inputs(outcome, checker, data, set_up, request.dump_folder)
        return outcome

    def _let_impl_refuse(self) -> None:
        """The arguments of a negative test are often ones for which the golden has no answer either."""
        expect = self.resolved.case.row.expect
        if expect and expect.status not in (*RAN_RIGHT, "fail"):
            data = replace(self, resolved=replace(self.resolved, golden_type="none"))._begin(0)
            assert data is not None
            with self._bound_to(data):
                if not self.watch.prepare(self.bound):
                    self.watch.launch_checked(self.bound, Poison.NAN, ())

    def run_as_golden(self, judged: Case) -> Outcome:
        """Runs one impl under the guards, and makes its outputs the golden of another's case."""
        data = self._begin(self.resolved.draw)
        assert data is not None
        with self._bound_to(data):
            checker = self._checker(data)
            outcome = checker.first()
        if outcome.status != "fail":
            self.golden.call(
                GoldenSession.adopt, golden_id(self.resolved.job, judged), checker.written.outputs
            )
        return outcome

    @contextmanager
    def ready_to_time(self) -> Iterator[None]:
        """Bound, and launched once. Its outputs are not judged."""
        data = self._begin(0)
        assert data is not None
        with self._bound_to(data):
            if violation := self.bound.prepare() or self.bound.launch_checked(Poison.NAN):
                raise DeviceError("check", violation.message)
            yield

    def _timed(
        self, outcome: Outcome, checker: Checker, alone: Callable[[bool], None], slow_us: float | None
    ) -> Outcome:
        self.mark("timing")
        self.bound.poison_outputs()
        alone(True)
        try:
            outcome = replace(
                outcome, measurement=measure(self.bound.timer, self.resolved.job.settings.timing, slow_us)
            )
        except OffStreamError as error:
            outcome = replace(outcome, status="fail", reason="off_stream", message=str(error))
        self.bound.synchronize()
        alone(False)
        self.mark("check")
        return checker.after_timing(outcome)

    def _with_new_inputs(
        self,
        outcome: Outcome,
        checker: Checker,
        data: CaseData,
        set_up: Callable[[Arrays], ResolvedCase],
        folder: Path,
    ) -> Outcome:
        def renew(inputs: Arrays) -> None:
            self.restart_timeout()
            has_setup = self.resolved.job.settings.op.impls[self.resolved.case.impl].setup is not None
            resolved = set_up(inputs) if has_setup else self.resolved
            self.bound.renew(inputs | _scratch_data(resolved, inputs), resolved)

        try:
            reaction = try_new_inputs(self.bound, self.watch, data.inputs, data.changes, renew)
        except SkippedError:  # a `requires` refuses what `setup` made of the new data
            return outcome
        self.restart_timeout()
        ignored = ", ".join(f"'{name}'" for name in reaction.ignored)
        if reaction.violation is not None:
            judged = failure(reaction.violation, Accuracy())
        elif not (reaction.is_doubtful or self._deserves_second_golden(outcome)):
            return outcome
        elif self.resolved.golden_type == "file" or outcome.status == "unchecked":
            stale = bool(ignored) and self.bound.still_holds(checker.written)
            warning = CaseWarning("inputs_ignored", f"no output changed with {ignored}")
            return replace(outcome, warnings=(*outcome.warnings, *[warning] * stale))
        elif (second := self._begin(1)) is None:
            return Outcome("error", lacks_golden=1)
        else:
            checker = self._checker(second)
            if (judged := checker.as_it_is()).status != "fail":
                return outcome
            judged = self._dumped(judged, checker, folder)
        note = "The first launches were right; one with new inputs at the same addresses was not."
        if ignored:
            note += f" No output changed with {ignored}: the kernel may remember an earlier launch."
        return replace(judged, message=f"{judged.message}\n{note}")

    def _deserves_second_golden(self, outcome: Outcome) -> bool:
        """Outputs also change if they scatter, or if only a part is remembered, such as a row's norm."""
        if any(each.name == "nondeterministic" for each in outcome.warnings):
            return True
        return (
            outcome.measurement is not None
            and self.resolved.golden_type in COMPUTED_GOLDENS
            and sum(tensor.nbytes for tensor in self.resolved.tensors) <= _SMALL_BYTES
        )

    def _dumped(self, outcome: Outcome, checker: Checker, folder: Path) -> Outcome:
        """A dump that cannot be written leaves the verdict alone."""
        if self.resolved.job.settings.dump == "none":
            return outcome
        if problem := self.golden.call(GoldenSession.dump, folder, checker.written.outputs):
            return replace(outcome, warnings=(*outcome.warnings, CaseWarning("not_dumped", problem)))
        return replace(
            outcome, message="\n".join(filter(None, [outcome.message, f"Tensors are in {folder}"]))
        )

    @contextmanager
    def _bound_to(self, data: CaseData) -> Iterator[None]:
        """Frees the buffers afterwards. The first error is the one that is raised."""
        try:
            self.mark("memory")
            self.bound.bind(data.inputs | _scratch_data(self.resolved, data.inputs))
            yield
        except BaseException:
            with suppress(CaseError):
                self.bound.close()
            raise
        self.mark("cleanup")
        self.bound.close()

    def _checker(self, data: CaseData) -> Checker:
        return Checker(self.bound, self.watch, self.resolved.problem, data.masks, self._compare)

    def _compare(self, outputs: Arrays) -> Comparison:
        resolved, checks = self.resolved, self.resolved.problem.check_functions
        if resolved.golden_type == "none" and not any(
            use.reference in checks for use in resolved.golden_functions
        ):
            return Comparison(Accuracy(golden="none"))
        return self.golden.call(GoldenSession.compare, outputs)

    def _begin(self, draw: int, wants_changes: bool = False) -> CaseData | None:
        return self.golden.call(GoldenSession.begin, golden_task(self.resolved, draw, wants_changes))


def golden_task(resolved: ResolvedCase, draw: int, wants_changes: bool = False) -> GoldenTask:
    job, case, kind = resolved.job, resolved.case, resolved.golden_type
    return GoldenTask(
        data_id(job, case),
        kind if kind == "none" else golden_id(job, case),
        kind,
        resolved.problem,
        data_labels(job, case),
        draw,
        wants_changes,
        resolved.golden_functions,
        job.origins,
        job.settings.timeout_s,
        resolved.torch_device if golden_is_on_device(job, case) else None,
        job.settings.golden_cache_mib << 20 if job.settings.golden_cache else 0,
    )


def _scratch_data(resolved: ResolvedCase, inputs: Arrays) -> Arrays:
    functions = {use.reference: function for use, function in resolved.impl_functions.items()}
    filler = Filler(resolved.problem, data_labels(resolved.job, resolved.case), functions)
    return {
        TensorId(tensor.name, rank): filler.make(tensor, rank, inputs)
        for tensor in resolved.tensors
        if tensor.role == "scratch" and tensor.fill
        for rank in resolved.problem.rank_ids
    }
