"""The order in which cases run, and which of them stay together on one device."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

from runner.cases.sharing import data_id
from runner.sweep.inspection import InspectedCase

# A machine's slow spells last seconds, so a case's rounds lie apart, with those of other problems between.
# A row is stored only after its last round, so this is also how much a kill can cost.
PROBLEMS_PER_ROUND = 8


def batches(cases: Sequence[InspectedCase], devices: int) -> Iterator[list[InspectedCase]]:
    """The cases of a problem follow each other, also across jobs, so that its golden is computed once.

    Impls that are to be compared stay on one device, and take their rounds in turn.
    """
    problems = defaultdict(list)
    for each in cases:
        problems[data_id(each.job, each.case)].append(each)
    for has_rounds, group in itertools.groupby(problems.values(), _has_rounds):
        own = list(group)
        if has_rounds:
            size = min(PROBLEMS_PER_ROUND, max(len(own) // devices, 1))
            for start in range(0, len(own), size):
                yield list(itertools.chain.from_iterable(own[start : start + size]))
            continue
        for problem in own:
            # Impls take each trial in turn, so that its golden too is computed once.
            together = any(each.job.settings.baseline is not None or each.trials > 1 for each in problem)
            yield from [problem] if together else ([each] for each in problem)


def _has_rounds(problem: Sequence[InspectedCase]) -> bool:
    return any(each.job.settings.timing.rounds > 1 for each in problem)
