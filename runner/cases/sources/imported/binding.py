"""Gives each argument of a case to a slot of the op's signature."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from runner.backends.acl.api import dtype_codes
from runner.cases.sources.imported import values
from runner.cases.sources.imported.case import Argument, Case, Data, NotConvertedError, Tensor
from runner.cases.sources.imported.signature import NO_DEFAULT, Signature, Slot, plain_name
from runner.errors import shown

_TENSOR_KINDS = ("tensor", "absent", "unused")


@dataclass(frozen=True)
class BoundCase:
    case: Case
    dtype: str  # of its first tensor
    arguments: Mapping[str, Argument]  # by slot
    outputs: Mapping[str, Any]  # those whose tensors are known


def members(entry: Any) -> list[Tensor]:
    return entry if isinstance(entry, list) else [] if entry is None else [entry]


def bind(case: Case, signature: Signature) -> BoundCase:
    """Tensors and scalars go in order, and attributes by name where the format has the op's names."""
    tensors = [each for each in case.inputs if each.kind == "tensor"]
    stated = case.outputs or []
    if case.ends_with_outputs:
        count = len(tensors) - sum(slot.kind == "output" for slot in signature.slots)
        tensors, stated = tensors[:count], tensors[count:]
    outputs = {name: each.value for name, each in zip(signature.outputs, stated, strict=False)}
    if len(stated) > len(outputs):
        raise NotConvertedError(f"it has {len(stated)} outputs, and {signature.call} has {len(outputs)}")
    listed = [
        tensor
        for entry in (*(each.value for each in tensors), *outputs.values())
        for tensor in members(entry)
    ]
    if None in listed:
        raise NotConvertedError("a list of tensors has an absent member")
    dtype = listed[0].dtype if listed else "fp32"
    arguments = _bind_tensors(tensors, signature)
    rest = _Attributes([each for each in case.inputs if each.kind != "tensor"], signature, case.by_position)
    for slot in signature.slots:
        if slot.kind not in (*_TENSOR_KINDS, "output"):
            implied = next((members(entry)[0].dtype for entry in outputs.values() if entry), dtype)
            arguments[slot.name] = rest.take(slot, implied)
    for attribute in rest.left:
        _apply_leftover(attribute, arguments, signature)
    return BoundCase(case, dtype, arguments, outputs)


def _bind_tensors(tensors: list[Argument], signature: Signature) -> dict[str, Argument]:
    slots = [slot for slot in signature.slots if slot.kind in _TENSOR_KINDS]
    if any(each.value is not None for each in tensors[len(slots) :]):
        raise NotConvertedError(f"it has an input, such as a bias, that {signature.call} does not take")
    padded = tensors + [Argument("tensor", None, None)] * len(slots)
    for slot, given in zip(slots, padded, strict=False):
        if slot.kind == "absent" and given.value is not None:
            raise NotConvertedError(f"it has a {slot.name}, which the bundled golden does not take")
    return {slot.name: given for slot, given in zip(slots, padded, strict=False) if slot.kind == "tensor"}


class _Attributes:
    """A case's scalars and attributes that no slot has taken yet."""

    def __init__(self, given: list[Argument], signature: Signature, by_position: bool) -> None:
        self.left = given
        self._signature = signature
        self._by_position = by_position

    def take(self, slot: Slot, implied_dtype: str) -> Argument:
        if self._by_position:
            given = self.left.pop(0) if self.left else None
        else:
            aliases = [alias for alias, name in self._signature.aliases.items() if name == slot.name]
            names = set(map(plain_name, [slot.given_as or slot.name, *aliases]))
            given = self._pop(
                [each.kind == "attribute" and plain_name(each.name) in names for each in self.left]
            )
            if slot.kind == "scalar" and (drawn := self._pop([each.kind == "scalar" for each in self.left])):
                given = drawn if given is None else replace(drawn, value=given.value)
        if given is None or (given.value is None and slot.default is not NO_DEFAULT):
            if slot.default is NO_DEFAULT and slot.kind != "dtype" and not self._signature.is_guess:
                raise NotConvertedError(f"it has no value for {slot.given_as or slot.name}")
            default = None if slot.default is NO_DEFAULT else slot.default
            given = Argument("attribute", None, implied_dtype if slot.kind == "dtype" else default)
        return _in_form(given, slot)

    def _pop(self, matches: list[bool]) -> Argument | None:
        return self.left.pop(matches.index(True)) if any(matches) else None


def _in_form(given: Argument, slot: Slot) -> Argument:
    value = given.value
    if slot.kind == "scalar" and value is not None:
        items = [values.number(each) for each in (value if isinstance(value, list) else [value])]
        implied = "int64" if all(isinstance(each, int) for each in items) else "fp64"
        dtype = values.dtype_named(given.dtype or implied)
        items = [values.scalar_value(each, dtype) for each in items]
        return Argument("scalar", given.name, items if isinstance(value, list) else items[0], dtype.name)
    if slot.kind == "dtype" and value is not None:
        by_code = {code: name for name, code in dtype_codes("aclDataType").items()}
        value = values.dtype_named(by_code.get(value, value) if isinstance(value, int) else value).name
    elif slot.kind == "array" and isinstance(value, int):
        value = [value]
    elif slot.kind == "int":
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
        if not isinstance(value, int):
            raise NotConvertedError(f"{slot.name} is {shown(value)}, and the op takes one whole number")
    return Argument("scalar" if slot.kind == "scalar" else "attribute", given.name, value)


def _apply_leftover(attribute: Argument, arguments: dict[str, Argument], signature: Signature) -> None:
    """It may flip a tensor, fix a small tensor's values, or mean nothing."""
    tensors = {
        plain_name(slot.given_as or slot.name): slot.name for slot in signature.slots if slot.kind == "tensor"
    }
    if (name := tensors.get(plain_name(attribute.name))) and isinstance(arguments[name].value, Tensor):
        fixed = replace(arguments[name].value, data=Data("constant", value=attribute.value))
        arguments[name] = replace(arguments[name], value=fixed)
    elif attribute.value and (flipped := signature.flips.get(attribute.name or "")):
        for name in [flipped] if isinstance(flipped, str) else flipped:
            if isinstance(tensor := arguments[name].value, Tensor) and len(tensor.shape) > 1:
                arguments[name] = replace(arguments[name], value=values.transposed(tensor))
    elif attribute.value and attribute.name not in signature.ignored:
        raise NotConvertedError(f"it sets {attribute.name or 'an attribute'}, which {signature.call} lacks")
