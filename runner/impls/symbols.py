"""Finds a launcher in a library, and holds its prototype against its C++ name and its header."""

from __future__ import annotations

import ctypes
import difflib
import re
from dataclasses import replace
from typing import Any

from runner.backends.library import SharedLibrary, Symbol, demangle
from runner.errors import CaseError
from runner.impls.headers.declarations import Declarations
from runner.impls.headers.prototype import HALVES, Parameter, Prototype

_NEAR_MATCHES = 5


def find_launcher(library: SharedLibrary, name: str, prototype: Prototype, known: Declarations) -> Symbol:
    """A C++ function is taken when it is the only one of that name that agrees with the prototype."""
    library.check_symbols()
    plain = library.find(name)
    # The loader also searches what the library depends on, where the C library has a `gamma` and a `select`.
    if plain and not name.startswith("_Z") and (not _in_process(name) or name in library.exports):
        return plain
    namesakes = {
        symbol: text for symbol, text in library.exports.items() if name in (symbol, _function_name(text))
    }
    if not namesakes:
        raise CaseError("symbol", _describe_missing(library, name))
    objections = {symbol: _objection(prototype, text, known) for symbol, text in namesakes.items()}
    fitting = [symbol for symbol, objection in objections.items() if objection is None]
    if len(fitting) > 1:
        fitting = [each for each in fitting if _is_same(prototype, namesakes[each], known)] or fitting
    if len(fitting) == 1 and (found := library.find(fitting[0])):
        return found
    lines = [_offer(each) + (f": {objections[each]}" if objections[each] else "") for each in namesakes]
    problem = "several C++ functions that fit" if fitting else "no C++ function that fits"
    advice = "Choose one with `symbol`" if fitting else "Correct the prototype"
    raise CaseError("symbol", "\n  ".join([f"{library.path} has {problem} `{prototype}`. {advice}:", *lines]))


def _in_process(name: str) -> bool:
    return hasattr(ctypes.CDLL(None), name)


def _describe_missing(library: SharedLibrary, name: str) -> str:
    by_name = {_function_name(text): symbol for symbol, text in library.exports.items()}
    close = difflib.get_close_matches(_function_name(demangle(name)), by_name, _NEAR_MATCHES, cutoff=0.5)
    advice = (
        "Correct `call`, or choose with `symbol`. Near matches:" if close else 'Export it with extern "C".'
    )
    lines = [_offer(by_name[each]) for each in close]
    return "\n  ".join([f"{library.path} has no symbol {name}. {advice}", *lines])


def _offer(symbol: str) -> str:
    return symbol if demangle(symbol) == symbol else f"{demangle(symbol)}, as `symbol: {symbol}`"


def _function_name(demangled: str) -> str:
    """Without return type, namespaces, template arguments and parameters."""
    return demangled.partition("(")[0].partition("<")[0].rpartition(" ")[2].rpartition("::")[2]


def _parameters(demangled: str) -> list[Parameter]:
    listed = demangled.partition("(")[2].rpartition(")")[0]
    while (
        flat := re.sub(r"<[^<>]*>|\([^()]*\)", lambda inner: "*" * (inner[0][0] == "("), listed)
    ) != listed:
        listed = flat  # a template is a struct, and a function a pointer
    return [
        Parameter(
            re.sub(r" (?:const|volatile|restrict)\b| (?=\*)", "", re.sub("&+", "*", each)),
            None,
            "&" in each,
            " const" in each,
        )
        for each in filter(None, listed.split(", "))
    ]


