"""The functions, types and constants of an impl's sources, turned into cffi types on demand."""

from __future__ import annotations

import re
import threading
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from cffi import FFI, CDefError, FFIError

from runner.backends.acl import api as acl_api
from runner.errors import nearest
from runner.impls.headers.constants import Constants
from runner.impls.headers.includes import COMMENT, INCLUDE, Sources
from runner.impls.headers.prototype import ALIASES, HALVES, Prototype, TypeDefinition, plain_prototype

if TYPE_CHECKING:
    from runner.impls.headers.reader import Reader, TypeDefinitions

_P = ParamSpec("_P")
_T = TypeVar("_T")
_LOCK = threading.RLock()
_NOT_PASSED = re.compile(r"long double|wchar_t|char16_t|char32_t|.*(?:omplex|__int128|__attribute__).*")
_CFFI_ERRORS = (CDefError, FFIError, NotImplementedError, TypeError, OverflowError)


def half_name(ctype: Any) -> str | None:
    """The 16-bit float that a cffi type stands for."""
    name = str(ctype.cname).removesuffix("_bits")
    return name if name in HALVES else None


def _locked(method: Callable[_P, _T]) -> Callable[_P, _T]:
    """Parallel builds and ranks share a source's declarations, and must not see a struct half read."""

    @wraps(method)
    def in_turn(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        with _LOCK:
            return method(*args, **kwargs)

    return in_turn


class Declarations:
    """Only what a call needs must be understood. Whatever is not raises ValueError when it is asked for."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.ffi = FFI()
        self.ffi.include(acl_api.ffi)
        self._records: dict[tuple[str, ...], TypeDefinitions] = defaultdict(
            dict
        )  # by the guess at the build's flags
        self._reader = cache(self._read)
        self._builds = ((), *sources.guesses) if sources.files or sources.types else ()
        self.constants = Constants(self._constant_names, self._constant)
        self.ctype = cache(self._ctype)
        self._struct = cache(self._define_struct)
        self._defining: set[str] = set()
        self._defined: set[str] = set()  # cffi's names for the structs, which are not the sources'

    def _read(self, flags: tuple[str, ...], probe: str) -> Reader:
        from runner.impls.headers.reader import Reader  # loads libclang

        return Reader(self.sources, flags, probe, self._records[flags])

    def _settled(self, what: str, answer: Callable[[tuple[str, ...]], _T]) -> _T | None:
        """The answer, if it is the same whichever flags the user's build had."""
        answers, refusal = {}, None
        for flags in ((), *self.sources.guesses):
            try:
                if (given := answer(flags)) not in (None, []):
                    answers[flags] = given
            except ValueError as error:
                refusal = refusal or (None if flags else error)
        first = next(iter(answers.values()), None)
        for flags in (each for each in answers if answers[each] != first):
            names = ", ".join(dict.fromkeys(each[2:].partition("=")[0] for each in flags))
            raise ValueError(
                f"{what} depends on an #if that tests {names}. Under `types`, "
                "#define or #undef that as your build does."
            )
        if refusal and first is None:
            raise refusal
        return first

    @property
    @_locked
    def function_names(self) -> list[str]:
        return self._function_names

    @cached_property  # which has a lock of its own before Python 3.12, so ours must come first
    def _function_names(self) -> list[str]:
        return list(
            dict.fromkeys(name for flags in self._builds for name in self._reader(flags, "").function_names())
        )

    @_locked
    def overloads(self, name: str) -> list[Prototype]:
        if name.rpartition("::")[2] not in self.function_names:
            return []
        return self._settled(name, lambda flags: self._reader(flags, "").functions(name)) or []

    @_locked
    def is_kernel(self, name: str) -> bool:
        return any(self._reader(flags, "").is_kernel(name) for flags in self._builds)

    @_locked
    def template_parameters(self, name: str) -> list[str]:
        """Such as 'typename T'. Empty for a function that is no template."""
        return (self._reader((), "").template(name) or ("", []))[1]

    @_locked
    def function(self, name: str) -> Prototype:
        """By its name, which may have namespaces and template arguments: ops::scale<float, 2048>."""
        bare, angle, arguments = name.partition("<")
        found = [] if angle else self.overloads(name)
        if not found and (template := self._reader((), "").template(bare.strip())):
            if not angle:
                raise ValueError(f"{name} is a template of <{', '.join(template[1])}>. Give its arguments.")
            probe = f"auto address = &::{template[0]}{bare.rpartition('::')[2]}<{arguments};"
            return self._reader((), probe).instance()
        if angle and self.overloads(bare):
            raise ValueError(f"{bare} is not a template. Give only its name.")
        if not found:
            raise ValueError(f"'{name}' is not declared. {nearest(bare, self.function_names)}")
        if len(found) > 1:
            listed = "".join(f"\n  {each}" for each in found)
            raise ValueError(f"{name} is declared in several ways. Paste the right prototype:{listed}")
        return found[0]

    @_locked
    def pasted(self, text: str) -> Prototype:
        if prototype := plain_prototype(text):
            return prototype
        # Neither its namespace nor the block that it was copied from exists here.
        probe = re.sub(r'extern\s*"C"\s*\{|\b(?:\w+::)+(?=\w+\s*\()', "", COMMENT.sub(" ", text))
        probe = re.sub(r"(?<!=)(?<!=\s)\{.*\}[\s;]*$", "", probe, flags=re.DOTALL)
        prototype = self._settled("the prototype", lambda flags: self._reader(flags, probe).pasted())
        assert prototype is not None
        return prototype

    @_locked
    def _constant_names(self) -> list[str]:
        return [name for flags in self._builds for name in self._reader(flags, "").constants()]

    @_locked
    def _constant(self, name: str) -> int | None:
        def value(flags: tuple[str, ...]) -> int | None:
            expression = self._reader(flags, "").constants().get(name)
            return (
                self._reader(flags, f"enum {{ value_ = runner_integer({expression}) }};").number()
                if expression
                else None
            )

        with suppress(ValueError):
            return self._settled(name, value)
        return None

    @_locked
    def type_named(self, text: str) -> str:
        """The type that a user's text names, without aliases."""
        name = " ".join(re.sub(r"\b(?:const|struct|union|enum|class)\b|\bstd::", " ", text).split())
        if not self._builds:
            return name
        return self._settled(name, lambda flags: self._reader(flags, "").type_named(name)) or name

    @_locked
    def record(self, name: str) -> TypeDefinition | None:
        """The sources' own struct, union or enum of that name, if its layout can be told."""
        with suppress(ValueError):
            return self._record(name)
        return None

    @_locked
    def has_record(self, name: str) -> bool:
        return any(name in each for each in self._records.values())

    def _record(self, name: str) -> TypeDefinition | None:
        def answer(flags: tuple[str, ...]) -> TypeDefinition | None:
            if isinstance(found := self._records[flags].get(name), str):
                raise _unclear(name, found)
            return found

        return self._settled(f"the layout of '{name}'", answer)

    @_locked
    def _ctype(self, spelling: str) -> Any:
        """The type as it lies in memory. A pointer to what is not known is void*."""
        base = spelling.rstrip("*")
        is_data = base != spelling and base.startswith("std::complex<")
        if base == "..." or ("<" in base and not is_data and not self.record(base)):
            raise ValueError(f"'{base}' cannot be passed from C. Wrap the launcher in a plain C function.")
        if base == spelling:
            return self._named(base)
        named = self.ctype(base) if self.is_known(base) else self.ffi.typeof("void")
        return self.ffi.typeof(self.ffi.getctype(named, spelling[len(base) :]))

    def is_known(self, spelling: str) -> bool:
        try:
            self.ctype(spelling)
        except ValueError:
            return False
        return True

    @_locked
    def define(self, name: str, text: str, pack: int | None = None) -> Any:
        """A struct or a union of that name, whose `text` is given to cffi once."""
        if name not in self.ffi.list_types()[0]:
            self.ffi.cdef(f"typedef {text} {name};", pack=pack)
        return self.ffi.typeof(name)

    def _named(self, name: str) -> Any:
        if name in HALVES:
            return self.define(f"{name}_bits", "struct { uint16_t bits; }")
        if record := self._record(name):
            try:
                return self.ctype(record.base) if record.kind == "enum" else self._struct(name, record)
            except (ValueError, *_CFFI_ERRORS) as error:
                raise _unclear(name, str(error).partition(". ")[0]) from None
        with suppress(*_CFFI_ERRORS):
            if (
                re.fullmatch(r"[\w ]+", name)
                and not _NOT_PASSED.fullmatch(name)
                and name not in self._defined
            ):
                return self.ffi.typeof(ALIASES.get(name, name))
        raise ValueError(
            f"the type '{name}' is not known. Name its `header`, or its folder in `include`, or declare it "
            f"under `types`.{self._describe_missing()}"
        )

    def _define_struct(self, name: str, record: TypeDefinition) -> Any:
        """cffi lays it out, and must agree with clang."""
        if name in self._defining:
            raise ValueError("it contains itself")
        self._defining.add(name)
        try:
            # A pointer to a struct that is still being defined is void*.
            types = [self._ctype(each.type) for each in record.fields]
        finally:
            self._defining.remove(name)
        members = [
            self.ffi.getctype(ctype, each.name + "".join(f"[{size}]" for size in each.sizes))
            + ("" if each.bits is None else f" : {each.bits}")
            for each, ctype in zip(record.fields, types, strict=True)
        ]
        own = re.sub(r"\W+", "_", name.rpartition("::")[2])
        while own in self.ffi.list_types()[0]:
            own += "_"
        self._defined.add(own)
        pack = record.alignment if record.alignment < max(map(self.ffi.alignof, types)) else None
        ctype = self.define(own, f"{record.kind} {{ {'; '.join(members)}; }}", pack)
        ours = [8 * each.offset + max(each.bitshift, 0) for _, each in ctype.fields]
        theirs = [each.offset_bits for each in record.fields if each.name]
        if (ours, self.ffi.sizeof(ctype), self.ffi.alignof(ctype)) != (theirs, record.size, record.alignment):
            raise ValueError("an attribute or a base class moves its fields from their natural places")
        return ctype

    def _describe_missing(self) -> str:
        texts = [self.sources.types, *(text for _, text in self.sources.texts)]
        read = {path.name for path, text in self.sources.texts if text}
        names = [name for text in texts for _, name in INCLUDE.findall(text) if Path(name).name not in read]
        missing = [name for name in dict.fromkeys(names) if "." in name and not name.startswith("std")]
        return f" These includes were not read: {', '.join(missing[:5])}." if missing else ""


declarations_of = cache(Declarations)


def _unclear(name: str, reason: str) -> ValueError:
    return ValueError(
        f"the layout of '{name}' cannot be told: {reason}. Name the folders of its includes in `include`, or "
        "declare a plain C twin of it under `types`. One that holds C++ objects needs a plain C wrapper."
    )
