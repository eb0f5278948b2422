"""Bound cases as an op's keys and an experiment's rows: what differs between the cases is a parameter."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

from runner.cases.expressions import Scope
from runner.cases.sources.imported.binding import BoundCase, members
from runner.cases.sources.imported.case import NotConvertedError, Tensor
from runner.cases.sources.imported.signature import Signature
from runner.tensors.layout import contiguous_strides, view_extent

UNKNOWN = "???"
_ANY = object()  # the value of a key that the case does not use
_FLOAT_KEYS = ("_range", "_contains", "_mean", "_std")  # for which 2 and 2.0 are the same
_DATA_KEYS = {"uniform": ("range", "contains"), "normal": ("mean", "std"), "constant": ("value",)}


def inferred_outputs(bound: BoundCase, signature: Signature) -> dict[str, Tensor]:
    """By the expressions of a bundled signature."""
    names: dict[str, Any] = {}
    for name, argument in bound.arguments.items():
        if argument.kind == "tensor":
            names[f"{name}_shape"] = _map(argument.value, lambda tensor: tensor.shape)
            names[f"{name}_dtype"] = _map(argument.value, lambda tensor: tensor.dtype)
        else:
            names |= {name: argument.value, f"{name}_dtype": argument.dtype}
    scope = Scope(names)
    try:
        return {
            name: Tensor(
                scope.evaluate(keys["shape"]), scope.evaluate(re.sub(r"{(\w+)}", r"\1_dtype", keys["dtype"]))
            )
            for name, keys in signature.outputs.items()
            if "shape" in keys
        }
    except ValueError as error:
        cause = str(error).rpartition("': ")[2].removesuffix(". Correct the expression.")
        raise NotConvertedError(f"its inputs do not fit {signature.call}: {cause}") from None


def form_of(bound: BoundCase) -> dict[str, tuple[bool, bool, bool]]:
    """What one op cannot vary by case: whether a tensor is a list, comes from a file, or is in NZ."""
    entries = {name: each.value for name, each in bound.arguments.items() if each.kind == "tensor"}
    return {
        name: (
            isinstance(entry, list),
            members(entry)[0].data.file is not None,
            members(entry)[0].format == "nz",
        )
        for name, entry in {**entries, **bound.outputs}.items()
        if entry
    }


def _map(entry: Any, function: Callable[[Tensor], Any]) -> Any:
    return (
        None if entry is None else list(map(function, entry)) if isinstance(entry, list) else function(entry)
    )


class Table:
    """`op` and `rows` are what the two files hold. `inferred` has each case's `inferred_outputs`."""

    def __init__(
        self, cases: Sequence[BoundCase], inferred: Sequence[dict[str, Tensor]], signature: Signature
    ) -> None:
        self._cases = cases
        self._golden_takes_dtype = signature.takes_out_dtype
        self._dtypes: dict[str, str] = {}  # an expression for that of each tensor and scalar
        self.rows: list[dict[str, Any]] = [{"name": each.case.name, "dtype": each.dtype} for each in cases]
        self.op: dict[str, Any] = {"params": {}, "let": {}, "inputs": {}, "outputs": {}}
        self.args: list[Any] = []
        for slot in signature.slots:
            if slot.kind != "unused":
                self.args.append(None if slot.kind == "absent" else self._argument(slot.name, slot.kind))
        for name, keys in signature.outputs.items():
            known = [each.get(name) for each in inferred]
            self.op["outputs"][name] = self._output(name, dict(keys), known)

    def _argument(self, name: str, kind: str) -> Any:
        if kind == "output":
            return name
        given = [each.arguments[name] for each in self._cases]
        if kind == "tensor":
            self.op["inputs"][name] = self._tensor(name, [each.value for each in given], is_input=True)
            return name
        self._parameter(name, [each.value for each in given])
        if kind != "scalar":
            return name
        self._dtypes[name] = dtype = self._dtype(name, [each.dtype or _ANY for each in given])
        if any(isinstance(each.value, list) for each in given):
            scalar: Any = f"[{{'value': each, 'dtype': {dtype}}} for each in {name}]"
        else:
            scalar = {"value": name, "dtype": dtype}
        if all(each.value is not None for each in given):
            return scalar
        scalar = scalar if isinstance(scalar, str) else f"{{'value': {name}, 'dtype': {dtype}}}"
        return f"null if {name} == null else {scalar}"

    def _output(self, name: str, keys: dict[str, Any], inferred: Sequence[Tensor | None]) -> dict[str, Any]:
        if "of" in keys:
            return keys
        entries = [each.outputs.get(name, other) for each, other in zip(self._cases, inferred, strict=True)]
        if not any(name in each.outputs for each in self._cases) and "shape" not in keys:
            return {"shape": UNKNOWN, "dtype": UNKNOWN}
        if "shape" in keys and entries == list(inferred):
            dtype = re.sub(r"{(\w+)}", lambda match: _operand(self._dtypes[match[1]]), keys["dtype"])
            dtypes = {each.dtype == case.dtype for each, case in zip(entries, self._cases, strict=True)}
            is_derived = keys["dtype"] not in self.op["params"] and keys["dtype"] != dtype
            keys["dtype"] = "dtype" if is_derived and dtypes == {True} else dtype
        else:
            keys |= self._tensor(name, entries, is_input=False)
            keys["dtype"] = self._dtypes[name]
        if self._golden_takes_dtype and keys["dtype"] != "out_dtype":
            if "out_dtype" in self.op["params"]:  # which a row may leave to the case's dtype
                self._parameter("out_dtype", [each.dtype for each in entries])
            else:
                self.op["let"]["out_dtype"] = keys["dtype"]
            keys["dtype"] = "out_dtype"
        return {key: value for key, value in keys.items() if (key, value) != ("dtype", "dtype")}

    def _tensor(self, name: str, entries: Sequence[Any], is_input: bool) -> dict[str, Any]:
        is_list = any(isinstance(entry, list) for entry in entries)
        tensors = [tensor for entry in entries for tensor in members(entry)]
        shape = self._parameter(f"{name}_shape", [_map(entry, lambda each: each.shape) for entry in entries])
        keys: dict[str, Any] = {"when": f"{shape} != null"} if None in entries else {}
        keys |= {"count": f"len({shape})", "shape": f"{shape}[i]"} if is_list else {"shape": shape}

        def key(suffix: str, function: Callable[[Tensor], Any]) -> Any:
            return self._key(f"{name}_{suffix}", entries, function)

        by_case: list[Any] = [_map(entry, lambda each: each.dtype) or _ANY for entry in entries]
        if is_list and any(len(set(each)) > 1 for each in by_case if each is not _ANY):
            self._dtypes[name] = self._parameter(f"{name}_dtype", by_case)
            dtype = f"{name}_dtype[i]"
        else:
            first = [members(entry)[0].dtype if entry else _ANY for entry in entries]
            self._dtypes[name] = dtype = self._dtype(name, first)
        content = {} if dtype == "dtype" else {"dtype": dtype}
        content |= self._data(tensors, key) if is_input else {}
        if any(each.strides is not None or each.offset for each in tensors):
            storage = keys | {"shape": [key("extent", _extent)]} | content
            self.op["inputs"][f"{name}_storage"] = storage
            view = {"of": f"{name}_storage", "strides": key("strides", _strides)}
            return (
                keys
                | view
                | (
                    {"offset": key("offset", lambda each: each.offset)}
                    if any(each.offset for each in tensors)
                    else {}
                )
            )
        formats = {each.format for each in tensors}
        return keys | content | ({"format": formats.pop()} if len(formats) == 1 and formats != {"nd"} else {})

    def _data(
        self, tensors: Sequence[Tensor], key: Callable[[str, Callable[[Tensor], Any]], Any]
    ) -> dict[str, Any]:
        if any(each.data.file for each in tensors):
            path = key("file", lambda each: each.data.file)
            return {"file": f"{{{path}}}" if path in self.op["params"] else path}
        inits = {each.data.init for each in tensors}
        keys = {} if inits <= {"uniform"} else {"init": key("init", lambda each: each.data.init)}
        for init, fields in _DATA_KEYS.items():
            for field in fields:
                if any(
                    each.data.init == init and getattr(each.data, field) not in (None, []) for each in tensors
                ):
                    keys[field] = key(field, _getter(init, field))
        return keys

    def _key(self, name: str, entries: Sequence[Any], function: Callable[[Tensor], Any]) -> Any:
        """The value itself if all the cases agree on it, else a parameter."""
        by_case = [[function(each) for each in members(entry)] for entry in entries]
        used = [[each for each in values if each is not _ANY] for values in by_case]
        distinct = {repr(each): each for values in used for each in values}
        if len(distinct) == 1:
            return next(iter(distinct.values()))
        if all(len(set(map(repr, values))) <= 1 for values in used):
            return self._parameter(name, [values[0] if values else _ANY for values in used])
        filler = next(iter(distinct.values()))
        filled = [[filler if each is _ANY else each for each in values] for values in by_case]
        return f"{self._parameter(name, filled)}[i]"

    def _dtype(self, name: str, dtypes: Sequence[Any]) -> str:
        own = [
            None if each in (_ANY, case.dtype) else each
            for each, case in zip(dtypes, self._cases, strict=True)
        ]
        stated = {each for each in dtypes if each is not _ANY}
        if not any(own) or len(stated) == 1:
            return str(stated.pop()) if any(own) else "dtype"
        if own[0]:
            return self._parameter(f"{name}_dtype", dtypes)
        return f"{self._parameter(f'{name}_dtype', own)} or dtype"

    def _parameter(self, name: str, values: Sequence[Any]) -> str:
        """The defaults are the first case, as far as their kinds allow. A row leaves out what is default."""
        used = [each for each in values if each is not _ANY]
        default = _float_default(used) if name.endswith(_FLOAT_KEYS) else _default(used)
        self.op["params"][name] = default
        for row, value in zip(self.rows, values, strict=True):
            if value is not _ANY and (name.endswith("_shape") or value != default):
                row[name] = value
            else:
                row.pop(name, None)
        return name


