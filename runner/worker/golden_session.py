"""Makes a problem's inputs and goldens once for all its impls, and judges their outputs.

It lives in a golden worker, which loads no kernel. An impl's worker calls it over a GoldenLink.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from runner.backends.torch_device import TorchDevice
from runner.cases.problem import Problem
from runner.cases.sharing import COMPUTED_GOLDENS
from runner.cases.tensors import members
from runner.config.origins import Origins
from runner.tensors.files import save_tensors
from runner.worker.bound_case import Mark
from runner.worker.dependencies import Dependencies
from runner.worker.functions import Function, Functions
from runner.worker.golden import Golden, read_goldens
from runner.worker.golden_cache import GoldenCache, cache_folder
from runner.worker.host_memory import release_after
from runner.worker.inputs import Arrays, Filler
from runner.worker.judging import Comparison, Reference
from runner.worker.messages import FunctionUse
from runner.worker.new_inputs import changed_inputs
from runner.worker.reruns import Reruns


@dataclass(frozen=True)
class GoldenTask:
    """All that the golden worker is told of a case."""

    data_id: tuple[str, str]
    golden_id: str
    golden_type: str
    problem: Problem
    labels: tuple[Any, ...]  # of the inputs' random streams
    draw: int  # which set of inputs
    wants_changes: bool
    functions: tuple[FunctionUse, ...]
    origins: Origins
    timeout_s: float
    device: TorchDevice | None  # where the golden runs, with check.device
    cache_bytes: int  # how much of slow goldens may be kept on disk


@dataclass(frozen=True)
class CaseData:
    inputs: Arrays
    masks: Arrays  # the elements that are not judged, for each output that has some
    changes: list[Arrays]  # groups of inputs that make these the next draw's


@dataclass
class _Draw:
    inputs: Arrays
    goldens: dict[str, Arrays] = field(default_factory=dict)  # by golden_id
    references: dict[str, Reference] = field(default_factory=dict)


@dataclass
class _Kept:
    data_id: tuple[str, str]
    tensor_bytes: int
    draws: dict[int, _Draw] = field(default_factory=dict)


class GoldenSession:
    def __init__(self, functions: Functions, mark: Mark) -> None:
        self._functions = functions
        self._mark = mark
        self._dependencies: Dependencies | None = None
        self._kept: _Kept | None = None
        self._inputs: Arrays = {}  # of the latest `begin`, like the goldens
        self._goldens: Arrays = {}
        self._reference: Reference | None = None  # of the latest `begin`

    def watch_dependencies(self) -> None:
        """Only a process that has loaded none of the user's code yet can know them all."""
        self._dependencies = self._dependencies or Dependencies(ignored=cache_folder())

    def holds(self, data_id: tuple[str, str]) -> bool:
        """Frees the data of any other problem."""
        if self._kept is not None and self._kept.data_id != data_id:
            size, self._kept, self._inputs, self._goldens = self._kept.tensor_bytes, None, {}, {}
            self._reference = None
            release_after(size)
        return self._kept is not None

    def inputs(self, task: GoldenTask) -> Arrays:
        """Those that `begin` will give."""
        self._task = task
        self._mark("init")
        functions = {use.reference: self._functions.load(use, task.origins) for use in task.functions}
        return self._draw(task.draw, functions).inputs

    def begin(self, task: GoldenTask) -> CaseData | None:
        """None if the golden is another impl's output, which has not been given yet."""
        self._task = task
        self._mark("init")
        functions = {use.reference: self._functions.load(use, task.origins) for use in task.functions}
        self._inputs, self._goldens, self._reference = {}, {}, None
        draw = self._draw(task.draw, functions)
        golden = None
        if task.golden_type in COMPUTED_GOLDENS:
            watched = self._dependencies
            cache = GoldenCache(watched, task.cache_bytes) if watched and task.cache_bytes else None
            golden = Golden(task.problem, functions[task.functions[0].reference], task.device, cache)
        goldens = draw.goldens.get(task.golden_id)
        if goldens is None and (goldens := self._make_goldens(draw.inputs, golden)) is None:
            return None
        self._inputs = draw.inputs
        self._goldens = draw.goldens[task.golden_id] = goldens
        if task.golden_id not in draw.references:
            filler = Filler(task.problem, task.labels, functions)
            reruns = Reruns(filler, draw.inputs, golden) if golden else None
            draw.references[task.golden_id] = Reference(
                task.problem, task.golden_type, draw.inputs, goldens, reruns
            )
        self._reference = draw.references[task.golden_id]
        changes = []
        if task.wants_changes:
            changes = changed_inputs(task.problem, functions, draw.inputs, self._draw(1, functions).inputs)
        return CaseData(draw.inputs, self._reference.masks(), changes)

    def _draw(self, number: int, functions: dict[str, Function]) -> _Draw:
        """The first two draws are used together, and each later one alone."""
        task = self._task
        if not self.holds(task.data_id):
            size = sum(tensor.nbytes for tensor in members({**task.problem.inputs, **task.problem.outputs}))
            self._kept = _Kept(task.data_id, size)
        assert self._kept is not None
        if number not in self._kept.draws:
            first = self._kept.draws.get(0) if number == 1 else None
            self._kept.draws = {key: each for key, each in self._kept.draws.items() if max(key, number) < 2}
            labels = (*task.labels, number) if number else task.labels
            self._kept.draws[number] = _Draw(
                Filler(task.problem, labels, functions).inputs(first.inputs if first else None)
            )
        return self._kept.draws[number]

    def _make_goldens(self, inputs: Arrays, golden: Golden | None) -> Arrays | None:
        task = self._task
        self._mark("golden")
        if golden is not None:
            return golden.compute(inputs, task.golden_type)
        if task.golden_type == "file":
            return read_goldens(task.problem)
        return {} if task.golden_type == "none" else None

    def adopt(self, golden_id: str, outputs: Arrays) -> None:
        """Makes one impl's outputs for the latest `begin` the golden of others."""
        assert self._kept is not None
        self._kept.draws[self._task.draw].goldens[golden_id] = outputs
        self._kept.draws[self._task.draw].references.pop(golden_id, None)

    def compare(self, outputs: Arrays) -> Comparison:
        assert self._reference is not None
        self._mark("check")
        task = self._task
        functions = {
            use.reference: self._functions.load(use, task.origins)
            for use in task.functions
            if use.reference in task.problem.check_functions
        }
        return self._reference.compare(outputs, functions, task.timeout_s)

    def dump(self, folder: Path, outputs: Arrays) -> str | None:
        """Why it could not be written, if so."""
        self._mark("check")
        several = len(self._task.problem.rank_ids) > 1
        arrays = {
            f"{f'rank{rank}.' * several}{role}.{name}": array
            for role, named in (("input", self._inputs), ("output", outputs), ("golden", self._goldens))
            for (name, rank), array in named.items()
        }
        try:
            save_tensors(folder, arrays)
        except (OSError, ValueError) as error:
            return f"cannot write {folder}: {error}"
        return None
