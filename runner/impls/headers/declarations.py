"""The functions, types and constants of an impl's `types` and header, turned into cffi types on demand."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from cffi import FFI, CDefError, FFIError

from runner.backends.acl import api as acl_api
from runner.impls.headers.catalog import Catalog
from runner.impls.headers.prototype import TYPE_WORDS, Prototype
from runner.impls.headers.records import Field, Record

STREAM_TYPES = ("aclrtStream", "cudaStream_t", "CUstream", "rtStream_t")
# 16-bit floats and their dtypes. In memory each is a struct of its own, named <type>_bits.
HALVES = {
    **dict.fromkeys(("aclFloat16", "_Float16", "__fp16", "half", "__half", "float16_t", "fp16_t"), "fp16"),
    **dict.fromkeys(("bfloat16_t", "bfloat16", "__nv_bfloat16", "__bf16"), "bf16"),
}
# Types from headers that are not at hand.
_STAND_INS = {
    **dict.fromkeys(STREAM_TYPES, "void*"),
    "GM_ADDR": "uint8_t*",
    "CUdeviceptr": "uint64_t",
    "cudaError_t": "int",
    "rtError_t": "int",
}
_NOT_PASSED = ("long double", "wchar_t", "char16_t", "char32_t")
_CFFI_ERRORS = (CDefError, FFIError, NotImplementedError, TypeError, OverflowError)


def half_name(ctype: Any) -> str | None:
    """The 16-bit float that a cffi type stands for."""
    name = str(ctype.cname).removesuffix("_bits")
    return name if name in HALVES else None


class Declarations:
    """Only what a prototype needs is given to cffi, so the rest of a header may be any C++."""

    def __init__(self, sources: Iterable[str] = ()) -> None:
        """Where two sources declare one name, the earlier wins."""
        self.ffi = FFI()
        self.ffi.include(acl_api.ffi)
        self._catalog = Catalog(sources)
        self.functions = self._catalog.functions
        self._own_names = {*acl_api.ffi.list_types()[0], *_STAND_INS, *HALVES}
        self._types: dict[str, Any] = {}
        self._records: dict[str, Any] = {}  # a cffi type, or the reason why there is none

    def function(self, name: str) -> Prototype:
        first, *others = self.functions[name]
        if others:
            listed = "".join(f"\n  {each}" for each in self.functions[name])
            raise ValueError(f"{name} is declared in several ways. Paste the right prototype:{listed}")
        return first

    @cached_property
    def constants(self) -> dict[str, int]:
        """Enumerators, integer constants and macros, which `args` may name."""
        own = [acl_api.enumerators(enum) for enum in ("aclFormat", "aclrtMemcpyKind", "HcclReduceOp")]
        return {name: value for values in (*own, self._catalog.numbers) for name, value in values.items()}

    def resolve(self, spelling: str) -> str:
        """Follows aliases, as far as a name that the runner knows."""
        seen = set()
        while (base := spelling.rstrip("*")) in self._catalog.types and base not in seen:
            seen.add(base)
            meanings = [] if base in self._own_names else self._catalog.types[base]
            if len(meanings) == 1 and isinstance(meanings[0], str):
                spelling = meanings[0] + spelling[len(base) :]
        return spelling

    def record(self, spelling: str) -> Record | None:
        """The sources' own struct, union or enum of that name."""
        name = self.resolve(spelling)
        meanings = [] if name in self._own_names else self._catalog.types.get(name, [])
        return meanings[0] if len(meanings) == 1 and isinstance(meanings[0], Record) else None

    def ctype(self, spelling: str) -> Any:
        """The type as it lies in memory. Raises ValueError, but a pointer to what is not known is void*."""
        if spelling not in self._types:
            resolved = self.resolve(spelling)
            base = resolved.rstrip("*")
            stars = resolved[len(base) :]
            if "<" in base or "(" in base or base == "...":
                raise ValueError(
                    f"'{base}' cannot be passed from C. Wrap the launcher in a plain C function."
                )
            try:
                named = self._named(base)
            except ValueError:
                if not stars:
                    raise
                named = self.ffi.typeof("void")
            self._types[spelling] = self.ffi.typeof(self.ffi.getctype(named, stars)) if stars else named
        return self._types[spelling]

    def is_known(self, spelling: str) -> bool:
        try:
            self.ctype(spelling)
        except ValueError:
            return False
        return True

    def define(self, name: str, text: str, pack: int | None = None) -> Any:
        """A struct or a union of that name, whose `text` is given to cffi once."""
        if name not in self.ffi.list_types()[0]:
            self.ffi.cdef(f"typedef {text} {name};", pack=pack)
        return self.ffi.typeof(name)

    def _named(self, name: str) -> Any:
        if name in HALVES:
            return self.define(f"{name}_bits", "struct { uint16_t bits; }")
        if record := self.record(name):
            return self._record_type(record)
        if name not in self._own_names and len(self._catalog.types.get(name, [])) > 1:
            raise _unclear(name, "it is declared in several ways")
        if self._catalog.doubtful_macro(name) and name not in self._own_names:
            raise _unclear(name, "it depends on an #if")
        try:
            if name.isidentifier() or TYPE_WORDS.issuperset(name.split() or [""]):
                ctype = self.ffi.typeof(_STAND_INS.get(name, name))
                if ctype.cname not in _NOT_PASSED and "omplex" not in name and "__int128" not in name:
                    return ctype
        except _CFFI_ERRORS:
            pass
        raise ValueError(f"the type '{name}' is not known. Declare it under `types`, or name a `header`.")

    def _record_type(self, record: Record) -> Any:
        name = record.names[0]
        if name not in self._records:
            self._records[name] = "it contains itself"
            try:
                self._records[name] = self._build(record)
            except (ValueError, *_CFFI_ERRORS) as error:
                self._records[name] = str(error).partition(". ")[0]
        if isinstance(self._records[name], str):
            raise _unclear(name, self._records[name])
        return self._records[name]

    def _build(self, record: Record) -> Any:
        if record.flaw:
            raise ValueError(record.flaw)
        if macro := self._catalog.doubtful_macro(" ".join([*record.names, record.body])):
            raise ValueError(f"'{macro}' depends on an #if")
        if record.kind == "enum":
            return self.ctype(record.base or _enum_base(self._catalog.enum_values(record)))
        if record.pack and any(each.bits for each in record.fields):
            raise ValueError("it packs bit fields")
        members = " ".join(map(self._field_text, record.fields))
        ctype = self.define(record.names[0], f"{record.kind} {{ {members} }}", record.pack)
        if self.ffi.alignof(ctype) < record.alignment:
            raise ValueError(f"it is aligned to {record.alignment} bytes, more than its fields are")
        return ctype

    def _field_text(self, field: Field) -> str:
        sizes = [self._catalog.integer(size) for size in field.sizes]
        if min(sizes, default=1) < 1:
            raise ValueError(f"the array '{field.name}' has no size")
        declarator = field.name + "".join(f"[{size}]" for size in sizes)
        bits = f" : {self._catalog.integer(field.bits)}" if field.bits else ""
        return f"{self.ffi.getctype(self.ctype(field.type), declarator)}{bits};"


def _enum_base(values: list[int | None]) -> str:
    """The type that compilers give an enum that states none."""
    known = [value for value in values if value is not None]
    if len(known) < len(values):
        raise ValueError("the value of an enumerator is not known")
    signed = min(known, default=0) < 0
    bits = max(((~value if value < 0 else value).bit_length() + signed for value in known), default=0)
    return f"{'' if signed else 'u'}int{32 if bits <= 32 else 64}_t"


def _unclear(name: str, reason: str) -> ValueError:
    return ValueError(
        f"the layout of '{name}' cannot be told: {reason}. Under `types`, #define what your build defines, "
        "or declare a plain C twin of it. One that holds C++ objects needs a plain C wrapper."
    )
