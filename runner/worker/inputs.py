"""The data of inputs, and of scratch tensors that have a fill."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from runner.cases.problem import Problem
from runner.cases.tensors import Tensor, TensorId, TensorOrList, members
from runner.errors import CaseError
from runner.loops import Array
from runner.tensors import fill, layout
from runner.tensors.convert import narrow, widen
from runner.tensors.files import read_tensor
from runner.tensors.random_data import random_data
from runner.worker.buffers import view_of
from runner.worker.functions import Function, seeded
from runner.worker.host_memory import memory_limit

Arrays = dict[TensorId, Array]
INIT_NAMES = ("rng", "shape", "dtype")


@dataclass(frozen=True)
class Filler:
    problem: Problem
    labels: tuple[Any, ...]  # all that the data depends on, besides each tensor's name and rank
    functions: Mapping[str, Function]  # by reference

    def inputs(self, earlier: Arrays | None = None) -> Arrays:
        """Those from a file or a value are the very arrays of an `earlier` set."""
        data: Arrays = {}
        for rank in self.problem.rank_ids:
            for tensor in members(self.problem.inputs):
                if earlier and tensor.owner.fill and tensor.owner.fill.kind in ("file", "constant"):
                    made = earlier[TensorId(tensor.name, rank)]
                elif (base := tensor.base) is None:
                    made = self.make(tensor, rank, data)
                else:
                    made = view_of(
                        layout.pack(data[TensorId(base.name, rank)], base.dtype, base.format), tensor
                    )
                data[TensorId(tensor.name, rank)] = made
        return data

    def make(self, tensor: Tensor, rank: int | None, inputs: Arrays) -> Array:
        assert tensor.fill is not None
        kind, given, shape, dtype = tensor.fill.kind, tensor.fill.values, tensor.shape, tensor.dtype
        key = fill.stream_key(*self.labels, rank or 0, tensor.name)
        try:
            if tensor.file is not None:
                return read_tensor(tensor.file, shape, dtype)
            if kind in ("uniform", "normal"):
                return random_data(key, shape, dtype, kind, given, tensor.fill.contains)
            if kind == "constant":
                value = np.frombuffer(given[0], dtype.numpy) if isinstance(given[0], bytes) else given[0]
                return fill.constant(value, shape, dtype)
            return self._call(self.functions[kind], tensor, key, lambda name: inputs[TensorId(name, rank)])
        except ValueError as error:
            raise CaseError("init", f"{tensor.key}: {error}") from None

    def _call(self, function: Function, tensor: Tensor, key: int, given: Callable[[str], Array]) -> Array:
        earlier = earlier_inputs(self.problem, tensor)
        offered = {**self.problem.own_values(), **arguments_for(function, earlier, given, "native")}
        offered |= {"rng": seeded(key), "shape": tensor.shape, "dtype": tensor.dtype.numpy}
        with memory_limit():
            made = function.call("init", offered)
        return narrow(shaped(made, tensor.shape, function.reference), tensor.dtype)


def earlier_inputs(problem: Problem, tensor: Tensor) -> dict[str, TensorOrList]:
    """Those that the tensor's fill may take."""
    names, own = list(problem.inputs), tensor.name.partition("[")[0]
    return {name: problem.inputs[name] for name in (names[: names.index(own)] if own in names else names)}


def arguments_for(
    function: Function, entries: Mapping[str, TensorOrList], given: Callable[[str], Array], kind: str
) -> dict[str, Any]:
    """The inputs that the function names."""
    return own_copies({name: entry for name, entry in entries.items() if function.takes(name)}, given, kind)


def stacked(problem: Problem, arrays: Arrays, name: str) -> Array:
    """In a collective, users' functions see a leading axis of ranks."""
    by_rank = [arrays[TensorId(name, rank)] for rank in problem.rank_ids]
    return by_rank[0] if problem.ranks is None else np.stack(by_rank)


def own_copies(
    entries: Mapping[str, TensorOrList], given: Callable[[str], Array], kind: str
) -> dict[str, Any]:
    """What a function does to them stays its own."""

    def array(tensor: Tensor) -> Array:
        original = given(tensor.name)
        wide = widen(original, kind)
        return wide.copy() if np.may_share_memory(wide, original) else wide

    def argument(entry: TensorOrList) -> Any:
        if isinstance(entry, list):
            return [array(tensor) for tensor in entry]
        return None if entry is None else array(entry)

    return {name: argument(entry) for name, entry in entries.items()}


def shaped(value: Any, shape: tuple[int, ...], subject: str) -> Array:
    if value is None:
        raise ValueError(f"{subject} returned None. Return an array of shape {list(shape)}.")
    try:
        array: Array = np.asanyarray(value)
    except (TypeError, RuntimeError) as error:
        raise ValueError(f"{subject} returned what numpy cannot read ({error}). Return an array.") from None
    if array.size == 1 and all(size == 1 for size in shape):
        return array.reshape(shape)
    if array.shape != shape:
        raise ValueError(
            f"{subject} returned the shape {list(array.shape)}, not {list(shape)}. Correct one of them."
        )
    return array
