"""The functions, types and constants of an impl's `types` and header, turned into cffi types on demand."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from cffi import FFI, CDefError, FFIError

from runner.device import acl_api
from runner.launch.prototype import TYPE_WORDS, Prototype, match_prototype
from runner.launch.source import CONDITIONAL, Statement, split_top_level, statements
from runner.spec.expressions import Scope

# Types from headers that are not at hand. A half in a floating-point register is the low bits of a float.
_STAND_INS = {
    "GM_ADDR": "uint8_t*",
    "cudaStream_t": "void*",
    "CUstream": "void*",
    "rtStream_t": "void*",
    "CUdeviceptr": "uint64_t",
    "cudaError_t": "int",
    "rtError_t": "int",
    "_Float16": "float",
    "__fp16": "float",
}
_UNCLEAR_HALVES = ("half", "__half", "float16_t", "bfloat16_t", "bfloat16", "__nv_bfloat16", "fp16_t")
_RECORD = re.compile(
    r"(typedef )?(struct|class|union|enum(?: class| struct)?) ?(\w*) ?(?:: ?([\w ]+?))? ?\{(.*)\} ?(.*)"
)
_ALIAS = re.compile(r"typedef (?P<type>[\w *]+?) ?\b(?P<name>\w+)|using (?P<new>\w+) ?= ?(?P<old>[\w *]+)")
_CONSTANT = re.compile(r"#define (\w+) (.+)|(?:constexpr )?[\w ]+? (\w+) ?= ?([^{}]+)")
_CFFI_ERRORS = (CDefError, FFIError, NotImplementedError, TypeError)


class Declarations:
    """Only what a prototype needs is given to cffi, so the rest of a header may be any C++."""

    def __init__(self, sources: Iterable[str] = ()) -> None:
        """Where two sources declare one name, the earlier wins."""
        self.ffi = FFI()
        self.ffi.include(acl_api.ffi)
        self.functions: dict[str, Prototype] = {}
        self._numbers: dict[str, Any] = {}
        self._pending: dict[str, list[Statement]] = {}
        self._defined = set(acl_api.ffi.list_types()[0])
        self._types: dict[str, Any] = {}
        for source in sources:
            found: dict[str, list[Statement]] = {}
            for statement in statements(source):
                self._index(statement, found)
            self._pending = found | self._pending

    def _index(self, statement: Statement, types: dict[str, list[Statement]]) -> None:
        text = statement.text
        if record := _RECORD.fullmatch(text):
            for name in _record_names(record):
                types.setdefault(name, []).append(statement)
            if record[2].startswith("enum"):
                self._add_enumerators(record[5])
        elif alias := _ALIAS.fullmatch(text):
            name = alias["name"] or alias["new"]
            if not re.fullmatch(rf"struct {name}", alias["type"] or ""):
                types.setdefault(name, []).append(statement)
        elif prototype := match_prototype(text):
            self.functions.setdefault(prototype.name, prototype)
        elif constant := _CONSTANT.fullmatch(text):
            with suppress(ValueError):
                self._numbers.setdefault(
                    constant[1] or constant[3], self._integer(constant[2] or constant[4])
                )

    def _integer(self, text: str) -> int:
        plain = re.sub(r"\b(0[xX][0-9a-fA-F]+|\d+)[uUlL]+\b", r"\1", text).replace("/", "//")
        value = Scope(self._numbers).evaluate(plain)
        if not isinstance(value, int):
            raise ValueError(f"'{text}' is not an integer.")
        return value

    def _add_enumerators(self, body: str) -> None:
        value = -1
        with suppress(ValueError):
            for entry in filter(None, map(str.strip, body.split(","))):
                name, _, given = entry.partition("=")
                value = self._integer(given) if given else value + 1
                self._numbers.setdefault(name.strip(), value)

    @cached_property
    def constants(self) -> dict[str, int]:
        """Enumerators and integer macros, which `args` may name."""
        own = [acl_api.enumerators(enum) for enum in ("aclFormat", "aclrtMemcpyKind", "HcclReduceOp")]
        return {name: value for values in (*own, self._numbers) for name, value in values.items()}

    def ctype(self, spelling: str) -> Any:
        """Raises ValueError for a type that cannot be passed. An unknown pointer is a void pointer."""
        if spelling not in self._types:
            base = spelling.rstrip("* ")
            if "<" in spelling or "(" in spelling or spelling == "...":
                raise ValueError(
                    f"'{spelling}' cannot be passed from C. Wrap the launcher in a plain C function."
                )
            self._types[spelling] = self._lookup(base, spelling[len(base) :])
        return self._types[spelling]

    def _lookup(self, base: str, stars: str) -> Any:
        try:
            self._define(base)
            return self.ffi.typeof(
                f"{_STAND_INS.get(base, base) if base not in self._defined else base}{stars}"
            )
        except (ValueError, *_CFFI_ERRORS) as error:
            if stars:
                return self.ffi.typeof(f"void{stars}")
            if base in _UNCLEAR_HALVES:
                raise ValueError(
                    f"'{base}' by value is refused: compilers pass it in an integer register or in a "
                    "floating-point one, and the prototype does not tell which. Write aclFloat16 if it is "
                    "a struct of 16 bits, _Float16 if it is the compiler's own type, or take a float."
                ) from None
            if isinstance(error, ValueError):
                raise
            raise ValueError(
                f"the type '{base}' is not known. Declare it under `types`, or name a `header`."
            ) from None

    def _define(self, name: str) -> None:
        if name in self._defined or name not in self._pending:
            return
        statement, *others = self._pending[name]
        if CONDITIONAL in statement.text or any(other != statement for other in others):
            raise ValueError(f"'{name}' depends on #if. Declare it under `types` as your build sees it.")
        if statement.aligned:
            raise ValueError(f"'{name}' sets its alignment. Declare it under `types` with explicit padding.")
        record = _RECORD.fullmatch(statement.text)
        names = _record_names(record) if record else [name]
        self._defined.update(names)
        try:
            text = self._record_text(record, names) if record else self._alias_text(statement.text)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self.ffi.cdef(text, pack=statement.pack)
        except (ValueError, *_CFFI_ERRORS) as error:
            self._defined.difference_update(names)
            raise ValueError(
                f"'{name}' is not plain C ({error}). Declare a C twin of it under `types`."
            ) from None

    def _spell(self, spelling: str) -> str:
        return str(self.ffi.getctype(self.ctype(spelling)))

    def _alias_text(self, text: str) -> str:
        alias: Any = _ALIAS.fullmatch(text)
        old = re.sub(r"\b(?:struct|enum|union) ", "", alias["type"] or alias["old"])
        return f"typedef {self._spell(old)} {alias['name'] or alias['new']};"

    def _record_text(self, record: re.Match[str], names: list[str]) -> str:
        kind, base, body = record[2], record[4], record[5]
        if kind.startswith("enum"):
            return f"typedef {self._spell(base or 'int')} {', '.join(names)};"
        if base or re.search(r"\bvirtual\b|\b(?:struct|union)\b[\w ]*\{", body):
            raise ValueError("it has a base class, a virtual function or a nested definition")
        members = [self._field_text(each.text) for each in statements(body)]
        return f"typedef {'union' if kind == 'union' else 'struct'} {{ {' '.join(members)} }} {', '.join(names)};"

    def _field_text(self, text: str) -> str:
        """One line of fields without initialisers; nothing for a method or a class constant."""
        parts = [re.sub(r" ?(?:=.*|\{.*\})$", "", part) for part in split_top_level(text)]
        if not text or text.startswith(("constexpr", "using")) or re.match(r"[^[]*\((?!\*)", parts[0]):
            return ""
        first = re.fullmatch(r"(?:struct |enum )?(.*?)(?<=[ *])([ *]*\w+ ?(?:\[.*\]|: ?\d+)?)", parts[0])
        if first is None:
            raise ValueError(f"the field '{text}' cannot be read")
        base = first[1].rstrip("* ")
        lines = []
        for declarator in (first[1][len(base) :] + first[2], *parts[1:]):
            rest = re.sub(
                r"\[([^\]]+)\]", lambda size: f"[{self._integer(size[1])}]", declarator.lstrip("* ")
            )
            stars = declarator.count("*", 0, declarator.find(rest[0]))
            lines.append(f"{self._spell(base + '*' * stars)} {rest};")
        return " ".join(lines)

    def function_type(self, prototype: Prototype, returns: str | None = None) -> Any:
        """The type of a pointer to the function."""
        spelled = ", ".join(self._spell(each.type) for each in prototype.parameters)
        return self.ffi.typeof(f"{returns or self._return_type(prototype)}(*)({spelled or 'void'})")

    def launcher_type(self, prototype: Prototype) -> Any:
        """Likewise, for a function whose result is a status or is of no interest."""
        result = self.function_type(prototype).result
        if result.kind in ("struct", "union") or result.cname in ("_Bool", "char"):
            raise ValueError(
                f"{prototype.name} returns {prototype.returns}, which is no status. Return void or int."
            )
        ignored = result.kind == "pointer" or result.cname in ("float", "double")
        return self.function_type(prototype, "void" if ignored else None)

    def _return_type(self, prototype: Prototype) -> str:
        """Export macros stand before the type, or between it and the name."""
        words = re.findall(r"\w+", prototype.returns)
        if "__global__" in words:
            raise ValueError(
                f"{prototype.name} is a kernel. Name the host function that launches it with <<<>>>."
            )
        plain = [word for word in words if word in TYPE_WORDS]
        named = [word for word in words if not word.isupper()] or words
        return self._spell((" ".join(plain) or named[-1]) + "*" * prototype.returns.count("*"))


def _record_names(record: re.Match[str]) -> list[str]:
    aliases = re.findall(r"(?<![*\w])\w+", record[6]) if record[1] else []
    return list(dict.fromkeys(filter(None, [*aliases, record[3]])))
