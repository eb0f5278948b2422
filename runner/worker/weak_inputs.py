"""Warnings for a pass that proves little because of its inputs, with the inputs that would prove more."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from runner.cases.problem import Problem
from runner.cases.tensors import Fill, Tensor, TensorId, members
from runner.check.judge import Judgement, constant_passes, judge
from runner.check.rules import Rule
from runner.results.case_warning import CaseWarning
from runner.tensors.convert import as_numeric, narrow
from runner.tensors.limits import telling_range
from runner.worker.reruns import Reruns

# Some constant fits any lone sum, and a few elements may agree by chance. It must then fit new data too.
_FEW_ELEMENTS = 8
_NEW_DATA = 3
_MANY_TERMS = 64  # for each element; fewer do not settle on one value
_MOST_ELEMENTS = 1 << 22  # of the inputs, for advice to be tried out
# Tails for a maximum, small values for what saturates, and positive ones for a logarithm.
_FILLS = {
    "init: normal": Fill("normal", (0, 1)),
    "init: normal, std: 10": Fill("normal", (0, 10)),
    "range: [-0.1, 0.1]": Fill("uniform", (-0.1, 0.1)),
    "range: [0.1, 10]": Fill("uniform", (0.1, 10)),
    "init: normal, std: 100": Fill("normal", (0, 100)),
}


def vacuous(
    problem: Problem, key: TensorId, output: Tensor, found: Judgement, reruns: Reruns | None
) -> CaseWarning | None:
    constant, rule = found.constant, problem.rules[key.name]
    if constant is None:
        return None
    is_few = found.judged < _FEW_ELEMENTS
    may_be_chance = is_few and not (reruns and _is_reduced(found, reruns))
    if math.isnan(constant):
        finding = "the golden is all NaN" if found.judged else "every element is masked"
    elif constant == 0:
        finding = "zeros would pass too"
    elif may_be_chance or not problem.inputs:  # an op without inputs may well fill its output
        return None
    else:
        if is_few and reruns and not _fits_new_data(constant, key, output, rule, reruns):
            return None
        finding = f"the constant {constant:.4g} would pass too"
    advice = (
        _better_fill(key, output, rule, reruns) if reruns and found.judged and not may_be_chance else None
    )
    advice = advice or "Give the inputs other values or a larger shape, or tighten the rule"
    return CaseWarning("vacuous", f"{key}: {finding}. {advice}.")


def _is_reduced(found: Judgement, reruns: Reruns) -> bool:
    return sum(math.prod(tensor.shape) for tensor in reruns.taken) >= _MANY_TERMS * found.judged


def _fits_new_data(
    constant: float,
    key: TensorId,
    output: Tensor,
    rule: Rule,
    reruns: Reruns,
    fills: dict[str, Fill] | None = None,
) -> bool:
    others = (reruns.on_new_data(1 + number, fills) for number in range(_NEW_DATA))
    return all(each and constant_passes(constant, each[key], output.dtype, rule) for each in others)


def _better_fill(key: TensorId, output: Tensor, rule: Rule, reruns: Reruns) -> str | None:
    owners = dict.fromkeys(tensor.owner for tensor in reruns.taken)
    drawn = [each.name for each in owners if each.dtype.kind == "float" and _is_drawn(each)]
    if not drawn:
        return None
    names = ", ".join(dict.fromkeys(name.partition("[")[0] for name in drawn))
    if sum(array.size for array in reruns.inputs.values()) > _MOST_ELEMENTS:
        return f"Try `init: normal, std: 10` for {names}, or tighten the rule"
    for text, fill in _FILLS.items():
        if _tells_more(dict.fromkeys(drawn, fill), key, output, rule, reruns):
            return f"With `{text}` for {names}, no constant would"
    return f"No other range of {names} that was tried helps: change the shape, or tighten the rule"


def _tells_more(fills: dict[str, Fill], key: TensorId, output: Tensor, rule: Rule, reruns: Reruns) -> bool:
    """Whether the golden of such inputs fits the output's dtype, and no constant passes it."""
    if (goldens := reruns.on_new_data(0, fills)) is None:
        return False
    try:
        perfect = narrow(np.ma.filled(goldens[key], 0), output.dtype)
        found = judge(perfect, goldens[key], output.dtype, rule)
    except ValueError:
        return False
    if not np.isfinite(perfect).all():
        return False
    if found.constant is None or found.judged >= _FEW_ELEMENTS:
        return found.constant is None
    return not _fits_new_data(found.constant, key, output, rule, reruns, fills)


def _is_drawn(tensor: Tensor) -> bool:
    return tensor.fill is not None and tensor.fill.kind in ("uniform", "normal")


def narrow_ranges(problem: Problem, reruns: Reruns | None) -> Iterator[CaseWarning]:
    for tensor in members(problem.inputs):
        if tensor.fill is None or not tensor.fill.by_default or not tensor.nbytes:
            continue
        if tensor.dtype.kind in ("int", "uint") and not (reruns and _is_a_flag(tensor, reruns)):
            name, (low, high) = tensor.name.partition("[")[0], telling_range(tensor.dtype)
            held = "-1, 0 and 1" if tensor.dtype.kind == "int" else "0 and 1"
            yield CaseWarning(
                "narrow_range",
                f"{name} ({tensor.dtype.name}) has no `range`, so it holds only {held}. "
                f"Give it one, such as [{low}, {high}].",
            )


def _is_a_flag(tensor: Tensor, reruns: Reruns) -> bool:
    """Whether the golden looks only at the signs of its values, so that larger ones would show nothing."""
    users = {each.name for each in reruns.taken if each.owner is tensor}
    if not users:
        return True
    own = {key: array for key, array in reruns.inputs.items() if key.name in users}
    larger = {key: (array.astype(np.int8) * 7).astype(array.dtype) for key, array in own.items()}
    before, after = reruns.on({}), reruns.on(larger)
    if before is None or after is None or not any(array.any() for array in own.values()):
        return False
    pairs = ((as_numeric(before[key], real=False), as_numeric(after[key], real=False)) for key in before)
    return all(np.array_equal(old, new, equal_nan=True) for old, new in pairs)
