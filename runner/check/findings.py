"""Settles the tolerance that a criterion and a golden imply, and counts what misses it."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from runner.check.honest_error import Allowance
from runner.check.rules import Bound, Criterion
from runner.check.tally import Factors, Pair, Tally
from runner.loops import Array
from runner.tensors.convert import widen

# An error of so many times the output's largest allowance will not be explained by a better estimate.
_HOPELESS = 32
_MOST_WIDENING = 4  # of the tolerance, for intermediates in 16 bits


@dataclass(frozen=True)
class Findings:
    criterion: Criterion
    bound: Bound | None  # the criterion's, with what the golden adds to it
    factors: Factors | None
    main: Tally
    capped: Tally | None = None
    needs_half_steps: bool = False  # it passes only with the error of intermediates in 16 bits

    @property
    def mean_rel(self) -> float:
        return self.main.sum_rel / self.main.judged

    @property
    def rmse(self) -> float:
        """Kept within what the largest error implies, as the squares of extreme errors leave fp64's range."""
        main = self.main
        rmse = math.sqrt(main.sum_squares / main.judged)
        return min(max(rmse, main.max_abs / math.sqrt(main.judged)), main.max_abs)

    @property
    def norm_used(self) -> float | None:
        """Under the norm rule, the error's norm over the most that is allowed."""
        if self.criterion.norm_rtol is None or self.bound is None:
            return None
        norm = self.rmse * math.sqrt(self.main.judged)
        return norm and (norm / self.bound.least if self.bound.least else math.inf)

    @property
    def allowed_outliers(self) -> float:
        return round(self.criterion.outlier_share * self.main.judged, 6)  # 0.29 * 100 is below 29

    @property
    def too_many(self) -> bool:
        return self.main.mismatches > self.allowed_outliers

    @property
    def past_cap(self) -> bool:
        return self.capped is not None and self.capped.mismatches > 0

    @property
    def passed(self) -> bool:
        if self.too_many or self.past_cap or (self.norm_used or 0) > 1:
            return False
        return math.isinf(self.criterion.mean_rel_limit) or self.mean_rel < self.criterion.mean_rel_limit

    def would_pass(self, pair: Pair) -> bool:
        """Whether another output meets the same tolerances."""
        cap = self.criterion.cap
        return replace(
            self, main=pair.tally(self.bound, self.factors), capped=pair.tally(cap) if cap else None
        ).passed


def examine(pair: Pair, criterion: Criterion, allowances: Iterable[Allowance] = ()) -> Findings:
    bound, cap = criterion.bound, criterion.cap
    if bound and criterion.scale_rtol:
        return _examine_scaled(pair, criterion, bound, allowances)
    if criterion.norm_rtol is not None:  # no element can be off by more than all may be together
        bound = Bound(least=criterion.norm_rtol * pair.norm())
    return Findings(criterion, bound, None, pair.tally(bound), pair.tally(cap) if cap else None)


def _examine_scaled(
    pair: Pair, criterion: Criterion, bound: Bound, allowances: Iterable[Allowance]
) -> Findings:
    """Lines and allowances can only widen the tolerance, so they are measured only if an element needs it."""

    def within(bound: Bound, factors: Factors | None = None) -> Findings:
        return Findings(criterion, bound, factors, pair.tally(bound, factors))

    scale = pair.scale()
    bound = Bound(bound.atol + criterion.scale_rtol * scale, bound.rtol, criterion.line_rtol * scale)
    found = within(bound)
    if found.main.mismatches > found.main.wrong_nans and (factors := pair.line_factors(scale)):
        found = within(bound, factors)
    if not found.too_many or math.isinf(found.main.max_abs):
        return found
    by_lines = bound.least * found.factors[0] * found.factors[1] if found.factors else bound.least
    ones = np.broadcast_to(1.0, pair.got.shape)

    def allowing(least: Array) -> Findings:
        return within(replace(bound, least=1.0), (np.asarray(np.maximum(least, by_lines)), ones))

    for for_sums, reach in allowances:
        found = allowing(for_sums)
        if not found.too_many:
            break
        may_widen = criterion.step_rtol and found.main.worst_score <= _MOST_WIDENING
        if may_widen:
            most = _MOST_WIDENING * (bound.atol + bound.rtol * np.abs(widen(pair.golden, "fp64")))
            widened = allowing(np.fmax(for_sums, np.fmin(criterion.step_rtol * reach, most)))
            if not widened.too_many:
                return replace(widened, needs_half_steps=True)
        elif pair.error_at(found.main.worst or ()) > _HOPELESS * for_sums.max():
            break
    return found
