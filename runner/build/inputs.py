"""The files that a build read, and whether it would read the same again."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from runner.cases.recipe import LINKED_SUFFIXES, Recipe
from runner.files import file_version, is_installed

_INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">\n]+)[">]', re.MULTILINE)
_HAS_INCLUDE = re.compile(rb'__has_include\s*\(\s*["<]([^">\n]+)[">]')
_DEPFILE_WORD = re.compile(r"(?:\\[ #]|\S)+")


@dataclass(frozen=True)
class Inputs:
    versions: dict[str, str | None]  # by path
    optional: list[str]  # the headers that a __has_include asks for
    # What each searched folder holds of the names in all those paths. A new file there may hide one of them.
    namesakes: dict[str, list[str]]

    @classmethod
    def of(cls, files: Collection[str], folders: Iterable[str]) -> Inputs:
        """An #include also searches the folder of the header that it stands in."""
        own = [Path(file) for file in files if not is_installed(file)]
        optional = {name for file in own for name in _optional_headers(file)}
        return cls._read(files, optional, {*folders, *(str(file.parent) for file in own)})

    @classmethod
    def _read(cls, files: Iterable[str], optional: Collection[str], folders: Iterable[str]) -> Inputs:
        versions = {file: file_version(file) for file in sorted(files)}
        names = {part for file in (*versions, *optional) for part in file.split("/")}
        namesakes = {folder: sorted(_entries(folder, names)) for folder in sorted(folders)}
        return cls(versions, sorted(optional), namesakes)

    def is_current(self) -> bool:
        return Inputs._read(self.versions, self.optional, self.namesakes) == self

    def changed_between(self, start_ns: int, end_ns: int) -> bool:
        """A later time than the end comes from a file server whose clock is ahead."""
        with suppress(OSError):
            return any(start_ns < Path(file).stat().st_ctime_ns <= end_ns for file in self.versions)
        return True


def _optional_headers(file: Path) -> list[str]:
    with suppress(OSError):
        if file.suffix not in LINKED_SUFFIXES:
            return list(map(os.fsdecode, _HAS_INCLUDE.findall(file.read_bytes())))
    return []


def _entries(folder: str, names: set[str], depth: int = 2) -> Iterator[str]:
    """Only paths that lead to a file count, so a new `build` or `lib` folder changes nothing."""
    with suppress(OSError):
        for name in names.intersection(os.listdir(folder)):  # noqa: PTH208
            if Path(folder, name).is_file():
                yield name
            elif depth:
                yield from (f"{name}/{below}" for below in _entries(f"{folder}/{name}", names, depth - 1))


def refuse_utf_16(source: Path) -> None:
    """Raises ValueError."""
    with source.open("rb") as file:
        if file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            raise ValueError(f"{source} is UTF-16, which compilers do not read. Save it as UTF-8.")


def read_depfile(path: Path) -> list[Path]:
    """The prerequisites in what -MD wrote."""
    listed = os.fsdecode(path.read_bytes()).replace("\\\n", " ").partition(": ")[2]
    words = (re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in _DEPFILE_WORD.findall(listed))
    return [Path(word).absolute() for word in words if not word.endswith(":")]


def files_in_flags(recipe: Recipe) -> list[Path]:
    """Those that are named, and the archives that -L and -l lead to."""
    folders = recipe.option_values("-L")
    archives = [f"{folder}/lib{name}.a" for name in recipe.option_values("-l") for folder in folders]
    named = [part.removeprefix("@") for flag in recipe.flags for part in re.split("[,=]", flag)]
    return [Path(each).absolute() for each in (*named, *archives) if os.path.isfile(each)]  # noqa: PTH113


def scan_includes(recipe: Recipe) -> dict[Path, list[str]]:
    """The sources and every header of the user's that an #include may mean, each with its #includes."""
    found: dict[Path, list[str]] = {}
    waiting, folders = recipe.compiled, recipe.header_folders
    while waiting:
        path = Path(os.path.realpath(waiting.pop()))
        if path not in found:
            with suppress(OSError, ValueError):
                found[path] = list(map(os.fsdecode, _INCLUDE.findall(path.read_bytes())))
                waiting += [folder / name for name in found[path] for folder in (path.parent, *folders)]
    return found