def _operand(expression: str) -> str:
    return f"({expression})" if " " in expression else expression


def _getter(init: str, field: str) -> Callable[[Tensor], Any]:
    return lambda tensor: getattr(tensor.data, field) if tensor.data.init == init else _ANY


def _strides(tensor: Tensor) -> list[int]:
    return list(tensor.strides or contiguous_strides(tensor.shape))


def _extent(tensor: Tensor) -> int:
    return view_extent(tensor.shape, _strides(tensor), tensor.offset)


def _float_default(values: Sequence[Any]) -> Any:
    """A whole default would refuse an infinity."""
    if not re.search("[.e]|inf|nan", repr(values)):
        return values[0]
    if isinstance(values[0], list):
        return [each if isinstance(each, list) or abs(each) > 2**53 else float(each) for each in values[0]]
    return float(values[0])


def _default(values: Sequence[Any]) -> Any:
    """The first value under which every other would keep its own, else null, which takes any."""
    lists = {isinstance(each, list) for each in values if each is not None}
    given = [each for each in values if each is not None or lists != {True}]
    items = [item for each in given for item in (each if isinstance(each, list) else [each])]
    kinds = set(map(type, items))
    if len(lists) == 1 and kinds == {int, float} and all(abs(item) < 2**53 for item in items):
        return next((each for each in given if not re.search("[.e]", repr(each))), None)
    return values[0] if len(lists) == 1 and len(kinds) <= 1 else None
