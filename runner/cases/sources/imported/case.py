"""A case as another tool's file states it, in terms that all the readers share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

from runner.errors import shown

_Entry = TypeVar("_Entry")


class NotConvertedError(Exception):
    """Leaves one case out. Its text is the reason."""


@dataclass(frozen=True)
class Data:
    """The keys that fill a tensor."""

    init: str = "uniform"
    range: list[float] | None = None
    mean: float | None = None
    std: float | None = None
    value: Any = None
    contains: list[float] = field(default_factory=list)
    file: str | None = None


@dataclass(frozen=True)
class Tensor:
    shape: list[int]
    dtype: str
    data: Data = field(default_factory=Data)
    format: str = "nd"
    strides: list[int] | None = None
    offset: int = 0


@dataclass(frozen=True)
class Argument:
    """A `tensor` holds a Tensor, a list of them, or None. A `scalar` is an aclScalar, or a list of them."""

    kind: Literal["tensor", "scalar", "attribute"]
    name: str | None
    value: Any
    dtype: str | None = None  # of a scalar


@dataclass(frozen=True)
class OwnGolden:
    """A function that comes with the file."""

    path: Path
    function: str
    style: Literal["torch", "msopst"]


@dataclass(frozen=True)
class Case:
    name: str
    op: str  # an aclnn op, a kernel, or a torch function
    inputs: list[Argument]
    outputs: list[Argument] | None = None  # where the file states them
    ends_with_outputs: bool = False  # the last tensors of `inputs` are the outputs
    by_position: bool = False  # the names of attributes need not be the op's
    golden: OwnGolden | None = None
    torch_function: str | None = None
    plug_in: str | None = None  # which the other tool runs in place of the plain call
    check: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class LeftOut:
    name: str
    reason: str


def convert_each(
    entries: Iterable[tuple[str, _Entry]], convert: Callable[[str, _Entry], list[Case]]
) -> list[Case | LeftOut]:
    """A case that is damaged in any way costs only itself."""
    cases: list[Case | LeftOut] = []
    for name, entry in entries:
        try:
            cases += convert(name, entry)
        except NotConvertedError as error:
            cases.append(LeftOut(name, str(error)))
        except KeyError as error:
            cases.append(LeftOut(name, f"it has no {shown(error.args[0])}"))
        except (TypeError, ValueError, AttributeError, IndexError, OverflowError) as error:
            cases.append(LeftOut(name, f"a field is not of the format's form ({error})"))
    return cases
