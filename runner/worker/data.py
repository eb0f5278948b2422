"""The inputs and the goldens of a problem."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from runner.cases.problem import Problem
from runner.cases.tensors import Entry, Tensor, members
from runner.errors import CaseError
from runner.loops import Array
from runner.tensors import fill, layout
from runner.tensors.convert import narrow, widen
from runner.tensors.files import read_golden, read_tensor
from runner.worker.buffers import view_of
from runner.worker.functions import Function
from runner.worker.host_memory import memory_limit

Arrays = dict[str, Array]  # by tensor name
INIT_NAMES = ("rng", "shape", "dtype")


def make_inputs(problem: Problem, fills: Mapping[str, Function], labels: tuple[Any, ...]) -> Arrays:
    """`labels` are all that the data depends on, besides each tensor's name."""
    data: Arrays = {}
    earlier: dict[str, Entry] = {}
    for name, entry in problem.inputs.items():
        for tensor in members({name: entry}):
            if tensor.base is None:
                data[tensor.name] = make_tensor(tensor, fills, labels, problem.values, (earlier, data))
            else:
                stored = layout.pack(data[tensor.base.name], tensor.base.dtype, tensor.base.format)
                data[tensor.name] = view_of(stored, tensor)
        earlier[name] = entry
    return data


def make_tensor(
    tensor: Tensor,
    fills: Mapping[str, Function],
    labels: tuple[Any, ...],
    values: Mapping[str, Any],
    earlier: tuple[Mapping[str, Entry], Arrays],
) -> Array:
    assert tensor.source is not None
    kind, given, shape, dtype = tensor.source.fill, tensor.source.values, tensor.shape, tensor.dtype
    key = fill.stream_key(*labels, tensor.name)
    try:
        if tensor.file is not None:
            return read_tensor(tensor.file, shape, dtype)
        if kind in ("uniform", "normal"):
            return (fill.uniform if kind == "uniform" else fill.normal)(key, shape, dtype, *given)
        if kind == "constant":
            value = np.frombuffer(given[0], dtype.numpy) if isinstance(given[0], bytes) else given[0]
            return fill.constant(value, shape, dtype)
        offered = {**values, **_arguments(fills[kind], earlier[0], [earlier[1]], "native", stacked=False)}
        offered |= {"rng": np.random.default_rng(key), "shape": shape, "dtype": dtype.numpy}
        with memory_limit():
            made = fills[kind].call("init", offered)
        return narrow(_shaped(made, shape, kind), dtype)
    except ValueError as error:
        raise CaseError("init", f"{tensor.key}: {error}") from None


def compute_goldens(problem: Problem, golden: Function, inputs: Sequence[Arrays], kind: str) -> list[Arrays]:
    """One mapping per rank. The golden of a collective takes and returns a leading axis of ranks."""
    stacked = problem.ranks is not None
    returned = golden.call(
        "golden", {**problem.values, **_arguments(golden, problem.inputs, inputs, kind, stacked)}
    )
    goldens: list[Arrays] = [{} for _ in inputs]
    try:
        for tensor, value in _pair_with_outputs(problem, returned):
            if tensor.name in problem.rules:
                array = _shaped(
                    value, (len(inputs), *tensor.shape) if stacked else tensor.shape, f"for {tensor!r} it"
                )
                for rank, arrays in enumerate(goldens):
                    arrays[tensor.name] = array[rank, ...] if stacked else array
    except ValueError as error:
        raise CaseError("golden", f"{golden.reference}: {error}") from None
    return goldens


def read_goldens(problem: Problem) -> Arrays:
    tensors = [tensor for tensor in members(problem.outputs) if tensor.name in problem.golden_files]
    try:
        return {
            each.name: read_golden(problem.golden_files[each.name], each.shape, each.dtype)
            for each in tensors
        }
    except ValueError as error:
        raise CaseError("golden", str(error)) from None


def _arguments(
    function: Function, entries: Mapping[str, Entry], inputs: Sequence[Arrays], kind: str, stacked: bool
) -> dict[str, Any]:
    """The inputs that the function names, as its own copies: what it does to them stays its own."""

    def array(tensor: Tensor) -> Array:
        given = inputs[0][tensor.name]
        wide = widen(np.stack([data[tensor.name] for data in inputs]) if stacked else given, kind)
        return wide.copy() if np.may_share_memory(wide, given) else wide

    def argument(entry: Entry) -> Any:
        if isinstance(entry, list):
            return [array(tensor) for tensor in entry]
        return None if entry is None else array(entry)

    return {name: argument(entry) for name, entry in entries.items() if function.takes(name)}


def _pair_with_outputs(problem: Problem, returned: Any) -> list[tuple[Tensor, Any]]:
    """Absent outputs, and those with `rule: none`, may be None or left out."""
    outputs = problem.outputs
    several = isinstance(returned, tuple) or (isinstance(returned, list) and len(outputs) > 1)
    values = list(returned) if several else [returned]
    present = {name: entry for name, entry in outputs.items() if entry is not None}
    judged = {
        name: entry
        for name, entry in present.items()
        if any(t.name in problem.rules for t in members({name: entry}))
    }
    expected = next((each for each in (outputs, present, judged) if len(each) == len(values)), None)
    if expected is None:
        raise ValueError(f"it returned {len(values)} values. Return one for each of: {', '.join(outputs)}.")
    pairs: list[tuple[Tensor, Any]] = []
    for (name, entry), value in zip(expected.items(), values, strict=True):
        if isinstance(entry, Tensor):
            pairs.append((entry, value))
        elif entry is not None and name in judged:
            if not hasattr(value, "__len__") or len(value) != len(entry):
                raise ValueError(f"'{name}' is a list of {len(entry)} tensors. Return a list of as many.")
            pairs += zip(entry, value, strict=True)
    return pairs


def _shaped(value: Any, shape: tuple[int, ...], subject: str) -> Array:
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
