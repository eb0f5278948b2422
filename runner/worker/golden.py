"""The outputs that a problem should have: from its golden function, or from files."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from runner.backends.torch_device import TorchDevice
from runner.cases.problem import Problem
from runner.cases.tensors import Tensor, TensorId, members
from runner.errors import CaseError
from runner.tensors.files import read_golden
from runner.worker.functions import Function
from runner.worker.golden_cache import GoldenCache
from runner.worker.host_memory import memory_limit
from runner.worker.inputs import Arrays, arguments_for, shaped, stacked


class Golden:
    """A problem's golden function, on the CPU unless a device is given."""

    def __init__(
        self, problem: Problem, function: Function, device: TorchDevice | None, cache: GoldenCache | None
    ) -> None:
        self.function = function
        self.seconds = 0.0  # that the latest result took, when it was computed
        self._problem = problem
        self._device = device
        self._cache = cache

    def compute(self, inputs: Arrays, kind: str) -> Arrays:
        if self._cache is None:
            return self._run(inputs, kind)
        folder = self._cache.folder_for(self._identity(), kind)
        if found := self._cache.find(folder, inputs):
            goldens, self.seconds = found
            return goldens
        with self._cache.dependencies.of_golden():
            goldens = self._run(inputs, kind)
        self._cache.keep(folder, inputs, goldens, self.seconds)
        return goldens

    def _identity(self) -> list[Any]:
        """All that the result depends on, besides the inputs' values and the files that are read."""
        problem, function = self._problem, self.function
        outputs = [
            (
                each.name,
                each.shape,
                each.dtype.name,
                each.name in problem.rules,
                problem.is_judged(each),
                problem.needs_golden(each),
            )
            for each in members(problem.outputs)
        ]
        code = (function.reference, function.file, function.arrays, type(self._device).__name__)
        return [
            code,
            dict(problem.values),
            problem.ranks,
            list(problem.inputs),
            list(problem.outputs),
            outputs,
        ]

    def _run(self, inputs: Arrays, kind: str) -> Arrays:
        with memory_limit() if self._device is None else _computing_on(self._device):
            function = replace(self.function, device=str(self._device)) if self._device else self.function
            started = time.monotonic()
            goldens = _compute(self._problem, function, inputs, kind)
        self.seconds = time.monotonic() - started
        return goldens


@contextmanager
def _computing_on(device: TorchDevice) -> Iterator[None]:
    """The impl needs the device's memory next."""
    try:
        device.select()
    except CaseError as error:
        raise CaseError("golden", f"check.device: {error}") from None
    device.use_full_precision()
    try:
        yield
    finally:
        with suppress(RuntimeError):  # after a fault, which the golden has reported
            device.release_memory()


def _compute(problem: Problem, golden: Function, inputs: Arrays, kind: str) -> Arrays:
    """The golden of a collective takes and returns a leading axis of ranks."""
    leading = () if problem.ranks is None else (problem.ranks,)
    given = partial(stacked, problem, inputs)
    returned = golden.call(
        "golden", {**problem.own_values(), **arguments_for(golden, problem.inputs, given, kind)}
    )
    goldens: Arrays = {}
    try:
        for tensor, value in _pair_with_outputs(problem, returned):
            if tensor.name in problem.rules and (value is not None or problem.needs_golden(tensor)):
                array = shaped(value, (*leading, *tensor.shape), f"for {tensor!r} it")
                for rank in problem.rank_ids:
                    goldens[TensorId(tensor.name, rank)] = array[rank, ...] if leading else array
    except ValueError as error:
        raise CaseError("golden", f"{golden.reference}: {error}") from None
    return goldens


def read_goldens(problem: Problem) -> Arrays:
    goldens: Arrays = {}
    for tensor in members(problem.outputs):
        if path := problem.golden_files.get(tensor.name):
            try:
                array = read_golden(path, tensor.shape, tensor.dtype)
            except ValueError as error:
                raise CaseError("golden", str(error)) from None
            goldens |= {TensorId(tensor.name, rank): array for rank in problem.rank_ids}
    return goldens


def _pair_with_outputs(problem: Problem, returned: Any) -> list[tuple[Tensor, Any]]:
    """Absent outputs, and those that no rule judges, may be None or left out."""
    outputs = problem.outputs
    if isinstance(returned, Mapping):
        if unknown := returned.keys() - outputs.keys():
            raise ValueError(f"it returned the key {unknown.pop()!r}. Return those of: {', '.join(outputs)}.")
        returned = tuple(map(returned.get, outputs))
    several = isinstance(returned, tuple) or (isinstance(returned, list) and len(outputs) > 1)
    values = list(returned) if several else [returned]
    present = {name: entry for name, entry in outputs.items() if entry is not None}
    judged, ruled = (
        {name: entry for name, entry in present.items() if any(map(counts, members({name: entry})))}
        for counts in (problem.is_judged, problem.needs_golden)
    )
    expected = next((each for each in (outputs, present, judged, ruled) if len(each) == len(values)), None)
    if expected is None:
        raise ValueError(f"it returned {len(values)} values. Return one for each of: {', '.join(outputs)}.")
    pairs: list[tuple[Tensor, Any]] = []
    for (name, entry), value in zip(expected.items(), values, strict=True):
        if isinstance(entry, Tensor):
            pairs.append((entry, value))
        elif entry is not None and (name in ruled or (name in judged and value is not None)):
            if not hasattr(value, "__len__") or len(value) != len(entry):
                raise ValueError(f"'{name}' is a list of {len(entry)} tensors. Return a list of as many.")
            pairs += zip(entry, value, strict=True)
    return pairs
