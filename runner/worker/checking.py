"""The checked launches of a case, and the verdict on them."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from runner.cases.problem import Problem
from runner.cases.tensors import members
from runner.check.poison import Poison, find_unwritten, holds_poison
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
_IN_TURN = (Poison.NAN, Poison.HIGH, Poison.LOW)
_CAUSES = "The kernel may add to its output, read scratch before writing it, or read outside an input."
_FOLLOWS_POISON = f"The poison shows in the result, and another launch gave other values. {_CAUSES}"


class Checker:
    """Each launch starts from another poison than the one before, so each must write everything."""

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
        self._has_function = bool(problem.check_functions)  # which sees the masked elements too
        self._dtypes = {tensor.name: tensor.dtype for tensor in members(problem.outputs)}
        masked = {each.name for each in masks}
        self._wholly_judged = {
            tensor.owner.name
            for tensor in members(problem.outputs)
            if problem.is_judged(tensor) and tensor.name not in masked and not problem.slack_bytes
        }
        self._follows_poison = False  # where the judged launch left the poison, the next gave other values
        self.written = Written({}, {}, {})  # by the judged launch

    def first(self) -> Outcome:
        if violation := self._watch.prepare(self._bound):
            return failure(violation, Accuracy())
        violation = self._launch(Poison.NAN)
        self.written = self._bound.read()
        outcome = self._verdict(violation, Poison.NAN)
        warnings = self._bound.warnings() if outcome.reason != "overrun" else []
        return replace(outcome, warnings=(*outcome.warnings, *warnings))

    def after_timing(self, earlier: Outcome) -> Outcome:
        """Judges what the timed launches left. What they did to an input stays for `later` to find."""
        violation = self._watch.after_timing() or self._bound.find_overrun()
        return self._confirm(earlier, violation, Poison.NAN, "a timed one was not.")

    def later(self, outcome: Outcome, launches: int, restart_timeout: Callable[[], None]) -> Outcome:
        """`launches` counts the first too. Every poison has its turn, however few are asked for."""
        poisons = itertools.islice(itertools.cycle(_IN_TURN), 1, max(launches, len(_IN_TURN)))
        for number, poison in enumerate(poisons, 2):
            if number > 2:
                restart_timeout()
            which = "a later one was not." + f" It was number {number} of {launches}." * (
                number > len(_IN_TURN)
            )
            outcome = self._confirm(outcome, self._launch(poison), poison, which)
            if outcome.reason == "mismatch" and number <= len(_IN_TURN):
                hint = f"It found {poison.value} in unwritten memory, not NaN."
                hint += f" {_CAUSES}" * (not self._follows_poison)
                return replace(outcome, message=f"{outcome.message} {hint}")
            if outcome.status == "fail":
                break
        return outcome

    def _launch(self, poison: Poison) -> Violation | None:
        return self._watch.launch_checked(self._bound, poison, self._wholly_judged)

    def _confirm(self, earlier: Outcome, violation: Violation | None, poison: Poison, which: str) -> Outcome:
        """Outputs that repeat bit for bit need no second judgement."""
        if violation is None and self._bound.still_holds(self.written):
            return earlier
        before, self.written = self.written.outputs, self._bound.read()
        differs = any(
            _differ(before[key], got, self._masks.get(key)) for key, got in self.written.outputs.items()
        )
        if violation is None and not differs and not self._has_function:
            return earlier
        outcome = self._verdict(violation, poison)
        if outcome.status == "fail":
            return replace(outcome, message=f"{outcome.message}\nThe first launch was right; {which}")
        return replace(earlier, warnings=(*earlier.warnings, *[CaseWarning("nondeterministic")] * differs))

    def as_it_is(self) -> Outcome:
        """Judges what an unchecked launch left."""
        self.written = self._bound.read()
        return self._verdict(None, None)

    def _verdict(self, violation: Violation | None, poison: Poison | None) -> Outcome:
        compared = self._compare(self.written.outputs)
        if violation := violation or (self._try_other_poison(poison, compared) if poison else None):
            return failure(violation, compared.accuracy)
        if compared.mismatches:
            lines = [*compared.mismatches[:_MOST_MESSAGES], *[_FOLLOWS_POISON] * self._follows_poison]
            return failure(Violation("mismatch", "\n".join(lines)), compared.accuracy)
        status: Status = "unchecked" if compared.accuracy.rule is None else "pass"
        return Outcome(status, warnings=compared.warnings, accuracy=compared.accuracy)

    def _may_add_to_poison(self, compared: Comparison) -> bool:
        """An integer's first poison is -1, so a sum that starts from it looks like a wrong rounding."""
        has_integers = any(self._dtypes[key.name].kind in ("int", "uint") for key in self.written.poisoned)
        is_off_by_one = bool(compared.mismatches) and compared.accuracy.max_abs_err == 1
        return has_integers and is_off_by_one

    def _try_other_poison(self, poison: Poison, compared: Comparison) -> Violation | None:
        """A kernel may compute the poison's very value, so a suspect is tried again with another poison."""
        poisoned = self.written.poisoned
        suspects = {
            key: got
            for key, got in self.written.outputs.items()
            if key in poisoned
            and holds_poison(got, self._dtypes[key.name], poison.byte(poisoned[key]), self._masks.get(key))
        }
        may_add = poison is Poison.NAN and self._may_add_to_poison(compared)
        watched = self.written.outputs if may_add else suspects
        self._follows_poison = False
        if not watched:
            return None
        other = Poison.SMALL if poison is Poison.NAN else Poison.NAN
        if violation := self._launch(other):
            return violation
        again = self._bound.read().outputs
        for key, got in suspects.items():
            mask, dtype = self._masks.get(key), self._dtypes[key.name]
            first, second = poison.byte(poisoned[key]), other.byte(poisoned[key])
            if unwritten := find_unwritten(got, first, again[key], second, dtype, mask):
                return Violation("unwritten", f"{key}: {unwritten.message}")
        self._follows_poison = any(
            _differ(got, again[key], self._masks.get(key)) for key, got in watched.items()
        )
        return None


def failure(violation: Violation, accuracy: Accuracy) -> Outcome:
    """An overrun may have reached past the guards, into memory that the next case would use."""
    faulted = violation.reason == "overrun"
    return Outcome("fail", violation.reason, message=violation.message, accuracy=accuracy, faulted=faulted)


def _differ(first: Array, second: Array, ignored: Array | None) -> bool:
    bits = f"V{first.itemsize}" if first.dtype.kind == "c" else f"u{first.itemsize}"
    changed = first.view(bits) != second.view(bits)
    return bool(np.any(changed if ignored is None else changed & ~ignored))
