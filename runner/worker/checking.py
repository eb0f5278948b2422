"""The checked launches of a case, and the verdict on them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from runner.cases.tensors import Tensor
from runner.check.judge import Judgement, judge
from runner.check.poison import POISONS, find_unwritten, holds_poison
from runner.errors import CaseError
from runner.loops import Array
from runner.tensors.convert import mask_of
from runner.worker.bound_case import Mark, Rig
from runner.worker.buffers import Breach, view_of
from runner.worker.data import Arrays
from runner.worker.outcome import Accuracy, Outcome
from runner.worker.ranks import Team
from runner.worker.resolve import Blueprint

_FOLLOWS_POISON = (
    "The poison shows in the result, and another launch gave other values. The kernel may add to its "
    "output, read scratch before writing it, or read outside an input."
)


@dataclass(frozen=True)
class _Output:
    """One judged tensor on one rank."""

    rank: int
    tensor: Tensor
    label: str
    golden: Array | None

    @property
    def ignored(self) -> Array | None:
        return mask_of(self.golden)


class Checker:
    """The first launch starts from one poison and the last from the other, so both must write everything."""

    def __init__(
        self,
        team: Team,
        rigs: Sequence[Rig],
        blueprint: Blueprint,
        goldens: Sequence[Arrays] | None,
        mark: Mark,
    ) -> None:
        self._team = team
        self._rigs = rigs
        self._blueprint = blueprint
        self._mark = mark
        self._judged = [tensor for tensor in blueprint.tensors if tensor.name in blueprint.problem.rules]
        self._outputs = [
            _Output(
                rank, tensor, self._label(rank, tensor.name), goldens[rank][tensor.name] if goldens else None
            )
            for rank in range(len(rigs))
            for tensor in self._judged
        ]
        self._raw: list[Arrays] = []  # the judged launch's storage, by rank and owner
        self._follows_poison = False  # where that launch left the poison, the next gave other values

    def _label(self, rank: int, text: str) -> str:
        return text if self._blueprint.problem.ranks is None else f"rank {rank}: {text}"

    def outputs(self) -> list[Arrays]:
        """What the judged launch wrote, by rank."""
        return [
            {each.name: view_of(raw[each.owner.name], each) for each in self._judged} for raw in self._raw
        ]

    def first(self) -> Outcome:
        if self._blueprint.program.prepare:
            breach = self._first_breach(self._team.each(lambda rank: self._rigs[rank].prepare(self._mark)))
            if breach:
                return _failure(breach, Accuracy())
        return self._verdict(self._launch(POISONS[0]), *POISONS)

    def after_timing(self, earlier: Outcome) -> Outcome:
        """Judges what the timed launches left. What they did to an input stays for `last` to find."""
        self._mark("check")
        breach = self._first_breach(self._team.each(lambda rank: self._rigs[rank].find_overrun()))
        return self._confirm(earlier, breach, POISONS, "a timed one")

    def last(self, earlier: Outcome) -> Outcome:
        return self._confirm(earlier, self._launch(POISONS[1]), POISONS[::-1], "a later one")

    def _confirm(
        self, earlier: Outcome, breach: Breach | None, poisons: Sequence[int], which: str
    ) -> Outcome:
        """Outputs that repeat bit for bit need no second judgement."""
        if breach is None and all(self._team.each(self._repeats)):
            return earlier
        before = self._raw
        outcome = self._verdict(breach, *poisons)
        if outcome.status == "fail":
            return replace(
                outcome, message=f"{outcome.message}\nThe first launch was right; {which} was not."
            )
        differs = any(
            _differ(self._got(before, each), self._got(self._raw, each), each.ignored)
            for each in self._outputs
        )
        return replace(earlier, warnings=earlier.warnings + ("nondeterministic",) * differs)

    def _launch(self, poison: int) -> Breach | None:
        return self._first_breach(
            self._team.each(lambda rank: self._rigs[rank].launch_checked(poison, self._mark))
        )

    def _first_breach(self, breaches: Sequence[Breach | None]) -> Breach | None:
        found = [
            replace(each, message=self._label(rank, each.message))
            for rank, each in enumerate(breaches)
            if each
        ]
        return min(found, key=lambda breach: breach.reason != "overrun", default=None)

    def _read(self, rank: int) -> Arrays:
        owners = {tensor.owner.name: tensor for tensor in self._judged}
        return {name: self._rigs[rank].memory.content(tensor) for name, tensor in owners.items()}

    def _repeats(self, rank: int) -> bool:
        return all(self._rigs[rank].memory.holds(name, raw) for name, raw in self._raw[rank].items())

    def _got(self, raw: Sequence[Arrays], output: _Output) -> Array:
        return view_of(raw[output.rank][output.tensor.owner.name], output.tensor)

    def _verdict(self, breach: Breach | None, poison: int, other_poison: int) -> Outcome:
        self._raw = self._team.each(self._read)
        judgements = [(each, self._judge(each)) for each in self._outputs if each.golden is not None]
        accuracy = self._summarise(judgements)
        breach = breach or self._find_unwritten(poison, other_poison)
        if breach:
            return _failure(breach, accuracy)
        if messages := [
            f"{output.label}: {found.message}" for output, found in judgements if not found.passed
        ]:
            hint = [_FOLLOWS_POISON] if self._follows_poison else []
            return _failure(Breach("mismatch", "\n".join(messages[:3] + hint)), accuracy)
        vacuous = any(found.vacuous for _, found in judgements)
        return Outcome(
            "pass" if judgements else "unchecked", warnings=("vacuous",) * vacuous, accuracy=accuracy
        )

    def _judge(self, output: _Output) -> Judgement:
        rule = self._blueprint.problem.rules[output.tensor.name]
        try:
            return judge(self._got(self._raw, output), output.golden, output.tensor.dtype, rule)
        except ValueError as error:
            raise CaseError("golden", f"{output.label}: {error}") from None

    def _find_unwritten(self, poison: int, other_poison: int) -> Breach | None:
        """A kernel may compute the poison's very value, so a suspect is tried again with the other poison."""
        suspects = [
            each
            for each in self._outputs
            if self._rigs[each.rank].memory.is_poisoned(each.tensor)
            and holds_poison(self._got(self._raw, each), each.tensor.dtype, poison, each.ignored)
        ]
        self._follows_poison = False
        if not suspects:
            return None
        if breach := self._launch(other_poison):
            return breach
        again = self._team.each(self._read)
        for each in suspects:
            first, second = self._got(self._raw, each), self._got(again, each)
            if unwritten := find_unwritten(
                first, poison, second, other_poison, each.tensor.dtype, each.ignored
            ):
                return Breach("unwritten", f"{each.label}: {unwritten.message}")
            self._follows_poison |= _differ(first, second, each.ignored)
        return None

    def _summarise(self, judgements: Sequence[tuple[_Output, Judgement]]) -> Accuracy:
        """Each error is the largest over the outputs."""
        if not judgements:
            return Accuracy(golden="none")
        worst, found = max(judgements, key=lambda pair: (not pair[1].passed, _severity(pair[1])))

        def largest(metric: str) -> float | None:
            values = [getattr(each, metric) for _, each in judgements]
            return max((value for value in values if value is not None), default=None)

        metrics = ("max_abs_err", "max_rel_err", "mean_rel_err", "rmse", "tolerance_used")
        return Accuracy(
            golden=self._blueprint.golden_type,
            rule=self._blueprint.problem.rules[worst.tensor.name].name,
            mismatches=sum(each.mismatches for _, each in judgements),
            worst_output=worst.label,
            worst_index=found.worst_index,
            **{metric: largest(metric) for metric in metrics},
        )


def _severity(judgement: Judgement) -> float:
    used = judgement.tolerance_used or 0.0
    return math.inf if math.isnan(used) else used


def _failure(breach: Breach, accuracy: Accuracy) -> Outcome:
    """An overrun may have reached past the guards, into memory that the next case would use."""
    return Outcome(
        "fail", breach.reason, message=breach.message, accuracy=accuracy, faulted=breach.reason == "overrun"
    )


def _differ(first: Array, second: Array, ignored: Array | None) -> bool:
    bits = f"u{first.itemsize}"
    changed = first.view(bits) != second.view(bits)
    return bool(np.any(changed if ignored is None else changed & ~ignored))
