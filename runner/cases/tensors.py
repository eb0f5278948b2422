"""The tensors of one case, with every expression evaluated."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from runner.cases.expressions import MAX_LENGTH, Scope, number, truth, whole_number
from runner.cases.templates import fill_in
from runner.config.layers import for_dtype
from runner.config.model import TensorSpec
from runner.config.origins import BadKeyError, Origins, at_key
from runner.dtypes import DType, parse_dtype
from runner.errors import nearest
from runner.tensors import layout

Role = Literal["input", "output", "scratch"]
BUILT_IN_FILLS = ("uniform", "normal", "constant", "file")
_PLACEMENT = ("format", "of", "strides", "offset", "memory")
_MAX_RANK = 32  # numpy's limit
_MAX_ELEMENTS = 2**58  # beyond any memory, and the bytes of a case still fit 64 bits


@dataclass(frozen=True)
class Fill:
    """Where a tensor's data comes from."""

    kind: str  # uniform, normal, constant, file, or a function
    values: tuple[Any, ...] = ()
    contains: tuple[float, ...] = ()  # what random data must hold
    by_default: bool = False  # uniform, with no `range` given


@dataclass(frozen=True, eq=False, repr=False)
class Tensor:
    name: str  # 'x', or 'x[2]' in a list
    key: str
    role: Role
    shape: tuple[int, ...]
    dtype: DType
    format: str = "nd"
    pinned: bool = False
    fill: Fill | None = None
    file: Path | None = None
    base: Tensor | None = None  # the owner of its memory, if that is another tensor
    strides: tuple[int, ...] | None = None
    offset: int = 0

    def __repr__(self) -> str:
        return f"tensor '{self.name}'"

    @property
    def owner(self) -> Tensor:
        return self.base or self

    @property
    def fill_function(self) -> str | None:
        """The user's function that makes its data, if one does."""
        return self.fill.kind if self.fill and self.fill.kind not in BUILT_IN_FILLS else None

    @property
    def nbytes(self) -> int:
        return self.dtype.nbytes(math.prod(self.shape))

    @property
    def storage_bytes(self) -> int:
        return layout.storage_bytes(self.shape, self.dtype, self.format)


TensorOrList = Tensor | list[Tensor] | None  # what a tensor's name stands for


class TensorId(NamedTuple):
    name: str
    rank: int | None = None  # in a collective

    def __str__(self) -> str:
        return self.name if self.rank is None else f"rank {self.rank}: {self.name}"


def members(entries: Mapping[str, TensorOrList]) -> Iterator[Tensor]:
    for entry in entries.values():
        if entry is not None:
            yield from entry if isinstance(entry, list) else [entry]


def resolve_tensor(
    name: str, key: str, role: Role, spec: TensorSpec, scope: Scope, origins: Origins
) -> TensorOrList:
    with at_key(f"{key}.when"):
        if spec.when is not None and not truth(scope.evaluate(spec.when)):
            return None
    base = _base(key, spec, scope)
    if spec.count is None and not isinstance(base, list):
        return _member(name, key, role, spec, scope, origins, base)
    with at_key(f"{key}.count"):
        given = None if spec.count is None else whole_number(scope.evaluate(spec.count))
        count = len(base) if isinstance(base, list) else given or 0
        if count > MAX_LENGTH:
            raise ValueError(f"{count:,} tensors are too many. A list holds at most {MAX_LENGTH:,}.")
        if given not in (None, count):
            raise ValueError(f"is {given}, but '{spec.of}' has {count} tensors. Remove `count`.")
    bases = base if isinstance(base, list) else [base] * count
    return [
        _member(f"{name}[{i}]", key, role, spec, scope.plus({"i": i}), origins, bases[i])
        for i in range(count)
    ]


def restate(entry: TensorOrList, key: str, spec: TensorSpec, scope: Scope) -> TensorOrList:
    """An op's tensor as one impl wants it placed in memory."""
    for each in fields(spec):
        if each.name not in _PLACEMENT and getattr(spec, each.name) is not None:
            raise BadKeyError(
                f"{key}.{each.name}", f"is the op's to set. An impl may set {', '.join(_PLACEMENT)}."
            )
    if entry is None:
        return None
    base = _base(key, spec, scope)
    if isinstance(entry, Tensor):
        return _place(entry, key, spec, scope, base)
    bases = base if isinstance(base, list) and len(base) == len(entry) else [base] * len(entry)
    return [_place(each, key, spec, scope.plus({"i": i}), bases[i]) for i, each in enumerate(entry)]


def _base(key: str, spec: TensorSpec, scope: Scope) -> TensorOrList:
    if spec.of is None:
        return None
    base = scope.names.get(spec.of)
    if not _is_entry(base):
        earlier = [name for name, value in scope.names.items() if _is_entry(value)]
        raise BadKeyError(f"{key}.of", f"'{spec.of}' is not an earlier tensor. {nearest(spec.of, earlier)}")
    return base


def _is_entry(value: Any) -> bool:
    return isinstance(value[0] if isinstance(value, list) and value else value, Tensor)


