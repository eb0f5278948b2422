"""Calls an op's `derive`. Each impl's worker does so, and all must get the same names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from runner.config.model import RESERVED_NAMES, OpSpec
from runner.errors import CaseError, shown
from runner.tensors.fill import stream_key
from runner.tensors.torch_tensors import map_nested
from runner.worker.functions import Function, seeded


def derived_names(
    function: Function, op: OpSpec, known: Mapping[str, Any], labels: tuple[Any, ...]
) -> dict[str, Any]:
    """`labels` are all that the names may depend on."""
    key = stream_key(*labels, "derive")
    first, second = (_call(function, known, key) for _ in range(2))
    own = [name for impl in op.impls.values() for name in (*impl.params, *impl.let, *impl.tensors)]
    taken = {*RESERVED_NAMES, *op.params, *op.let, *op.inputs, *op.outputs, *own}
    for name, value in first.items():
        if not isinstance(name, str) or not name.isidentifier() or name in taken:
            raise _refusal(function, f"returned {shown(name)}, which is no free name. Rename it.")
        if _content(function, name, value) != _content(function, name, second.get(name)):
            raise _refusal(function, f"gave another '{name}' when called again. Draw only from `rng`.")
    return first


def _call(function: Function, known: Mapping[str, Any], key: int) -> dict[str, Any]:
    names = function.call("setup", {**map_nested(lambda each: each, dict(known)), "rng": seeded(key)})
    if not isinstance(names, Mapping):
        raise _refusal(function, f"returned {type(names).__name__}. Return a dict of names.")
    return dict(map_nested(_plain_number, dict(names)))


def _plain_number(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic | np.ndarray) and value.ndim == 0 else value


def _content(function: Function, name: str, value: Any) -> Any:
    """Equal for equal values. It refuses what could not travel to the golden worker."""

    def content(each: Any) -> Any:
        if isinstance(each, np.ndarray) and each.dtype != object:
            return each.shape, each.dtype, each.tobytes()
        if not isinstance(each, int | float | complex | str | bytes | None):
            advice = "Return numbers, text, arrays, or lists of those."
            raise _refusal(function, f"returned a {type(each).__name__} in '{name}'. {advice}")
        return repr(each)

    return map_nested(content, value)


def _refusal(function: Function, problem: str) -> CaseError:
    return CaseError("setup", f"{function.reference} {problem}")
