"""Finds a kernel that remembers: gives it new inputs at the old addresses, and sees if its outputs follow.

That needs no golden. The outputs are judged against a second one where it leaves a doubt.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from runner.cases.problem import Problem
from runner.cases.tensors import Tensor, members
from runner.check.poison import same_bytes
from runner.worker.bound_case import Launchable
from runner.worker.buffers import Violation
from runner.worker.functions import Function
from runner.worker.hazards import HazardWatch
from runner.worker.inputs import Arrays

_MOST_GROUPS = 4  # each costs a launch
# By an element's bytes: the share of an output's elements, zeros aside, that chance may leave as they were.
_KEPT_BY_CHANCE = {1: 1 / 8, 2: 1 / 32}


def changed_inputs(
    problem: Problem, functions: Mapping[str, Function], old: Arrays, new: Arrays
) -> list[Arrays]:
    """The new inputs in groups, each of which may replace the old ones while the rest stay.

    What users' functions make may belong together, and with the inputs that they take.
    """
    tensors = {tensor.name: tensor for tensor in members(problem.inputs)}
    fills = [functions[tensor.fill_function] for tensor in tensors.values() if tensor.fill_function]
    tied = {
        _listed_as(tensor.owner)
        for tensor in tensors.values()
        if tensor.fill_function or any(fill.takes(_listed_as(tensor)) for fill in fills)
    }
    groups: dict[str, Arrays] = defaultdict(dict)
    for key, array in new.items():
        owner = tensors[key.name].owner
        before, after = (data[key._replace(name=owner.name)] for data in (old, new))
        if before is not after and not same_bytes(*map(np.ascontiguousarray, (before, after))):
            groups["" if _listed_as(owner) in tied else _listed_as(owner)][key] = array
    found = list(groups.values())
    rest = {key: array for group in found[_MOST_GROUPS - 1 :] for key, array in group.items()}
    return [*found[: _MOST_GROUPS - 1], *[rest] * bool(rest)]


def _listed_as(tensor: Tensor) -> str:
    return tensor.name.partition("[")[0]


@dataclass(frozen=True)
class Reaction:
    """What the launches with new inputs showed."""

    violation: Violation | None
    ignored: list[str]  # the inputs whose change was not seen in any output
    is_doubtful: bool


def try_new_inputs(
    bound: Launchable,
    watch: HazardWatch,
    inputs: Arrays,
    groups: Sequence[Arrays],
    renew: Callable[[Arrays], None],
) -> Reaction:
    """One group at a time, since a kernel may remember only its weights. `renew` puts inputs in place."""
    first = latest = bound.peek()
    ignored: list[str] = []
    for group in groups:
        renew(inputs := inputs | group)
        if violation := watch.prepare(bound):
            return Reaction(violation, [], is_doubtful=True)
        bound.launch_unchecked()
        before, latest = latest, bound.peek()
        if all(before[key].tobytes() == latest[key].tobytes() for key in latest):
            ignored += dict.fromkeys(key.name for key in group)
    kept = any(
        np.count_nonzero((first[key] == now) & (now != 0))
        > _KEPT_BY_CHANCE.get(now.itemsize, 0) * np.count_nonzero(now)
        for key, now in latest.items()
        if now.shape == first[key].shape  # else `setup` has moved it
    )
    together = any(len(group) > 1 for group in groups)  # the outputs may have followed only one of them
    return Reaction(watch.after_timing() or bound.find_overrun(), ignored, kept or together or bool(ignored))
