"""Turns a composed config into settings, checking all that does not depend on a case."""

from __future__ import annotations

import keyword
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from typing import Any

from runner.dtypes import parse_dtype
from runner.errors import ConfigError, nearest
from runner.spec.expressions import unbalanced
from runner.spec.layers import check_layer, check_peaks
from runner.spec.model import ImplSpec, OpSpec, Settings, TensorSpec, impl_steps, prepare_steps
from runner.spec.origins import BadKeyError, Origins, at_key
from runner.spec.schema import parse_settings
from runner.spec.shapes_csv import read_shapes

PLACEHOLDER = "???"  # Hydra's mark of a value that must be filled in
_RESERVED = ("dtype", "stream", "backend", "device")
_BACKENDS = ("ascend", "host", "cuda")
_INIT_KEYS = {"uniform": ("range",), "normal": ("mean", "std"), "constant": ("value",)}
_DATA_KEYS = ("init", "range", "mean", "std", "value")


def validate(config: dict[str, Any], origins: Origins) -> Settings:
    """Replaces a CSV path in `config` by its rows, so that the saved config stands alone."""
    left = [origins.blame(BadKeyError(key, f"replace {PLACEHOLDER}")) for key in _placeholders(config)]
    if left:
        raise ConfigError("\n  ".join(["Still to fill in:", *map(str, left)]))
    try:
        _normalise(config, origins)
        settings = parse_settings(config)
        _check_op(settings.op)
        _check_choices(settings)
        _check_limits(settings)
    except BadKeyError as error:
        raise origins.blame(error) from None
    return settings


