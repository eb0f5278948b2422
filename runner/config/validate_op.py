"""Checks all of an op that does not depend on a case."""

from __future__ import annotations

import keyword
from collections.abc import Iterable
from dataclasses import fields

from runner.config.layers import check_layer
from runner.config.model import (
    RESERVED_NAMES,
    ImplSpec,
    OpSpec,
    TensorSpec,
    impl_steps,
    prepare_steps,
    unbalanced,
)
from runner.config.origins import BadKeyError
from runner.config.parameters import TRUTH_WORDS, typed_values
from runner.config.validate_code import check_code
from runner.errors import nearest

_INIT_KEYS = {"uniform": ("range", "contains"), "normal": ("mean", "std", "contains"), "constant": ("value",)}
_DATA_KEYS = ("init", "range", "mean", "std", "value", "contains")


def check_op(op: OpSpec) -> None:
    for key in ("outputs", "impls"):
        if not getattr(op, key):
            raise BadKeyError(f"op.{key}", "is empty. An op needs at least one.")
    if not op.name.strip():
        raise BadKeyError("op.name", "is empty. Give one, or remove the key to use the file's name.")
    taken = dict.fromkeys(RESERVED_NAMES + (("rank", "comm") if op.ranks else ()), "the runner")
    for key in ("params", "let", "inputs", "outputs"):
        _claim(taken, f"op.{key}", getattr(op, key))
    for group in ("inputs", "outputs"):
        for name, tensor in getattr(op, group).items():
            _check_tensor(f"op.{group}.{name}", tensor, group, op)
    for name, impl in op.impls.items():
        _check_impl(f"op.impls.{name}", impl, op, dict(taken))
    typed_values("op.params", op.params, op.params)
    check_layer("op.check", op.check, op)
    for name, output in op.outputs.items():
        if output.check is not None:
            check_layer(f"op.outputs.{name}.check", output.check, op)


def _claim(taken: dict[str, str], key: str, names: Iterable[str]) -> None:
    for name in names:
        if not name.isidentifier() or keyword.iskeyword(name):
            raise BadKeyError(f"{key}.{name}", "cannot be a name in expressions and functions. Rename it.")
        if name.lower() in (*TRUTH_WORDS, "null"):
            raise BadKeyError(f"{key}.{name}", "YAML would read this name as a value in a list. Rename it.")
        if name in taken:
            raise BadKeyError(f"{key}.{name}", f"the name is already used by {taken[name]}. Rename it.")
        taken[name] = key


def _check_tensor(key: str, tensor: TensorSpec, group: str, op: OpSpec) -> None:
    given = {field.name for field in fields(tensor) if getattr(tensor, field.name) is not None}
    if not given & {"shape", "of"}:
        raise BadKeyError(f"{key}.shape", "is missing. Give one, such as [batch, dim], or [] for a scalar.")
    misplaced = {} if group == "outputs" else {"check": "only outputs are checked"}
    if tensor.of is None:
        misplaced |= dict.fromkeys(("strides", "offset"), "it describes a view, and `of` is missing")
    else:
        misplaced |= dict.fromkeys(("memory", *_DATA_KEYS), "a view has the data of the tensor in `of`")
    if group == "outputs":
        misplaced |= dict.fromkeys(_DATA_KEYS, "outputs start poisoned; for one that is read, use `of`")
    elif tensor.file is not None:
        misplaced |= dict.fromkeys(("of", *_DATA_KEYS), "the data comes from `file`")
    for name in sorted(given & misplaced.keys()):
        raise BadKeyError(f"{key}.{name}", f"has no effect: {misplaced[name]}. Remove it.")
    if tensor.fill in _INIT_KEYS or tensor.fill not in op.params:  # else each case chooses its fill
        _check_init(key, tensor, given)


def _check_init(key: str, tensor: TensorSpec, given: set[str]) -> None:
    init = tensor.fill
    if init not in _INIT_KEYS and ":" not in init:
        raise BadKeyError(
            f"{key}.init", f"'{init}' is no fill and no file.py:function. {nearest(init, _INIT_KEYS)}"
        )
    for name in sorted(given & set(_DATA_KEYS) - {"init", *_INIT_KEYS.get(init, ())}):
        raise BadKeyError(f"{key}.{name}", f"has no effect with `init: {init}`. Remove it or change `init`.")
    if init == "constant" and tensor.value is None:
        raise BadKeyError(f"{key}.value", "is missing. A constant needs a number or a list.")


def _check_impl(key: str, impl: ImplSpec, op: OpSpec, taken: dict[str, str]) -> None:
    if (
        sum(
            each is not None
            for each in (impl.call, impl.steps or None, impl.kernel, impl.project, impl.python)
        )
        != 1
    ):
        raise BadKeyError(
            key, "needs either `call` or `steps`, or a `kernel`, a `project` or `python`. Give exactly one."
        )
    if impl.steps and (impl.args is not None or impl.symbol is not None):
        raise BadKeyError(f"{key}.steps", "each step has its own `args` and `symbol`. Move them there.")
    restated = impl.tensors.keys() & (op.inputs.keys() | op.outputs.keys())
    _claim(taken, f"{key}.params", impl.params)
    typed_values(f"{key}.params", impl.params, impl.params)
    _claim(taken, f"{key}.let", impl.let)
    _claim(taken, f"{key}.tensors", [name for name in impl.tensors if name not in restated])
    for name, tensor in impl.tensors.items():
        if name not in restated:
            _check_tensor(f"{key}.tensors.{name}", tensor, "tensors", op)
    check_code(key, impl)
    _check_args(key, impl)


def _check_args(key: str, impl: ImplSpec) -> None:
    for suffix, step in (impl_steps(impl) | prepare_steps(impl)).items():
        for index, text in enumerate(step.args or ()):
            if isinstance(text, str) and unbalanced(text):
                problem = f"'{text}' has unbalanced brackets. YAML splits [a, b] at commas, so quote this."
                raise BadKeyError(f"{key}{suffix}.args.{index}", problem)
