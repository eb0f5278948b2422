"""Calls a user's `check.function`, and reads its answer."""

from __future__ import annotations

from typing import Any

from runner.cases.problem import Problem
from runner.cases.sharing import COMPUTED_GOLDENS
from runner.cases.tensors import TensorId, TensorOrList
from runner.dtypes import DType
from runner.errors import CaseError
from runner.loops import Array
from runner.tensors.convert import narrow
from runner.worker.functions import Function
from runner.worker.host_memory import memory_limit
from runner.worker.inputs import Arrays, arguments_for, stacked
from runner.worker.user_errors import frames_of

_LONGEST_TEXT = 2000
_ANSWERS = "Return None or True to pass, and False or a text to fail."


def call_check_function(
    function: Function, problem: Problem, golden_type: str, tensors: Arrays, goldens: Arrays
) -> str | None:
    """What is wrong, if anything. The function gets its own copies, widened as the golden's are.

    One in PyTorch gets all in the tensors' own dtypes, from which `assert_close` takes its tolerances.
    """
    is_torch = function.arrays == "torch"

    def golden_of(entry: TensorOrList) -> Any:
        if isinstance(entry, list):
            return [golden_of(each) for each in entry]
        known = entry is not None and TensorId(entry.name, problem.rank_ids[0]) in goldens
        if entry is None or not known:
            return None
        golden = stacked(problem, goldens, entry.name).copy()
        return _in_own_dtype(golden, entry.dtype) if is_torch else golden

    kind = "native" if is_torch else golden_type if golden_type in COMPUTED_GOLDENS else "fp64"
    entries = {**problem.inputs, **problem.outputs}
    offered = {
        **problem.own_values(),
        **arguments_for(function, entries, lambda name: stacked(problem, tensors, name), kind),
    }
    if function.takes("golden") and "golden" not in offered and golden_type != "none":
        offered["golden"] = {name: golden_of(entry) for name, entry in problem.outputs.items()}
    try:
        with memory_limit():
            answer = function.call("golden", offered, lets_out=(AssertionError,))
    except AssertionError as error:
        answer = _failed_assertion(error)
    if answer is None:
        return None
    if isinstance(answer, str):
        text = answer.strip() or "it returned an empty text"
        return f"{function.reference}: {text[:_LONGEST_TEXT]}{'...' * (len(text) > _LONGEST_TEXT)}"
    return None if _truth(answer, function.reference) else f"{function.reference} returned False"


def _in_own_dtype(golden: Array, dtype: DType) -> Array:
    """The golden of integers stays as it is if it has fractions, or does not fit."""
    try:
        return narrow(golden, dtype)
    except ValueError:
        return golden


def _failed_assertion(error: AssertionError) -> str:
    own = next(iter(frames_of(error)), None)
    place = f"line {own.lineno}" if own else "an assertion"
    return f"{place}: {str(error).strip() or (own and own.line) or 'failed'}"


def _truth(answer: Any, reference: str) -> bool:
    """numpy's and torch's booleans count. A number does not, since 0 may mean "no error" or "wrong"."""
    if getattr(answer, "shape", ()) != ():
        raise CaseError("golden", f"{reference} returned an array. Reduce it with .all(). {_ANSWERS}")
    truth = answer.item() if hasattr(answer, "item") else answer
    if not isinstance(truth, bool):
        raise CaseError("golden", f"{reference} returned {type(truth).__name__}. {_ANSWERS}")
    return truth
