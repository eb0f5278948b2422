"""The verdict on all of a case's outputs."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from runner.cases.problem import Problem
from runner.cases.tensors import TensorId, members
from runner.check.honest_error import Allowance, HonestError
from runner.check.judge import Judgement, judge
from runner.dtypes import DType
from runner.errors import CaseError
from runner.loops import Array
from runner.results.case_warning import CaseWarning
from runner.results.row import Accuracy
from runner.tensors.convert import mask_of
from runner.worker.check_function import call_check_function
from runner.worker.functions import Function
from runner.worker.inputs import Arrays
from runner.worker.reruns import NO_MEMORY, Reruns
from runner.worker.weak_inputs import narrow_ranges, vacuous

_METRICS = ("max_abs_err", "max_rel_err", "mean_rel_err", "rmse", "tolerance_used")
_MOST_PER_WARNING = 3  # a list may hold thousands of tensors
_WIDENED = (
    "The golden's float inputs are {}. If it asks for their limits or their bits, "
    "use its argument `dtype`, or set check.golden=native."
)


@dataclass(frozen=True)
class Comparison:
    accuracy: Accuracy
    mismatches: tuple[str, ...] = ()  # a message for each output that is wrong
    warnings: tuple[CaseWarning, ...] = ()


class Reference:
    """One set of inputs with its goldens. `reruns` is None unless a function computed them."""

    def __init__(
        self, problem: Problem, golden_type: str, inputs: Arrays, goldens: Arrays, reruns: Reruns | None
    ) -> None:
        self.goldens = goldens
        self._problem = problem
        self._golden_type = golden_type
        self._inputs = inputs
        self._reruns = reruns
        self._honest_error: HonestError[TensorId] | None = None
        self._outputs = {tensor.name: tensor for tensor in members(problem.outputs)}
        # These depend on the golden alone, so each impl need not ask again.
        self._vacuous: dict[TensorId, CaseWarning | None] = {}
        self._narrow_ranges: list[CaseWarning] | None = None

    def masks(self) -> Arrays:
        """The elements that need not be written, for each output that has some."""
        masks = {key: mask for key, golden in self.goldens.items() if (mask := mask_of(golden)) is not None}
        return masks | {
            TensorId(name, rank): np.ones(self._outputs[name].shape, bool)
            for name, rule in self._problem.rules.items()
            if rule.name == "none"
            for rank in self._problem.rank_ids
        }

    def compare(self, outputs: Arrays, functions: Mapping[str, Function], timeout_s: float) -> Comparison:
        problem = self._problem
        if self._reruns:
            self._reruns.allow_time(timeout_s)
        judgements = {
            key: self._judge(key, got) for key, got in outputs.items() if problem.rules[key.name].needs_golden
        }
        mismatches = [f"{key}: {found.message}" for key, found in judgements.items() if not found.passed]
        if mismatches and self._golden_type != "native" and self._reruns and self._reruns.asks_about_dtypes:
            mismatches[0] += f"\n{_WIDENED.format(self._golden_type)}"
        if judgements:
            accuracy = _accuracy(problem, self._golden_type, judgements)
        else:
            accuracy = Accuracy(golden=self._golden_type, rule="function")
        for reference in problem.check_functions:
            function = functions[reference]
            if text := call_check_function(
                function, problem, self._golden_type, self._inputs | outputs, self.goldens
            ):
                accuracy = accuracy if mismatches else replace(accuracy, rule="function")
                mismatches.append(text)
        return Comparison(accuracy, tuple(mismatches), () if mismatches else self._warnings(judgements))

    def _judge(self, key: TensorId, got: Array) -> Judgement:
        dtype, reruns = self._outputs[key.name].dtype, self._reruns
        inputs = {name: array for (name, rank), array in self._inputs.items() if rank == key.rank}
        allowances = self._allowances(key, dtype)
        try:
            found = judge(got, self.goldens[key], dtype, self._problem.rules[key.name], inputs, allowances)
        except ValueError as error:
            raise CaseError("golden", f"{key}: {error}") from None
        if found.passed or not (reruns and reruns.trouble):
            return found
        note = f"the golden could not be run again to measure honest error: {reruns.trouble}"
        return replace(found, message=f"{found.message}\n{note}")

    def _allowances(self, key: TensorId, dtype: DType) -> Iterator[Allowance]:
        if self._reruns is None or not self._reruns.have_room():
            return
        self._honest_error = self._honest_error or self._reruns.honest_error()
        try:
            yield from self._honest_error.allowances(key, dtype)
        except MemoryError:
            self._reruns.trouble = NO_MEMORY

    def _warnings(self, judgements: Mapping[TensorId, Judgement]) -> tuple[CaseWarning, ...]:
        if self._narrow_ranges is None:
            self._narrow_ranges = list(islice(narrow_ranges(self._problem, self._reruns), _MOST_PER_WARNING))
        doubts = (
            CaseWarning(name, f"{key}: {cause}")
            for key, found in judgements.items()
            for name, cause in found.doubts.items()
        )
        first = (islice(each, _MOST_PER_WARNING) for each in (self._vacuous_outputs(judgements), doubts))
        return tuple(dict.fromkeys(chain(*first, self._narrow_ranges)))

    def _vacuous_outputs(self, judgements: Mapping[TensorId, Judgement]) -> Iterator[CaseWarning]:
        for key, found in judgements.items():
            if found.constant is not None and key not in self._vacuous:
                self._vacuous[key] = vacuous(self._problem, key, self._outputs[key.name], found, self._reruns)
            if found.constant is not None and (warning := self._vacuous[key]):
                yield warning


def _accuracy(problem: Problem, golden_type: str, judgements: Mapping[TensorId, Judgement]) -> Accuracy:
    """Each error is the largest over the outputs."""
    worst = max(judgements, key=lambda key: (not judgements[key].passed, _severity(judgements[key])))

    def largest(metric: str) -> float | None:
        values = [getattr(each, metric) for each in judgements.values()]
        return max((value for value in values if value is not None), default=None)

    return Accuracy(
        golden=golden_type,
        rule=problem.rules[worst.name].name,
        mismatches=sum(each.mismatches for each in judgements.values()),
        worst_output=str(worst),
        worst_index=judgements[worst].worst_index,
        wrong_map=judgements[worst].wrong_map,
        **{metric: largest(metric) for metric in _METRICS},
    )


def _severity(judgement: Judgement) -> float:
    used = judgement.tolerance_used or 0.0
    return math.inf if math.isnan(used) else used
