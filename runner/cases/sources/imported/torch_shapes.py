"""Learns the outputs of cases by calling their golden on tensors without data. It runs in a child process."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

import torch

from runner.cases.sources.imported.case import Argument, Tensor
from runner.dtypes import find_dtype
from runner.tensors.torch_tensors import torch_dtype

_CASES_TO_CHOOSE_BY = 20


def outputs_of(
    texts: Sequence[str], function: str | None, cases: Sequence[Mapping[str, Argument]]
) -> tuple[str, list[list[Any] | str]] | str:
    """The golden that suits most cases, with each case's outputs or its error. Or why there is none."""
    warnings.simplefilter("ignore")
    if function is not None and not _is_tensor_function(function):
        return f"{function} is not one of PyTorch's functions of tensors"
    goldens, problem = {}, ""
    for text in texts:
        names: dict[str, Any] = {}
        try:
            exec(text, names)  # our own text: it holds no more of the file than identifiers
            goldens[text] = names["golden"]
        except Exception as error:
            problem = _describe(error)
    if not goldens:
        return problem
    some = cases[:: len(cases) // _CASES_TO_CHOOSE_BY + 1]
    best = min(goldens, key=lambda text: sum(isinstance(_call(goldens[text], each), str) for each in some))
    found = [_call(goldens[best], each) for each in cases]
    return str(found[0]) if all(isinstance(each, str) for each in found) else (best, found)


def _is_tensor_function(name: str) -> bool:
    """A file must not get to call torch.load, or whatever else the package can reach."""
    found = reduce(lambda owner, part: getattr(owner, part, None), name.split(".")[1:], torch)
    return any(
        found is each for group in torch.overrides.get_overridable_functions().values() for each in group
    )


def _call(golden: Callable[..., Any], arguments: Mapping[str, Argument]) -> list[Any] | str:
    try:
        with torch.device("meta"):
            result = golden(**{name: _without_data(each.value) for name, each in arguments.items()})
        return [_described(each) for each in (result if isinstance(result, tuple) else [result])]
    except Exception as error:
        return _describe(error)


def _without_data(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_without_data, value))
    return torch.empty(value.shape, dtype=torch_dtype(value.dtype)) if isinstance(value, Tensor) else value


def _described(result: Any) -> Any:
    if isinstance(result, list):
        return list(map(_described, result))
    if result is None:
        return None
    dtype = find_dtype(str(result.dtype))
    if dtype is None:
        raise ValueError(f"the runner has no dtype {result.dtype}")
    return Tensor(list(result.shape), dtype.name)


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:160]}"
