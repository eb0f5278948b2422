"""Pairs a case's names with the inputs, attributes and outputs of an OpDef. Raises BadKeyError."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from runner.cases.expressions import NotYetKnownError, Scope, number, truth, whole_number
from runner.cases.operator_def import AttributeDef, OperatorDef, TensorDef, dtype_code, loose_name
from runner.cases.tensors import Tensor
from runner.config.origins import BadKeyError, at_key
from runner.dtypes import find_dtype
from runner.errors import nearest

_FLOAT_MAX = 3.4028234663852886e38


class OperatorArgs:
    """`args` is a list of all three groups in turn, or one mapping of those that do not bind by name."""

    def __init__(self, operator: OperatorDef, key: str, args: Sequence[Any] | None) -> None:
        self._operator = operator
        self._key = key
        self._parameters: list[TensorDef | AttributeDef] = [
            *operator.inputs,
            *operator.attributes,
            *operator.outputs,
        ]
        self._stated = self._read(args)  # the key and the expression, by a parameter's place

    def _read(self, args: Sequence[Any] | None) -> dict[int, tuple[str, Any]]:
        key, names = f"{self._key}.args", [each.name for each in self._parameters]
        if args is None:
            return {}
        if len(args) == 1 and isinstance(args[0], Mapping):
            for name in args[0].keys() - names:
                raise BadKeyError(
                    f"{key}.{name}", f"{self._operator.name} has no such parameter. {nearest(name, names)}"
                )
            return {names.index(name): (f"{key}.{name}", value) for name, value in args[0].items()}
        if len(args) != len(names):
            raise BadKeyError(
                key,
                f"gives {len(args)} arguments, but {self._operator.name} takes {len(names)}: "
                f"({', '.join(names)}). Give one for each, or a mapping of some.",
            )
        return {place: (f"{key}.{place}", value) for place, value in enumerate(args)}

    def tensors(self, scope: Scope) -> list[list[Tensor]]:
        """Those of each input, and then of each output. One that is absent has none."""
        found: list[list[Tensor]] = []
        for place, parameter in enumerate(self._parameters):
            if isinstance(parameter, TensorDef):
                with at_key(self._key_of(place)):
                    found.append(self._tensors(place, parameter, scope, found))
        return found

    def attributes(self, scope: Scope) -> list[Any]:
        values = []
        for place, parameter in enumerate(self._parameters):
            if isinstance(parameter, AttributeDef):
                with at_key(self._key_of(place)):
                    values.append(self._attribute(place, parameter, scope))
        return values

    def _key_of(self, place: int) -> str:
        return self._stated[place][0] if place in self._stated else f"{self._key}.project"

    def _tensors(
        self, place: int, parameter: TensorDef, scope: Scope, earlier: list[list[Tensor]]
    ) -> list[Tensor]:
        is_output = len(earlier) >= len(self._operator.inputs)
        named = f"the {'output' if is_output else 'input'} '{parameter.name}' of {self._operator.name}"
        if is_output and self._operator.is_in_place(parameter) and place not in self._stated:
            return earlier[[each.name for each in self._parameters].index(parameter.name)]
        known = {name: value for name, value in scope.names.items() if value is None or _are_tensors(value)}
        value = self._value(place, scope, known, named)
        if value is None and not parameter.is_optional:
            raise ValueError(f"{named} is required, and is absent here. Give it a tensor.")
        if value is not None and not _are_tensors(value):
            raise ValueError(f"for {named}: {value!r} is not a tensor. Check the order of `args`.")
        if isinstance(value, list) and not parameter.is_list:
            raise ValueError(f"{named} is one tensor, and is given a list. Remove its `count`.")
        return [] if value is None else value if isinstance(value, list) else [value]

    def _attribute(self, place: int, parameter: AttributeDef, scope: Scope) -> Any:
        named = f"the attribute '{parameter.name}' of {self._operator.name}"
        known = {name: value for name, value in scope.names.items() if not (value and _are_tensors(value))}
        value = self._value(place, scope, known, named, are_tensors=False)
        if value is None and parameter.is_optional:
            return parameter.default
        try:
            return _converted(value, parameter.type)
        except ValueError as error:
            raise ValueError(f"for {named}, which is a {parameter.type}: {error}") from None

    def _value(
        self, place: int, scope: Scope, known: Mapping[str, Any], named: str, are_tensors: bool = True
    ) -> Any:
        parameter = self._parameters[place]
        if place in self._stated:
            return scope.evaluate(self._stated[place][1])

        for name in (parameter.name, *known):
            if name in known and loose_name(name) == loose_name(parameter.name):
                return known[name]
        if not are_tensors and not scope.complete:
            raise NotYetKnownError(parameter.name)
        if parameter.is_optional:
            return None
        raise ValueError(
            f"{named} has no namesake in the op. {nearest(parameter.name, known)} "
            f"Or bind it with `args: {{{parameter.name}: ...}}`."
        )


def _are_tensors(value: Any) -> bool:
    return all(isinstance(each, Tensor) for each in (value if isinstance(value, list) else [value]))


def _converted(value: Any, kind: str) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value  # numpy's, from `setup`
    if kind.startswith("list of "):
        items = value if isinstance(value, list | tuple) else [value]
        return [_converted(each, kind.removeprefix("list of ")) for each in items]
    if kind == "bool":
        return truth(value)
    if kind == "float":
        if _FLOAT_MAX < abs(number(value)) < float("inf"):
            raise ValueError(f"{value} does not fit a float. Give a smaller one.")
        return float(value)
    if kind == "text":
        if not isinstance(value, str):
            raise ValueError(f"{value!r} is not text. In `args`, quote it twice: \"'mean'\".")
        return value
    if dtype := find_dtype(value):
        return dtype_code(dtype.name)
    integer = whole_number(int(value) if isinstance(value, bool) else value, minimum=None)
    if not -(2**63) <= integer < 2**63:
        raise ValueError(f"{integer} does not fit 64 bits. Give a smaller one.")
    return integer
