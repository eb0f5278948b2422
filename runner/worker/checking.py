"""The checked launches of a case, and the verdict on them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from runner.cases.problem import Problem
from runner.cases.tensors import members
from runner.check.poison import POISONS, find_unwritten, holds_poison
from runner.loops import Array
from runner.results.case_warning import CaseWarning
from runner.results.row import Accuracy, Status
from runner.worker.bound_case import Launchable, Written
from runner.worker.buffers import Violation
from runner.worker.hazards import HazardWatch
from runner.worker.inputs import Arrays
from runner.worker.judging import Comparison
from runner.worker.outcome import Outcome

_MOST_MESSAGES = 3
_FOLLOWS_POISON = (
    "The poison shows in the result, and another launch gave other values. The kernel may add to its "
    "output, read scratch before writing it, or read outside an input."
)


class Checker:
    """The first launch starts from one poison and the last from the other, so both must write everything."""

    def __init__(
        self,
        bound: Launchable,
        watch: HazardWatch,
        problem: Problem,
        masks: Arrays,
        compare: Callable[[Arrays], Comparison],
    ) -> None:
        self._watch = watch
        self._bound = bound
        self._masks = masks
        self._compare = compare
        self._dtypes = {tensor.name: tensor.dtype for tensor in members(problem.outputs)}
        self._follows_poison = False  # where the judged launch left the poison, the next gave other values
        self.written = Written({}, {}, frozenset())  # by the judged launch

    def first(self) -> Outcome:
        if violation := self._watch.prepare(self._bound):
            return _failure(violation, Accuracy())
        return self._verdict(self._launch(POISONS[0]), *POISONS)

    def after_timing(self, earlier: Outcome) -> Outcome:
        """Judges what the timed launches left. What they did to an input stays for `last` to find."""
        return self._confirm(
            earlier, self._watch.after_timing() or self._bound.find_overrun(), POISONS, "a timed one"
        )

    def last(self, earlier: Outcome) -> Outcome:
        return self._confirm(earlier, self._launch(POISONS[1]), POISONS[::-1], "a later one")

    def _launch(self, poison: int) -> Violation | None:
        return self._watch.launch_checked(self._bound, poison)

    def _confirm(
        self, earlier: Outcome, violation: Violation | None, poisons: Sequence[int], which: str
    ) -> Outcome:
        """Outputs that repeat bit for bit need no second judgement."""
        if violation is None and self._bound.still_holds(self.written):
            return earlier
        before = self.written.outputs
        outcome = self._verdict(violation, *poisons)
        if outcome.status == "fail":
            return replace(
                outcome, message=f"{outcome.message}\nThe first launch was right; {which} was not."
            )
        differs = any(
            _differ(before[key], got, self._masks.get(key)) for key, got in self.written.outputs.items()
        )
        return replace(earlier, warnings=earlier.warnings + (CaseWarning("nondeterministic"),) * differs)

    def _verdict(self, violation: Violation | None, poison: int, other_poison: int) -> Outcome:
        self.written = self._bound.read()
        compared = self._compare(self.written.outputs)
        if violation := violation or self._find_unwritten(poison, other_poison):
            return _failure(violation, compared.accuracy)
        if compared.mismatches:
            lines = [*compared.mismatches[:_MOST_MESSAGES], *[_FOLLOWS_POISON] * self._follows_poison]
            return _failure(Violation("mismatch", "\n".join(lines)), compared.accuracy)
        status: Status = "unchecked" if compared.accuracy.rule is None else "pass"
        return Outcome(status, warnings=compared.warnings, accuracy=compared.accuracy)

    def _find_unwritten(self, poison: int, other_poison: int) -> Violation | None:
        """A kernel may compute the poison's very value, so a suspect is tried again with the other poison."""
        suspects = {
            key: got
            for key, got in self.written.outputs.items()
            if key in self.written.poisoned
            and holds_poison(got, self._dtypes[key.name], poison, self._masks.get(key))
        }
        self._follows_poison = False
        if not suspects:
            return None
        if violation := self._launch(other_poison):
            return violation
        again = self._bound.read().outputs
        for key, got in suspects.items():
            mask = self._masks.get(key)
            if unwritten := find_unwritten(
                got, poison, again[key], other_poison, self._dtypes[key.name], mask
            ):
                return Violation("unwritten", f"{key}: {unwritten.message}")
            self._follows_poison |= _differ(got, again[key], mask)
        return None


def _failure(violation: Violation, accuracy: Accuracy) -> Outcome:
    """An overrun may have reached past the guards, into memory that the next case would use."""
    faulted = violation.reason == "overrun"
    return Outcome("fail", violation.reason, message=violation.message, accuracy=accuracy, faulted=faulted)


def _differ(first: Array, second: Array, ignored: Array | None) -> bool:
    bits = f"V{first.itemsize}" if first.dtype.kind == "c" else f"u{first.itemsize}"
    changed = first.view(bits) != second.view(bits)
    return bool(np.any(changed if ignored is None else changed & ~ignored))
