"""Further runs of a problem's golden, on other inputs than the kernel got."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from runner.cases.tensors import Fill, Tensor, TensorId, TensorOrList, members
from runner.check.honest_error import HonestError
from runner.errors import CaseError
from runner.loops import Array
from runner.worker.golden import Golden
from runner.worker.host_memory import available_host_bytes
from runner.worker.inputs import Arrays, Filler

_SHARE_OF_TIMEOUT = 0.4  # that reruns may take, so that they cannot cost a case its verdict

_COPIES = {"input": 3, "output": 9}  # in fp64, that measuring honest error holds at once
NO_MEMORY = "the host has too little memory"


class Reruns:
    """`filler` made `inputs`. The golden has just run on them."""

    def __init__(self, filler: Filler, inputs: Arrays, golden: Golden) -> None:
        self.problem = filler.problem
        self.inputs = inputs
        self.trouble: str | None = None  # why a run since `allow_time` gave nothing
        self._filler = filler
        self._golden = golden
        self._seconds = golden.seconds
        self._deadline = 0.0

    def allow_time(self, timeout_s: float) -> None:
        self._deadline, self.trouble = time.monotonic() + _SHARE_OF_TIMEOUT * timeout_s, None

    @cached_property
    def taken(self) -> list[Tensor]:
        """The inputs that the golden depends on."""
        named = {
            name: entry for name, entry in self.problem.inputs.items() if self._golden.function.takes(name)
        }
        return list(members(named))

    @property
    def asks_about_dtypes(self) -> bool:
        """Whether the golden seems to use a float type's limits or bits, which widening changes."""
        code = getattr(self._golden.function.body, "__code__", None)
        names = set(code.co_names if code else ())
        return "finfo" in names or ("view" in names and bool(names & {"int16", "int32", "uint16", "uint32"}))

    def have_room(self) -> bool:
        tensors = [*self.taken, *members(self.problem.outputs)]
        elements = len(self.problem.rank_ids) * sum(
            _COPIES[each.role] * math.prod(each.shape) for each in tensors
        )
        if 8 * elements > available_host_bytes():
            self.trouble = NO_MEMORY
        return self.trouble != NO_MEMORY

    def honest_error(self) -> HonestError[TensorId]:
        names = {tensor.name for tensor in self.taken}
        return HonestError(self.on, {key: array for key, array in self.inputs.items() if key.name in names})

    def on(self, inputs: Mapping[TensorId, Array]) -> Arrays | None:
        """None if the golden fails on them, or if time is up."""
        if time.monotonic() + self._seconds > self._deadline:
            self.trouble = "it is too slow for timeout_s"
            return None
        try:
            with np.errstate(all="ignore"):
                return self._golden.compute({**self.inputs, **inputs}, "fp64")
        except CaseError as error:
            self.trouble = error.message
        except MemoryError:
            self.trouble = NO_MEMORY
        return None

    def on_new_data(self, number: int, fills: Mapping[str, Fill] | None = None) -> Arrays | None:
        """`fills` replace the fills of the inputs so named. None also if the data comes out the same."""

        def refilled(tensor: Tensor) -> Tensor:
            return replace(tensor, fill=(fills or {}).get(tensor.name, tensor.fill))

        def entry(old: TensorOrList) -> TensorOrList:
            return [refilled(each) for each in old] if isinstance(old, list) else old and refilled(old)

        problem = replace(
            self.problem, inputs={name: entry(old) for name, old in self.problem.inputs.items()}
        )
        try:
            inputs = replace(
                self._filler, problem=problem, labels=(*self._filler.labels, "rerun", number)
            ).inputs()
        except (CaseError, MemoryError):
            return None
        if all(np.array_equal(array, self.inputs[key]) for key, array in inputs.items()):
            return None
        return self.on(inputs)