def reconcile(pasted: Prototype, declared: list[Prototype], known: Declarations) -> Prototype:
    """Holds a pasted prototype against a header's, whose width counts where two integers differ."""
    conflicts = {each: _conflict(pasted, each, known) for each in declared}
    fitting = [each for each in declared if conflicts[each] is None]
    if declared and not fitting:
        lines = "".join(f"\n  {each}: {conflict}" for each, conflict in conflicts.items())
        raise ValueError(
            f"the pasted prototype conflicts with the declaration in `header` or `types`. Correct it, "
            f"or give only the name.{lines}"
        )
    if len(fitting) != 1:
        return pasted
    parameters = []
    for ours, theirs in zip(pasted.parameters, fitting[0].parameters, strict=True):
        one, other = _passing(ours.type, known), _passing(theirs.type, known)
        resized = one[0] == other[0] == "integer" and one != other
        parameters.append(replace(ours, type=theirs.type) if resized else ours)
    return replace(pasted, parameters=tuple(parameters))


def _conflict(pasted: Prototype, declared: Prototype, known: Declarations) -> str | None:
    if len(declared.parameters) != len(pasted.parameters):
        return f"it takes {len(declared.parameters)} parameters, not {len(pasted.parameters)}"
    if declared.returns == "void" and _passing(pasted.returns, known)[0] == "integer":
        return f"it returns void, not {pasted.returns}"
    for position, (ours, theirs) in enumerate(
        zip(pasted.parameters, declared.parameters, strict=True), start=1
    ):
        one, other = _passing(ours.type, known), _passing(theirs.type, known)
        in_a_register = {one, other} == {("pointer", None), ("integer", 8)} or one[0] == other[0] == "integer"
        if not (in_a_register or other[0] == "named" or _agree(one, other)):
            return f"parameter {position} is {theirs.type}, not {ours.type}"
    return None


def _objection(prototype: Prototype, demangled: str, known: Declarations) -> str | None:
    actual = _parameters(demangled)
    if len(actual) != len(prototype.parameters):
        return f"it takes {len(actual)} parameters, not {len(prototype.parameters)}"
    for position, (ours, theirs) in enumerate(zip(prototype.parameters, actual, strict=True), start=1):
        if not _agree(_passing(ours.type, known), _passing(theirs.type, known)):
            return f"parameter {position} is {theirs}, not {ours.type}"
    return None


def _passing(name: str, known: Declarations) -> tuple[str, int | None]:
    """The class of a parameter and its bytes. A type that only the symbol names is an enum or a struct."""
    if name == "void":
        return name, None
    if name.endswith("*"):
        return "pointer", None
    if name in HALVES and name != "aclFloat16":
        return ("half" if name in ("_Float16", "__fp16") else "named half"), None
    if not known.is_known(name):
        return ("named" if name.replace("::", "").isidentifier() and name != "__int128" else name), None
    ctype: Any = known.ctype("uint16_t" if name == "aclFloat16" else name)
    if ctype.kind == "pointer":
        return "pointer", None
    kind = "struct" if ctype.kind in ("struct", "union") else "integer"
    return ("float" if ctype.cname in ("float", "double") else kind), known.ffi.sizeof(ctype)


def _agree(ours: tuple[str, int | None], theirs: tuple[str, int | None]) -> bool:
    if theirs[0] == "named":
        return ours[0] in ("integer", "struct")
    if theirs[0] == "named half":  # `half` is how both a struct of that name and __fp16 demangle
        return ours in (("half", None), ("integer", 2))
    return ours == theirs


def _is_same(prototype: Prototype, demangled: str, known: Declarations) -> bool:
    """Tells apart overloads that differ only in signs or in what their pointers point to."""
    pairs = zip(prototype.parameters, _parameters(demangled), strict=True)
    return all(_identity(ours.type, known) == _identity(theirs.type, known) for ours, theirs in pairs)


def _identity(name: str, known: Declarations) -> object:
    base = name.rstrip("*")
    if not known.is_known(base):
        return name
    ctype, depth = known.ctype(name), 0
    while ctype.kind == "pointer":
        ctype, depth = ctype.item, depth + 1
    if ctype.kind != "primitive" or ctype.cname in ("float", "double", "char", "_Bool"):
        return ctype.cname, depth
    return known.ffi.sizeof(ctype), int(known.ffi.cast(ctype, -1)) < 0, depth
