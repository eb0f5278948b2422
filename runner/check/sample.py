"""A few of an output's elements beside the golden's, for questions that must cost a pass next to nothing."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from runner import loops
from runner.check.tally import Pair
from runner.loops import Array

_SIZE = 1024
FEWEST = 12  # elements that must agree for a warning, which chance does once in 4,096 times


class Sample(NamedTuple):
    """Judged elements that are finite on both sides, in fp64."""

    got: Array
    golden: Array
    rounded: Array  # the golden, rounded to the output's dtype
    lowest: float  # of the golden
    highest: float
    exact_count: int  # of the golden's values, how many the dtype holds
    off_count: int  # of the output's, how many are not the rounded golden
    one_sided: bool  # most of those are too high, too low, or too near zero
    lean: float  # the larger of the mean errors upward and outward, over the golden's mean magnitude

    @classmethod
    def of(cls, pair: Pair) -> Sample:
        values, found = np.empty((3, _SIZE)), loops.new("sampled*")
        loops.call("sample", *pair.views, _SIZE, loops.doubles(values), found)
        got, golden, rounded = values[0, : found.count], values[1, : found.count], values[2, : found.count]
        return cls(
            got,
            golden,
            rounded,
            found.lowest,
            found.highest,
            found.exact,
            found.off,
            bool(found.one_sided),
            found.lean,
        )

    def distinct(self) -> Sample:
        """One element for each value of the golden."""
        golden, kept = np.unique(self.golden, return_index=True)
        got, rounded = self.got[kept], self.rounded[kept]
        off_count = int(np.count_nonzero(got != rounded))
        return self._replace(got=got, golden=golden, rounded=rounded, off_count=off_count)
