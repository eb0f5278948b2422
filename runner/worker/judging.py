"""The verdict on all of a case's outputs."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

from runner.cases.problem import Problem
from runner.cases.tensors import TensorId, members
from runner.check.judge import Judgement, judge
from runner.errors import CaseError
from runner.results.case_warning import CaseWarning
from runner.results.row import Accuracy
from runner.worker.inputs import Arrays

_METRICS = ("max_abs_err", "max_rel_err", "mean_rel_err", "rmse", "tolerance_used")


@dataclass(frozen=True)
class Comparison:
    accuracy: Accuracy
    mismatches: tuple[str, ...] = ()  # a message for each output that is wrong
    warnings: tuple[CaseWarning, ...] = ()


def compare_outputs(problem: Problem, golden_type: str, outputs: Arrays, goldens: Arrays) -> Comparison:
    dtypes = {tensor.name: tensor.dtype for tensor in members(problem.outputs)}
    judgements = {}
    for key, got in outputs.items():
        try:
            judgements[key] = judge(got, goldens[key], dtypes[key.name], problem.rules[key.name])
        except ValueError as error:
            raise CaseError("golden", f"{key}: {error}") from None
    return Comparison(
        _accuracy(problem, golden_type, judgements),
        tuple(f"{key}: {found.message}" for key, found in judgements.items() if not found.passed),
        (CaseWarning("vacuous"),) * any(found.vacuous for found in judgements.values()),
    )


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
