"""How a prototype's parameters and result travel in a call, on x86-64 and aarch64."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from runner.impls.headers.declarations import Declarations, half_name
from runner.impls.headers.prototype import HALVES, Prototype

# A half in a floating-point register is the low bits of a float.
_HALF_CARRIERS = {"aclFloat16": "uint16_t", "_Float16": "float", "__fp16": "float"}
_REGISTER_BYTES = 16  # a larger struct goes through memory, unless it is all doubles on aarch64


def passed_type(declarations: Declarations, name: str) -> Any:
    """The cffi type that carries a parameter. Raises ValueError if there is none."""
    if name in _HALF_CARRIERS:
        return declarations.ffi.typeof(_HALF_CARRIERS[name])
    if name in HALVES:
        raise ValueError(
            f"'{name}' by value is refused: compilers pass it in an integer register or in a "
            "floating-point one, and the prototype does not tell which. Write aclFloat16 if it is "
            "an fp16 struct, _Float16 if it is the compiler's own type, or take a float."
        )
    ctype = declarations.ctype(name)
    if ctype.kind == "void" or (ctype.kind == "struct" and ctype.fields is None):
        raise ValueError(f"'{name}' cannot be passed by value. Check the prototype for a missing *.")
    if ctype.kind not in ("struct", "union") or _is_regular(declarations.ffi, ctype):
        return ctype
    size = declarations.ffi.sizeof(ctype)
    if size <= _REGISTER_BYTES or all(leaf.cname == "double" for leaf in _leaves(ctype)):
        raise ValueError(
            f"'{name}' by value is refused: it is small, and packing, a union, a bit field or a half "
            "makes its registers uncertain. Take it by pointer."
        )
    return declarations.define(f"{ctype.cname}_bytes", f"struct {{ uint8_t bytes[{size}]; }}")


def _leaves(ctype: Any) -> Iterator[Any]:
    if ctype.kind == "array":
        yield from _leaves(ctype.item)
    elif ctype.kind in ("struct", "union"):
        for _, field in ctype.fields:
            yield from _leaves(field.type)
    else:
        yield ctype


def _is_regular(ffi: Any, ctype: Any) -> bool:
    """Whether libffi, which knows only plain fields at their natural places, would lay it out alike."""

    def alignment(member: Any) -> int:
        return max(int(ffi.alignof(leaf)) for leaf in _leaves(member))

    if ctype.kind == "array":
        return _is_regular(ffi, ctype.item)
    if ctype.kind == "union" or half_name(ctype) not in (None, "aclFloat16"):
        return False
    if ctype.kind != "struct":
        return True
    return ffi.sizeof(ctype) % alignment(ctype) == 0 and all(
        field.bitsize < 0 and field.offset % alignment(field.type) == 0 and _is_regular(ffi, field.type)
        for _, field in ctype.fields
    )


def function_type(declarations: Declarations, prototype: Prototype, returns: str | None = None) -> Any:
    """The type of a pointer to the function."""
    if prototype.kernel:
        raise ValueError(
            f"{prototype.name} is a kernel. Name the host function that launches it, or give it as `kernel`."
        )
    spell = declarations.ffi.getctype
    listed = ", ".join(spell(passed_type(declarations, each.type)) for each in prototype.parameters)
    result = returns or spell(declarations.ctype(prototype.returns))
    return declarations.ffi.typeof(f"{result}(*)({listed or 'void'})")


def launcher_type(declarations: Declarations, prototype: Prototype) -> Any:
    """Likewise, for a function whose result is a status or is of no interest."""
    result = declarations.ctype(prototype.returns)
    if result.kind in ("struct", "union") or result.cname in ("_Bool", "char"):
        raise ValueError(
            f"{prototype.name} returns {prototype.returns}, which is no status. Return void or int."
        )
    ignored = result.kind == "pointer" or result.cname in ("float", "double")
    return function_type(declarations, prototype, "void" if ignored else None)
