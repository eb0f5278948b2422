"""Runs libclang, and stands in for what the includes that are not at hand would have declared."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from clang.cindex import Cursor, CursorKind, Diagnostic, Index, TranslationUnit, TranslationUnitLoadError

from runner.impls.headers.includes import COMMENT, DEFINE, INCLUDE, Sources
from runner.impls.headers.prototype import VENDOR_TYPES

# `types` is read twice: before the headers, which may need it, and after them, since it may need them.
EARLY_TYPES, TYPES, PROBE, PRELUDE = "/early types", "/types", "/call", "/prelude"
OWN_NAMESPACE = "runner_"
RECORDS = (CursorKind.STRUCT_DECL, CursorKind.CLASS_DECL, CursorKind.UNION_DECL, CursorKind.ENUM_DECL)
ALIASES = (CursorKind.TYPEDEF_DECL, CursorKind.TYPE_ALIAS_DECL)
_SCOPES = (CursorKind.NAMESPACE, CursorKind.LINKAGE_SPEC, *RECORDS)
_ARGUMENTS = (
    *("-xc++", "-std=gnu++17", "-ferror-limit=0", "-fno-spell-checking", "-Wno-everything"),
    # No system headers, not even those of libclang's package: <vector> alone would take half a second.
    *("-nostdinc", "-isystem", PRELUDE, "-resource-dir", PRELUDE),
)
_KEEP_GOING = 0x200  # CXTranslationUnit_KeepGoing: a missing include is not the end
_MAX_ROUNDS = 8
_UNKNOWN = re.compile(
    r"(?:unknown type name|undeclared identifier|no (?:type|template|member) named) '(\w+)'"
)
_MACRO = re.compile(rb"\b(_*[A-Z][A-Z\d_]+|__\w+)\b(\s*\([^()]*\))?(?=\s*[\w;{])")
# Such as REGISTER(A, B) with no semicolon: clang takes it for a function, and skips what follows.
_MACRO_LINE = re.compile(rb"\n[ \t]*([A-Z][A-Z\d_]+)\s*\([^;{}]*\)(?:\s|//.*)*\Z")
_BEFORE_DECLARATION = r"(\s*\([^()]*\))?\s+(?!const\b|_*restrict)(?:extern\b|[\w:]+[\s*&]+\w)"
_C_NAME = re.compile(rb"(new|delete|this|class|template|operator|private|public)\s*[,)]")


class ParseError(NamedTuple):
    file: str
    offset: int
    line: int
    text: str


class ParsedUnit:
    """The sources, followed by `probe`."""

    def __init__(self, sources: Sources, flags: tuple[str, ...], probe: str) -> None:
        self.guessed_macros: set[str] = set()
        self._texts = _texts(sources, probe)
        self._defined = " ".join(
            each.partition("=")[2] for each in sources.arguments if each.startswith("-D")
        )
        stand_ins: dict[str, None] = {}
        for _ in range(_MAX_ROUNDS):
            self._texts[PRELUDE] = "\n".join([_prelude(), *stand_ins]).encode()
            self._parse([*_ARGUMENTS, *sources.arguments, *flags])
            if not (more := [each for each in self._stand_ins() if each not in stand_ins]):
                break
            stand_ins |= dict.fromkeys(more)

    def _parse(self, arguments: list[str]) -> None:
        options = TranslationUnit.PARSE_SKIP_FUNCTION_BODIES | _KEEP_GOING
        try:
            self._unit = Index.create().parse("/main", arguments, list(self._texts.items()), options)
        except TranslationUnitLoadError:
            raise ValueError("libclang cannot read it. Check `defines` and `include`.") from None
        self.errors = [
            ParseError(file_of(each), each.location.offset, each.location.line, each.spelling)
            for each in self._unit.diagnostics
            if each.severity >= Diagnostic.Error
        ]
        self.names: dict[str, list[Cursor]] = {}
        for cursor in _declarations(self._unit.cursor):
            self.names.setdefault(cursor.spelling, []).append(cursor)

    @cached_property
    def code(self) -> str:
        texts = (text.decode() for name, text in self._texts.items() if name != PRELUDE)
        return COMMENT.sub(" ", "\n".join(texts))

    def text(self, file: str) -> bytes:
        return self._texts.get(file, b"")

    def _stand_ins(self) -> Iterator[str]:
        """An unknown type becomes an incomplete one, where clang would make it an int."""
        for problem in self.errors:
            text, at = self.text(problem.file), problem.offset
            if problem.file in (EARLY_TYPES, PRELUDE):
                continue
            if unknown := _UNKNOWN.search(problem.text):
                yield from self._declare(unknown[1])
            elif keyword := _C_NAME.match(text, at):
                yield f"#define {keyword[1].decode()} {keyword[1].decode()}_"
            elif line := _MACRO_LINE.search(text, max(at - 500, 0), at):
                yield from self._erase(line[1].decode(), takes_arguments=True)
            else:
                for macro in _MACRO.finditer(text, text.rfind(b"\n", 0, at) + 1, at + 200):
                    if macro.start() <= at <= macro.end():
                        yield from self._erase(macro[1].decode(), bool(macro[2]))

    def _declare(self, name: str) -> Iterator[str]:
        if name in VENDOR_TYPES and not self._is_global_type(name):
            yield VENDOR_TYPES[name]
        elif macro := _as_macro(self.code, name):
            yield from self._erase(name, bool(macro[1]))
        else:
            for qualified, angle in _type_names(f"{self.code} {self._defined}").get(name, ()):
                *spaces, last = qualified.split("::")
                if not self._is_global_type((*spaces, last)[0]):
                    declared = f"{'template <class...> ' * len(angle)}struct {last};"
                    yield f"namespace {'::'.join(spaces)} {{ {declared} }}" if spaces else declared

    def _erase(self, macro: str, takes_arguments: bool) -> Iterator[str]:
        """Such as an export macro."""
        if macro not in VENDOR_TYPES and not re.search(rf"#\s*define\s+{macro}\b", self.code):
            self.guessed_macros.add(macro)
            yield f"#define {macro}{'(...)' * takes_arguments}"

    def _is_global_type(self, name: str) -> bool:
        kinds = (*RECORDS, *ALIASES, CursorKind.CLASS_TEMPLATE)
        return any(each.kind in kinds and not scope_of(each) for each in self.names.get(name, ()))


@lru_cache(maxsize=1024)
def _as_macro(code: str, name: str) -> re.Match[str] | None:
    """A use of the name where only a macro can stand: before a whole declaration."""
    uses = re.finditer(rf"{name}(?<!\w{name}){_BEFORE_DECLARATION}", code)
    lines = ((use, code[code.rfind("\n", 0, use.start()) + 1 : use.start()]) for use in uses)
    return next((use for use, before in lines if not re.search(r"#\s*(?:if|el|und)", before)), None)


@lru_cache(maxsize=8)
def _type_names(code: str) -> dict[str, list[tuple[str, str]]]:
    """By each of their words: the names that are not called, with the < that may follow them."""
    names: dict[str, list[tuple[str, str]]] = {}
    for qualified, after in sorted(set(re.findall(r"(\w+(?:::\w+)*)(<|\((?!\*)|)", code))):
        for word in qualified.split("::") if after != "(" else ():
            names.setdefault(word, []).append((qualified, after))
    return names


def _texts(sources: Sources, probe: str) -> dict[str, bytes]:
    """A header cannot change the macros of `types`, nor what marks a kernel."""
    fixed = {"__global__", *(name for _, name in DEFINE.findall(sources.types))}
    texts = {
        str(path): DEFINE.sub(lambda line: line[0] + "_unused" * (line[2] in fixed), text)
        for path, text in sources.texts
    }
    for path in sources.files:  # one may include another
        texts[str(path.resolve())] += "\n\n#pragma once\n"
    # Two declarations of one C function would have to agree.
    types, probe = (re.sub(r'\bextern\s*"C"', 'extern "C++"', each) for each in (sources.types, probe))
    texts |= {
        EARLY_TYPES: f"{types}\n;",
        TYPES: f"namespace {OWN_NAMESPACE} {{\n{INCLUDE.sub('', types)}\n;}}",
        PROBE: f"namespace {OWN_NAMESPACE} {{ namespace {OWN_NAMESPACE} {{\n{probe}\n;}}}}",
    }
    order = (PRELUDE, EARLY_TYPES, *map(str, sources.files), TYPES, PROBE)
    quoted = (f"<{name}>" if '"' in name else f'"{name}"' for name in order)
    texts["/main"] = "".join(f"#include {name}\n#pragma pack()\n" for name in quoted)
    return {name: text.encode() for name, text in texts.items()}


def _declarations(parent: Cursor) -> Iterator[Cursor]:
    for child in parent.get_children():
        kind = child.kind
        if kind in _SCOPES:
            yield from _declarations(child)
        if kind.is_declaration() and kind not in (CursorKind.FIELD_DECL, CursorKind.NAMESPACE):
            yield child


def scope_of(cursor: Cursor) -> str:
    """Such as 'ops::Tiling::'."""
    parent = cursor.semantic_parent
    if parent is None or parent.kind not in _SCOPES:
        return ""
    named = parent.kind != CursorKind.LINKAGE_SPEC and parent.spelling.isidentifier()
    return scope_of(parent) + (f"{parent.spelling}::" if named else "")


def file_of(located: Any) -> str:
    file = located.location.file
    return _real_path(file.name) if file else ""


@cache
def _real_path(name: str) -> str:
    return str(Path(name).resolve())


@cache
def _prelude() -> str:
    return Path(__file__).with_name("prelude.h").read_text(encoding="utf-8")
