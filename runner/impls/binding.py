"""Pairs a step's `args` with its function's parameters, by position or by name."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from runner.cases.expressions import NotYetKnownError, Scope, whole_number
from runner.cases.tensors import Tensor
from runner.config.origins import BadKeyError, at_key
from runner.errors import nearest
from runner.impls.headers.declarations import Declarations
from runner.impls.headers.prototype import STREAM_TYPES, Parameter, Prototype
from runner.impls.values import Converter

_DECORATIONS = re.compile(r"(?:Optional|Ref|Out|Gm|_gm|_ptr)+$")


@dataclass(frozen=True)
class Callee:
    """A step's function, and the parameters that the config must fill."""

    key: str
    prototype: Prototype
    parameters: tuple[Parameter, ...]
    pointer_type: Any  # of the function, or of its phase 1
    declarations: Declarations
    args: tuple[Any, ...] | None
    grid: tuple[Any, Any] | None = None  # a bare kernel's `blocks` and `threads`


@dataclass(frozen=True)
class Arguments:
    values: list[Any]
    tensors: list[Tensor]
    converter: Converter  # owns the host memory behind the values


def bind(callee: Callee, scope: Scope, address: Callable[[Tensor], int]) -> Arguments:
    """Raises BadKeyError. In an incomplete scope, the arguments that cannot be known yet are left out."""
    parameters = callee.parameters
    if callee.args is not None and len(callee.args) != len(parameters):
        raise BadKeyError(
            f"{callee.key}.args",
            f"gives {len(callee.args)} arguments, but {callee.prototype.name} takes {len(parameters)}: "
            f"({', '.join(map(str, parameters))}). Give one for each.",
        )
    tensors: list[Tensor] = []

    def noting_address(tensor: Tensor) -> int:
        tensors.append(tensor)
        return address(tensor)

    converter = Converter(callee.declarations, noting_address)
    with_constants = Scope(ChainMap(scope.names, callee.declarations.constants), scope.complete)  # type: ignore[arg-type]
    values: list[Any] = []
    if callee.grid is not None:
        for name, expression in zip(("blocks", "threads"), callee.grid, strict=True):
            with at_key(f"{callee.key}.{name}"), suppress(NotYetKnownError):
                count = whole_number(with_constants.evaluate(expression), minimum=1)
                values.append(converter.argument(count, Parameter("uint32_t")))
        values.append(converter.argument(scope["stream"], Parameter("void*", "stream")))
    for index, parameter in enumerate(parameters):
        try:
            given = (
                _by_name(parameter, scope)
                if callee.args is None
                else with_constants.evaluate(callee.args[index])
            )
            values.append(converter.argument(given, parameter))
        except NotYetKnownError:
            continue
        except ValueError as error:
            key = f"{callee.key}.call" if callee.args is None else f"{callee.key}.args.{index}"
            raise BadKeyError(key, f"for `{parameter}` of {callee.prototype.name}: {error}") from None
    return Arguments(values, tensors, converter)


def plain_name(name: str) -> str:
    """blockDim and block_dim are one name."""
    return name.replace("_", "").lower()


def _by_name(parameter: Parameter, scope: Scope) -> Any:
    if parameter.type in STREAM_TYPES:
        return scope["stream"]
    if parameter.name is None:
        raise ValueError("it has no name to bind by. Name it in the prototype, or give `args`.")
    if parameter.name in scope.names:
        return scope[parameter.name]
    known = {plain_name(name): value for name, value in scope.names.items()}
    for name in (parameter.name, _DECORATIONS.sub("", parameter.name)):
        if plain_name(name) in known:
            return known[plain_name(name)]
    if parameter.name.endswith("Optional") and parameter.type.endswith("*"):
        return None
    if not scope.complete:
        raise NotYetKnownError(parameter.name)
    raise ValueError(
        f"no tensor or parameter has that name. {nearest(parameter.name, scope.names)} Or give `args`."
    )