def _member(
    name: str, key: str, role: Role, spec: TensorSpec, scope: Scope, origins: Origins, base: Tensor | None
) -> Tensor:
    with at_key(f"{key}.shape"):
        shape = base.shape if base and spec.shape is None else _shape(scope.evaluate(spec.shape))
    with at_key(f"{key}.dtype"):
        chosen = for_dtype(spec.dtype, scope["dtype"])
        inherited = base.dtype if base else parse_dtype(scope["dtype"])
        dtype = inherited if chosen is None else _dtype(chosen, scope)
    with at_key(f"{key}.file"):
        # A stored golden is looked for only when it is used.
        file = origins.find(fill_in(spec.file, scope.names)) if spec.file and role != "output" else None
    given = any(each is not None for each in (spec.init, spec.value, spec.range, spec.contains, spec.file))
    filled = spec.of is None and (role == "input" or (role == "scratch" and given))
    fill = _fill(key, spec, scope, dtype) if filled else None
    return _place(Tensor(name, key, role, shape, dtype, fill=fill, file=file), key, spec, scope, base)


def _dtype(chosen: Any, scope: Scope) -> DType:
    if isinstance(chosen, str) and chosen not in scope.names and re.fullmatch(r"[\w.]+", chosen):
        return parse_dtype(chosen)
    return parse_dtype(scope.evaluate(chosen))


def _sizes(value: Any) -> tuple[int, ...]:
    items = value if isinstance(value, list | tuple) else [value]
    if len(items) > _MAX_RANK:
        raise ValueError(f"has {len(items)} axes. Give at most {_MAX_RANK}.")
    if any(isinstance(item, int) and item < 0 for item in items):
        raise ValueError(f"{list(items)} has a negative entry. Correct the parameter that gives it.")
    return tuple(map(whole_number, items))


def _shape(value: Any) -> tuple[int, ...]:
    shape = _sizes(value)
    if math.prod(filter(None, shape)) > _MAX_ELEMENTS:
        raise ValueError(
            f"{list(shape)} is more than 64 bits can address. Correct the parameter that gives it."
        )
    return shape


def _fill(key: str, spec: TensorSpec, scope: Scope, dtype: DType) -> Fill:
    if spec.file is not None:
        return Fill("file")
    with at_key(f"{key}.init"):
        kind = spec.fill if spec.fill in BUILT_IN_FILLS else scope.names.get(spec.fill, spec.fill)
        if kind != spec.fill and kind not in ("uniform", "normal", "constant"):
            raise ValueError(f"{spec.fill} is {kind!r}. Give it uniform, normal or constant.")
    with at_key(f"{key}.contains"):
        wanted = scope.evaluate([] if spec.contains is None else spec.contains)
        contains = tuple(map(number, wanted if isinstance(wanted, list | tuple) else [wanted]))
    if kind == "uniform":
        with at_key(f"{key}.range"):
            default = [0 if dtype.kind in ("uint", "bool") else -1, 1]
            chosen = for_dtype(spec.range, scope["dtype"])
            limits = default if chosen is None else scope.evaluate(chosen)
            if not isinstance(limits, list | tuple) or len(limits) != 2:
                raise ValueError(f"{limits!r} is not a range. Write [low, high].")
            return Fill("uniform", tuple(map(number, limits)), contains, chosen is None)
    if kind == "normal":
        with at_key(f"{key}.mean"):
            mean = number(scope.evaluate(0 if spec.mean is None else spec.mean))
        with at_key(f"{key}.std"):
            std = number(scope.evaluate(1 if spec.std is None else spec.std))
        return Fill("normal", (mean, std), contains)
    with at_key(f"{key}.value"):
        is_name = isinstance(spec.value, str) and spec.value in scope.names  # an array then stays one
        return Fill(kind, (scope.names[spec.value] if is_name else scope.evaluate(spec.value),))


def _place(tensor: Tensor, key: str, spec: TensorSpec, scope: Scope, base: TensorOrList) -> Tensor:
    if spec.format or spec.memory:
        pinned = spec.memory == "pinned" if spec.memory else tensor.pinned
        tensor = replace(tensor, format=spec.format or tensor.format, pinned=pinned)
        with at_key(f"{key}.format"):
            layout.storage_shape(tensor.shape, tensor.dtype, tensor.format)
    if base is None:
        return tensor
    if isinstance(base, list) or base.strides is not None or base.offset:
        raise BadKeyError(
            f"{key}.of", f"'{spec.of}' is a list or itself a view. Name the tensor that owns the memory."
        )
    with at_key(f"{key}.strides"):
        strides = None if spec.strides is None else _sizes(scope.evaluate(spec.strides))
        if strides is not None and len(strides) != len(tensor.shape):
            raise ValueError(f"has {len(strides)} entries for {len(tensor.shape)} axes. Give one per axis.")
    with at_key(f"{key}.offset"):
        offset = whole_number(scope.evaluate(0 if spec.offset is None else spec.offset))
    format = spec.format or layout.view_format(base.format, tensor.shape)
    view = replace(tensor, base=base.owner, strides=strides, offset=offset, format=format)
    _check_fit(view, key)
    return view


def _check_fit(view: Tensor, key: str) -> None:
    if view.format == "nz" and (view.strides is not None or view.offset):
        raise BadKeyError(key, "an nz tensor takes no strides or offset. Remove them, or use nd.")
    if view.dtype.bits < 8 and view.strides is not None and (view.role == "output" or view.fill):
        raise BadKeyError(key, "packed int4 is written without strides. Make it a view of an input instead.")
    strides = view.strides or layout.contiguous_strides(view.shape)
    extent = layout.view_extent(view.shape, strides, view.offset)
    needed = view.storage_bytes if view.format == "nz" else view.dtype.nbytes(extent)
    if needed > view.owner.storage_bytes:
        raise BadKeyError(
            key,
            f"reaches {needed} bytes into '{view.owner.name}', which has {view.owner.storage_bytes}. "
            "Correct its shape, strides or offset.",
        )
