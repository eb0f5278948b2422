"""Has the AscendC model watch a case's checked launches, and makes its reports part of the verdict."""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import replace

from runner.backends.acl.chips import model_chip
from runner.backends.acl.model import Finding, Model, Report, loaded_model
from runner.check.poison import Poison
from runner.config.layers import check_value, listed
from runner.errors import CaseError, DeviceError
from runner.results.case_warning import CaseWarning
from runner.results.row import ModelColumns
from runner.worker.bound_case import Launchable
from runner.worker.buffers import Violation
from runner.worker.outcome import Outcome
from runner.worker.resolve import ResolvedCase
from runner.worker.source_lines import quote

_MOST_MESSAGES = 3
_MOST_WARNINGS = 20
_GAP = "unsupported"  # the kind of finding that says what the model lacks
_WARNINGS = {"overread": "overread", _GAP: "model"}


class HazardWatch:
    """Without a model in the process, it only launches."""

    def __init__(self) -> None:
        self._model: Model | None = None
        self._chip: str | None = None
        self._counted: Report | None = None
        self._printed = ""
        self._hazard: str | None = None
        self._source_lines: str | None = None
        self._warnings: dict[Finding, None] = {}
        self._faulted = self._prepares = False

    def begin(self, resolved: ResolvedCase) -> None:
        """Once the impl's library is loaded."""
        self._prepares = bool(resolved.job.settings.op.impls[resolved.case.impl].prepare)
        self._model = loaded_model()
        if self._model is None:
            return
        settings = resolved.job.settings
        self._imitated = model_chip(settings.chip).name
        allowed = check_value(settings, None, "allow", resolved.case.dtype)[1]
        self._model.configure(
            self._imitated, settings.model.auto_sync, settings.model.saturate, listed(allowed)
        )
        self._model.set_checked(False)
        self._model.take_report()  # of the case before

    def prepare(self, bound: Launchable) -> Violation | None:
        return self._watch(bound, bound.prepare, (), counts=False) if self._prepares else None

    def launch_checked(self, bound: Launchable, poison: Poison, judged: Container[str]) -> Violation | None:
        """`judged` names the buffers of which every byte counts."""
        return self._watch(bound, lambda: bound.launch_checked(poison), judged, counts=True)

    def after_timing(self) -> Violation | None:
        """Timed launches track no hazards, but do report what stopped a block."""
        return None if self._model is None else self._judge(self._model.take_report())

    def _watch(
        self, bound: Launchable, launch: Callable[[], Violation | None], judged: Container[str], counts: bool
    ) -> Violation | None:
        if self._model is None:
            return launch()
        self._model.name_buffers(bound.extents(), judged)
        self._model.set_checked(True)
        try:
            violation = launch()
        except DeviceError as error:
            if hazard := self._take(counts):
                raise DeviceError(error.stage, f"{hazard.message}\n{error.message}", error.code) from None
            raise
        self._faulted |= violation is not None and violation.reason == "overrun"
        return self._take(counts) or violation

    def _take(self, counts: bool) -> Violation | None:
        assert self._model is not None
        self._model.set_checked(False)
        report = self._model.take_report()
        if report.launches:
            self._chip = self._imitated
        if self._counted is None:
            self._printed += report.output
            self._counted = report if counts else None
        return self._judge(report)

    def _judge(self, report: Report) -> Violation | None:
        self._warnings.update(dict.fromkeys(each for each in report.findings if not each.is_error))
        errors = [each for each in report.findings if each.is_error]
        if not errors:
            return None
        if errors[0].kind == _GAP:
            raise CaseError("model", errors[0].message)
        self._hazard = errors[0].kind
        self._source_lines = quote(place for each in errors[:_MOST_MESSAGES] for place in each.places)
        return Violation("hazard", _describe(errors))

    def annotate(self, outcome: Outcome) -> Outcome:
        if self._chip is None:
            return outcome
        columns = ModelColumns(model=self._chip)
        if outcome.reason == "hazard":
            columns = replace(columns, hazard=self._hazard, source_lines=self._source_lines)
        if (report := self._counted) and report.launches and outcome.status in ("pass", "unchecked", "fail"):
            columns = replace(
                columns,
                gm_read_bytes=report.gm_read_bytes,
                gm_write_bytes=report.gm_write_bytes,
                ub_peak_bytes=report.ub_peak_bytes,
                block_imbalance=report.block_imbalance or None,
            )
        warnings = [
            CaseWarning(_WARNINGS.get(each.kind, "hazard"), " ".join(each.message.splitlines()))
            for each in list(self._warnings)[:_MOST_WARNINGS]
        ]
        return replace(
            outcome,
            warnings=(*outcome.warnings, *warnings),
            model=columns,
            printed=self._printed,
            faulted=outcome.faulted or self._faulted,
        )


def _describe(findings: list[Finding]) -> str:
    more = len(findings) - _MOST_MESSAGES
    lines = [each.message for each in findings]
    return "\n".join([*lines[:_MOST_MESSAGES], *[f"... and {more} more."] * (more > 0)])
