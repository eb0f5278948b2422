"""ATK's JSON: a list of cases, each with its arguments in order and no outputs."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from runner.cases.sources.imported import values
from runner.cases.sources.imported.case import (
    Argument,
    Case,
    Data,
    LeftOut,
    NotConvertedError,
    Tensor,
    convert_each,
)
from runner.dtypes import DType, find_dtype
from runner.errors import shown

_EXACT = ("md5", "equal")
_PLAIN_CALLS = (None, "function", "method", "tensor")


def read_cases(entries: Sequence[Any], op: str) -> list[Case | LeftOut]:
    """`op` is for cases that name none."""
    named = (
        (f"id {entry.get('id', index) if isinstance(entry, dict) else index}", entry)
        for index, entry in enumerate(entries)
    )
    return convert_each(named, lambda name, entry: [_case(name, entry, op)])


def _case(name: str, entry: Mapping[str, Any], op: str) -> Case:
    rng = random.Random(name)  # for what the file leaves to chance
    settings = [each for each in entry["inputs"] if _first(each).get("dtype") == "non_param"]
    formats = [
        each["range_values"] for each in map(_first, settings) if each.get("name") in ("format", "formate")
    ]
    arguments = [_argument(each, rng) for each in entry["inputs"] if each not in settings]
    if formats and isinstance(formats[0], str):
        arguments = [_in_format(each, formats[0]) for each in arguments]
    outputs = [each for each in arguments if each.kind == "tensor" and each.name == "out"]
    reference, rule = str(entry.get("name")), (entry.get("standard") or {}).get("acc")
    plug_ins = [entry.get(key) for key in ("aclnn_api_type", "api_type")]
    return Case(
        name,
        "aclnn" + str(entry.get("aclnn_name") or op).removeprefix("aclnn"),
        [each for each in arguments if each not in outputs],
        outputs or None,
        by_position=True,
        torch_function=reference if reference.startswith("torch.") else None,
        plug_in=next((str(each) for each in plug_ins if each not in _PLAIN_CALLS), None),
        check={"rule": "exact"} if rule in _EXACT else None,
    )


def _first(given: Any) -> Mapping[str, Any]:
    first: Mapping[str, Any] = (given[0] if given else {}) if isinstance(given, list) else given
    return first


def _argument(given: Any, rng: random.Random) -> Argument:
    first = _first(given)
    kind, name = first.get("type", "attrs"), first.get("name") or None
    members = given if isinstance(given, list) else [given]
    items: list[Any]
    if kind.startswith("tensor"):
        items, argument = [_tensor(each, rng) for each in members], Argument("tensor", name, None)
    elif kind.startswith("scalar"):
        dtype = values.dtype_named({"int": "int64", "attr_bool": "bool"}.get(first["dtype"], first["dtype"]))
        drawn = [_drawn(each["range_values"], dtype.real.kind != "float", rng) for each in members]
        items = [None if each is None else values.scalar_value(each, dtype) for each in drawn]
        argument = Argument("scalar", name, None, dtype.name)
    elif kind.startswith("attr"):
        items, argument = [_attribute(each, rng) for each in members], Argument("attribute", name, None)
    else:
        raise NotConvertedError(f"an input has the unknown type {shown(kind)}")
    if items and all(each is None for each in items):
        return argument
    return replace(argument, value=items if isinstance(given, list) else items[0])


def _in_format(argument: Argument, word: str) -> Argument:
    tensor = argument.value
    if not isinstance(tensor, Tensor):
        return argument
    named = values.format_named(word, tensor.shape)
    return replace(argument, value=replace(tensor, format=named if named not in (None, "nz") else "nd"))


def _tensor(given: Mapping[str, Any], rng: random.Random) -> Tensor | None:
    stated = given.get("range_values")
    is_optional = given.get("required") is False or str(given.get("name")).endswith("Optional")
    if stated in ("null", ["null"]) or given["shape"] is None or (is_optional and given["shape"] == [0, 0]):
        return None
    dtype = values.dtype_named(given["dtype"])
    return Tensor(values.shape_of(given["shape"]), dtype.name, _data(_listed(stated), dtype, rng))


def _listed(stated: Any) -> Any:
    if isinstance(stated, str) and stated.startswith(("(", "[")):
        return stated.strip("()[]").split(",")
    return stated if isinstance(stated, list | dict) else [stated]


def _data(stated: Any, dtype: DType, rng: random.Random) -> Data:
    if isinstance(stated, dict):
        mean, std = (_drawn(stated[key], False, rng) for key in ("mean", "std"))
        return Data("normal", mean=values.fitted(mean, dtype), std=abs(std))
    if stated in ([], [None], ["default"]):
        return values.uniform(dtype, -1, 1)
    if len(stated) <= 2:
        return values.uniform(dtype, stated[0], stated[-1])
    finite = [each for each in map(values.number, stated) if math.isfinite(each)] or [0]
    return values.uniform(dtype, min(finite), max(finite), stated)


def _drawn(stated: Any, whole: bool, rng: random.Random) -> Any:
    """One value of a range, a normal or a list of choices."""
    stated = _listed(stated)
    if isinstance(stated, dict):
        drawn = rng.gauss(*(_drawn(stated[key], False, rng) for key in ("mean", "std")))
        return round(drawn) if whole else round(drawn, 4)
    if stated in ([], [None], ["null"], ["default"]):
        return None
    choices = list(map(values.number, stated))
    if len(choices) != 2 or not math.isfinite(choices[1] - choices[0]):
        return rng.choice(choices)
    low, high = sorted(choices)
    return rng.randint(round(low), round(high)) if whole else float(f"{rng.uniform(low, high):.6g}")


def _attribute(given: Mapping[str, Any], rng: random.Random) -> Any:
    kind, stated = str(given["dtype"]), given["range_values"]
    if kind in ("string", "str", "torch_dtype"):
        word = rng.choice(stated) if isinstance(stated, list) else stated
        dtype = find_dtype(word) if kind == "torch_dtype" else None
        return dtype.name if dtype else values.plain(None if word == "null" else word)
    drawn = _drawn(stated, "int" in kind or "bool" in kind, rng)
    return bool(drawn) if "bool" in kind and drawn is not None else values.plain(drawn)