def _placeholders(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _placeholders(item, f"{key}.{name}" if key else str(name))
    elif isinstance(value, str) and value == PLACEHOLDER:
        yield key


def _normalise(config: dict[str, Any], origins: Origins) -> None:
    op = config.get("op")
    if op is None:
        raise ConfigError("Name an experiment or an op, as in experiment=mhc_post_sweep. `list` shows them.")
    if isinstance(op, str):
        raise BadKeyError("op", f"is only text here. To use that op, write `defaults: [override /op: {op}]`.")
    if isinstance(config.get("devices"), int):
        config["devices"] = [config["devices"]]
    if isinstance(config.get("shapes"), str):
        op = parse_settings({"op": op}).op
        defaults = {name: value for impl in op.impls.values() for name, value in impl.params.items()}
        defaults |= op.params
        with at_key("shapes"):
            config["shapes"] = read_shapes(origins.find(config["shapes"]), defaults)


def _check_op(op: OpSpec) -> None:
    for key in ("outputs", "impls"):
        if not getattr(op, key):
            raise BadKeyError(f"op.{key}", "is empty. An op needs at least one.")
    taken = dict.fromkeys(_RESERVED + (("rank", "comm") if op.ranks else ()), "the runner")
    for key in ("params", "let", "inputs", "outputs"):
        _claim(taken, f"op.{key}", getattr(op, key))
    for group in ("inputs", "outputs"):
        for name, tensor in getattr(op, group).items():
            _check_tensor(f"op.{group}.{name}", tensor, group)
    for name, impl in op.impls.items():
        _check_impl(f"op.impls.{name}", impl, op, dict(taken))
    check_layer("op.check", op.check, op)


def _claim(taken: dict[str, str], key: str, names: Iterable[str]) -> None:
    for name in names:
        if not name.isidentifier() or keyword.iskeyword(name):
            raise BadKeyError(f"{key}.{name}", "cannot be a name in expressions and functions. Rename it.")
        if name in taken:
            raise BadKeyError(f"{key}.{name}", f"the name is already used by {taken[name]}. Rename it.")
        taken[name] = key


def _check_tensor(key: str, tensor: TensorSpec, group: str) -> None:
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
    for name in given & misplaced.keys():
        raise BadKeyError(f"{key}.{name}", f"has no effect: {misplaced[name]}. Remove it.")
    _check_init(key, tensor, given)


def _check_init(key: str, tensor: TensorSpec, given: set[str]) -> None:
    init = tensor.fill
    if init not in _INIT_KEYS and ":" not in init:
        raise BadKeyError(
            f"{key}.init", f"'{init}' is no fill and no file.py:function. {nearest(init, _INIT_KEYS)}"
        )
    for name in given & (set(_DATA_KEYS) - {"init", *_INIT_KEYS.get(init, ())}):
        raise BadKeyError(f"{key}.{name}", f"has no effect with `init: {init}`. Remove it or change `init`.")
    if init == "constant" and tensor.value is None:
        raise BadKeyError(f"{key}.value", "is missing. A constant needs a number or a list.")


def _check_impl(key: str, impl: ImplSpec, op: OpSpec, taken: dict[str, str]) -> None:
    if (impl.call is None) == (not impl.steps):
        raise BadKeyError(key, "needs either `call` or `steps`. Give exactly one.")
    if impl.steps and (impl.args is not None or impl.symbol is not None):
        raise BadKeyError(f"{key}.steps", "each step has its own `args` and `symbol`. Move them there.")
    restated = impl.tensors.keys() & (op.inputs.keys() | op.outputs.keys())
    _claim(taken, f"{key}.params", impl.params)
    _claim(taken, f"{key}.let", impl.let)
    _claim(taken, f"{key}.tensors", impl.tensors.keys() - restated)
    for name, tensor in impl.tensors.items():
        if name not in restated:
            _check_tensor(f"{key}.tensors.{name}", tensor, "tensors")
    libraries = impl.library if isinstance(impl.library, Mapping) else {"host": impl.library}
    for backend, library in libraries.items():
        if backend not in _BACKENDS:
            raise BadKeyError(f"{key}.library.{backend}", f"is not a backend. {nearest(backend, _BACKENDS)}")
        if not isinstance(library, str | None):
            raise BadKeyError(f"{key}.library", f"{library!r} is not a path. Give one, or one per backend.")
    for suffix, step in (impl_steps(impl) | prepare_steps(impl)).items():
        for index, text in enumerate(step.args or ()):
            if isinstance(text, str) and unbalanced(text):
                problem = f"'{text}' has unbalanced brackets. YAML splits [a, b] at commas, so quote this."
                raise BadKeyError(f"{key}{suffix}.args.{index}", problem)


def _check_choices(settings: Settings) -> None:
    op = settings.op
    for key, chosen in (("impls", settings.impls), ("dtypes", settings.dtypes), ("op.dtypes", op.dtypes)):
        if chosen is not None and not chosen:
            raise BadKeyError(key, "is empty, so there is nothing to run. List some, or write null.")
        for name in chosen or ():
            if key == "impls" and name not in op.impls:
                raise BadKeyError(key, f"'{name}' is not an impl of {op.name}. {nearest(name, op.impls)}")
            if key != "impls":
                with at_key(key):
                    parse_dtype(name)
    running = settings.impls or op.impls
    if settings.baseline is not None and settings.baseline not in running:
        hint = "Add it to `impls`." if settings.baseline in op.impls else nearest(settings.baseline, running)
        raise BadKeyError("baseline", f"'{settings.baseline}' is not among the impls that run. {hint}")
    check_layer("check", settings.check, op)
    for name, output in op.outputs.items():
        if output.check is not None:
            check_layer(f"op.outputs.{name}.check", output.check, op)
    check_peaks(settings.peaks)


def _check_limits(settings: Settings) -> None:
    timing = settings.timing
    for key, value, least in (
        ("timing.warmup", timing.warmup, 0),
        ("timing.repeat", timing.repeat, 1),
        ("timing.rounds", timing.rounds, 1),
        ("shards", settings.shards, 1),
    ):
        if isinstance(value, int) and value < least:
            raise BadKeyError(key, f"{value} is too small. It must be {least} or more.")
    for key, seconds in (("timing.max_time_s", timing.max_time_s), ("timeout_s", settings.timeout_s)):
        if not 0 < seconds < math.inf:
            raise BadKeyError(key, f"{seconds} is not a length of time. Give seconds above 0.")
    if not -(2**63) <= settings.seed < 2**63:
        raise BadKeyError("seed", "does not fit in 64 bits. Give a smaller one.")
    if settings.shard is None and settings.shards > 1:
        raise BadKeyError("shards", f"needs a `shard`. Add: -m shard='range({settings.shards})'.")
    if not 0 <= (settings.shard or 0) < settings.shards:
        raise BadKeyError("shard", f"{settings.shard} is not below shards={settings.shards}. Raise `shards`.")
    devices = settings.devices
    if devices != "all" and (not devices or min(devices) < 0 or len(set(devices)) < len(devices)):
        raise BadKeyError("devices", f"{list(devices)} is not valid. List distinct ids from 0, or write all.")
