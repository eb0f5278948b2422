"""What a shared library exports and links to, read without loading it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any


def exported_functions(path: Path) -> list[str]:
    return _read_sections(path, "SHT_DYNSYM", _functions)


def undefined_symbols(path: Path) -> list[str]:
    """Without the weak ones, which may stay so."""
    return _read_sections(path, "SHT_DYNSYM", _undefined)


def needed_libraries(path: Path) -> list[str]:
    return _read_sections(
        path, "SHT_DYNAMIC", lambda table: (tag.needed for tag in table.iter_tags("DT_NEEDED"))
    )


def _functions(table: Any) -> Iterable[str]:
    for symbol in table.iter_symbols():
        if symbol["st_shndx"] != "SHN_UNDEF" and symbol["st_info"]["type"] == "STT_FUNC":
            yield symbol.name


def _undefined(table: Any) -> Iterable[str]:
    for symbol in table.iter_symbols():
        if symbol["st_shndx"] == "SHN_UNDEF" and symbol["st_info"]["bind"] == "STB_GLOBAL":
            yield symbol.name


def _read_sections(path: Path, kind: str, names_in: Callable[[Any], Iterable[str]]) -> list[str]:
    """Empty for a damaged file, which the loader describes better."""
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile

    try:
        with path.open("rb") as file:
            return [name for section in ELFFile(file).iter_sections(kind) for name in names_in(section)]
    except (OSError, ELFError):
        return []
