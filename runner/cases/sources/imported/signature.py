"""What an op takes and gives: from the table of bundled goldens, from its header, or from its cases."""

from __future__ import annotations

import keyword
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from runner.cases.sources.imported.case import Case
from runner.config.parameters import TRUTH_WORDS
from runner.dtypes import find_dtype

NO_DEFAULT = object()
_TAKEN = {"dtype", "stream", "backend", "device", "name", "check", "expect", "null", "inf", "nan", "i"}
_TAKEN |= {"torch", "golden", "data", "reference"}
_KINDS_IN_C = {
    "aclTensor*": "tensor",
    "aclTensorList*": "tensor",
    "aclScalar*": "scalar",
    "aclScalarList*": "scalar",
    "aclIntArray*": "array",
    "aclDataType": "dtype",
}


@dataclass(frozen=True)
class Slot:
    """`int`, `array` and `dtype` are attributes of a known form."""

    name: str
    kind: str  # tensor, absent, unused, output, scalar, attribute, int, array or dtype
    default: Any = NO_DEFAULT
    given_as: str | None = None  # its name in the file


@dataclass(frozen=True)
class Signature:
    call: str
    slots: tuple[Slot, ...]
    outputs: Mapping[str, Mapping[str, Any]]  # the keys of each that are known without a case
    golden: str | None = None
    check: Mapping[str, Any] | None = None
    takes_out_dtype: bool = False
    aliases: Mapping[str, str] = field(default_factory=dict)
    flips: Mapping[str, Any] = field(default_factory=dict)
    ignored: Sequence[str] = ()
    is_guess: bool = False  # of the arguments' order


def plain_name(name: str | None) -> str:
    """Equal for keepDims, keep_dims and keepDimsOptional."""
    return re.sub(r"_|optional$", "", (name or "").lower())


def call_of(op: str) -> str:
    """A kernel's aclnn op is, as a rule, its name in camel case."""
    words = re.findall(r"[A-Za-z0-9]+", op.rpartition(".")[2].removeprefix("aclnn"))
    return "aclnn" + "".join(word[0].upper() + word[1:] for word in words)


@cache
def _bundled() -> dict[str, Signature]:
    table = yaml.safe_load(files("runner.goldens").joinpath("aclnn_ops.yaml").read_text(encoding="utf-8"))
    signatures: dict[str, Signature] = {}
    for call, entry in table.items():
        slots = []
        for name, text in entry["args"].items():
            kind, _, default = text.partition("=")
            slots.append(Slot(name, kind, yaml.safe_load(default) if default else NO_DEFAULT))
        rest = {key: value for key, value in entry.items() if key not in ("args", "kernels", "golden")}
        signature = Signature(call, tuple(slots), golden=f"runner.goldens.{entry['golden']}", **rest)
        signatures |= {call_of(name).lower(): signature for name in (call, *entry.get("kernels", ()))}
    return signatures


def bundled_signature(op: str) -> Signature | None:
    return _bundled().get(call_of(op).lower())


class _Names:
    """Names that a config and a golden can use."""

    def __init__(self) -> None:
        self._given: set[str] = set()

    def take(self, wanted: str | None, otherwise: str) -> str:
        name = re.sub(r"\W", "_", wanted or "", flags=re.ASCII).strip("_")[:60].removesuffix("Optional")
        name = name if name[:1].isalpha() else otherwise
        # The keys of a tensor x become the parameters x_shape and so on.
        suffixes = ("_shape", "_dtype", "_range", "_init", "_mean", "_std", "_value", "_strides", "_offset")
        while (
            name in _TAKEN | self._given
            or name.endswith((*suffixes, "_contains", "_file", "_storage", "_extent"))
            or keyword.iskeyword(name)
            or find_dtype(name)
            or name.lower() in TRUTH_WORDS
        ):
            name += "_"
        self._given.add(name)
        return name


def _input_counts(cases: Sequence[Case]) -> int:
    return max(sum(each.kind == "tensor" for each in case.inputs) for case in cases)


def declared_signature(
    call: str, parameters: Sequence[tuple[str, str | None]], cases: Sequence[Case]
) -> Signature:
    """`parameters` are the C types and names of phase 1, less the last two."""
    names, first = _Names(), cases[0]
    kinds = [_KINDS_IN_C.get(c_type, "attribute") for c_type, _ in parameters]
    tensors = [index for index, kind in enumerate(kinds) if kind == "tensor"]
    outputs = tensors[_input_counts(cases) :]
    if first.ends_with_outputs:
        named = [index for index in tensors if re.search("out(put)?$", parameters[index][1] or "", re.I)]
        outputs = named or tensors[-1:]
    slots = [
        Slot(names.take(name, f"arg{index}"), "output" if index in outputs else kinds[index], given_as=name)
        for index, (_, name) in enumerate(parameters)
    ]
    return _with_outputs(call, slots, names, is_guess=False)


def guessed_signature(call: str, cases: Sequence[Case], output_count: int = 1) -> Signature:
    """Inputs, attributes and outputs in that order, as the op of an operator project takes them."""
    names, fullest = _Names(), max(cases, key=lambda case: len(case.inputs))
    arguments = list(fullest.inputs)
    if fullest.ends_with_outputs:
        del arguments[max(index for index, each in enumerate(arguments) if each.kind == "tensor")]
    if not fullest.by_position:
        attributes = {
            each.name: each for case in (fullest, *cases) for each in case.inputs if each.kind == "attribute"
        }
        arguments = [*(each for each in arguments if each.kind != "attribute"), *attributes.values()]
    slots = [
        Slot(
            names.take(each.name, f"{'x' if each.kind == 'tensor' else 'arg'}{index}"),
            each.kind,
            given_as=each.name,
        )
        for index, each in enumerate(arguments, 1)
    ]
    stated = [each.name for each in fullest.outputs] if fullest.outputs else [None] * output_count
    for index, name in enumerate(stated[call.startswith("aclnnInplace") :], 1):
        slots.append(Slot(names.take(name, f"out{index}" if len(stated) > 1 else "out"), "output"))
    return _with_outputs(call, slots, names, is_guess=True)


def _with_outputs(call: str, slots: Sequence[Slot], names: _Names, is_guess: bool) -> Signature:
    written = [slot.name for slot in slots if slot.kind == "tensor" and call.startswith("aclnnInplace")][:1]
    outputs: dict[str, Mapping[str, Any]] = {names.take("result", "result"): {"of": name} for name in written}
    outputs |= {slot.name: {} for slot in slots if slot.kind == "output"}
    return Signature(call, tuple(slots), outputs, is_guess=is_guess)
