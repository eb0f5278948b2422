"""Shared libraries, loaded for the life of the process, and the symbols in them."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from cffi import FFI

from runner.backends.elf import exported_functions, needed_libraries, undefined_symbols
from runner.errors import CaseError
from runner.files import file_sha256, is_installed

_ffi = FFI()
_ffi.cdef("""
void* dlopen(const char*, int);
void* dlsym(void*, const char*);
const char* dlerror(void);
typedef struct { const char* file; void* base; const char* symbol; void* address; } Dl_info;
int dladdr(uintptr_t, Dl_info*);
char* __cxa_demangle(const char*, char*, size_t*, int*);
void free(void*);
void _ZdaPv(void*);
""")
_libc: Any = _ffi.dlopen(None)
# Looked up now: cffi's own lookup would clear the pending error.
_dlerror = _libc.dlerror
COPIES: dict[str, str] = {}  # the file to load in place of a library's own, by its absolute path
# A runtime's functions may come from a library that is loaded later, or only with another release of it.
_VENDOR_SYMBOL = re.compile(
    r"(?:acl\w*|rt|cu(?:da)?|hal)[A-Z]|Hccl|Nnopbase|Msprof|Adx|Dlog|_ZNK?(?:2op|4l0op|2ge|3Adx)"
)
_VENDOR_PATH = re.compile(r"(?i)/(?:ascend(?:-toolkit)?|cann|cuda)(?:-[\d.]\w*[^/]*)?/")


def address_of(pointer: Any) -> int:
    return int(_ffi.cast("uintptr_t", pointer))


@cache
def _cxx_runtime() -> Any:
    return _ffi.dlopen("libstdc++.so.6")


def delete_array(pointer: Any) -> None:
    """Frees what C++ allocated with new[]."""
    _cxx_runtime()._ZdaPv(pointer)


def demangle(symbol: str) -> str:
    if not symbol.startswith("_Z"):
        return symbol
    text = getattr(_cxx_runtime(), "__cxa_demangle")(symbol.encode(), _ffi.NULL, _ffi.NULL, _ffi.NULL)
    if not text:
        return symbol
    readable = os.fsdecode(_ffi.string(text))
    _libc.free(text)
    return readable


@dataclass(frozen=True)
class Symbol:
    address: int
    library: SharedLibrary  # the one that was asked

    @property
    def file(self) -> Path:
        """Where the code is: the library that was asked, or one that it links to."""
        place: Any = _ffi.new("Dl_info*")
        found = _libc.dladdr(self.address, place)
        return Path(os.fsdecode(_ffi.string(place.file))) if found else self.library.path


class SharedLibrary:
    def __init__(self, path: Path, shared: bool, eager: bool) -> None:
        scope = os.RTLD_GLOBAL if shared else os.RTLD_LOCAL
        self.path = path
        self._file = Path(COPIES.get(os.path.abspath(path), path))  # noqa: PTH100
        self._resolved = eager and _libc.dlopen(os.fsencode(self._file), os.RTLD_NOW | scope)
        refusal = os.fsdecode(_ffi.string(_dlerror())) if eager and not self._resolved else ""
        self._blamed = re.findall(r"^(.*): undefined symbol", refusal)  # it, or one that it links to
        # Lazy, because vendor libraries refer to functions that are never there.
        self.handle = self._resolved or _libc.dlopen(os.fsencode(self._file), os.RTLD_LAZY | scope)
        if not self.handle:
            cause = os.fsdecode(_ffi.string(_dlerror()))
            raise CaseError(
                "library",
                f"{path} does not load: {cause}. Check that it is built for this machine and backend, "
                "and that `ldd` finds what it needs.",
            )

    @cached_property
    def sha256(self) -> str:
        return file_sha256(self._file)

    def find(self, name: str) -> Symbol | None:
        address = address_of(_libc.dlsym(self.handle, name.encode()))
        return Symbol(address, self) if address else None

    def check_symbols(self) -> None:
        """A call of a function that nothing defines would kill the process, in the cases that reach it."""
        if self._resolved:
            return
        linked = [self.path.with_name(Path(name).name) for name in needed_libraries(self._file)]
        linked += [Path(each) for each in self._blamed if not _VENDOR_PATH.search(each)]
        own = {each: each for each in linked if not is_installed(str(each))}
        for named, file in ({self.path: self._file} | own).items():
            missing = [
                name if demangle(name) == name else f"{demangle(name)} ({name})"
                for name in undefined_symbols(file)
                if not (
                    _VENDOR_SYMBOL.match(name) or self.find(name) or _libc.dlsym(_ffi.NULL, name.encode())
                )
            ]
            if missing:
                abi = any("__cxx11" in each or "std::string" in each for each in missing)
                raise CaseError(
                    "library",
                    f"{named} has the undefined symbol {', '.join(missing[:3])}. Link it to the library that "
                    f"defines that{', and build both with the same _GLIBCXX_USE_CXX11_ABI' * abi}.",
                )
        self._resolved = True

    def bind(self, ffi: FFI) -> Any:
        """The library's functions, as `ffi` declares them."""
        return ffi.dlopen(self.handle)

    @cached_property
    def exports(self) -> dict[str, str]:
        """The demangled form of each exported function, by symbol."""
        return {name: demangle(name) for name in exported_functions(self._file)}


_loaded: dict[Path, SharedLibrary] = {}


def is_loaded(name: str) -> bool:
    return bool(_libc.dlopen(name.encode(), os.RTLD_LAZY | os.RTLD_NOLOAD))


def load_library(path: Path, shared: bool = False, eager: bool = False) -> SharedLibrary:
    """`shared` lends the library's symbols to those loaded later. `eager` makes `check_symbols` quick."""
    if path not in _loaded:
        _loaded[path] = SharedLibrary(path, shared, eager)
    return _loaded[path]


def rebuilt_libraries() -> list[Path]:
    """Loaded libraries whose files have changed since. A process cannot load them again."""
    hashed = [library for library in _loaded.values() if "sha256" in vars(library) and library.path.is_file()]
    return [library.path for library in hashed if file_sha256(library.path) != library.sha256]
